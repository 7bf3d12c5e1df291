"""Tables as LaTeX that needs only booktabs, and fits the page of a plain article."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from mqsrun.report.document import Entry, Number, Table, text_of

# Lengths are in points, as measured in Computer Modern at \footnotesize.
_PAGE_WIDTH, _PADDING, _WIDEST_KEY, _WIDEST_TEXT = 345, 4, 80, 140
_LETTER, _CAPITAL, _DIGIT, _BOLD_DIGIT, _TINY_DIGIT, _CODE_POINT = 3.8, 6, 3.95, 4.54, 3.5, 36
_PAGE_LINES = 46

_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho "
_GREEK += "varsigma sigma tau upsilon varphi chi psi omega"
_GREEK_CAPITALS = "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P - Sigma T Upsilon Phi X "
_GREEK_CAPITALS += "Psi Omega"
_MATH = {"±": "pm", "×": "times", "≤": "leq", "≥": "geq", "≠": "neq", "µ": "mu"}
_MATH |= {chr(0x3B1 + place): name for place, name in enumerate(_GREEK.split())}
_MATH |= {chr(0x391 + place): name for place, name in enumerate(_GREEK_CAPITALS.split())}
_LETTERS = dict(zip("ßæÆœŒøØłŁ\u0131", ["ss", "ae", "AE", "oe", "OE", *"oOlLi"], strict=True))
_SPELLINGS = {
    **{char: f"\\{char}" for char in "#$%&_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # or a row's start is read as an option of \\
    **{char: f"\\{name}{{}}" for char, name in _LETTERS.items()},
    **{char: f"$\\{name}$" if len(name) > 1 else name for char, name in _MATH.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "–": r"\textendash{}",
    "’": "'",
    "°": r"\textdegree{}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
# XeLaTeX and LuaLaTeX set the character itself. pdfLaTeX has no glyph, and prints its number.
_UNICODE = r"\providecommand{\unicodechar}[2]{\ifdefined\Umathchar#1\else[U+#2]\fi}"


def to_latex(table: Table) -> str:
    """One float, or several if the table is wider or longer than a page."""
    widths = _widths(table)
    caption = escape(table.caption) + (" The best is in bold." if table.has_best else "")
    floats: list[str] = []
    for part, columns in table.parts(
        [width + _PADDING for width in widths], _PAGE_WIDTH + _PADDING
    ):
        for rows in _pages(part, [widths[column] for column in columns]):
            heading = (
                rf"\caption{{{caption}}}\label{{tab:{table.name}}}"
                if not floats
                else rf"\tablename~\ref{{tab:{table.name}}}, continued.\par\smallskip"
            )
            floats.append(_float(heading, _tabular(part, rows, [widths[c] for c in columns])))
    text = "\\clearpage\n".join(floats)
    return f"{_UNICODE}\n{text}" if r"\unicodechar" in text else text


def escape(text: str) -> str:
    spelled = "".join(map(_spell, unicodedata.normalize("NFC", text_of(text))))
    return re.sub("-(?=-)", "-{}", spelled)


def _spell(char: str) -> str:
    if char in _SPELLINGS:
        return _SPELLINGS[char]
    if not char.isprintable():
        return "?"
    if char.isascii():
        return char
    base, *marks = list(unicodedata.normalize("NFD", char))
    if (base.isascii() or base in _MATH) and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{_spell(base)}}}"
    return rf"\unicodechar{{{char}}}{{{ord(char):04X}}}"


def _float(heading: str, tabular: Sequence[str]) -> str:
    setup = rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{_PADDING / 2:g}pt}}"
    return "\n".join([r"\begin{table}[htbp]", setup, heading, *tabular, r"\end{table}", ""])


def _tabular(table: Table, rows: range, widths: Sequence[float]) -> list[str]:
    layout = "".join("r" if is_numeric else "l" for is_numeric in table.is_numeric)
    lines = [rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}", r"\toprule", _row(table.header, widths)]
    for row in rows:
        if row == rows.start:
            lines.append(r"\midrule")
        elif table.opens_group(row):
            lines.append(r"\addlinespace[2pt]")
        lines.append(_row(table.rows[row], widths))
    return [*lines, r"\bottomrule", r"\end{tabular}"]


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
    return [
        min(max(map(_width, column)), _WIDEST_KEY if place < table.keys else _WIDEST_TEXT)
        for place, column in enumerate(zip(table.header, *table.rows, strict=True))
    ]


def _width(entry: Entry) -> float:
    if isinstance(entry, Number):
        spread = (len(entry.sd_text) + 1) * _TINY_DIGIT if entry.sd_text else 0
        return len(entry.text) * (_BOLD_DIGIT if entry.best else _DIGIT) + spread
    text = text_of(entry)
    letters = sum(_LETTER if char.islower() or char in " .,-" else _CAPITAL for char in text)
    return letters + escape(text).count(r"\unicodechar") * _CODE_POINT


def _pages(table: Table, widths: Sequence[float]) -> Iterator[range]:
    start, used = 0, 0.0
    for place, row in enumerate(table.rows):
        lines = max(-(-_width(entry) // (w or 1)) for entry, w in zip(row, widths, strict=True))
        if used and used + lines > _PAGE_LINES:
            yield range(start, place)
            start, used = place, 0
        used += lines
    yield range(start, len(table.rows))
