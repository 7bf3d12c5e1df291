"""A column's `Recipe` in SQL. It is the part of PostgreSQL that DuckDB and SQLite share.

A cell may be text or have a type. SQLite and MySQL make 0 of any text that is cast to a number, so
a cell that cannot be read has to raise an error by itself.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from itertools import count

from mqsrun.errors import InputError
from mqsrun.phrases import grouped
from mqsrun.trees.recipes import NO_DAYS, TO_SINGLE, Changes, Label, Layout, Recipe, Value
from mqsrun.trees.schema import Column
from mqsrun.trees.sql_parts import Parts

_MAX_NESTING = 16  # of calls, as SQLite's parser has a small stack
_SPACES = " \t\n\u00a0\u3000"


def define_cell(column: Column, recipe: Recipe, parts: Parts) -> str:
    """A name for the cell's value, which is NULL if it is missing."""
    name, family, steps = quoted(column.name, '"'), parts.family, count()
    text = outline = parts.define(next(steps), "text", _text(name, recipe, family))
    for start in range(0, len(recipe.outline), _MAX_NESTING):
        changes = recipe.outline[start : start + _MAX_NESTING]
        outline = parts.define(next(steps), "outline", _replaced(outline, changes))
    # A strict database refuses the cast. The others make 0 of it, and then overflow.
    message = literal(f"the tree cannot read this cell of {column.name}: ")
    error = f"ABS(CAST({message} || {text} AS BIGINT) - {2**63 - 1} - 1)"
    error = error if recipe.numbers else f"CAST({error} AS TEXT)"

    exact = grouped((value, cell) for cell, value in recipe.exact.items())
    cases = [(f"{text} IS NULL OR {among(text, exact.pop(None, []))}", "NULL")]
    is_known = {column.name, column.name.lower()} & {*column.values, *recipe.exact, *recipe.lowered}
    if family == "shared" and not is_known:  # SQLite takes an unknown column's name for a text
        cases.append((f"{text} = {literal(column.name)}", error))
    if family == "shared" and recipe.needs_text:
        cases.append((f"NULLIF({name}, '') <> {name} || ''", error))
    if family == "mysql" and recipe.needs_text:
        cases.append((f"CHARSET({name}) = 'binary'", error))
    cases += [(among(text, texts), literal(value)) for value, texts in exact.items()]

    if recipe.numbers:
        plain = _replaced(text, recipe.plain)
        if recipe.if_typed and family != "other":
            is_typed = f"{among(outline, recipe.if_typed)} AND {_is_number(name, text, family)}"
            cases.append((is_typed, _number(name, recipe)))
        cases.append((f"NOT {among(outline, recipe.numbers)}", error))
        if family != "other":  # SQLite and MySQL accept a number that is too large
            cases.append((f"ABS(CAST({plain} AS DOUBLE PRECISION)) > 1.7e308", error))
        # Some databases print too few digits of a number.
        cases.append((f"{plain} = CAST({name} AS TEXT)", _number(name, recipe)))
        value = _number(plain, recipe)
    elif recipe.layouts:
        layouts = [(literal(key), _joined(text, each)) for key, each in recipe.layouts.items()]
        value = parts.define(next(steps), "iso", _case(layouts, "NULL", outline))
        cases += [(test, error) for test in _impossible(value, recipe, family)]
    else:
        lowered = grouped((value, cell) for cell, value in recipe.lowered.items())
        cases += [(among(f"LOWER({text})", lowered[each]), literal(each)) for each in lowered]
        cases.append((among(f"LOWER({outline})", recipe.near), error))
        value = text
    return parts.define(next(steps), column.name, _case(cases, value), bool(recipe.numbers))


def _text(name: str, recipe: Recipe, family: str) -> str:
    if family == "mysql":
        text = f"CAST({name} AS CHAR CHARACTER SET utf8mb4)"
        return rf"REGEXP_REPLACE({text}, '^\s+|\s+$', '')" if recipe.trims else text
    # Without the cast, a strict database refuses a column that is not text.
    text = name if recipe.needs_text else f"CAST({name} AS TEXT)"
    if not recipe.trims:
        return f"SUBSTR({text}, 1)"
    return f"TRIM({text}, '{_SPACES}')" if family == "shared" else f"TRIM({text})"


def _is_number(name: str, text: str, family: str) -> str:
    """Whether a cell that looks like a number also has that type. No function says so in all."""
    if family == "mysql":
        return f"CHARSET({name}) = 'binary'"
    strictly = f"CAST(CASE WHEN {name} IS NULL THEN {name} ELSE '00' END AS TEXT) <> '00'"
    in_sqlite = f"{text} = CAST({name} AS TEXT) AND COALESCE({name}, {name}) < ' 0'"
    return f"({strictly} OR ({in_sqlite}))"  # which sorts any number before any text


def _number(cell: str, recipe: Recipe) -> str:
    number = f"CAST({cell} AS DOUBLE PRECISION)"
    for gap in recipe.gaps:
        number = f"NULLIF({number}, {literal(gap)})"
    single = f"{number} * {TO_SINGLE} - ({number} * {TO_SINGLE} - {number})"
    return single if recipe.kind == "float32" else number


def _impossible(iso: str, recipe: Recipe, family: str) -> list[str]:
    """The tests for a date or time that does not exist. SQLite has no cast that would tell."""
    if family == "other":
        return [f"CAST({iso} AS {'TIME' if recipe.kind == 'time' else 'TIMESTAMP'}) IS NULL"]
    day, year = f"SUBSTR({iso}, 6, 5)", f"CAST(SUBSTR({iso}, 1, 4) AS INTEGER)"
    leap_cycle = f"CASE SUBSTR({iso}, 3, 2) WHEN '00' THEN 400 ELSE 4 END"
    return [
        f"{iso} IS NULL OR {among(day, NO_DAYS)}",
        f"CASE {day} WHEN '02-29' THEN {year} % {leap_cycle} END > 0",
        *(
            f"SUBSTR({iso}, {at + 1}, 2) NOT BETWEEN '{low}' AND '{high}'"
            for at, low, high in recipe.ranges
        ),
    ]


def _case(cases: list[tuple[str, str]], otherwise: str, subject: str = "") -> str:
    lines = (f"    WHEN {test} THEN {result}" for test, result in cases)
    return "\n".join([f"CASE {subject}".strip(), *lines, f"    ELSE {otherwise}", "  END"])


def _replaced(text: str, changes: Changes) -> str:
    for old, new in changes:
        text = f"REPLACE({text}, {literal(old)}, {literal(new)})"
    return text


def _joined(text: str, layout: Layout) -> str:
    return " || ".join(
        literal(part) if isinstance(part, str) else f"SUBSTR({text}, {part[0] + 1}, {part[1]})"
        for part in layout
    )


def among(cell: str, values: Iterable[Value]) -> str:
    listed = ", ".join(map(literal, values))
    return f"{cell} IN ({listed})" if listed else "1 = 0"


def literal(value: Label | None) -> str:
    if isinstance(value, str):
        return quoted(value, "'")
    if not isinstance(value, float):
        return "NULL" if value is None else str(value).upper()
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
