"""RNA secondary structure: dot-bracket text, base pairs, stems, and the graph of stems."""

import string
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from graphstore.errors import InputError
from graphstore.graphs.graph import Graph

Pair = tuple[int, int]

UNPAIRED = ".,_-:~"
# Crossing pairs take further kinds of bracket, then letters: "A" opens and "a" closes.
BRACKETS = ["()", "[]", "{}", "<>", *(letter + letter.lower() for letter in string.ascii_uppercase)]
_OPENER_OF = {closer: opener for opener, closer in map(tuple, BRACKETS)}
_OPENERS = frozenset(_OPENER_OF.values())


def pairs_of(structure: str) -> list[Pair]:
    """The base pairs (i, j) of a dot-bracket or WUSS string: from 0, i < j, sorted."""
    waiting: dict[str, list[int]] = defaultdict(list)
    pairs = []
    for position, symbol in enumerate(structure):
        if symbol in _OPENERS:
            waiting[symbol].append(position)
        elif symbol in _OPENER_OF:
            if not waiting[_OPENER_OF[symbol]]:
                raise InputError(f"the {symbol!r} at position {position + 1} closes nothing")
            pairs.append((waiting[_OPENER_OF[symbol]].pop(), position))
        elif symbol not in UNPAIRED:
            raise InputError(f"{symbol!r} at position {position + 1} is not a dot or a bracket")
    for symbol, positions in waiting.items():
        if positions:
            raise InputError(f"the {symbol!r} at position {positions[-1] + 1} is never closed")
    return sorted(pairs)


def structure_of(pairs: Iterable[Pair], length: int) -> str:
    """Dot-bracket text in which each pair takes the first kind of bracket that it can."""
    symbols = ["."] * length
    open_ends: list[list[int]] = [[] for _ in BRACKETS]
    for start, end in sorted(pairs):
        for bracket, ends in zip(BRACKETS, open_ends, strict=True):
            while ends and ends[-1] < start:
                ends.pop()
            if not ends or end < ends[-1]:
                ends.append(end)
                symbols[start], symbols[end] = bracket[0], bracket[1]
                break
        else:
            raise InputError(f"more than {len(BRACKETS)} base pairs all cross each other")
    return "".join(symbols)


def stems_of(pairs: Iterable[Pair]) -> list[list[Pair]]:
    """Runs of two or more stacked pairs, outermost pair first, in 5' order. A bulge ends a run."""
    runs: list[list[Pair]] = []
    for start, end in sorted(pairs):
        if runs and runs[-1][-1] == (start - 1, end + 1):
            runs[-1].append((start, end))
        else:
            runs.append([(start, end)])
    return [run for run in runs if len(run) >= 2]


def stem_graph(pairs: Iterable[Pair], rich: bool) -> Graph:
    """A vertex per stem, and an edge between stems whose strands follow each other.

    A stem whose own two strands follow each other closes a hairpin.
    """
    stems = stems_of(pairs)
    gaps = _gaps_between_strands(stems)
    hairpins = [gaps.pop((v, v))[0] if (v, v) in gaps else None for v in range(len(stems))]
    if not rich:
        labels = ["0" if size is None else "1" for size in hairpins]
        return Graph(labels, [(a, b, "") for a, b in gaps])
    labels = [_stem_label(len(stem), size) for stem, size in zip(stems, hairpins, strict=True)]
    return Graph(labels, [(a, b, _link_label(lengths)) for (a, b), lengths in gaps.items()])


def _gaps_between_strands(stems: list[list[Pair]]) -> dict[Pair, list[int]]:
    """For each two stems, the lengths of the stretches of chain that lead from one to the other."""
    strands = []
    for vertex, stem in enumerate(stems):
        (first, last), (inner_first, inner_last) = stem[0], stem[-1]
        strands += [(first, inner_first, vertex), (inner_last, last, vertex)]
    gaps: dict[Pair, list[int]] = {}
    for (_, end, a), (start, _, b) in pairwise(sorted(strands)):
        gaps.setdefault((min(a, b), max(a, b)), []).append(start - end - 1)
    return gaps


def _stem_label(pairs: int, hairpin: int | None) -> str:
    """For example "stem2-3" or "stem7+/loop5-7"."""
    loop = "" if hairpin is None else "/loop" + _size_class(hairpin, 0, 5, 7)
    return "stem" + _size_class(pairs, 2, 4, 6) + loop


def _link_label(lengths: list[int]) -> str:
    """For example "1strand/0-1nt" or "2strands/6+nt"."""
    strands = "1strand" if len(lengths) == 1 else f"{len(lengths)}strands"
    return f"{strands}/{_size_class(sum(lengths), 0, 2, 5)}nt"


def _size_class(size: int, least: int, low: int, high: int) -> str:
    if size < low:
        return f"{least}-{low - 1}"
    return f"{low}-{high}" if size <= high else f"{high + 1}+"
