"""What all figures share: a style for print, safe labels, and the two file formats."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from math import ceil
from typing import Any

from matplotlib import figure, font_manager, style
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, NullLocator

from mqsrun.report.document import Figure, text_of

WIDTH = 6.3  # inches: the text width of a page
CHARACTER_WIDTH = 0.07
_DOTS_PER_INCH = 200
_LONGEST_LABEL = 32

# Okabe and Ito's colours, which stay apart for colour-blind readers; shapes do so in grey.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#333333")
_MARKERS = "osD^vP<X>*h"
_FONT = "DejaVu Sans"  # comes with matplotlib, and has no Chinese, Japanese or Korean
_EAST_ASIAN_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Droid Sans Fallback",
    "Microsoft YaHei",
    "Arial Unicode MS",
)
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "text.parse_math": False,  # a name with dollar signs is no formula
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


@contextmanager
def canvas(height: float, width: float = WIDTH) -> Iterator[figure.Figure]:
    """A blank figure in our style, whatever the user's matplotlib settings are."""
    with style.context(["default", {**_STYLE, "font.family": _fonts()}]):
        yield figure.Figure(figsize=(width, height), dpi=_DOTS_PER_INCH, layout="constrained")


def finish(drawing: figure.Figure, name: str, caption: str) -> Figure:
    """Save without dates or versions, so that the same results give the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    drawing.savefig(png, format="png", metadata={"Software": None})
    drawing.set_layout_engine(None)  # the layout is found, and finding it is half the time
    drawing.savefig(pdf, format="pdf", metadata=dict.fromkeys(["CreationDate", "Creator"]))
    return Figure(name, caption, png.getvalue(), pdf.getvalue())


def label(name: str) -> str:
    """A name that fits. A character that no font has is given by its number, not as a blank."""
    text = text_of(name)
    if len(text) > _LONGEST_LABEL:
        text = f"{text[: _LONGEST_LABEL // 2]}…{text[-_LONGEST_LABEL // 2 :]}"
    return "".join(char if _has_glyph(char) else f"[U+{ord(char):04X}]" for char in text)


def look(place: int) -> dict[str, Any]:
    """How the method at this place is marked in every figure."""
    return {"color": _COLOURS[place % len(_COLOURS)], "marker": _MARKERS[place % len(_MARKERS)]}


def plain_log_ticks(axis: Axis) -> None:
    """Plain numbers on a logarithmic axis, whose default labels are formulas."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:g}")


def add_legend(drawing: figure.Figure, marks: dict[str, Artist]) -> None:
    labels = list(map(label, marks))
    fitting = int(WIDTH / (0.48 + CHARACTER_WIDTH * max(map(len, labels))))
    columns = ceil(len(labels) / ceil(len(labels) / max(fitting, 1)))
    drawing.legend(marks.values(), labels, loc="outside lower center", ncols=columns)


@cache
def _fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [_FONT, *(font for font in _EAST_ASIAN_FONTS if font in installed)]


@cache
def _has_glyph(char: str) -> bool:
    fonts = (font_manager.get_font(font_manager.findfont(font)) for font in _fonts())
    return any(font.get_char_index(ord(char)) for font in fonts)
