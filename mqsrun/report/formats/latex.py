"""Tables as LaTeX that needs only booktabs, and fits the page of a plain article."""

import re
from collections.abc import Iterator, Sequence
from math import ceil

from mqsrun.report.document import Entry, Number, Table, text_of
from mqsrun.report.formats.latex_text import DEFINE_UNICODECHAR, escape

# Lengths are in points, as they come out in Computer Modern at \footnotesize.
_PAGE_WIDTH, _WIDEST_KEY, _NARROWEST_TEXT = 345, 80, 140
_LEAST_PADDING, _MAX_PADDING = 4, 12
_DIGIT, _BOLD_DIGIT, _TINY_DIGIT, _CODE_POINT, _WIDE_CHARACTER = 3.95, 4.54, 3.5, 38, 6.6
_CHARACTERS = {
    **dict.fromkeys("fijlrt .,;:'-()", 2.8),
    **dict.fromkeys("cesz", 3.8),
    **dict.fromkeys("agkoqvxy0123456789_", 4.25),
    **dict.fromkeys("bdhnpu", 4.7),
}
_PAGE_LINES, _GROUP_GAP_LINES = 46.5, 0.2


def to_latex(table: Table) -> str:
    """One float, or several if the table is wider or longer than a page."""
    caption = escape(table.caption) + (" The best is in bold." if table.has_best else "")
    first = rf"\caption{{{caption}}}\label{{tab:{table.name}}}\smallskip"
    later = rf"\tablename~\ref{{tab:{table.name}}}, continued.\par\smallskip"
    widths = _widths(table)
    padded = [width + _LEAST_PADDING for width in widths]
    floats: list[str] = []
    for part, columns in table.parts(padded, _PAGE_WIDTH + _LEAST_PADDING):
        own = [widths[column] for column in columns]
        for rows in _pages(part, own):
            floats.append(_float(later if floats else first, part, rows, own))
    text = "\\clearpage\n".join(floats)
    return f"{DEFINE_UNICODECHAR}\n{text}" if r"\unicodechar" in text else text


def _float(heading: str, table: Table, rows: range, widths: Sequence[float]) -> str:
    # Half of what is to spare goes between the columns; the widths are only estimates.
    spare = (_PAGE_WIDTH - sum(widths)) / max(len(widths) - 1, 1)
    padding = min(max(spare / 2, _LEAST_PADDING), _MAX_PADDING)
    layout = "".join("r" if is_right else "l" for is_right in table.flush_right)
    lines = [
        r"\begin{table}[htbp]",
        rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{padding / 2:.1f}pt}}",
        heading,
        rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}",
        r"\toprule",
        _row(table.header, widths),
        r"\midrule",
    ]
    for row in rows:
        if row > rows.start and table.opens_group(row):
            lines.append(r"\addlinespace[2pt]")
        lines.append(_row(table.rows[row], widths))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def _row(entries: Sequence[Entry], widths: Sequence[float]) -> str:
    return " & ".join(map(_entry, entries, widths)) + r" \\"


def _entry(entry: Entry, room: float) -> str:
    if isinstance(entry, Number):
        text = re.sub("^-", "$-$", escape(entry.text))
        text = rf"\textbf{{{text}}}" if entry.best else text
        return rf"{text}{{\tiny$\pm${entry.sd_text}}}" if entry.sd_text else text
    text = escape(text_of(entry))
    if _width(entry) <= room:
        return text
    breakable = re.sub(r"(?=\\unicodechar)|(?<=\\_)|(?<=[a-z][.:/])(?=\w)", r"\\allowbreak{}", text)
    return rf"\parbox[t]{{{room:.0f}pt}}{{\raggedright {breakable}\strut}}"


def _widths(table: Table) -> list[float]:
    """What each column needs, but long text is wrapped into the room that the others leave."""
    needed = [max(map(_width, column)) for column in zip(table.header, *table.rows, strict=True)]
    keys = [min(width, _WIDEST_KEY) for width in needed[: table.keys]]
    others = needed[table.keys :]
    taken = sum(keys) + sum(others) - max(others, default=0) + _MAX_PADDING * len(needed)
    return keys + [min(width, max(_PAGE_WIDTH - taken, _NARROWEST_TEXT)) for width in others]


def _width(entry: Entry) -> float:
    if isinstance(entry, Number):
        spread = (len(entry.sd_text) + 1) * _TINY_DIGIT if entry.sd_text else 0
        return len(entry.text) * (_BOLD_DIGIT if entry.best else _DIGIT) + spread
    text = text_of(entry)
    characters = sum(_CHARACTERS.get(char, _WIDE_CHARACTER) for char in text)
    return characters + escape(text).count(r"\unicodechar") * _CODE_POINT


def _pages(table: Table, widths: Sequence[float]) -> Iterator[range]:
    start, used = 0, 0.0
    for place, row in enumerate(table.rows):
        lines = max(map(_lines, row, widths)) + _GROUP_GAP_LINES * table.opens_group(place)
        if used and used + lines > _PAGE_LINES:
            yield range(start, place)
            start, used = place, 0
        used += lines
    yield range(start, len(table.rows))


def _lines(entry: Entry, room: float) -> int:
    """Wrapped lines are ragged, and so only partly filled."""
    width = _width(entry)
    return 1 if width <= room else ceil(width / (0.8 * room))
