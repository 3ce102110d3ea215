"""Several drawings with captions, as one SVG document."""

import re
import textwrap
from collections.abc import Sequence
from math import ceil

from graphstore.drawing.svg import FONT_FAMILY, INK, MUTED, Size, text_width, xml_text
from graphstore.errors import OptionError
from graphstore.graphs.text import printable

# In pixels.
_PAGE_WIDTH = 1000
_MIN_PAGE_WIDTH = 360
_MIN_PANEL_WIDTH = 200
_GAP = 12
_PADDING = 8
_HEADING_FONT = 17
_CAPTION_FONT = 12
_LINE_SPACING = 1.35

_SIZE = re.compile(r'<svg [^>]*?width="(\d+)" height="(\d+)"')


def panels(items: Sequence[tuple[str, Sequence[str]]], heading: str) -> str:
    """Lay out (drawing, caption lines) in rows under a heading. Long lines wrap.

    The drawings are those of `draw_pattern` and `draw_graph`; the rest is plain text.
    """
    sizes = [_size_of(drawing) for drawing, _ in items]
    panel_width = max([_MIN_PANEL_WIDTH, *(width for width, _ in sizes)]) + 2 * _PADDING
    most_columns = max(1, (_PAGE_WIDTH - _GAP) // (panel_width + _GAP))
    columns = ceil(len(items) / ceil(len(items) / most_columns)) if items else 1
    width = max(_MIN_PAGE_WIDTH, columns * (panel_width + _GAP) + _GAP)

    body, heading_height = _paragraph(heading, _GAP, _GAP, width - 2 * _GAP, _HEADING_FONT, INK)
    top = 2 * _GAP + heading_height
    for first in range(0, len(items), columns):
        row, height = _row(items[first : first + columns], top, panel_width)
        body += row
        top += height + _GAP
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{top}" '
        f'viewBox="0 0 {width} {top}" font-family="{FONT_FAMILY}">'
        f'<title>{xml_text(heading)}</title><rect width="{width}" height="{top}" fill="#fff"/>'
        f"{body}</svg>"
    )


def _row(items: Sequence[tuple[str, Sequence[str]]], top: int, width: int) -> tuple[str, int]:
    """The markup of one row of framed panels, and its height."""
    captions_top = top + _PADDING + max(_size_of(drawing)[1] for drawing, _ in items)
    lefts = [_GAP + column * (width + _GAP) for column in range(len(items))]
    body, bottom = "", captions_top
    for left, (drawing, captions) in zip(lefts, items, strict=True):
        centred = left + (width - _size_of(drawing)[0]) // 2
        body += f'<g transform="translate({centred} {top + _PADDING})">{drawing}</g>'
        y = captions_top
        for index, caption in enumerate(captions):
            text, height = _paragraph(
                caption,
                left + _PADDING,
                y,
                width - 2 * _PADDING,
                _CAPTION_FONT,
                MUTED if index else INK,
            )
            body, y = body + text, y + height
        bottom = max(bottom, y)
    height = bottom + _PADDING - top
    frame = f'y="{top}" width="{width}" height="{height}" rx="6" fill="none" stroke="#d0d7de"'
    return body + "".join(f'<rect x="{left}" {frame}/>' for left in lefts), height


def _paragraph(text: str, x: int, y: int, width: int, font: int, colour: str) -> tuple[str, int]:
    """The markup of wrapped text whose top left corner is (x, y), and its height."""
    text = printable(text)
    lines = textwrap.wrap(
        text, max(1, int(0.95 * len(text) * width / (text_width(text, font) + 1)))
    )
    step = round(font * _LINE_SPACING)
    rows = "".join(
        f'<text x="{x}" y="{y + font + index * step}">{xml_text(line)}</text>'
        for index, line in enumerate(lines)
    )
    return f'<g font-size="{font}" fill="{colour}">{rows}</g>', step * len(lines)


def _size_of(drawing: str) -> Size:
    match = _SIZE.match(drawing)
    if match is None:
        raise OptionError("A panel needs a drawing made by draw_pattern or draw_graph.")
    return int(match[1]), int(match[2])
