"""Results to stdout, and everything else to stderr. Users' text stays text in each format."""

import csv
import json
import math
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from types import SimpleNamespace
from typing import Any

from graphstore.cli import layout
from graphstore.graphs.text import printable

Row = Mapping[str, Any]

# A spreadsheet would take such a cell for a formula, unless it is a plain number.
_FORMULA = re.compile(r"(?![-+][\d.]+([eE][-+]?\d+)?$)(\s*[-+=@]|[\t\r])")
# Columns whose figures near 0 need no more digits, and so keep their decimal points in line.
_FIXED_POINT = {"inside", "outside", "posterior", "typicality", "cohesion", "score", "seconds"}


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


def note(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def show_rows(
    rows: Sequence[Row],
    format_: Format,
    columns: Sequence[str] | None = None,
    in_table: Sequence[str] | None = None,
    spare: Sequence[str] = (),
) -> None:
    """`columns` head a listing that may be empty. A table has only the filled of `in_table`.

    In a terminal that is too narrow it drops the `spare` columns, one after another.
    """
    columns = columns or (list(rows[0]) if rows else [])
    if format_ == Format.JSON:
        lines = (json.dumps({name: _finite(row[name]) for name in columns}) for row in rows)
        print("[" + next(lines, ""), end="")
        sys.stdout.writelines(f",\n {line}" for line in lines)
        print("]")
    elif format_ == Format.CSV:
        # Lines end as other tools' do. The writer keeps its own ending, so that it quotes "\r".
        writer = csv.writer(SimpleNamespace(write=lambda line: sys.stdout.write(line[:-2] + "\n")))
        writer.writerow(map(csv_cell, columns))
        writer.writerows([csv_cell(row[name]) for name in columns] for row in rows)
    elif in_table and rows:
        filled = [name for name in in_table if any(row[name] is not None for row in rows)]
        _show_table(rows, filled, spare)
    else:
        _show_table(rows, in_table or columns, spare)


def show_summary(summary: Row, format_: Format) -> None:
    if format_ == Format.JSON:
        print(json.dumps(_finite(summary), indent=2))
    elif format_ == Format.CSV:
        show_rows([summary], format_)
    else:
        shown = {
            printable(k): _table_cell(v) for k, v in summary.items() if v not in (None, [], {})
        }
        width = max(map(len, shown))
        for name, value in shown.items():
            show_hanging(f"{name:<{width}}  ", value)


def show_hanging(head: str, text: str) -> None:
    """One line or, in a terminal that is too narrow, several with the text in its own column."""
    room = (_terminal_width() or 0) - len(head)
    lines = layout.wrapped(text, room) if room >= layout.LEAST_WRAPPED else [text]
    print(head + f"\n{'':{len(head)}}".join(lines))


@contextmanager
def progress_bar() -> Iterator[Any]:
    """A listener for `Resources`, which draws on a terminal, and is silent elsewhere."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    text, count = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[count]}")
    console = Console(stderr=True)
    options: dict[str, Any] = {"transient": True, "disable": not console.is_interactive}
    bar = Progress(text, BarColumn(), count, TimeElapsedColumn(), console=console, **options)
    tasks: dict[str, Any] = {}

    def report(stage: str, done: int, total: int | None) -> None:
        figure = f"{done:,} of {total:,}" if total else f"{done:,}" * (done > 0)
        if stage not in tasks:
            tasks[stage] = bar.add_task(stage, total=total, count=figure)
        for name, task in tasks.items():
            bar.update(task, visible=name == stage)
        bar.update(tasks[stage], completed=done, total=total, count=figure)

    with bar:
        yield report


def _show_table(rows: Sequence[Row], names: Sequence[str], spare: Sequence[str]) -> None:
    columns, width = {name: _column(name, rows) for name in names}, _terminal_width()
    left_out = []
    for name in spare if width else ():
        if name in columns and not layout.fits(list(columns.values()), width or 0):
            left_out.append(name)
            del columns[name]
    sys.stdout.writelines(f"{line}\n" for line in layout.table_lines([*columns.values()], width))
    if left_out:
        note(f"A wider window, or --format csv, also shows {' and '.join(left_out)}.")


def _column(name: str, rows: Sequence[Row]) -> layout.Column:
    values = [row[name] for row in rows]
    numeric = set(map(type, values)) <= {int, float, type(None)}
    if name in _FIXED_POINT:
        values = [f"{value:.3f}" if type(value) is float else value for value in values]
    return layout.Column.of(printable(name), list(map(_table_cell, values)), numeric)


def _terminal_width() -> int | None:
    """None for a file or a pipe, where each row stays one line."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def _table_cell(value: Any) -> str:
    if value is None:
        return ""
    if type(value) is int or (type(value) is str and value.isprintable()):
        return str(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 1e9 else f"{value:.3g}"
    if isinstance(value, dict):
        return ", ".join(f"{_table_cell(key)}: {_table_cell(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_table_cell, value))
    return printable(str(value))


def csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        text = value if value.isprintable() or not sys.stdout.isatty() else printable(value)
        return "'" + text if _FORMULA.match(text) else text
    if isinstance(value, (dict, list)):
        return json.dumps(value)
    return int(value) if isinstance(value, bool) else value


def _finite(value: Any) -> Any:
    """JSON has no infinity and no NaN."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    return list(map(_finite, value)) if isinstance(value, list) else value
