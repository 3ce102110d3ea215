"""What the readers of one import share: its options, its notes, and the choice of columns."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from graphstore.errors import InputError
from graphstore.formats.options import ReadOptions
from graphstore.graphs.graph import Graph, Kind, Record, Value

_MAX_NOTES = 30
_THING = "(compound|cmpd|cpd|molecule|mol|drug|ligand|chemical|graph|sample)"
_NAME_COLUMNS = ("name", _THING + "name", "(pref|preferred|common|generic)name", _THING)
_ID_COLUMNS = ("id", "identifier|idnumber", _THING + "(chembl)?id", "title", "(chembl|zinc)id|cid")
_OTHER_ID = re.compile(r"(?!(?i:target|assay|class|cluster|batch)).*([ _.-](?i:id)|[a-z]I[Dd])")
_CLASS_COLUMNS = ("class", "(class|graph)label|classname", "label", "target")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
# "1E5" is as likely a well or an id as a number, so an exponent needs a point or a sign.
_REAL = re.compile(
    r"[-+]?(((0|[1-9][0-9]*)\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[1-9][0-9]*[eE][-+][0-9]+)"
)


class MissingColumnError(InputError):
    """The input lacks the `column` that an option names."""

    def __init__(self, message: str, column: str = "") -> None:  # unpickling gives only the first
        super().__init__(message)
        self.column = column


class Origin(NamedTuple):
    """Where an entry comes from: `row` counts entries, `line` counts lines of text."""

    file: str | None
    row: int
    line: int | None = None

    def __str__(self) -> str:
        if self.file is None:
            return f"Item {self.row}"
        return f"{self.file}, line {self.line}" if self.line else f"{self.file}, record {self.row}"


class _Roles(NamedTuple):
    name: str | None
    id: str | None  # names the graphs that have no name
    class_name: str | None


@dataclass
class Context:
    options: ReadOptions
    jobs: int = 1
    notes: list[str] = field(default_factory=list)
    choices: dict[str, Any] = field(default_factory=dict)  # options that the readers settled
    _roles: dict[tuple[str, ...], _Roles] = field(default_factory=dict)
    _columns: dict[str, None] = field(default_factory=dict)

    @property
    def resolved(self) -> ReadOptions:
        return replace(self.options, **self.choices)

    def note(self, line: str) -> None:
        if len(self.notes) >= _MAX_NOTES:
            line = "Further notes are left out."
        if line not in self.notes:
            self.notes.append(line)

    def record(
        self,
        graph: Graph,
        fields: Mapping[str, Value],
        origin: Origin,
        kind: Kind = "graph",
        text: str | None = None,
    ) -> Record:
        """Give the user's fields their roles: one may be the name, one the class."""
        roles = self._roles_of(tuple(fields))
        name_is_id = roles.id is not None and fields.get(roles.name or "", "") == ""
        name_column = roles.id if name_is_id else roles.name
        properties = {
            key: as_value(value) if isinstance(value, str) else value
            for key, value in fields.items()
            if value != "" and key != name_column and key != roles.class_name
        }
        name = None if name_column is None else str(fields[name_column])
        class_name = None if roles.class_name is None else str(fields[roles.class_name])
        return Record(
            graph, kind, name or None, name_is_id, class_name or None, text, properties,
            origin.file, origin.row,
        )  # fmt: skip

    def property_columns(self, columns: list[str]) -> list[str]:
        roles = self._roles_of(tuple(columns))
        return [column for column in columns if column not in roles]

    def require_columns(self, place: str, columns: Iterable[str] | None = None) -> None:
        """Fail if a column that the user named is not among these, or else among all so far."""
        columns = list(self._columns if columns is None else columns)
        for wanted in (self.options.name_column, self.options.class_column):
            if wanted is not None and find_column(columns, wanted) is None:
                message = f"{place} has no column {wanted!r}. {choices_among(columns)}"
                raise MissingColumnError(message, wanted)

    def _roles_of(self, columns: tuple[str, ...]) -> _Roles:
        if columns not in self._roles:
            if len(self._roles) > 1_000:  # the fields of an SDF may differ in every record
                self._roles.clear()
            self._columns.update(dict.fromkeys(columns))
            class_column = self._class_column(columns)
            others = [column for column in columns if column != class_column]
            if self.options.name_column is not None:
                name, id_ = find_column(columns, self.options.name_column), None
            else:
                name, id_ = first_match(others, _NAME_COLUMNS), _id_column(others)
            self._roles[columns] = _Roles(name, id_, class_column)
        return self._roles[columns]

    def _class_column(self, columns: tuple[str, ...]) -> str | None:
        if self.options.class_column is not None:
            return find_column(columns, self.options.class_column)
        column = None if self.options.class_from_filename else first_match(columns, _CLASS_COLUMNS)
        if column is not None:
            self.note(f"Classes come from {column!r}.")
        return column


def _id_column(columns: list[str]) -> str | None:
    return first_match(columns, _ID_COLUMNS) or next(filter(_OTHER_ID.fullmatch, columns), None)


def is_naming_column(column: str) -> bool:
    """Whether a column would be taken for a graph's name or, whatever else it holds, its class."""
    return first_match([column], (*_NAME_COLUMNS, *_CLASS_COLUMNS[:2])) is not None


@lru_cache(maxsize=4096)
def plain_name(column: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", column.casefold())


def first_match(columns: Iterable[str], patterns: Iterable[str]) -> str | None:
    """The column whose plain name matches the earliest pattern."""
    columns = list(columns)
    matches = (c for pattern in patterns for c in columns if re.fullmatch(pattern, plain_name(c)))
    return next(matches, None)


def find_column(columns: Iterable[str], wanted: str) -> str | None:
    columns = list(columns)
    if wanted in columns:
        return wanted
    plain = plain_name(wanted)
    return first_match(columns, [re.escape(plain)]) if plain else None


def choices_among(names: Iterable[str]) -> str:
    shown = [quoted(name) for name in names]
    if not shown:
        return "There is none to choose from: leave the option out."
    return f"Choose among {', '.join(shown[:20])}{', ...' if len(shown) > 20 else ''}."


def quoted(text: str) -> str:
    """A user's text, fit for a message."""
    text = text.strip()
    return repr(text if len(text) <= 40 else text[:37] + "...")


def as_value(text: str) -> Value:
    """Numbers become numbers; "007" stays text."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if _REAL.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    return text
