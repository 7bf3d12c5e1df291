"""Numbers as people write them: with either decimal mark, grouped digits, a currency or a %."""

import re
from collections.abc import Iterable

import numpy as np

MARKS = (".", ",")
_OTHER_MARK = {".": ",", ",": "."}
_SPACERS = " \u00a0\u202f'’"
_CURRENCIES = "$€£¥"
_UNIT = re.compile(f"[%{_CURRENCIES}]")
# 01 is a code and not the number 1; beyond 15 digits, a float would merge different codes.
_CODE = re.compile(r"\n(?:0[0-9]++|[0-9]{16,}+)\n")


def _plain(mark: str) -> str:
    return rf"[-+]?+(?:[0-9]++(?:[{mark}][0-9]*+)?+|[{mark}][0-9]++)(?:[eE][-+]?+[0-9]++)?+"


def _dressed(mark: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[mark]}{_SPACERS}][0-9]{{3}})+(?:[{mark}][0-9]+)?"
    amount = rf"(?:{grouped}|{_plain(mark)})"
    return rf"[-+−]?(?:[{_CURRENCIES}]\s?{amount}|{amount}(?:\s?{_UNIT.pattern})?)"


_NUMBER = {mark: re.compile(_dressed(mark)) for mark in MARKS}
_PLAIN_LINES = {mark: re.compile(rf"(?:{_plain(mark)}\n)*+") for mark in MARKS}
_UNDRESS = {
    mark: str.maketrans({mark: ".", "−": "-", "%": "e-2"})
    | str.maketrans("", "", _OTHER_MARK[mark] + _SPACERS + _CURRENCIES)
    for mark in MARKS
}


def number(text: str, mark: str) -> float:
    """The number that `text` spells with this decimal mark, or NaN if it spells none."""
    if not _NUMBER[mark].fullmatch(text):
        return np.nan
    try:
        value = float(text.translate(_UNDRESS[mark]))
    except ValueError:  # two signs, or an exponent and a per cent sign
        return np.nan
    return value if abs(value) < np.inf else np.nan


def is_number(text: str) -> bool:
    return any(not np.isnan(number(text, mark)) for mark in MARKS)


def numbers(texts: list[str], mark: str) -> np.ndarray:
    """`number` for many texts. Plain ones, the usual case, are checked in a single match."""
    lines = "\n".join([*texts, ""])
    if lines.count("\n") != len(texts) or not _PLAIN_LINES[mark].fullmatch(lines):
        return np.array([number(text, mark) for text in texts])
    plain = texts if mark == "." else lines.replace(mark, ".").split()
    values = np.fromiter(map(float, plain), float, len(texts))
    return np.where(np.isinf(values), np.nan, values)


def has_codes(texts: Iterable[str]) -> bool:
    """Whether some text is a string of digits that would not survive being read as a number."""
    return bool(_CODE.search("\n".join(["", *texts, ""])))


def units(texts: Iterable[str]) -> set[str]:
    """The currency and per cent signs that occur."""
    joined = "".join(texts)
    return {unit for unit in f"%{_CURRENCIES}" if unit in joined}
