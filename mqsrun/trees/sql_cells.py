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
from mqsrun.trees.recipes import ISO_SECONDS, TO_SINGLE, UTC, Layout, Recipe, Value
from mqsrun.trees.routes import Label
from mqsrun.trees.schema import Column

# "shared" is for SQLite, DuckDB and PostgreSQL. An "other" database has strict casts.
Family = Literal["shared", "mysql", "other"]

_SPACES = " \t\n\u00a0\u3000"
_DIGITS = "0123456789"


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

    def value(self, text: str) -> str:
        """The other steps, which begin with `text`. A missing cell is NULL."""
        recipe, is_number = self.recipe, self.column.kind == "numeric" and not self.recipe.layouts
        error = self._error(text) if is_number else f"CAST({self._error(text)} AS TEXT)"
        cases = [(f"{text} IS NULL", "NULL")] if recipe.layouts else []
        if self.family == "shared" and self.column.kind != "numeric" and self._is_name_unseen():
            # SQLite takes the name of a column that is not there for a text.
            cases.append((f"{text} = {literal(self.column.name)}", error))
        for value, texts in grouped((v, t) for t, v in recipe.exact.items()).items():
            cases.append((among(text, texts), "NULL" if value is None else literal(value)))
        if recipe.needs_text and self.family == "shared":
            cases.append((f"NULLIF({self.name}, '') <> {self.name} || ''", error))
        if recipe.needs_text and self.family == "mysql":
            cases.append((f"CHARSET({self.name}) = 'binary'", error))
        if is_number:
            return self._number(text, cases, error)
        if recipe.layouts:
            return _case([*cases, *self._moment(text)], error)
        for value, texts in grouped((v, t) for t, v in recipe.lowered.items()).items():
            cases.append((among(f"LOWER({text})", texts), literal(value)))
        return _case(cases, text)

    def _number(self, text: str, cases: list[tuple[str, str]], error: str) -> str:
        plain = text
        for old, new in self.recipe.replaced.items():
            plain = f"REPLACE({plain}, {literal(old)}, {literal(new)})"
        if self.recipe.per_cent:
            cases.append((f"REPLACE({text}, '%', '') = {text}", error))
        if self.family != "other":
            rest = self._without(f"{_DIGITS}.eE+-", plain), self._without(".eE+-", plain)
            cases.append((f"{rest[0]} <> '' OR {rest[1]} = ''", error))
        if self.family != "mysql":  # some databases print too few digits of a number
            cases.append((f"{plain} = CAST({self.name} AS TEXT)", self._cast(self.name)))
        return _case(cases, self._cast(plain))

    def _cast(self, cell: str) -> str:
        number = f"CAST({cell} AS DOUBLE PRECISION)"
        if self.family == "mysql" and self.column.scale == "float32":  # it prints only 6 digits
            number = f"CAST({self.name} AS DOUBLE PRECISION)"
        for gap in self.recipe.gaps:
            number = f"NULLIF({number}, {literal(gap)})"
        if self.column.scale == "float32":
            return f"{number} * {TO_SINGLE} - ({number} * {TO_SINGLE} - {number})"
        return number

    def _moment(self, text: str) -> Iterable[tuple[str, str]]:
        if self.column.scale != "time":
            pattern = _pattern(ISO_SECONDS)
            rest = self._without(f"{_DIGITS}.", f"SUBSTR({text}, {len(pattern) + 1}, 99)")
            day = f"SUBSTR({text}, 1, 10)"
            whole = day if self.column.scale == "date" else f"{day} || ' ' || SUBSTR({text}, 12, 8)"
            yield f"{text} LIKE '{pattern}%' AND {among(rest, UTC)}", whole
        for shape, layout in self.recipe.layouts.items():
            yield f"{text} LIKE '{_pattern(shape)}'", _joined(text, layout)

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


def _pattern(shape: str) -> str:
    """For LIKE. A T may stand for the space."""
    return re.sub("[# ]", "_", shape)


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
