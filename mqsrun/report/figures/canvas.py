"""What all figures share: a style for print, safe labels, the layout, and the two file formats."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from math import ceil, log10
from typing import Any

from matplotlib import figure, font_manager, style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends import backend_pdf  # noqa: F401  # so that a study can load it early
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.textpath import text_to_path
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from mqsrun.palette import LINE_COLOURS
from mqsrun.report.document import Figure, text_of

Marks = Mapping[str, Artist]  # for the legend

WIDTH, _PAGE_HEIGHT = 6.3, 8.5  # inches: the text of a page
LINE = 0.17  # inches for a line of text
_FONT_SIZE = 9
_QUICK_PNG = {"compress_level": 3}  # a somewhat larger file, written in less time
_POINTS_PER_LETTER = 5  # at most, on average; wider labels would leave no room for the panels
_LEGEND_HANDLE = 0.5  # inches for an entry's mark and the space around it
_MARKERS = "osD^vP<X>*h"  # so that methods differ in grey print, too
# A character comes from the first font that has it. The first two come with matplotlib: STIX
# matches the Times of most papers, and goes into a PDF four times as fast as DejaVu.
_FONTS = (
    *("STIXGeneral", "DejaVu Sans"),
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Droid Sans Fallback"),
    *("Microsoft YaHei", "Arial Unicode MS"),
)
_STYLE = {
    "font.size": _FONT_SIZE,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # a fixed place saves matplotlib a slow search for one
    "figure.dpi": 200,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "legend.columnspacing": 1,
    "text.parse_math": False,  # a name with dollar signs is no formula
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


def figures(
    name: str,
    caption: str,
    titles: Sequence[str],
    draw: Callable[[Axes, str], Marks],
    labels: tuple[str, str] = ("", ""),
    columns: int = 0,
    height: float = 0,
) -> list[Figure]:
    """A panel under each title, on as many pages as it takes: name, name-2 and so on.

    `labels` are those of x and y. `height` is that of a row; by default, a wider panel is higher.
    """
    columns = min(columns or (2 if len(titles) == 4 else 3), len(titles))
    height = height or {1: 2.9, 2: 2.1}.get(columns, 1.75)
    per_page, pages = columns * max(int(_PAGE_HEIGHT / height), 1), []
    for page, start in enumerate(range(0, len(titles), per_page), start=1):
        shown = titles[start : start + per_page]
        # Our style, whatever the user's matplotlib settings are.
        with style.context(["default", {**_STYLE, "font.family": _installed_fonts()}]):
            rows, marks = ceil(len(shown) / columns), dict[str, Artist]()
            drawing = figure.Figure(figsize=(WIDTH, rows * height + LINE * bool(labels[0])))
            grid = drawing.add_gridspec(rows, columns)
            for index, title in enumerate(shown):
                axes = drawing.add_subplot(grid[index], title=label(title, 24))
                axes.set_xlabel(label(labels[0]) if index // columns == rows - 1 else "")
                axes.set_ylabel("" if index % columns else label(labels[1], 24))
                marks |= draw(axes, title)
                _plain_ticks(axes.xaxis)
                _plain_ticks(axes.yaxis)
            if marks:
                _add_legend(drawing, marks)
            pages.append(Figure(f"{name}-{page}" if start else name, caption, *_saved(drawing)))
    return pages


def _plain_ticks(axis: Axis) -> None:
    """A few round numbers, unless the panel set its own. By default, logarithms are formulas."""
    axis.set_minor_locator(NullLocator())
    if not isinstance(axis.get_major_locator(), MaxNLocator | LogLocator):
        return
    (low, high), room = axis.get_view_interval(), axis.get_tick_space()
    if axis.get_scale() == "log":
        axis.set_major_formatter("{x:g}")
    if axis.get_scale() == "log" and high > 10 * low:  # else it may hold fewer than two of these
        axis.set_major_locator(LogLocator(subs=(1, 3) if 2 * log10(high / low) < room else (1,)))
    else:
        axis.set_major_locator(MaxNLocator(min(max(room, 3) + 1, 8), steps=[1, 2, 5]))


def _add_legend(drawing: figure.Figure, marks: Marks) -> None:
    """Below the panels, in as few rows as fit, and these of about equal length."""
    names = list(map(label, marks))
    rows = ceil(len(names) / max(int(WIDTH / (_LEGEND_HANDLE + text_width(names))), 1))
    drawing.legend(marks.values(), names, loc="outside lower center", ncols=ceil(len(names) / rows))
    drawing.set_figheight(drawing.get_figheight() + 0.1 + 1.1 * rows * LINE)


def _saved(drawing: figure.Figure) -> tuple[bytes, bytes]:
    """As PNG and PDF, without dates or versions, so that the same results give the same bytes."""
    # Once for both files. An engine that the figure owned would lay it out again for each.
    ConstrainedLayoutEngine(wspace=0.07).execute(drawing)
    png, pdf = io.BytesIO(), io.BytesIO()
    drawing.savefig(png, format="png", metadata={"Software": None}, pil_kwargs=_QUICK_PNG)
    drawing.savefig(pdf, format="pdf", metadata=dict.fromkeys(["CreationDate", "Creator"]))
    return png.getvalue(), pdf.getvalue()


def series_style(index: int) -> dict[str, Any]:
    """The colour and marker of the method with this index."""
    colour, marker = LINE_COLOURS[index % len(LINE_COLOURS)], _MARKERS[index % len(_MARKERS)]
    return {"color": colour, "marker": marker}


def label(name: str, longest: int = 32) -> str:
    """A name that fits. A character that no font has is given by its number, not as a blank."""
    text = "".join(c if _has_glyph(c) else f"[U+{ord(c):04X}]" for c in text_of(name))
    shown, half = text, longest // 2
    while len(shown) > longest + 1 or _points_wide(shown) > longest * _POINTS_PER_LETTER:
        shown, half = f"{text[:half]}…{text[-half:]}", half - 1
    return shown


def text_width(labels: Iterable[str]) -> float:
    """The inches that the widest of the labels takes."""
    return 1.06 * max(map(_points_wide, labels)) / 72  # letters grow a little to fit the pixels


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
