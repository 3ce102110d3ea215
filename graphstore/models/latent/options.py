"""Range checks for the options of the latent class model."""

import math
from collections.abc import Sequence
from numbers import Integral, Real

from graphstore.errors import OptionError


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_count(name: str, value: object) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise OptionError(f"{name} must be a whole number of at least 1, not {value!r}.")


def check_positive(name: str, value: object, *, or_zero: bool = False) -> None:
    if not isinstance(value, Real) or not (0 < float(value) < math.inf or (or_zero and value == 0)):
        bound = "at least 0" if or_zero else "above 0"
        raise OptionError(f"{name} must be a finite number {bound}, not {value!r}.")
