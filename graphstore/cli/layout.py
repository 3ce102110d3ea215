"""Tables as lines of text. Rich's own tables take seconds for a row for each graph."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

_GAP = "  "
_UP_TO_LAST_BREAK = re.compile(r".*( |[\]}]-)")
LEAST_WRAPPED = 18  # narrower text is harder to read than a table in two parts


@dataclass(frozen=True)
class Column:
    head: list[str]  # its lines
    cells: list[str]
    numeric: bool
    width: int

    @classmethod
    def of(cls, head: str, cells: list[str], numeric: bool) -> "Column":
        return cls([head], cells, numeric, max(map(_width, [head, *cells])))

    def folded(self) -> "Column":
        """With its head in two lines, cut at the underscore nearest the middle."""
        (head,) = self.head
        cuts = [(head[: i + 1], head[i + 1 :]) for i, c in enumerate(head[:-1]) if c == "_"]
        lines = min(cuts, key=lambda cut: max(map(_width, cut)), default=(head,))
        width = max(map(_width, [*lines, *self.cells]))
        return replace(self, head=list(lines), width=width) if width < self.width else self

    def narrowed(self, width: int) -> "Column":
        return self if self.numeric else replace(self, width=min(self.width, width))

    def lines_of(self, text: str) -> list[str]:
        return [text] if _width(text) <= self.width else wrapped(text, self.width)

    def padded(self, text: str) -> str:
        gap = " " * (self.width - _width(text))
        return gap + text if self.numeric else text + gap


def fits(columns: Sequence[Column], width: int) -> bool:
    """With heads folded and texts wrapped."""
    return _total([column.folded().narrowed(LEAST_WRAPPED) for column in columns]) <= width


def table_lines(columns: Sequence[Column], width: int | None) -> Iterator[str]:
    """Nothing is cut off. To fit the width, heads are folded, texts are wrapped, and at last the
    table is continued below, with its first column again.
    """
    if width is None or _total(columns) <= width:
        padded = ([c.padded(text) for text in (*c.head, *c.cells)] for c in columns)
        yield from (_GAP.join(line).rstrip() for line in zip(*padded, strict=True))
        return
    for number, part in enumerate(_parts(columns, width)):
        yield from [""] * (number > 0)
        yield from _wrapped_lines(_squeezed([column.folded() for column in part], width))


def wrapped(text: str, width: int) -> list[str]:
    """Broken after a space, or between a pattern's bracketed labels, where that can be."""
    lines = []
    while _width(text) > width:
        line = chop_cells(text[: 4 * width], width)[0]
        head = _UP_TO_LAST_BREAK.match(line)
        line = head[0] if head else line or text[0]
        lines.append(line.rstrip())
        text = text[len(line) :]
    return [*lines, text]


def _parts(columns: Sequence[Column], width: int) -> Iterator[list[Column]]:
    part = list(columns[:2])
    for column in columns[2:]:
        if not fits([*part, column], width):
            yield part
            part = [columns[0]]
        part.append(column)
    yield part


def _squeezed(columns: list[Column], width: int) -> list[Column]:
    """The widest texts give way first."""
    for most in range(width, LEAST_WRAPPED, -1):
        if _total(narrow := [column.narrowed(most) for column in columns]) <= width:
            return narrow
    return [column.narrowed(LEAST_WRAPPED) for column in columns]


def _wrapped_lines(columns: list[Column]) -> Iterator[str]:
    heads = [[line for text in c.head for line in c.lines_of(text)] for c in columns]
    height = max(map(len, heads))
    heads = [[""] * (height - len(head)) + head for head in heads]
    rows = zip(*(map(column.lines_of, column.cells) for column in columns), strict=True)
    for row in (heads, *rows):
        for line in zip_longest(*row, fillvalue=""):
            yield _GAP.join(map(Column.padded, columns, line)).rstrip()


def _total(columns: Sequence[Column]) -> int:
    return sum(column.width for column in columns) + len(_GAP) * (len(columns) - 1)


def _width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)
