"""Checks that the options of every kind of run share. Light to import, for `--help`."""

import math
from collections.abc import Collection
from dataclasses import asdict
from numbers import Integral, Real
from typing import Any

from graphstore.errors import OptionError

DEFAULT_MAX_WORK = 2_000_000_000
_LARGEST_COUNT = 1 << 62


def flag(option: str) -> str:
    return "--" + option.strip("_").replace("_", "-")


def check_count(option: str, value: object, least: int = 1) -> None:
    """None passes: it stands for the default."""
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{flag(option)} must be a whole number from {least} up, not {value!r}.")
    if int(value) > _LARGEST_COUNT:
        raise OptionError(f"{flag(option)} is too large. Give at most {_LARGEST_COUNT}.")


def check_number(option: str, value: object, *, zero: bool = False) -> None:
    if value is None:
        return
    number = float(value) if isinstance(value, Real) else math.nan
    if not (math.isfinite(number) and (number > 0 or (zero and number == 0))):
        wanted = "0 or more" if zero else "above 0"
        raise OptionError(f"{flag(option)} must be a number {wanted}, not {value!r}.")


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise OptionError(f"Unknown {flag(option)} {value!r}: choose from {', '.join(choices)}.")


def check_name(what: str, name: object) -> None:
    if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise OptionError(f"The name of a {what} must be printable text, not {name!r}.")


def as_json(options: Any) -> dict[str, Any]:
    """An options dataclass with NumPy's scalars, which JSON cannot hold, as plain numbers."""
    return {
        name: value.item() if hasattr(value, "item") else value
        for name, value in asdict(options).items()
    }
