"""An explanation as one SVG document."""

from graphstore.analysis.explaining import Explanation, Reason
from graphstore.drawing.panels import panels
from graphstore.drawing.pictures import draw_graph, draw_pattern
from graphstore.drawing.svg import shortened

_SIZE = (300, 200)
_TEXT_LENGTH = 120


def draw_explanation(explanation: Explanation) -> str:
    items = [
        _panel(explanation, reason, _verdict(explanation, reason))
        for reason in explanation.contributions
    ]
    items += [
        _panel(explanation, reason, "Shared with its cluster; it has no vote")
        for reason in explanation.shared
    ]
    heading = (
        f"{shortened(explanation.name, _TEXT_LENGTH)} is in cluster {explanation.cluster}, not "
        f"{explanation.runner_up}: log odds {explanation.log_odds:.2f}, of which "
        f"{explanation.prior:+.2f} from the prior and {explanation.rest:+.2f} from "
        f"{explanation.rest_patterns:,} patterns not shown"
    )
    return panels(items, heading)


def _verdict(explanation: Explanation, reason: Reason) -> str:
    favoured = explanation.cluster if reason.contribution > 0 else explanation.runner_up
    state = "Present" if reason.present else "Absent"
    return f"{state}: {abs(reason.contribution):.3g} for cluster {favoured}"


def _panel(explanation: Explanation, reason: Reason, title: str) -> tuple[str, list[str]]:
    record, dataset, at = explanation._record, explanation._dataset, reason._positions
    if reason.present:
        edges = [(at[source], at[target]) for source, target, _ in reason._graph.edges]
        drawing = draw_graph(
            record.graph,
            dataset.kind,
            record.text,
            highlight_vertices=at,
            highlight_edges=edges,
            size=_SIZE,
        )
    else:
        drawing = draw_pattern(reason._graph, dataset.kind, dataset.rich, size=_SIZE)
    shares = f"In {reason.frequency_cluster:.0%} of cluster {explanation.cluster}"
    if reason.frequency_runner_up is not None:
        shares += f" and {reason.frequency_runner_up:.0%} of cluster {explanation.runner_up}"
    return drawing, [title, shortened(reason.text, _TEXT_LENGTH), shares]
