"""Small charts, by Matplotlib. Each is an image of its own, so its ids and styles stay its own."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

from graphstore.analysis.records import Iteration
from graphstore.drawing.svg import MUTED

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLUE, _PALE, _GRID = "#2f6cb3", "#c3cad4", "#e8ebef"
_MOST_STARTS = 40
_START_LINES = "Each line is a start, and the blue one won."
_TRAINING_LINES = "Blue is the final model; the others each hold out a fold."
_STYLE = {
    "svg.hashsalt": "graphstore",
    "font.size": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": _PALE,
    "axes.labelcolor": MUTED,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": _GRID,
    "xtick.color": _PALE,
    "xtick.labelcolor": MUTED,
    "ytick.left": False,
    "ytick.labelcolor": MUTED,
}


class Chart(NamedTuple):
    title: str
    caption: str
    uri: Markup


def progress_charts(iterations: Sequence[Iteration], kind: str) -> list[Chart]:
    """Convergence, and the growth of the tree."""
    if not iterations:
        return []
    starts = [list(steps) for _, steps in groupby(iterations, lambda step: step.start)]
    winners = [steps for steps in starts if steps[0].won]
    others = [steps for steps in starts if not steps[0].won][:_MOST_STARTS]

    def by_start(figure: str) -> Markup:
        def plot(axes: "Axes") -> None:
            for group, colour, width in ((others, _PALE, 1), (winners, _BLUE, 2)):
                for steps in group:
                    xs, ys = [s.iteration for s in steps], [getattr(s, figure) for s in steps]
                    axes.plot(xs, ys, "o-", color=colour, lw=width, ms=2 * width, markevery=[-1])

        return _image(plot, "iteration", counts=figure != "objective")

    def growth(axes: "Axes") -> None:
        totals = [0, *accumulate(step.nodes_created for step in iterations)]
        axes.fill_between(range(len(totals)), totals, color=_BLUE, alpha=0.12, lw=0)
        axes.plot(totals, color=_BLUE, lw=2)
        axes.set_ylim(0, max(1, 1.05 * totals[-1]))

    fewest, most = (pick(step.graphs for step in iterations) for pick in (min, max))
    sampled = f" Some ran on a sample of {fewest:,}." if fewest < most else " Higher is better."
    created = sum(step.nodes_created for step in iterations)
    tree = f"This run added {created:,} patterns to the stored tree, where later runs find them."
    return [
        Chart(
            "Objective",
            _TRAINING_LINES if kind == "train" else _START_LINES + sampled,
            by_start("objective"),
        ),
        Chart(
            "Patterns in use",
            "Those with a vote in the model, at each step.",
            by_start("active_patterns"),
        ),
        Chart(
            "Tree growth",
            tree if created else "The stored tree already held every pattern that this run needed.",
            _image(growth, "iterations of all starts, in turn"),
        ),
    ]


def size_chart(counts: Mapping[int, int]) -> Chart:
    """The tree's growth with depth: how many of a run's patterns have each number of edges."""
    uri = _image(lambda axes: axes.bar([*counts], [*counts.values()], color=_BLUE), "edges")
    return Chart("Patterns by size", "The run's patterns, by their level in the tree.", uri)


def _image(plot: Callable[["Axes"], object], x_label: str, counts: bool = True) -> Markup:
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    with style.context(["default", _STYLE]):
        figure = Figure((3.0, 2.2), layout="constrained")
        axes = figure.subplots()
        plot(axes)
        axes.set_xlabel(x_label)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=counts, min_n_ticks=1))
        if counts:
            axes.yaxis.set_major_formatter("{x:,.0f}")
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return Markup("data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode())
