"""Numbers as people write them: with either decimal mark, grouped digits, a currency or a %.

Functions on many texts join them and translate once, which is far quicker than once per text.
"""

import math
import re
from functools import lru_cache

import numpy as np
import pandas as pd

MARKS = ".,"
BETWEEN = "\0"  # joins texts; no reader lets it into a cell

_OTHER_MARK = {".": ",", ",": "."}
_SPACERS = " \u00a0\u202f'’"
_CURRENCIES = "$€£¥"
_UNITS = f"%{_CURRENCIES}"

# The traits of a text, as bits.
FITS = {".": 1, ",": 2}  # it is a number if this is the decimal mark
NUMBER = FITS["."] | FITS[","]
AMBIGUOUS = {".": 4, ",": 8}  # as in 1.234, this sign may set off decimals or thousands
CODE = 16  # its digits would not survive being read as a number
UNITS = {sign: 32 << index for index, sign in enumerate(_UNITS)}
ANY_UNIT = sum(UNITS.values())

# 01 is a code and not the number 1; beyond 15 digits, a float would merge different codes.
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")
_AMBIGUOUS = {
    mark: re.compile(
        rf"[-+−]?[{_CURRENCIES}]?\s?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}(?:\s?[{_UNITS}])?"
    )
    for mark in MARKS
}


def _pattern(mark: str) -> str:
    plain = rf"[-+]?+(?:[0-9]++(?:[{mark}][0-9]*+)?+|[{mark}][0-9]++)(?:[eE][-+]?+[0-9]++)?+"
    groups = rf"[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[mark]}{_SPACERS}][0-9]{{3}})++"
    amount = rf"(?:{groups}(?:[{mark}][0-9]+)?|{plain})"
    return rf"[-+−]?(?:[{_CURRENCIES}]\s?{amount}|{amount}(?:\s?[{_UNITS}])?)"


_NUMBER = {mark: re.compile(_pattern(mark)) for mark in MARKS}
_TO_PYTHON = {
    mark: str.maketrans(mark + "−", ".-", other + _SPACERS + _CURRENCIES) | {ord("%"): "e-2"}
    for mark, other in _OTHER_MARK.items()
}
_TO_SHAPE = str.maketrans("23456789", "11111111")


def number(text: str, mark: str) -> float:
    """The number that `text` spells with this decimal mark, or NaN if it spells none."""
    if not _NUMBER[mark].fullmatch(text):
        return math.nan
    try:
        value = float(text.translate(_TO_PYTHON[mark]))
    except ValueError:  # two signs, or an exponent and a per cent sign
        return math.nan
    return value if math.isfinite(value) else math.nan


def is_number(text: str) -> bool:
    return not all(math.isnan(number(text, mark)) for mark in MARKS)


def traits(texts: list[str]) -> np.ndarray:
    """The traits of each text. They follow from its shape: 7.05 and 3.02 are both like 1.01."""
    codes, shapes = pd.factorize(np.array(_translated(texts, _TO_SHAPE), dtype=object))
    return np.fromiter(map(_traits_of, shapes), np.uint16)[codes]


def numbers(texts: list[str], mark: str) -> np.ndarray:
    """`number` for texts whose traits say that they fit this mark."""
    values = np.fromiter(map(float, _translated(texts, _TO_PYTHON[mark])), float, len(texts))
    return np.where(np.isinf(values), np.nan, values)


def evident_mark(traits: np.ndarray) -> str | None:
    """The decimal mark shown by numbers that have one reading only, such as 0,5 or 1,234.5."""
    fits = traits & NUMBER
    points, commas = np.count_nonzero(fits == FITS["."]), np.count_nonzero(fits == FITS[","])
    if not points and not commas:
        return None
    return "." if points >= commas else ","


@lru_cache(maxsize=2**14)
def _traits_of(shape: str) -> int:
    found = sum(FITS[mark] for mark in MARKS if not math.isnan(number(shape, mark)))
    if found:
        found += sum(AMBIGUOUS[mark] for mark in MARKS if _AMBIGUOUS[mark].fullmatch(shape))
        found += sum(bit for sign, bit in UNITS.items() if sign in shape)
    return found + (CODE if _CODE.fullmatch(shape) else 0)


def _translated(texts: list[str], table: dict) -> list[str]:
    joined = BETWEEN.join(texts)
    translated = joined.translate(table)
    return texts if translated == joined else translated.split(BETWEEN)
