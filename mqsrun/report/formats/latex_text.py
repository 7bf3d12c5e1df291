"""Any text as pdfLaTeX sets it with no package loaded.

pylatexenc's spellings will not do: those of Cyrillic, of ą and of « stop a plain article.
"""

import re
import textwrap
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from mqsrun.report.document import MENTION, text_of

_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho "
_GREEK += "varsigma sigma tau upsilon varphi chi psi omega"
_GREEK_CAPITALS = "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P - Sigma T Upsilon Phi X "
_GREEK_CAPITALS += "Psi Omega"
_MATH = {
    "±": "pm",
    "×": "times",
    "≤": "leq",
    "≥": "geq",
    "≠": "neq",
    "µ": "mu",
    "○": "circ",
    "●": "bullet",
}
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
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
# XeLaTeX and LuaLaTeX set the character itself. pdfLaTeX has no glyph, and prints its number.
_DEFINE_UNICODECHAR = r"\providecommand{\unicodechar}[2]{\ifdefined\Umathchar#1\else[U+#2]\fi}"


def prose(text: str, names: Mapping[str, str]) -> str:
    """Escaped, but a method that it mentions has its LaTeX name."""
    parts = MENTION.split(text)
    for index, part in enumerate(parts):
        if index % 2 and names.get(part):
            parts[index] = f"{{{names[part]}}}"
        else:
            parts[index] = escape(f"({part})")[1:-1]  # the brackets keep the spaces at its ends
    return "".join(parts)


def paragraph_to_latex(text: str, names: Mapping[str, str]) -> str:
    lines = textwrap.wrap(prose(text, names), 100, break_long_words=False, break_on_hyphens=False)
    return with_definitions("\n".join([*lines, ""]))


def with_definitions(latex: str) -> str:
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
