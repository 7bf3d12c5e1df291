"""Tables and text as LaTeX that needs only booktabs, and fits an article with one column or two.

Long tables are cut here, because longtable does not work on a page with two columns. Widths are
rough guesses, in points. If the paper loads graphicx, LaTeX shrinks what is still too wide.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from mqsrun.report.document import BETTER, MENTION, WORSE, Entry, Number, Table, text_of

_COLUMN, _PAGE, _WIDE_PAGE = 229, 345, 469  # an article's text; with two columns, its page is wider
_LETTER, _TINY_LETTER, _WIDEST_KEY = 4.2, 3.5, 80
_LEAST_PADDING, _MAX_PADDING = 4, 12
_PAGE_LINES = 41  # of rows, below a long caption
_WAITING_FLOATS = 10  # LaTeX can hold back only a few, until a page is cleared
_FOREIGN = r"[^\W\0-\u03ff]"  # a letter that is neither Latin nor Greek
# A line may end after each of these pieces.
_PIECE = re.compile(rf"{_FOREIGN}|.{{1,24}}?(?:[ _,/-]|(?<=[a-z])[.:]|(?={_FOREIGN})|$) *|.{{24}}")
_NAME_AND_SETTING = re.compile(r"(.+)\[([^\[]+)\]")  # as the methods of a sweep are named
_SHRINK_TO_FIT = (
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\box0}}\fi\fi"
    r"\usebox0"
)

# pylatexenc's spellings will not do: those of Cyrillic, of ą and of « stop a plain article.
_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho "
_GREEK += "varsigma sigma tau upsilon varphi chi psi omega"
_GREEK_CAPITALS = "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P - Sigma T Upsilon Phi X "
_GREEK_CAPITALS += "Psi Omega"
_MATH = {"±": "pm", "×": "times", "≤": "leq", "≥": "geq", "≠": "neq", "µ": "mu"}
_MATH |= {BETTER: "circ", WORSE: "bullet"}
_MATH |= {chr(0x3B1 + index): name for index, name in enumerate(_GREEK.split())}
_MATH |= {chr(0x391 + index): name for index, name in enumerate(_GREEK_CAPITALS.split())}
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
    "“": r"\textquotedblleft{}",
    "”": r"\textquotedblright{}",
    "†": r"\dag{}",
    "°": r"\textdegree{}",
}
_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327"
_ACCENTS = dict(zip(_COMBINING, "`'^~=u.\"rHvdc", strict=True))
# XeLaTeX and LuaLaTeX set the character itself. pdfLaTeX has no glyph, and prints its number.
_DEFINE_UNICODECHAR = r"\providecommand{\unicodechar}[2]{\ifdefined\Umathchar#1\else[U+#2]\fi}"


class _Layout(NamedTuple):
    width: float
    text: float = 240  # longer text is wrapped
    heading: float = _WIDEST_KEY  # and so is a longer heading, if its column is narrow
    stacked: bool = False  # a standard deviation goes under its mean


# A table takes the first of these in which it fits, or else is cut.
_LAYOUTS = _Layout(_COLUMN), _Layout(_PAGE), _Layout(_PAGE, text=140, heading=42)
_TWO_COLUMN_LAYOUTS = (
    _Layout(_COLUMN, heading=42),
    _Layout(_WIDE_PAGE, heading=42),
    _Layout(_WIDE_PAGE, heading=0, stacked=True),
)


class _Line(NamedTuple):
    latex: str
    width: float


_Cell = list[_Line]


def to_latex(table: Table, names: Mapping[str, str] | None = None, view: str | None = None) -> str:
    """One float, or several if the table is wider or longer than a page.

    `names` has every method's name as LaTeX code, or "" if it has none. A view has its own labels.
    """
    for layout in _TWO_COLUMN_LAYOUTS if table.two_column else _LAYOUTS:
        columns = [_column(table, c, layout, names or {}) for c in range(len(table.header))]
        widths = [max(map(_width, column)) + _LEAST_PADDING for column in columns]
        if sum(widths) <= layout.width + _LEAST_PADDING:
            break
    caption = _prose(table.full_caption(), names or {})
    label = ":".join(filter(None, ["tab", view, table.name]))
    heading = rf"\caption{{{caption}}}\label{{{label}}}\smallskip"
    environment = "table" if layout.width == _COLUMN else "table*"
    floats: list[str] = []
    for part in table.parts(widths, layout.width + _LEAST_PADDING):
        header, *rows = zip(*(columns[c] for c in part), strict=True)
        # A part of the spare room stays free, in case the guesses are too low.
        spare = (layout.width - sum(widths[c] for c in part)) / len(part)
        padding = min(_LEAST_PADDING + max(spare, 0) / 2, _MAX_PADDING)
        sides = "".join("r" if table.flush_right[c] else "l" for c in part)
        for body in _pages(table, rows):
            lines = [
                rf"\begin{{{environment}}}[{'tp' if table.two_column else 'htbp'}]",
                rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{padding / 2:.1f}pt}}",
                rf"\tablename~\ref{{{label}}}, continued.\par\smallskip" if floats else heading,
                r"\sbox0{%",
                rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}",
                *(r"\toprule", _row(header), r"\midrule", *body, r"\bottomrule"),
                r"\end{tabular}}%",
                _SHRINK_TO_FIT,
                rf"\end{{{environment}}}",
            ]
            floats.append("\n".join([*lines, ""]))
            if len(floats) % _WAITING_FLOATS == 0:
                floats[-1] += "\\clearpage\n"
    return _with_definitions("".join(floats))


def _pages(table: Table, rows: Sequence[Sequence[_Cell]]) -> Iterator[list[str]]:
    """The rows, with the rules and gaps between them, as many at a time as a page holds."""
    page, used = list[str](), 0.0
    for index, row in enumerate(rows):
        height = max(map(len, row)) + 0.2 * table.opens_group(index)
        if page and used + height > _PAGE_LINES:
            yield page
            page, used = [], 0
        elif page and index in table.ruled:
            page.append(r"\midrule")
        elif table.opens_group(index):
            page.append(r"\addlinespace[2pt]")
        page.append(_row(row))
        used += height
    yield page


def _row(cells: Sequence[_Cell]) -> str:
    def stacked(cell: _Cell) -> str:
        lines = r"\\".join(line.latex for line in cell)
        return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{lines}\end{{tabular}}" if cell[1:] else lines

    return " & ".join(map(stacked, cells)) + r" \\"


def _column(table: Table, index: int, layout: _Layout, names: Mapping[str, str]) -> list[_Cell]:
    """The heading and the entries. Only a method gets its LaTeX name, not a data set so called."""
    heading = table.header[index]
    heads_methods = all(each in names for each in table.header[table.keys :])
    codes = names if heading in ("method", "against") else {}
    room = _WIDEST_KEY if index < table.keys else layout.text
    cells = [_entry(row[index], room, layout.stacked, codes) for row in table.rows]
    codes = names if heads_methods and index >= table.keys else {}
    room = max([layout.heading, *map(_width, cells)])
    cell = _entry(heading, room, False, codes)
    if cell[1:] and (parts := _NAME_AND_SETTING.fullmatch(heading)):
        cell = _wrapped(parts[1], room) + [
            _Line(rf"{{\tiny {latex}}}", width * _TINY_LETTER / _LETTER)
            for latex, width in _wrapped(parts[2], _WIDEST_KEY)
        ]
    return [cell, *cells]


def _entry(entry: Entry, room: float, stacked: bool, codes: Mapping[str, str]) -> _Cell:
    if isinstance(entry, Number):
        return _number(entry, stacked)
    if entry and (code := codes.get(entry)):
        letters = re.sub(r"\\[A-Za-z]+|[{}$^_]", "", code)
        return [_Line(f"{{{code}}}", _guess_width(letters.upper()))]  # small capitals are usual
    return _wrapped(text_of(entry), room)


def _number(entry: Number, stacked: bool) -> _Cell:
    mean = re.sub("^-", "$-$", escape(entry.text))
    mean = rf"\textbf{{{mean}}}" if entry.best else mean
    mark = entry.mark and rf"\,{escape(entry.mark)}"
    spread = entry.sd_text and rf"{{\tiny$\pm${entry.sd_text}}}"
    above = _LETTER * (len(entry.text) + len(entry.mark) + 0.5 * entry.best)
    below = _TINY_LETTER * (len(entry.sd_text) + 1) if spread else 0
    if spread and stacked:
        return [_Line(mean + mark, above), _Line(rf"\raisebox{{2pt}}{spread}", below)]
    return [_Line(mean + spread + mark, above + below)]


def _wrapped(text: str, room: float) -> _Cell:
    lines = [""]
    for piece in _PIECE.findall(text):
        if lines[-1] and _guess_width((lines[-1] + piece).strip()) > room:
            lines.append("")
        lines[-1] += piece
    return [_Line(escape(line), _guess_width(line.strip())) for line in lines]


@lru_cache(maxsize=4096)
def _guess_width(text: str) -> float:
    """A capital, m or w is half as wide again. A letter of another script is shown as [U+51B3]."""
    wide = sum(letter.isupper() or letter in "mw=%&@" for letter in text)
    return _LETTER * (len(text) + wide / 2 + 8 * escape(text).count(r"\unicodechar"))


def _width(cell: _Cell) -> float:
    return max(line.width for line in cell)


def _prose(text: str, names: Mapping[str, str]) -> str:
    """Escaped, but a method that it mentions has its LaTeX name."""
    parts = MENTION.split(text)
    for index, part in enumerate(parts):
        if index % 2 and names.get(part):
            parts[index] = f"{{{names[part]}}}"
        else:
            parts[index] = escape(f"({part})")[1:-1]  # the brackets keep the spaces at its ends
    return "".join(parts)


def paragraph_to_latex(text: str, names: Mapping[str, str]) -> str:
    lines = textwrap.wrap(_prose(text, names), 100, break_long_words=False, break_on_hyphens=False)
    return _with_definitions("\n".join([*lines, ""]))


def _with_definitions(latex: str) -> str:
    """The LaTeX, after the definition of any command that `escape` made up."""
    return f"{_DEFINE_UNICODECHAR}\n{latex}" if r"\unicodechar" in latex else latex


@lru_cache(maxsize=4096)  # the same few names fill every table
def escape(text: str | None) -> str:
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
