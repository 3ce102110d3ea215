"""A small SVG writer. Points are complex numbers, in units of one edge's length, y downwards.

A page holds a thousand of these drawings, so numbers are whole, shapes of one style share a
path, and there are no ids, classes or style sheets to clash with the page or each other.
"""

import colorsys
from collections.abc import Iterable, Sequence
from html import escape
from itertools import pairwise

from rich.cells import cell_len

from graphstore.graphs.text import printable

Size = tuple[int, int]

INK = "#24292f"
MUTED = "#6e7781"
FAINT = "#bcc3cc"
ACCENT = "#d9590a"
GLOW = "#ffd28a"

FONT_FAMILY = "Arial,Helvetica,sans-serif"

_UNIT = 100
_MARGIN = 0.25


class Canvas:
    """Shapes, painted in the order they are added, and the box around them."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._corners: list[complex] = []

    def lines(
        self, lines: Iterable[Sequence[complex]], colour: str, width: float, dashed: bool = False
    ) -> None:
        """Polylines with round ends: one without length is a disc, a short one a capsule."""
        dashes = ' stroke-dasharray="10 13"' if dashed else ""
        self._path(lines, width, f'stroke="{colour}"{dashes}')

    def polygons(
        self, polygons: Iterable[Sequence[complex]], colour: str, width: float, fill: str
    ) -> None:
        closed = ([*corners, corners[0]] for corners in polygons)
        self._path(closed, width, f'stroke="{colour}" fill="{fill}"')

    def circles(self, circles: Iterable[tuple[complex, float]], colour: str, width: float) -> None:
        shapes = ""
        for centre, radius in circles:
            self._cover(centre, radius * (1 + 1j))
            x, y = _whole(centre)
            shapes += f'<circle cx="{x}" cy="{y}" r="{_length(radius)}"/>'
        self._group(f'stroke="{colour}" stroke-width="{_length(width)}"', shapes)

    def texts(
        self,
        texts: Iterable[tuple[complex, str]],
        colour: str,
        size: float,
        anchor: str = "middle",
        outlined: bool = False,
    ) -> None:
        """Text, centred vertically on each point. An outline keeps it legible over lines."""
        shapes = ""
        for point, text in texts:
            half = text_width(text, size) / 2
            self._cover(point + {"start": half, "end": -half}.get(anchor, 0), half + 0.5j * size)
            x, y = _whole(point + 0.35j * size)
            shapes += f'<text x="{x}" y="{y}">{xml_text(text)}</text>'
        style = f'fill="{colour}" font-size="{_length(size)}"'
        if anchor != "middle":
            style += f' text-anchor="{anchor}"'
        if outlined:
            style += f' stroke="#fff" stroke-width="{_length(size / 3)}" paint-order="stroke"'
        self._group(style, shapes)

    def svg(self, title: str, size: Size, max_pixels_per_unit: float, note: str = "") -> str:
        """The drawing, centred and as large as fits, with the note along the bottom."""
        width, height = size
        xs = [corner.real for corner in self._corners] or [0]
        ys = [corner.imag for corner in self._corners] or [0]
        note_pixels = 16 if note else 0
        scale = min(
            max_pixels_per_unit,
            width / (max(xs) - min(xs) + 2 * _MARGIN),
            max(height - note_pixels, 1) / (max(ys) - min(ys) + 2 * _MARGIN),
        )
        centre = complex(max(xs) + min(xs), max(ys) + min(ys) + note_pixels / scale) / 2
        extent = complex(width, height) / scale
        (x, y), (w, h) = _whole(centre - extent / 2), _whole(extent)
        footer = Canvas()
        if note:
            font = min(11, width / text_width(note, 1)) / scale
            footer.texts([(centre + 1j * (height / 2 - 9) / scale, note)], MUTED, font)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="{x} {y} {w} {h}" role="img" fill="none" stroke-linecap="round" '
            f'stroke-linejoin="round" font-family="{FONT_FAMILY}" text-anchor="middle">'
            f"<title>{xml_text(title)}</title>"
            f'<rect x="{x}" y="{y}" width="{w}" height="{h}" fill="#fff"/>'
            f"{''.join(self._parts + footer._parts)}</svg>"
        )

    def _path(self, lines: Iterable[Sequence[complex]], width: float, style: str) -> None:
        steps = []
        for line in lines:
            for point in line:
                self._cover(point, width / 2 * (1 + 1j))
            steps.append(_path_steps(line))
        if steps:
            path = "".join(steps).replace(" -", "-")
            self._parts.append(f'<path {style} stroke-width="{_length(width)}" d="{path}"/>')

    def _group(self, style: str, shapes: str) -> None:
        if shapes:
            self._parts.append(f"<g {style}>{shapes}</g>")

    def _cover(self, centre: complex, half_diagonal: complex) -> None:
        self._corners += [centre - half_diagonal, centre + half_diagonal]


def xml_text(text: str) -> str:
    return escape(printable(text), quote=True)


def text_width(text: str, size: float) -> float:
    """An estimate for printable text in a sans-serif font."""
    wide = sum(map(str.isupper, text)) + sum(map(text.count, "MWmw"))
    return (0.56 * cell_len(text) + 0.18 * wide) * size


def spread_colour(step: int, first_hue: float, lightness: float, saturation: float) -> str:
    """Steps of the golden angle keep 0, 1, 2... far apart in hue."""
    channels = colorsys.hls_to_rgb((first_hue + step * 0.381966) % 1, lightness, saturation)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def direction(vector: complex) -> complex:
    return vector / abs(vector) if abs(vector) > 1e-9 else 1


def _path_steps(line: Sequence[complex]) -> str:
    points = [_whole(point) for point in line]
    moves = [f"{x - x0} {y - y0}" for (x0, y0), (x, y) in pairwise(points)]
    return f"M{points[0][0]} {points[0][1]}l{' '.join(moves) or '0 0'}"


def _whole(point: complex) -> tuple[int, int]:
    return _length(point.real), _length(point.imag)


def _length(length: float) -> int:
    return round(length * _UNIT)
