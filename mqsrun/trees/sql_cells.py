"""A column's `Recipe` in SQL. It is the part of PostgreSQL that DuckDB and SQLite share.

A cell may be text or have a type. SQLite and MySQL make 0 of any text that is cast to a number, so
a cell that cannot be read has to raise an error by itself.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from itertools import groupby
from typing import Literal, NamedTuple

from mqsrun.errors import InputError
from mqsrun.phrases import grouped
from mqsrun.schema.number import CURRENCIES
from mqsrun.trees.recipes import ISO_SECONDS, TO_SINGLE, UTC, Layout, Recipe, Value
from mqsrun.trees.routes import Label
from mqsrun.trees.schema import Column

# "shared" is for SQLite, DuckDB and PostgreSQL. An "other" database has strict casts.
Family = Literal["shared", "mysql", "other"]

_MAX_NESTING = 18  # of calls, as SQLite's parser has a small stack
_SPACES = " \t\n\u00a0\u3000"
_DIGITS = "0123456789"
# Of digits, points, signs and e, these are no numbers. An exponent's sign is taken out first.
_MALFORMED = ("%.%.%", "%e%e%", "%e%.%", "e%", "%e", "_%-%", "_%+%")


class Cell(NamedTuple):
    column: Column
    recipe: Recipe
    family: Family

    @property
    def name(self) -> str:
        return quoted(self.column.name, '"')

    @property
    def text(self) -> str:
        """The first step. Without its cast, a strict database refuses a column that is not text."""
        is_strict = self.recipe.needs_text and self.family != "mysql"
        text = self.name if is_strict else f"CAST({self.name} AS TEXT)"
        if self.family == "mysql" and self.column.kind != "numeric":  # it ignores case and accents
            text = f"CAST({self.name} AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin"
        if not self.recipe.trims:
            return f"SUBSTR({text}, 1)" if is_strict else text
        if self.family == "mysql":
            return rf"REGEXP_REPLACE({text}, '^\s+|\s+$', '')"
        return f"TRIM({text}, '{_SPACES}')" if self.family == "shared" else f"TRIM({text})"

    @property
    def outline(self) -> str | None:
        """The text as the checks need it, if any do: squeezed, or with # for digits."""
        recipe = self.recipe
        if recipe.near:
            return _replaced(self.text, dict(list(recipe.squeezed.items())[:_MAX_NESTING]))
        if recipe.layouts or recipe.thousands or recipe.decimal_comma:
            return _replaced(self.text, dict.fromkeys(_DIGITS, "#"))
        return None

    def value(self, text: str, outline: str) -> str:
        """The other steps, which begin with `text` and `outline`. A missing cell is NULL."""
        recipe, is_number = self.recipe, self.column.kind == "numeric" and not self.recipe.layouts
        error = self._error(text) if is_number else f"CAST({self._error(text)} AS TEXT)"
        cases = [(f"{text} IS NULL", "NULL")] if recipe.layouts else []
        if self.family == "shared" and self.column.kind != "numeric" and self._is_name_unseen():
            # SQLite takes the name of a column that is not there for a text.
            cases.append((f"{text} = {literal(self.column.name)}", error))
        exact = grouped((value, cell) for cell, value in recipe.exact.items())
        if None in exact:
            cases.append((among(text, exact.pop(None)), "NULL"))
        if recipe.needs_text and self.family == "shared":
            cases.append((f"NULLIF({self.name}, '') <> {self.name} || ''", error))
        if recipe.needs_text and self.family == "mysql":
            cases.append((f"CHARSET({self.name}) = 'binary'", error))
        cases += [
            (among(text, texts), literal(value))
            for value, texts in exact.items()
            if value is not None
        ]
        if is_number:
            return self._number(text, outline, cases, error)
        if recipe.layouts:
            return _case([*cases, *self._moment(text, outline)], error)
        for value, texts in grouped((v, t) for t, v in recipe.lowered.items()).items():
            cases.append((among(f"LOWER({text})", texts), literal(value)))
        if recipe.near:
            rest = dict(list(recipe.squeezed.items())[_MAX_NESTING:][:_MAX_NESTING])
            cases.append((among(f"LOWER({_replaced(outline, rest)})", recipe.near), error))
        return _case(cases, text)

    def _number(self, text: str, outline: str, cases: list[tuple[str, str]], error: str) -> str:
        recipe, unit = self.recipe, self.recipe.unit
        units = [f" {unit}", f"\u00a0{unit}", f"{unit} ", unit] if unit else []
        amount, outline = (_replaced(form, dict.fromkeys(units, "")) for form in (text, outline))
        marks = dict.fromkeys(recipe.thousands, "") | ({",": "."} if recipe.decimal_comma else {})
        plain = _replaced(amount, marks) + (" || 'e-2'" if unit == "%" else "")
        faults = list(self._misplaced(text, amount, outline))
        if self.family != "other":
            rest = self._without(f"{_DIGITS}.eE+-", plain), self._without(".eE+-", plain)
            faults.append(f"{rest[0]} <> '' OR {rest[1]} = ''")
            faults.append(_like(_replaced(f"LOWER({plain})", {"e-": "e", "e+": "e"}), *_MALFORMED))
        cases += [(fault, error) for fault in faults]
        if self.family != "mysql":  # some databases print too few digits of a number
            cases.append((f"{plain} = CAST({self.name} AS TEXT)", self._cast(self.name)))
        return _case(cases, self._cast(plain))

    def _misplaced(self, text: str, amount: str, outline: str) -> Iterable[str]:
        """The tests for a unit or a mark that would change the number if it were taken out."""
        recipe, mark = self.recipe, "," if self.recipe.decimal_comma else "."
        if recipe.unit:
            marked = _replaced(text, {recipe.unit: "~"})
            may_lead = recipe.unit in CURRENCIES
            leads = f" AND NOT ({_like(marked, '~%', '-~%')})" if may_lead else ""
            yield f"{_like(marked, '%~%~%')} OR ({_like(marked, '%~_%')}{leads})"
        if recipe.unit == "%":
            yield f"{amount} = {text}"
        for sign in recipe.thousands:
            yield _like(outline, f"%{sign}####%", f"%####{sign}%", f"%{mark}%{sign}%")
            yield _like(_replaced(outline, {f"{sign}###": ""}), f"%{sign}%")
            yield _like(_replaced(amount, {"-": "", "+": ""}), f"0%{sign}%", f"{sign}%")
        if recipe.decimal_comma and "." not in recipe.thousands:  # 1.234 has two readings
            yield _like(_replaced(outline, {"-": "", "+": ""}), "#.###", "##.###", "###.###")

    def _cast(self, cell: str) -> str:
        number = f"CAST({cell} AS DOUBLE PRECISION)"
        if self.family == "mysql" and self.column.scale == "float32":  # it prints only 6 digits
            number = f"CAST({self.name} AS DOUBLE PRECISION)"
        for gap in self.recipe.gaps:
            number = f"NULLIF({number}, {literal(gap)})"
        if self.column.scale == "float32":
            return f"{number} * {TO_SINGLE} - ({number} * {TO_SINGLE} - {number})"
        return number

    def _moment(self, text: str, outline: str) -> Iterable[tuple[str, str]]:
        if self.column.scale != "time":
            pattern = _pattern(ISO_SECONDS)
            rest = self._without(f"{_DIGITS}.", f"SUBSTR({text}, {len(pattern) + 1}, 99)")
            day = f"SUBSTR({text}, 1, 10)"
            whole = day if self.column.scale == "date" else f"{day} || ' ' || SUBSTR({text}, 12, 8)"
            yield f"{outline} LIKE '{pattern}%' AND {among(rest, UTC)}", whole
        for shape, layout in self.recipe.layouts.items():
            tests = [f"{outline} LIKE '{_pattern(shape)}'"]
            if self.column.scale != "time":
                tests.append(f"{_joined(text, layout[5:7])} BETWEEN '01' AND '12'")
                tests.append(f"{_joined(text, layout[8:10])} BETWEEN '01' AND '31'")
            yield " AND ".join(tests), _joined(text, layout)

    def _without(self, first: str, text: str) -> str:
        """The text from its first character that is not among `first`."""
        if self.family == "mysql":
            return f"REGEXP_REPLACE({text}, '^[{first}]+', '')"
        return f"LTRIM({text}, '{first}')"

    def _error(self, text: str) -> str:
        """A strict database refuses the cast. The others make 0 of it, and then overflow."""
        message = literal(f"the tree cannot read this cell of {self.column.name}: ")
        return f"ABS(CAST({message} || {text} AS BIGINT) - {2**63 - 1} - 1)"

    def _is_name_unseen(self) -> bool:
        name, recipe = self.column.name, self.recipe
        return not (name in (*self.column.values, *recipe.exact) or name.lower() in recipe.lowered)


def _case(cases: list[tuple[str, str]], otherwise: str) -> str:
    lines = (f"    WHEN {test} THEN {result}" for test, result in cases)
    return "\n".join(["CASE", *lines, f"    ELSE {otherwise}", "  END"]) if cases else otherwise


def _replaced(text: str, changes: dict[str, str]) -> str:
    for old, new in changes.items():
        text = f"REPLACE({text}, {literal(old)}, {literal(new)})"
    return text


def _like(text: str, *patterns: str) -> str:
    return " OR ".join(f"{text} LIKE {literal(pattern)}" for pattern in patterns)


def _pattern(shape: str) -> str:
    """For LIKE. A T may stand for the space."""
    return shape.replace(" ", "_")


def _joined(text: str, layout: Layout) -> str:
    parts = []
    runs = groupby(enumerate(layout), lambda p: p[1] - p[0] if isinstance(p[1], int) else None)
    for shift, run in runs:
        chars = [char for _, char in run]
        if shift is None:
            parts.append(literal("".join(map(str, chars))))
        else:
            parts.append(f"SUBSTR({text}, {int(chars[0]) + 1}, {len(chars)})")
    return " || ".join(parts)


def among(cell: str, values: Iterable[Value]) -> str:
    return f"{cell} IN ({', '.join(literal(value) for value in values if value is not None)})"


def literal(value: Label) -> str:
    if isinstance(value, str):
        return quoted(value, "'")
    if not isinstance(value, float):
        return str(value).upper()
    return repr(value).removesuffix(".0") if _is_short(value) else double(value)


def double(number: float) -> str:
    """With an exponent, as DuckDB would otherwise read a DECIMAL."""
    text = repr(float(number))
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


def exactly(number: float) -> str | None:
    """None, unless SQLite may misread the number's digits by one bit. It divides exactly."""
    if _is_short(number):
        return None
    whole, divisor = number.as_integer_ratio()
    shift = max(whole.bit_length() - 53, 0)
    sign, bits = ("*", shift) if shift else ("/", divisor.bit_length() - 1)
    powers = "".join(f" {sign} {2 ** min(bits - done, 52)}" for done in range(0, bits, 52))
    return f"({whole >> shift} * CAST(1 AS DOUBLE PRECISION){powers})"


def _is_short(number: float) -> bool:
    """With up to four decimals, no 64-bit quotient is so near a tie as to be rounded twice."""
    return abs(number) < 1e11 and int(Decimal(repr(number)).as_tuple().exponent) >= -4


def quoted(text: str, quote: str) -> str:
    if found := re.search("[\0\ud800-\udfff]", text):
        raise InputError(
            f"SQL cannot hold the character {found[0]!r} of {text!r}. Rename it, or export the "
            "tree as Python."
        )
    return quote + text.replace(quote, quote * 2) + quote
