"""Tables as LaTeX that needs only booktabs, and fits the page of a plain article."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

from mqsrun.report.document import Entry, Number, Table
from mqsrun.report.formats.latex_text import (
    TINY,
    Code,
    escape,
    longest_word,
    prose,
    width,
    with_definitions,
)

# Lengths are in points.
_WIDEST_KEY, _NARROWEST_TEXT = 80, 140
_LEAST_PADDING, _MAX_PADDING = 4, 12
_PAGE_LINES, _GROUP_GAP_LINES, _STACKED_LINES = 46.5, 0.2, 1.8
_CAPTION_LINES = 5  # extra, for the long caption of a two-column table
_BREAK_POINT = re.compile(r"(?=\\unicodechar)|(?<=\\_)|(?<=[=,])(?=\w)|(?<=[a-z][.:/])(?=\w)")
_NAME_AND_SETTING = re.compile(r"(.+)\[([^\[]+)\]")  # as the methods of a sweep are named
# For a page that is narrower than the plain article's. Most templates load graphicx.
_SHRINK_TO_FIT = (
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\box0}}\fi\fi"
    r"\usebox0"
)


class _Layout(NamedTuple):
    environment: str
    width: float
    stacked: bool = False  # a standard deviation goes under its mean


_ONE_COLUMN = _Layout("table", 345)
# For a two-column paper, the first of these in which the table fits.
_TWO_COLUMNS = (_Layout("table", 229), _Layout("table*", 469), _Layout("table*", 469, stacked=True))


def to_latex(table: Table, names: Mapping[str, str] | None = None, view: str | None = None) -> str:
    """One float, or several if the table is wider or longer than a page.

    `names` has every method's name as LaTeX code, or "" if it has none. A view has its own labels.
    """
    coded = {method: code for method, code in (names or {}).items() if code}
    table = _with_names(table, names or {}) if coded else table
    caption = prose(table.caption, coded) + (" The best is in bold." if table.has_best else "")
    label = ":".join(filter(None, ["tab", view, table.name]))
    first = rf"\caption{{{caption}}}\label{{{label}}}\smallskip"
    later = rf"\tablename~\ref{{{label}}}, continued.\par\smallskip"
    for layout in _TWO_COLUMNS if table.two_column else [_ONE_COLUMN]:
        widths = _column_widths(table, layout)
        padded = [each + _LEAST_PADDING for each in widths]
        parts = list(table.parts(padded, layout.width + _LEAST_PADDING))
        if len(parts) == 1:
            break
    floats: list[str] = []
    for part, columns in parts:
        own = [widths[column] for column in columns]
        for rows in _pages(part, own, layout):
            floats.append(_float(later if floats else first, part, rows, own, layout))
    return with_definitions("\\clearpage\n".join(floats))


def _with_names(table: Table, names: Mapping[str, str]) -> Table:
    """Only where methods stand, because a data set or a measure may have the name of one."""

    def coded(entry: Entry) -> Entry:
        return Code(names[entry]) if isinstance(entry, str) and names.get(entry) else entry

    keys, others = table.header[: table.keys], table.header[table.keys :]
    if all(heading in names for heading in others):
        return replace(table, header=[*keys, *(Code(names[m]) if names[m] else m for m in others)])
    has_methods = [heading in ("method", "against") for heading in table.header]
    rows = [
        [
            coded(entry) if is_method else entry
            for entry, is_method in zip(row, has_methods, strict=True)
        ]
        for row in table.rows
    ]
    return replace(table, rows=rows)


def _float(
    heading: str, table: Table, rows: range, widths: Sequence[float], layout: _Layout
) -> str:
    # The widths are estimates, so only a part of the spare room goes between the columns. That
    # part is larger in a two-column table, whose numbers are easier to estimate than text.
    spare = (layout.width - sum(widths)) / max(len(widths) - 1, 1)
    padding = min(max(spare * (0.9 if table.two_column else 0.5), _LEAST_PADDING), _MAX_PADDING)
    tabular = "\n".join(_tabular(table, rows, widths, layout))
    lines = [
        rf"\begin{{{layout.environment}}}[{'tp' if table.two_column else 'htbp'}]",
        rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{padding / 2:.1f}pt}}",
        heading,
        f"\\sbox0{{%\n{tabular}}}%\n{_SHRINK_TO_FIT}" if table.two_column else tabular,
        rf"\end{{{layout.environment}}}",
    ]
    return "\n".join([*lines, ""])


def _tabular(table: Table, rows: range, widths: Sequence[float], layout: _Layout) -> Iterator[str]:
    alignments = "".join("r" if is_right else "l" for is_right in table.flush_right)
    yield from (rf"\begin{{tabular}}{{@{{}}{alignments}@{{}}}}", r"\toprule")
    yield from (" & ".join(map(_heading, table.header, widths)) + r" \\", r"\midrule")
    for row in rows:
        if row > rows.start and row in table.ruled:
            yield r"\midrule"
        elif row > rows.start and table.opens_group(row):
            yield r"\addlinespace[2pt]"
        cells = zip(table.rows[row], widths, strict=True)
        yield " & ".join(_entry(entry, room, layout) for entry, room in cells) + r" \\"
    yield from (r"\bottomrule", r"\end{tabular}")


def _entry(entry: Entry, room: float, layout: _Layout) -> str:
    return _number(entry, layout) if isinstance(entry, Number) else _text(entry, room)


def _heading(heading: str, room: float) -> str:
    """If it is too long, a setting in brackets goes under the name in small letters."""
    if isinstance(heading, Code):
        return _text(heading, room)
    if width(heading) > room and (parts := _NAME_AND_SETTING.fullmatch(heading)):
        return _wrapped(rf"{escape(parts[1])}\\{{\tiny {escape(parts[2])}}}", room)
    return _text(heading, room)


def _least_heading_width(heading: str) -> float:
    if isinstance(heading, Code):
        return width(heading)
    if parts := _NAME_AND_SETTING.fullmatch(heading):
        settings = parts[2].replace(",", ", ").split()
        return max([longest_word(parts[1]), *(TINY * width(each) for each in settings)])
    return longest_word(heading)


def _text(text: str | None, room: float) -> str:
    if isinstance(text, Code):
        return f"{{{text}}}"
    return escape(text) if width(text) <= room else _wrapped(escape(text), room)


def _wrapped(latex: str, room: float) -> str:
    breakable = _BREAK_POINT.sub(r"\\allowbreak{}", latex)
    return rf"\parbox[t]{{{ceil(room)}pt}}{{\raggedright {breakable}\strut}}"


def _number(entry: Number, layout: _Layout) -> str:
    mean = re.sub("^-", "$-$", escape(entry.text))
    mean = rf"\textbf{{{mean}}}" if entry.best else mean
    mark = entry.mark and rf"\,{escape(entry.mark)}"
    spread = rf"{{\tiny$\pm${entry.sd_text}}}" if entry.sd_text else ""
    if spread and layout.stacked:
        return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{mean}{mark}\\[-3pt]{spread}\end{{tabular}}"
    return mean + spread + mark


def _column_widths(table: Table, layout: _Layout) -> list[float]:
    """What each column needs, but long text is wrapped into the room that the others leave."""
    heading_width = _least_heading_width if table.two_column else width
    needed = [
        max(heading_width(heading), *(width(entry, stacked=layout.stacked) for entry in entries))
        for heading, *entries in zip(table.header, *table.rows, strict=True)
    ]
    keys = [min(each, _WIDEST_KEY) for each in needed[: table.keys]]
    others = needed[table.keys :]
    taken = sum(keys) + sum(others) - max(others, default=0) + _MAX_PADDING * len(needed)
    return keys + [min(each, max(layout.width - taken, _NARROWEST_TEXT)) for each in others]


def _pages(table: Table, widths: Sequence[float], layout: _Layout) -> Iterator[range]:
    start, used = 0, float(_CAPTION_LINES * table.two_column)
    for index, row in enumerate(table.rows):
        lines = max(_lines(entry, room, layout) for entry, room in zip(row, widths, strict=True))
        lines += _GROUP_GAP_LINES * table.opens_group(index)
        if index > start and used + lines > _PAGE_LINES:
            yield range(start, index)
            start, used = index, 0
        used += lines
    yield range(start, len(table.rows))


def _lines(entry: Entry, room: float, layout: _Layout) -> float:
    if isinstance(entry, Number):
        return _STACKED_LINES if layout.stacked and entry.sd_text else 1
    # Wrapped lines are ragged, and so only partly filled.
    return 1 if width(entry) <= room else ceil(width(entry) / (0.8 * room))
