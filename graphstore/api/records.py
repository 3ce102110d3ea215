"""What the commands print as JSON, as typed records. None is a figure that does not apply."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class DatasetSummary:
    """What an import brought. `classes`, `skipped` and the labels are counts."""

    dataset: str
    kind: str
    graphs: int
    vertices: int
    edges: int
    vertex_labels: int
    edge_labels: int
    classes: int
    skipped: int
    mean_vertices: float
    most_vertices: int
    mean_edges: float
    most_edges: int
    largest_classes: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class SkippedRow:
    """A molecule that RDKit rejected at import."""

    source_file: str | None
    source_row: int
    text: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Annotation:
    """The `columns` that a table gave to `graphs` graphs. `added` and `replaced` count values."""

    dataset: str
    graphs: int
    columns: list[str]
    added: int
    replaced: int
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class ColumnSummary:
    """One column among one cluster's members, of which `count` have a value.

    A column of numbers fills `mean` to `not_numbers`, and one of texts `distinct` to `shares`.
    """

    cluster: int
    name: str | None
    size: int
    count: int
    mean: float | None = None
    median: float | None = None
    min: float | None = None
    max: float | None = None
    not_numbers: int | None = None
    distinct: int | None = None
    commonest: str | None = None
    share: float | None = None
    shares: dict[str, float] | None = None


@dataclass(frozen=True, kw_only=True)
class ConfusionRow:
    """How many graphs of each class one cluster holds."""

    cluster: int
    matched_class: str | None
    counts: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """A run against the classes in the column `by`. `cohesion` and `stability` need no classes."""

    run: str
    dataset: str
    graphs: int
    clusters: int
    by: str | None
    classes: int
    without_class: int
    nmi: float | None
    ari: float | None
    accuracy: float | None
    roc: float | None
    cohesion: float | None
    starts: int | None
    stability: float | None
    confusion: list[ConfusionRow]


@dataclass(frozen=True, kw_only=True)
class MethodScore:
    """One method's scores, or why it was `skipped`. `agreement` is its ARI with the run."""

    method: str
    nmi: float | None
    ari: float | None
    accuracy: float | None
    roc: float | None
    agreement: float | None
    seconds: float | None
    note: str | None
    skipped: str | None


@dataclass(frozen=True, kw_only=True)
class ClusterMatch:
    """A cluster of one run and its match in another. Either may have none.

    `left_for` and `came_from` count the graphs that moved, by the other run's cluster.
    """

    cluster_a: int | None
    name_a: str | None
    size_a: int | None
    cluster_b: int | None
    name_b: str | None
    size_b: int | None
    stayed: int
    new: int
    left_for: dict[int, int]
    came_from: dict[int, int]


@dataclass(frozen=True, kw_only=True)
class Move:
    """A graph whose cluster in the second run is not the match of its cluster in the first."""

    name: str
    graph_id_a: int
    graph_id_b: int
    cluster_a: int
    cluster_b: int


@dataclass(frozen=True, kw_only=True)
class Difference:
    """Two runs, on the graphs that both have."""

    run_a: str
    run_b: str
    shared_graphs: int
    only_in_a: int
    only_in_b: int
    ari: float
    nmi: float
    clusters: list[ClusterMatch]
    moved: list[Move]
