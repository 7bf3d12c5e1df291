"""Numbers as people write them: with either decimal mark, grouped digits, a currency or a %.

Functions on many texts join them and search once, which is far quicker than a search per text.
"""

import math
import re
from collections import Counter
from itertools import islice

import numpy as np

MARKS = ".,"
_OTHER_MARK = {".": ",", ",": "."}
_SPACERS = " \u00a0\u202f'’"
_CURRENCIES = "$€£¥"
_UNITS = f"%{_CURRENCIES}"
_VOTES = 25

# 01 is a code and not the number 1; beyond 15 digits, a float would merge different codes.
_CODE = re.compile(r"\n(0[0-9]++|[0-9]{16,}+)\n")
_DOUBTFUL = {
    mark: re.compile(
        rf"\n([-+−]?+[{_CURRENCIES}]?+[^\S\n]?+"
        rf"[1-9][0-9]{{0,2}}+[{mark}][0-9]{{3}}(?:[^\S\n]?[{_UNITS}])?)\n"
    )
    for mark in MARKS
}


def _plain(mark: str) -> str:
    return rf"[-+]?+(?:[0-9]++(?:[{mark}][0-9]*+)?+|[{mark}][0-9]++)(?:[eE][-+]?+[0-9]++)?+"


def _dressed(mark: str) -> str:
    groups = rf"[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[mark]}{_SPACERS}][0-9]{{3}})++"
    amount = rf"(?:{groups}(?:[{mark}][0-9]+)?|{_plain(mark)})"
    return rf"[-+−]?(?:[{_CURRENCIES}]\s?{amount}|{amount}(?:\s?[{_UNITS}])?)"


_NUMBER = {mark: re.compile(_dressed(mark)) for mark in MARKS}
_PLAIN_LINES = {mark: re.compile(rf"(?:{_plain(mark)}\n)*+") for mark in MARKS}
_UNDRESS = {
    mark: str.maketrans(mark + "−", ".-", other + _SPACERS + _CURRENCIES) | {ord("%"): "e-2"}
    for mark, other in _OTHER_MARK.items()
}


def number(text: str, mark: str) -> float:
    """The number that `text` spells with this decimal mark, or NaN if it spells none."""
    if not _NUMBER[mark].fullmatch(text):
        return math.nan
    try:
        value = float(text.translate(_UNDRESS[mark]))
    except ValueError:  # two signs, or an exponent and a per cent sign
        return math.nan
    return value if math.isfinite(value) else math.nan


def numbers(texts: list[str], mark: str) -> np.ndarray:
    """`number` for each text."""
    lines = "\n".join([*texts, ""])
    if lines.count("\n") != len(texts) or not _PLAIN_LINES[mark].fullmatch(lines):
        return np.array([number(text, mark) for text in texts])
    plain = texts if mark == "." else lines.replace(mark, ".").split()
    values = np.fromiter(map(float, plain), float, len(texts))
    return np.where(np.isinf(values), np.nan, values)


def is_number(text: str) -> bool:
    return bool(_fitting_marks(text))


def evident_mark(texts: list[str]) -> str | None:
    """The decimal mark shown by numbers that have one reading only, such as 0,5 or 1,234.5."""
    fitting = (_fitting_marks(text) for text in texts if "." in text or "," in text)
    votes = Counter(islice((marks for marks in fitting if len(marks) == 1), _VOTES))
    return votes.most_common(1)[0][0] if votes else None


def doubtful(texts: list[str], sign: str) -> str | None:
    """The first number like 1.234, where `sign` may set off decimals or thousands."""
    lines = _lines(texts)
    match = sign in lines and _DOUBTFUL[sign].search(lines)
    return match[1] if match else None


def code(texts: list[str]) -> str | None:
    """The first string of digits that would not survive being read as a number."""
    match = _CODE.search(_lines(texts))
    return match[1] if match else None


def unit(text: str) -> str:
    """The currency or per cent sign in a text, or nothing."""
    return next((sign for sign in _UNITS if sign in text), "")


def _fitting_marks(text: str) -> str:
    return "".join(mark for mark in MARKS if not math.isnan(number(text, mark)))


def _lines(texts: list[str]) -> str:
    return "\n".join(["", *texts, ""])
