"""The templates, and how values are written in them. Whatever is not a drawing is escaped."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from graphstore.graphs.text import shortened

TEMPLATES = Path(__file__).parent / "templates"
_LONGEST_TEXT = 2000
_ACRONYMS = {"roc", "auc", "tpr", "fpr"}


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    environment.filters |= {"figure": figure, "percent": percent, "counted": counted}
    environment.filters |= {"short": shortened, "words": words}
    return environment.get_template(template).render(values)


def figure(value: Any, aligned: bool = False) -> str:
    """`aligned` gives the fractions of a table's column the same length."""
    if value is None:
        return "\N{EN DASH}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        if aligned and 0 <= value <= 1:
            return f"{value:.3f}"
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
    if isinstance(value, dict):
        return ", ".join(f"{key}: {figure(item)}" for key, item in value.items())
    return ", ".join(map(figure, value)) if isinstance(value, list) else str(value)


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def words(name: str) -> str:
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in name.split("_"))
    return text[:1].upper() + text[1:]


def _as_text(value: Any) -> Any:
    """Control characters are spelled out, as in the terminal."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return shortened(value, _LONGEST_TEXT) if is_text else value
