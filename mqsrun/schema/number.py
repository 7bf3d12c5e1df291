"""Numbers as people write them: with either decimal mark, grouped digits, a currency or a %."""

import math
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Literal, Self

import numpy as np

from mqsrun.schema.cells import Cells, Plain
from mqsrun.schema.kind import NA_AMONG_NUMBERS, Hints, Kind, Mark, Misfit

MARKS: tuple[Mark, Mark] = (".", ",")
CURRENCIES = "$€£¥"
_CODES = dict(zip(CURRENCIES, ("USD", "EUR", "GBP", "JPY"), strict=True))
_OTHER: dict[str, Mark] = {".": ",", ",": "."}
_SPACERS = " \u00a0\u202f'’"
_UNITS = f"%{CURRENCIES}"

# 01 is a code and not the number 1; beyond 15 digits, a float would merge different codes.
CODE = re.compile(r"0[0-9]+|[0-9]{16,}")
# As in 1.234, where the sign may set off decimals or thousands.
_AMBIGUOUS = re.compile(rf"[-+−]?[{CURRENCIES}]?\s?[1-9][0-9]{{0,2}}([.,])[0-9]{{3}}\s?[{_UNITS}]?")
_WITH_WORD = re.compile(r"(.*[0-9])\s?([^\W\d_]{1,10}|°[CF]?)")


def _pattern(mark: str) -> str:
    plain = rf"[-+]?+(?:[0-9]++(?:[{mark}][0-9]*+)?+|[{mark}][0-9]++)(?:[eE][-+]?+[0-9]++)?+"
    groups = rf"[1-9][0-9]{{0,2}}(?:[{_OTHER[mark]}{_SPACERS}][0-9]{{3}})++"
    amount = rf"(?:{groups}(?:[{mark}][0-9]+)?|{plain})"
    return rf"[-+−]?(?:[{CURRENCIES}]\s?{amount}|{amount}(?:\s?[{_UNITS}])?)"


_NUMBER = {mark: re.compile(_pattern(mark)) for mark in _OTHER}
_TO_PYTHON = {
    mark: str.maketrans(mark + "−", ".-", other + _SPACERS + CURRENCIES) | {ord("%"): "e-2"}
    for mark, other in _OTHER.items()
}
_TO_SHAPE = str.maketrans("23456789", "11111111")


class Number(Kind):
    """`85%` is 0.85, and `$5` is 5."""

    kind: Literal["number"] = "number"
    missing: tuple[str, ...] = NA_AMONG_NUMBERS
    decimal: Mark | None = None  # None if the learned column had no use for one
    thousands: str = ""  # the signs that grouped its digits
    unit: str | None = ""  # %, a currency's sign, a word or none. None accepts any sign.
    single: bool = False  # whether the numbers have single precision

    @classmethod
    def learn(cls, texts: Collection[str], hints: Hints) -> Self:
        """From texts that are all numbers, or all have one word after the number."""
        word = word_unit(texts)
        examples = {s.removesuffix(word).rstrip(): text for s, text in shapes(texts).items()}
        mark, written = decimal_mark(examples, hints), "".join(examples)
        grouping = {sign for shape in examples for sign in re.findall(r"\d(\D)(?=\d{3})", shape)}
        unit = next((sign for sign in written if sign in _UNITS), word)
        return cls(
            decimal=mark if hints.decimal or "." in written or "," in written else None,
            thousands="".join(sorted(grouping.intersection(_OTHER[mark] + _SPACERS))),
            unit=None if unit == "%" and hints.has_shares else unit,
        )

    def read(self, cells: Cells, hints: Hints) -> np.ndarray:
        # The learned column's marks count for more than what is usual for the new file's form.
        hints = hints._replace(
            usual_decimal=self.decimal or hints.usual_decimal,
            evident_decimal=hints.evident_decimal or (self.decimal if self.thousands else None),
        )
        may_be_plain = self.unit != "%" and not self.rename
        plain = may_be_plain and plain_numbers(cells, hints, self.markers(hints))
        values = plain[0] if plain else super().read(cells, hints)
        return np.asarray(values, np.float32 if self.single else float)

    def convert(self, texts: list[str], hints: Hints) -> np.ndarray:
        bare, unit = texts, self.unit
        if sign := next((sign for sign, code in _CODES.items() if unit in (sign, code)), ""):
            bare, unit = [text.replace(_CODES[sign], sign) for text in texts], sign
        elif unit and unit != "%":
            bare = [text.removesuffix(unit).rstrip() for text in texts]
        examples = dict(zip(_translated(bare, _TO_SHAPE), texts, strict=True))
        mark = decimal_mark(examples, hints)
        for shape, text in examples.items():
            if word_unit([shape]):
                raise Misfit(text, "has a unit that the column does not have; use one unit")
            if not is_number(shape):
                raise Misfit(text, "is not a number", "missing")
            if mark not in _marks(shape):
                raise Misfit(text, "is not a number with this column's decimal mark")
        _check_unit(examples, unit)
        numbers = np.array(list(map(float, _translated(bare, _TO_PYTHON[mark]))))
        if np.isinf(numbers).any():
            raise Misfit(texts[np.isinf(numbers).argmax()], "is too large a number", "missing")
        return _masked(numbers, self.markers(hints), hints)


def _check_unit(examples: dict[str, str], learned: str | None) -> None:
    """A currency's sign may be left out, as it changes no number. A % does."""
    units = {text: "".join(set(shape) & set(_UNITS)) for shape, text in examples.items()}
    expected = learned or max(units.values(), default="")
    if learned == "" and expected == "%":
        expected = ""
    for text, unit in units.items():
        if unit != expected and (unit or expected == "%"):
            known = f"in {expected}" if expected else "with no unit"
            way = ": write all with % or all without, as 85% or as 0.85" * ("%" in unit + expected)
            raise Misfit(text, f"does not fit the column's numbers {known}; use one unit{way}")


def plain_numbers(cells: Cells, hints: Hints, missing: tuple[str, ...]) -> Plain | None:
    """The short cut of `Cells`, with the decimal mark only if it is beyond doubt."""
    usual = "." if hints.usual_decimal == "." else None
    plain = cells.plain_numbers(hints.decimal or hints.evident_decimal or usual, missing)
    return plain and (_masked(plain[0], missing, hints), plain[1])


def _masked(values: np.ndarray, missing: tuple[str, ...], hints: Hints) -> np.ndarray:
    """The marker -999 also stands for -999.0, as programs write it."""
    for marker in filter(_marks, missing):
        values[values == number(marker, hints.decimal or _marks(marker)[0])] = np.nan
    return values


def number(text: str, mark: str) -> float:
    """The number that `text` spells with this decimal mark, or NaN if it spells none."""
    if _NUMBER[mark].fullmatch(text):
        with suppress(ValueError):  # two signs, or an exponent and a per cent sign
            if math.isfinite(value := float(text.translate(_TO_PYTHON[mark]))):
                return value
    return math.nan


def is_number(text: str) -> bool:
    return bool(_marks(text))


def word_unit(texts: Iterable[str]) -> str:
    """The word that follows the number in each text, such as kg, if there is one."""
    word = ""
    for match in map(_WITH_WORD.fullmatch, texts):
        if not match or not is_number(match[1]) or word not in ("", match[2]):
            return ""
        word = match[2]
    return word


def shapes(texts: Collection[str]) -> dict[str, str]:
    """One text of each shape. 7.05 and 3.02 are both like 1.01, and so one is read as the other."""
    return dict(zip(_translated(texts, _TO_SHAPE), texts, strict=True))


def evident_mark(texts: Iterable[str]) -> Mark | None:
    """The decimal mark shown by most numbers that have one reading only, such as 0,5 or 1,234.5."""
    shown = [marks[0] for marks in map(_marks, texts) if len(marks) == 1]
    return max(MARKS, key=shown.count) if shown else None


def decimal_mark(examples: dict[str, str], hints: Hints) -> Mark:
    """1.234 and 1,234 can each be read in two ways: go by other numbers, or else refuse."""
    if hints.decimal:
        return hints.decimal
    own, usual = evident_mark(examples), hints.usual_decimal
    mark = own or hints.evident_decimal or usual
    is_money = any(sign in shape for shape in examples for sign in CURRENCIES)
    has_hundreds = any(len(shape) == 3 and shape.isdecimal() for shape in examples)
    has_hundreds &= not hints.evident_decimal
    for match in filter(None, map(_AMBIGUOUS.fullmatch, examples)):
        if match[1] == mark:  # prices seldom have three decimals, nor has 1,200 beside 950
            is_clear = bool(own) or not (is_money or (mark == "," and has_hundreds))
        else:  # thousands multiply the number by 1000, so they need two signs that agree
            is_shown = own or (usual and (hints.evident_decimal or is_money))
            is_clear = bool(is_shown) and match[1] != usual
        if not is_clear:
            problem = f"is ambiguous, as {match[1]!r} may mark decimals or thousands"
            raise Misfit(examples[match[0]], problem, "decimal")
    return mark or "."


@lru_cache(maxsize=2**14)
def _marks(text: str) -> tuple[Mark, ...]:
    """The decimal marks with which the text is a number."""
    return tuple(mark for mark in MARKS if not math.isnan(number(text, mark)))


def _translated(texts: Collection[str], table: dict) -> list[str]:
    """One long text is far quicker to translate than many short ones."""
    return "\0".join(texts).translate(table).split("\0") if texts else []
