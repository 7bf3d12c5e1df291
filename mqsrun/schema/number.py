"""Numbers as people write them: with either decimal mark, grouped digits, a currency or a %."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Literal, Self

import numpy as np

from mqsrun.schema.cells import Cells, Plain, Values
from mqsrun.schema.kind import MISSING_AMONG_NUMBERS, Hints, Kind, Mark, Misfit

MARKS: tuple[Mark, Mark] = (".", ",")
CURRENCIES = "$€£¥"
_CODES = dict(zip(CURRENCIES, ("USD", "EUR", "GBP", "JPY"), strict=True))
_OTHER: dict[str, Mark] = {".": ",", ",": "."}
_SPACERS = " \u00a0\u202f'’"
_UNITS = f"%{CURRENCIES}"
_BETWEEN = "\0"  # joins texts, as one long text is far quicker to translate than many short ones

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


_NUMBER = {mark: re.compile(_pattern(mark)) for mark in MARKS}
_TO_PYTHON = {
    mark: str.maketrans(mark + "−", ".-", other + _SPACERS + CURRENCIES) | {ord("%"): "e-2"}
    for mark, other in _OTHER.items()
}
_TO_SHAPE = str.maketrans("23456789", "11111111")


class Number(Kind):
    """`85%` is 0.85, and `$5` is 5."""

    kind: Literal["number"] = "number"
    missing: tuple[str, ...] = MISSING_AMONG_NUMBERS
    decimal: Mark | None = None  # None if the learned column had no use for one
    thousands: str = ""  # the signs that grouped its digits
    unit: str | None = ""  # %, a currency's sign, a word or none. None accepts any sign.
    single: bool = False  # whether the numbers have single precision

    @classmethod
    def learn(cls, texts: Collection[str], hints: Hints) -> Self:
        """From texts that are all numbers, or all have one word after the number."""
        word = word_unit(texts)
        examples = shapes([text.removesuffix(word).rstrip() for text in texts] if word else texts)
        mark, written = _decimal_mark(examples, hints), "".join(examples)
        grouping = {sign for shape in examples for sign in re.findall(r"\d(\D)(?=\d{3})", shape)}
        return cls(
            decimal=mark if hints.decimal or "." in written or "," in written else None,
            thousands="".join(sorted(grouping.intersection(_OTHER[mark] + _SPACERS))),
            unit=next((sign for sign in written if sign in _UNITS), word),
        )

    def _read(self, cells: Cells, hints: Hints) -> Values:
        # The learned column's marks count for more than what is usual for the new file's form.
        hints = hints._replace(
            usual_decimal=self.decimal or hints.usual_decimal,
            evident_decimal=hints.evident_decimal or (self.decimal if self.thousands else None),
        )
        missing = hints.markers(self.missing)
        if self.unit != "%" and (plain := plain_numbers(cells, hints, missing)):
            values = plain.values
        else:
            values = _masked(np.asarray(super()._read(cells, hints)), missing, hints)
        return values.astype(np.float32) if self.single else values

    def convert(self, texts: Sequence[str | None], hints: Hints) -> np.ndarray:
        found = written = [text for text in texts if text is not None]
        sign = next((sign for sign, code in _CODES.items() if self.unit in (sign, code)), "")
        if sign:
            found = [text.replace(_CODES[sign], sign) for text in written]
        elif self.unit and self.unit != "%":
            found = [text.removesuffix(self.unit).rstrip() for text in written]
        try:
            numbers = self._numbers(found, sign or self.unit, hints)
        except Misfit as misfit:
            raise Misfit(written[found.index(misfit.text)], misfit.problem, misfit.cure) from None
        values = np.full(len(texts), np.nan)
        values[[text is not None for text in texts]] = numbers
        return values

    def _numbers(self, found: list[str], unit: str | None, hints: Hints) -> np.ndarray:
        examples = shapes(found)
        mark = _decimal_mark(examples, hints)
        for shape, text in examples.items():
            if word_unit([shape]):
                raise Misfit(text, "has a unit that the column does not have; use one unit")
            if not is_number(shape):
                raise Misfit(text, "is not a number", "missing")
            if math.isnan(number(shape, mark)):
                raise Misfit(text, "is not a number with this column's decimal mark")
        self._check_unit(examples, unit)
        numbers = np.array(list(map(float, _translated(found, _TO_PYTHON[mark]))))
        if np.isinf(numbers).any():
            raise Misfit(found[np.isinf(numbers).argmax()], "is too large a number", "missing")
        return numbers

    def _check_unit(self, examples: dict[str, str], learned: str | None) -> None:
        """A currency's sign may be left out, as it changes no number. A % does."""
        units = {text: "".join(set(shape) & set(_UNITS)) for shape, text in examples.items()}
        expected = learned or max(units.values(), default="")
        if self.unit == "" and expected == "%":
            expected = ""
        for text, unit in units.items():
            if unit != expected and (unit or expected == "%"):
                known = f"in {expected}" if expected else "with no unit"
                raise Misfit(text, f"does not fit the column's numbers {known}; use one unit")


def plain_numbers(cells: Cells, hints: Hints, missing: tuple[str, ...]) -> Plain | None:
    """The short cut of `Cells`, with the decimal mark only if it is beyond doubt."""
    usual: Mark | None = "." if hints.usual_decimal == "." else None
    plain = cells.plain_numbers(hints.decimal or hints.evident_decimal or usual, missing)
    return plain and plain._replace(values=_masked(plain.values, missing, hints))


def _masked(values: np.ndarray, missing: tuple[str, ...], hints: Hints) -> np.ndarray:
    """The marker -999 also stands for -999.0, as programs write it."""
    for marker in _numbers_among(missing):
        values[values == number(marker, hints.decimal or evident_mark([marker]) or ".")] = np.nan
    return values


@lru_cache(maxsize=64)
def _numbers_among(markers: tuple[str, ...]) -> list[str]:
    return list(filter(is_number, markers))


def number(text: str, mark: str) -> float:
    """The number that `text` spells with this decimal mark, or NaN if it spells none."""
    if not _NUMBER[mark].fullmatch(text):  # type: ignore[index]
        return math.nan
    try:
        value = float(text.translate(_TO_PYTHON[mark]))
    except ValueError:  # two signs, or an exponent and a per cent sign
        return math.nan
    return value if math.isfinite(value) else math.nan


def is_number(text: str) -> bool:
    return bool(_marks(text))


def word_unit(texts: Iterable[str]) -> str:
    """The word that follows the number in each text, such as kg, if there is one."""
    words = set()
    for text in texts:
        match = _WITH_WORD.fullmatch(text)
        words.add(match[2] if match and is_number(match[1]) else "")
        if "" in words or len(words) > 1:
            return ""
    return "".join(words)


def shapes(texts: Collection[str]) -> dict[str, str]:
    """One text of each shape. 7.05 and 3.02 are both like 1.01, and so one is read as the other."""
    found: dict[str, str] = {}
    for shape, text in zip(_translated(texts, _TO_SHAPE), texts, strict=True):
        found.setdefault(shape, text)
    return found


def evident_mark(texts: Iterable[str]) -> Mark | None:
    """The decimal mark shown by most numbers that have one reading only, such as 0,5 or 1,234.5."""
    shown = [marks[0] for marks in map(_marks, texts) if len(marks) == 1]
    return max(MARKS, key=shown.count) if shown else None


def _decimal_mark(examples: dict[str, str], hints: Hints) -> Mark:
    """1.234 and 1,234 can each be read in two ways: go by other numbers, or else refuse."""
    if hints.decimal:
        return hints.decimal
    own, usual = evident_mark(examples), hints.usual_decimal
    mark = own or hints.evident_decimal or usual
    is_money = any(sign in shape for shape in examples for sign in CURRENCIES)
    has_hundreds = any(len(shape) == 3 and shape.isdecimal() for shape in examples)
    has_hundreds &= not hints.evident_decimal
    for shape, text in examples.items():
        if not (match := _AMBIGUOUS.fullmatch(shape)):
            continue
        if match[1] == mark:  # prices seldom have three decimals, nor has 1,200 beside 950
            is_clear = bool(own) or not (is_money or (mark == "," and has_hundreds))
        else:  # thousands multiply the number by 1000, so they need two signs that agree
            is_shown = own or (usual and (hints.evident_decimal or is_money))
            is_clear = bool(is_shown) and match[1] != usual
        if not is_clear:
            problem = f"is ambiguous, as {match[1]!r} may mark decimals or thousands"
            raise Misfit(text, problem, "decimal")
    return mark or "."


@lru_cache(maxsize=2**14)
def _marks(text: str) -> tuple[Mark, ...]:
    """The decimal marks with which the text is a number."""
    return tuple(mark for mark in MARKS if not math.isnan(number(text, mark)))


def _translated(texts: Collection[str], table: dict) -> list[str]:
    return _BETWEEN.join(texts).translate(table).split(_BETWEEN) if texts else []
