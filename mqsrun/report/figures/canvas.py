"""What all figures share: a style for print, safe labels, the layout, and the two file formats.

Margins are computed here, because matplotlib's layout engines are slow.
"""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from math import ceil, floor, log10
from typing import Any, NamedTuple

from matplotlib import figure, font_manager, style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.textpath import text_to_path
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox

from mqsrun.report.document import Figure, text_of

WIDTH = 6.3  # inches: the text width of a page
LINE = 0.17  # inches for a line of text
_FONT_SIZE = 9
_DOTS_PER_INCH = 200
_QUICK_PNG = {"compress_level": 3}  # a somewhat larger file, written in less time
_LONGEST_LABEL = 32
_BELOW_TICKS = 0.25  # inches from a panel to the name of its x axis
_LEGEND_HANDLE = 0.5  # inches for an entry's mark and the space around it

# Okabe and Ito's colours, which colour-blind readers can tell apart. In grey, the shapes differ.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#333333")
_MARKERS = "osD^vP<X>*h"
# A character comes from the first font that has it. The first two come with matplotlib: STIX
# matches the Times of most papers, and goes into a PDF four times as fast as DejaVu.
_FONTS = (
    "STIXGeneral",
    "DejaVu Sans",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Droid Sans Fallback",
    "Microsoft YaHei",
    "Arial Unicode MS",
)
_STYLE = {
    "font.size": _FONT_SIZE,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # or matplotlib searches for the place at each drawing
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "legend.columnspacing": 1,
    "text.parse_math": False,  # a name with dollar signs is no formula
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


class Margins(NamedTuple):
    """Inches beside an area, for its labels."""

    left: float = 0
    right: float = 0
    top: float = 0
    bottom: float = 0


@contextmanager
def canvas(height: float) -> Iterator[figure.Figure]:
    """A blank figure in our style, whatever the user's matplotlib settings are."""
    with style.context(["default", {**_STYLE, "font.family": _installed_fonts()}]):
        yield figure.Figure(figsize=(WIDTH, height), dpi=_DOTS_PER_INCH)


def grid_of(
    drawing: figure.Figure, count: int, columns: int, outer: Margins, inner: Margins
) -> Iterator[Bbox]:
    """Each panel's area in inches, row by row. `outer` goes round all, and `inner` round each."""
    width, height = drawing.get_size_inches()
    cell_width = (width - outer.left - outer.right) / columns
    cell_height = (height - outer.top - outer.bottom) / ceil(count / columns)
    for index in range(count):
        row, column = divmod(index, columns)
        left, top = outer.left + column * cell_width, height - outer.top - row * cell_height
        right, bottom = left + cell_width, top - cell_height
        yield Bbox.from_extents(
            left + inner.left, bottom + inner.bottom, right - inner.right, top - inner.top
        )


def add_panels(
    drawing: figure.Figure, count: int, columns: int, outer: Margins, inner: Margins
) -> list[Axes]:
    inches_to_figure = drawing.dpi_scale_trans - drawing.transFigure
    panels: list[Axes] = []
    for area in grid_of(drawing, count, columns, outer, inner):
        axes = drawing.add_axes(area.transformed(inches_to_figure).bounds)
        axes.xaxis.set_label_coords(0.5, -_BELOW_TICKS / area.height)
        axes.yaxis.set_label_coords((LINE - outer.left - inner.left) / area.width, 0.5)
        panels.append(axes)
    return panels


def finish(drawing: figure.Figure, name: str, caption: str) -> Figure:
    """Save without dates or versions, so that the same results give the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    drawing.savefig(png, format="png", metadata={"Software": None}, pil_kwargs=_QUICK_PNG)
    drawing.savefig(pdf, format="pdf", metadata=dict.fromkeys(["CreationDate", "Creator"]))
    return Figure(name, caption, png.getvalue(), pdf.getvalue())


def label(name: str, longest: int = _LONGEST_LABEL) -> str:
    """A name that fits. A character that no font has is given by its number, not as a blank."""
    text = "".join(c if _has_glyph(c) else f"[U+{ord(c):04X}]" for c in text_of(name))
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-longest // 2 :]}"


def text_width(labels: Iterable[str]) -> float:
    """The inches to leave for the widest of the labels, but never most of the figure."""
    points = 1.06 * max(map(_points_wide, labels))  # letters grow a little to fit the pixels
    return min(points / 72, 0.42 * WIDTH)


def series_style(index: int) -> dict[str, Any]:
    """The colour and marker of the method with this index."""
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def few_ticks(axis: Axis) -> None:
    """For a small panel, which has room for three or four numbers."""
    axis.set_major_locator(_few_ticks())


def round_numbers(low: float, high: float) -> dict[float, str]:
    """The places and labels of a few ticks between the two ends."""
    ticks = _few_ticks().tick_values(low, high)
    digits = max(-floor(log10((ticks[1] - ticks[0]) * 1.01)), 0)
    return {tick: f"{tick:z.{digits}f}" for tick in ticks if low <= tick <= high}


def plain_log_ticks(axis: Axis, *, dense_up_to: float = 300) -> None:
    """Plain numbers on a logarithmic axis, whose default labels are formulas.

    If its ends differ by less than the factor `dense_up_to`, 2 and 5 are marked as well as 1.
    """
    low, high = axis.get_view_interval()
    if high / low < 6:  # too short to be sure of two such numbers
        few_ticks(axis)
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < dense_up_to else (1,)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:g}")


def legend_height(names: list[str]) -> float:
    """The inches to leave free at the bottom of a figure for `add_legend`."""
    return 0.1 + ceil(len(names) / _legend_columns(names)) * LINE * 1.1


def add_legend(drawing: figure.Figure, marks: Mapping[str, Artist]) -> None:
    labels, columns = list(map(label, marks)), _legend_columns(list(marks))
    drawing.legend(marks.values(), labels, loc="lower center", ncols=columns, borderaxespad=0)


def _few_ticks() -> MaxNLocator:
    return MaxNLocator(4, steps=[1, 2, 5, 10])


def _legend_columns(names: list[str]) -> int:
    """As many as fit, but with rows of about equal length."""
    fitting = max(int(WIDTH / (_LEGEND_HANDLE + text_width(map(label, names)))), 1)
    return ceil(len(names) / ceil(len(names) / fitting))


@cache
def _points_wide(text: str) -> float:
    font = font_manager.FontProperties(family=_installed_fonts(), size=_FONT_SIZE)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


@cache
def _installed_fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [font for font in _FONTS if font in installed]


@cache
def _has_glyph(char: str) -> bool:
    fonts = (font_manager.get_font(font_manager.findfont(font)) for font in _installed_fonts())
    return any(font.get_char_index(ord(char)) for font in fonts)


def pages(stem: str, items: Sequence[str], per_page: int) -> Iterator[tuple[str, list[str]]]:
    """The items of each page, under the names stem, stem-2, stem-3 and so on."""
    for page, start in enumerate(range(0, len(items), per_page), start=1):
        yield f"{stem}-{page}" if start else stem, list(items[start : start + per_page])
