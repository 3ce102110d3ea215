"""An explanation as one SVG document."""

from graphstore.analysis.explaining import Explanation, Reason
from graphstore.drawing.panels import panels
from graphstore.drawing.pictures import draw_match, draw_pattern, host_in
from graphstore.graphs.text import shortened

_SIZE = (300, 200)
_TEXT_LENGTH = 120


def draw_explanation(explanation: Explanation) -> str:
    items = [
        _panel(explanation, reason, _verdict(explanation, reason))
        for reason in explanation.contributions
    ]
    items += [
        _panel(explanation, reason, "Shared with its cluster, without a vote")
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
    state = "Has the marked pattern" if reason.present else "Lacks this pattern"
    return f"{state}: {abs(reason.contribution):.2f} for cluster {favoured}"


def _panel(explanation: Explanation, reason: Reason, title: str) -> tuple[str, list[str]]:
    pattern, holder, dataset = reason._graph, reason._holder, explanation._dataset
    if reason.present:
        drawing = draw_match(holder, pattern, reason._positions, size=_SIZE)
    else:
        host = host_in(holder, pattern)
        drawing = draw_pattern(pattern, dataset.kind, dataset.rich, size=_SIZE, host=host)
    shares = f"In {reason.frequency_cluster:.0%} of cluster {explanation.cluster}"
    if reason.frequency_runner_up is not None:
        shares += f" and {reason.frequency_runner_up:.0%} of cluster {explanation.runner_up}"
    return drawing, [title, shortened(reason.text, _TEXT_LENGTH), shares]
