"""What all figures share: a style for print, safe labels, the layout, and the two file formats."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from math import ceil
from typing import Any

import numpy as np
from matplotlib import figure, font_manager, style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends import backend_pdf  # noqa: F401  # so that a study can load it early
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.textpath import text_to_path
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from mqsrun.evaluation.metrics import LEAVES, NODES, SECONDS, Metric
from mqsrun.palette import LINE_COLOURS
from mqsrun.report.document import Figure, text_of

WIDTH = 6.3  # inches: the text width of a page
LINE = 0.17  # inches for a line of text
_FONT_SIZE = 9
_DOTS_PER_INCH = 200
_QUICK_PNG = {"compress_level": 3}  # a somewhat larger file, written in less time
_LONGEST_LABEL = 32
_LARGE_FACTOR = 20
_POINTS_PER_LETTER = 5  # at most, on average; wider labels would leave no room for the panels
_LEGEND_HANDLE = 0.5  # inches for an entry's mark and the space around it

_MARKERS = "osD^vP<X>*h"  # so that methods differ in grey print, too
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
    "axes.titley": 1.0,  # a fixed place saves matplotlib a slow search for one
    "figure.labelsize": _FONT_SIZE,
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


@contextmanager
def canvas(height: float) -> Iterator[figure.Figure]:
    """A blank figure in our style, whatever the user's matplotlib settings are."""
    with style.context(["default", {**_STYLE, "font.family": _installed_fonts()}]):
        yield figure.Figure(figsize=(WIDTH, height), dpi=_DOTS_PER_INCH)


def columns_for(panels: int) -> int:
    return 2 if panels == 4 else min(panels, 3)


def panel_height(columns: int) -> float:
    """In inches. A wider panel is also higher."""
    return {1: 2.9, 2: 2.1}.get(columns, 1.75)


def add_panels(drawing: figure.Figure, count: int, columns: int) -> list[Axes]:
    """Panels in reading order. The last row may be short."""
    grid = drawing.add_gridspec(ceil(count / columns), columns)
    return [drawing.add_subplot(grid[index]) for index in range(count)]


def finish(drawing: figure.Figure, name: str, caption: str) -> Figure:
    """Save without dates or versions, so that the same results give the same bytes."""
    # Once for both files. An engine that the figure owned would lay it out again for each.
    ConstrainedLayoutEngine(wspace=0.07).execute(drawing)
    png, pdf = io.BytesIO(), io.BytesIO()
    drawing.savefig(png, format="png", metadata={"Software": None}, pil_kwargs=_QUICK_PNG)
    drawing.savefig(pdf, format="pdf", metadata=dict.fromkeys(["CreationDate", "Creator"]))
    return Figure(name, text_of(caption), png.getvalue(), pdf.getvalue())


def label(name: str, longest: int = _LONGEST_LABEL) -> str:
    """A name that fits. A character that no font has is given by its number, not as a blank."""
    text = "".join(c if _has_glyph(c) else f"[U+{ord(c):04X}]" for c in text_of(name))
    shown, half = text, longest // 2
    while len(shown) > longest + 1 or _points_wide(shown) > longest * _POINTS_PER_LETTER:
        shown, half = f"{text[:half]}…{text[-half:]}", half - 1
    return shown


def text_width(labels: Iterable[str]) -> float:
    """The inches that the widest of the labels takes."""
    return 1.06 * max(map(_points_wide, labels)) / 72  # letters grow a little to fit the pixels


def series_style(index: int) -> dict[str, Any]:
    """The colour and marker of the method with this index."""
    return {
        "color": LINE_COLOURS[index % len(LINE_COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
    }


def few_ticks(axis: Axis, most: int = 4) -> None:
    """For a small panel, which has room for three or four numbers."""
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))


def plain_log_ticks(axis: Axis, *, dense_up_to: float = 300) -> None:
    """Plain numbers on a logarithmic axis, whose default labels are formulas.

    If its ends differ by less than the factor `dense_up_to`, 2 and 5 are marked as well as 1.
    """
    low, high = axis.get_view_interval()
    if high / low < 6:  # so short a range may hold fewer than two such numbers
        few_ticks(axis)
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < dense_up_to else (1,)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:g}")


def spread_out(axis: Axis, metric: Metric, values: np.ndarray, dense_up_to: float = 60) -> None:
    """Times and sizes that differ by large factors get a logarithmic axis."""
    known = values[~np.isnan(values)]
    is_cost = metric in (SECONDS, LEAVES, NODES)
    if is_cost and known.size and 0 < _LARGE_FACTOR * known.min() < known.max():
        is_x = axis is axis.axes.xaxis
        (axis.axes.set_xscale if is_x else axis.axes.set_yscale)("log")
        # An error bar that nears 0 would stretch the axis without end.
        low, high = axis.get_view_interval()
        (axis.axes.set_xlim if is_x else axis.axes.set_ylim)(max(low, known.min() / 2), high)
        plain_log_ticks(axis, dense_up_to=dense_up_to)


def error_bars(axes: Axes, x: ArrayLike, y: ArrayLike, spreads: ArrayLike, colour: str) -> None:
    axes.vlines(x, np.subtract(y, spreads), np.add(y, spreads), color=colour, lw=0.8, alpha=0.7)


def legend_height(names: list[str]) -> float:
    """The inches that `add_legend` takes from the bottom of a figure."""
    return 0.1 + ceil(len(names) / _legend_columns(names)) * LINE * 1.1


def add_legend(drawing: figure.Figure, marks: Mapping[str, Artist]) -> None:
    labels, columns = list(map(label, marks)), _legend_columns(list(marks))
    drawing.legend(marks.values(), labels, loc="outside lower center", ncols=columns)


def pages(stem: str, items: Sequence[str], per_page: int) -> Iterator[tuple[str, list[str]]]:
    """The items of each page, under the names stem, stem-2, stem-3 and so on."""
    for page, start in enumerate(range(0, len(items), per_page), start=1):
        yield f"{stem}-{page}" if start else stem, list(items[start : start + per_page])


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
