"""How wide a table's entries will be, in points, as Computer Modern sets them at \\footnotesize."""

import re
from functools import lru_cache

from mqsrun.report.document import Entry, Number, text_of
from mqsrun.report.formats.latex_text import escape

_DIGIT, _BOLD_DIGIT, _TINY_DIGIT, _MARK = 3.95, 4.54, 3.5, 5.7
TINY = 0.82  # the width of \tiny text, as a share
_CODE_POINT, _WIDE_CHARACTER = 38, 6.6
_CHARACTERS = {
    **dict.fromkeys("fijlrt .,;:'-()", 2.8),
    **dict.fromkeys("cesz", 3.8),
    **dict.fromkeys("agkoqvxy0123456789_/", 4.25),
    **dict.fromkeys("bdhnpu", 4.7),
}


def width(entry: Entry, *, stacked: bool = False) -> float:
    """`stacked` puts a standard deviation under its mean."""
    if not isinstance(entry, Number):
        return _text_width(text_of(entry))
    mean = len(entry.text) * (_BOLD_DIGIT if entry.best else _DIGIT) + len(entry.mark) * _MARK
    spread = (len(entry.sd_text) + 1) * _TINY_DIGIT if entry.sd_text else 0
    return max(mean, spread) if stacked else mean + spread


def longest_word(text: str) -> float:
    """The least width into which the text can be wrapped."""
    return max(map(_text_width, re.split(r" |(?<=[-_=])", text_of(text))))


@lru_cache(maxsize=4096)
def _text_width(text: str) -> float:
    characters = sum(_CHARACTERS.get(char, _WIDE_CHARACTER) for char in text)
    return characters + escape(text).count(r"\unicodechar") * _CODE_POINT
