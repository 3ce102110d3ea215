"""The typed records that queries give. Their fields are the columns of the SQL views."""

from dataclasses import MISSING, dataclass, fields
from typing import Any, Self, TypeVar

Record = TypeVar("Record")


class Attached:
    """A record that keeps what is private out of its fields, which `asdict` would copy."""

    def _with(self, **private: object) -> Self:
        vars(self).update(private)
        return self


@dataclass(frozen=True, kw_only=True)
class Cluster:
    """One cluster of a run. Clusters are numbered from 0, by falling size."""

    cluster: int
    name: str | None
    size: int
    class_name: str | None
    mixing_weight: float | None
    cohesion: float | None
    diffuse: bool | None
    core: str | None
    core_smarts: str | None
    core_frequency: float | None


@dataclass(frozen=True, kw_only=True)
class Assignment:
    """The cluster of one graph, and how well the graph fits it."""

    graph_id: int
    name: str
    class_name: str | None
    cluster: int
    posterior: float
    typicality: float | None
    novel: bool | None


@dataclass(frozen=True, kw_only=True)
class Iteration:
    """One EM step of one start. `init` is the kind of start, and `graphs` how many it ran on."""

    start: int
    iteration: int
    init: str
    won: bool
    graphs: int
    objective: float
    active_patterns: int
    nodes_visited: int
    nodes_created: int
    seconds: float


def from_row(kind: type[Record], row: dict[str, Any]) -> Record:
    """A row as a record. SQLite has no booleans, and `class` is a keyword in Python."""
    values = {}
    for field in fields(kind):  # type: ignore[arg-type]
        column = "class" if field.name == "class_name" else field.name
        value = row[column] if field.default is MISSING else row.get(column)
        is_flag = field.type in (bool, bool | None) and value is not None
        values[field.name] = bool(value) if is_flag else value
    return kind(**values)


def as_row(record: Any) -> dict[str, Any]:
    """The inverse of `from_row`."""
    names = [field.name for field in fields(record)]
    return {"class" if name == "class_name" else name: getattr(record, name) for name in names}
