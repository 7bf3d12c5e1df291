"""What exported code does with a cell, in steps so plain that SQL and Python can both take them.

A `Recipe` reads the cell, and a `Route` sends it down a branch. The code has none of mqsrun's
reader. So the reader is asked now, about every text that the learned column had and about what a
database may make of it. Any other cell is judged by its *outline*, which a few replacements make
of it: that of -12.50 is -9.9. A cell whose outline is not foreseen is an error.
"""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, product
from typing import Literal, NamedTuple, assert_never

import numpy as np
import pandas as pd

from mqsrun.errors import InputError
from mqsrun.schema import spelling
from mqsrun.schema.category import Category
from mqsrun.schema.cells import Cells
from mqsrun.schema.date import Date
from mqsrun.schema.kind import Hints, Kind, Misfit
from mqsrun.schema.number import CURRENCIES, Number, number
from mqsrun.trees.privacy import IGNORED, published, squeezed
from mqsrun.trees.questions import NO, UNDECIDED, AtMost, Equals, Multiway, OneOf, Question
from mqsrun.trees.schema import MISSING, UNSEEN, Column, as_text
from mqsrun.trees.tree import Tree

# Veltkamp's constant: `x * c - (x * c - x)` is x, rounded to single precision.
TO_SINGLE = 2**29 + 1
NO_DAYS = ("02-30", "02-31", "04-31", "06-31", "09-31", "11-31")

_NAN = ("nan", "NaN")  # a float, as the databases print it
_NUMBER_OR_DATE = re.compile(r"[-+\s.,:/eETZ]*\d[-+\s.,:/eETZ\d]*")
_CASES = (str.lower, str.upper, str.title, str.capitalize)
_ISO = {"date": "%Y-%m-%d", "datetime": "%Y-%m-%d %H:%M:%S", "time": "%H:%M:%S"}
_WIDTHS = {"%Y": (4,), "%m": (2, 1), "%d": (2, 1), "%H": (2, 1), "%M": (2,), "%S": (2,)}
# The least and the greatest two digits at each place of ISO 8601. A duration has no last hour.
_DAY_RANGES = [(5, "01", "12"), (8, "01", "31")]
_RANGES = {
    "date": _DAY_RANGES,
    "datetime": [*_DAY_RANGES, (11, "00", "23"), (14, "00", "59"), (17, "00", "59")],
    "time": [(3, "00", "59"), (6, "00", "59")],
}

Label = str | int | float  # a class, in the type that the user gave it
Value = str | float | None  # a category, a number, a date or time in ISO 8601, or a missing cell
Changes = list[tuple[str, str]]  # replacements in a text, one after another
Layout = list[str | tuple[int, int]]  # of a new text; a pair is a start and a length in the old


@dataclass(frozen=True)
class Recipe:
    """The steps, in this order. A cell begins as its text."""

    kind: Literal["category", "float64", "float32", "date", "datetime", "time"]
    needs_text: bool  # a database may have taken the text for another number or date
    trims: bool = True
    exact: dict[str, Value] = field(default_factory=dict)
    outline: Changes = field(default_factory=list)
    # A category is found by its text in lower case. If it is not, it is unseen, or else an error
    # if its outline in lower case is near to a known one.
    lowered: dict[str, str] = field(default_factory=dict)
    near: tuple[str, ...] = ()
    # A number has one of these outlines. It is made plain, and may then mark a gap.
    numbers: tuple[str, ...] = ()
    if_typed: tuple[str, ...] = ()  # or one of these, which a text could mean in two ways
    plain: Changes = field(default_factory=list)
    gaps: tuple[float, ...] = ()
    layouts: dict[str, Layout] = field(default_factory=dict)  # by the outline of a date or time
    ranges: list[tuple[int, str, str]] = field(default_factory=list)  # that it must then be within


class Route(NamedTuple):
    """The branch, or UNDECIDED, for every value of one column."""

    missing: int
    other: int  # for each value that neither field below takes
    listed: dict[Value, int]
    at_most: Value = None  # the values up to this one take the branch YES


def route(question: Question, column: Column) -> Route:
    missing, unseen = question.branch(np.array([MISSING, UNSEEN])).tolist()

    def listing(codes: Iterable[float | None], other: int) -> Route:
        known = [code for code in codes if code is not None]
        pairs = zip(known, question.branch(np.array(known)).tolist(), strict=True)
        return Route(missing, other, {_value(column, c): way for c, way in pairs if way != other})

    if column.kind != "numeric":
        return listing(range(len(column.values)), unseen)
    match question:
        case AtMost(value=limit):
            return Route(missing, NO, {}, _value(column, limit))
        case Equals(value=code):
            return listing([code], NO)
        case OneOf(values=codes):
            return listing(codes, NO)
        case Multiway(groups=groups):
            return listing(chain.from_iterable(groups), UNDECIDED)
    assert_never(question)


def recipe(tree: Tree, index: int) -> Recipe:
    column = tree.schema[index]
    if column.kind != "numeric":
        return _for_categories(published(tree, index), column)
    reading = column.reading_in_files
    exact: dict[str, Value] = dict.fromkeys(["", *_NAN, *reading.gaps, *reading.rename])
    for text in reading.rename:
        with suppress(Misfit):  # then `predict` stops at such a cell
            exact[text] = _meanings(column, reading, [text])[0]
    start = Recipe(column.scale, any(map(_NUMBER_OR_DATE.fullmatch, reading.rename)), exact=exact)
    if isinstance(reading, Number):
        return _for_numbers(start, reading)
    return _for_moments(start, reading if isinstance(reading, Date) else Date())


def _for_numbers(start: Recipe, reading: Number) -> Recipe:
    """A cell is a number if it has the outline of one that is written as in the learned column."""
    unit, signs, mark = reading.unit or "", reading.thousands, reading.decimal or "."
    # Among decimal commas, a database prints points too. But 1.234 has two readings there.
    may_group = signs + "." * (mark == "," and "." not in signs)
    spaces = [(old, unit) for old in (f" {unit}", f"\u00a0{unit}", f"{unit} ") if unit]
    outline = spaces + _number_outline(signs, may_group)
    examples = _number_examples(unit, signs, mark)
    for old, new in outline:
        examples = {example.replace(old, new) for example in examples}

    # 1.250,5 € becomes 1250.5, and 85% becomes 85e-2.
    plain = [*spaces, (unit, "e-2" * (unit == "%")), *((sign, "") for sign in signs), (mark, ".")]
    gaps = (number(marker, mark) for marker in reading.missing)
    return replace(
        start,
        needs_text=start.needs_text or "." in signs or unit == "%",
        outline=outline,
        numbers=tuple(sorted(examples)),
        if_typed=("9.1", "-9.1") if may_group != signs else (),
        plain=[(old, new) for old, new in plain if old != new],
        gaps=tuple(gap for gap in gaps if not math.isnan(gap)),
    )


def _number_outline(signs: str, may_group: str) -> Changes:
    """It keeps only what tells a number from a misspelt one. SQLite has no regular expressions.

    The examples are for a column that groups its digits with commas:

                                       10,050.75   0,500   1234,567   1,50    2E-05
        digits but 0 become 9          90,090.99   0,900   9999,999   9,90    9E-09
        a 0 that leads groups is !     99,999.99   !999    9999,999   9,99    9E-09
        other zeros, and exponents     99,999.99   !999    9999,999   9,99    9e99
        a group is 1, a long head 2    99,1.99     !999    2,1        9,99    9e99
        a run of digits is one 9       9,1.9       !9      2,1        9,9     9e9

    Only the first and the last end as one of `_number_examples` does.
    """
    changes = [(digit, "9") for digit in "12345678"]
    for sign in signs:  # 0,500 is a half with another decimal mark, but 10,500 and 100,500 are fine
        changes += [(f"{sign}0", f"{sign}9"), ("900", "999"), ("90", "99")]
        changes += [(head + sign, "!") for head in ("0", "09", "099")]
    changes += [("0", "9"), ("9E", "9e"), ("e-9", "e9"), ("e+9", "e9")]
    for sign in may_group:  # no cell has a 1 or a 2 of its own any more
        changes += [(f"9999{sign}", f"2{sign}"), (f"{sign}999", f"{sign}1")]
    return changes + [("99", "9")] * 6  # each halves a run, so it may have 64 digits


def _number_examples(unit: str, signs: str, mark: str) -> set[str]:
    """One number of each spelling that the code reads, such as -$9,999.9."""
    marks = {mark, "."}.difference(signs)
    wholes = {"9", "9999"} | {"9" + f"{sign}999" * n for sign in signs for n in range(1, 5)}
    # Three decimals look like a group, so fewer and more each have an outline of their own.
    decimals = {each + "9" * n for each in marks for n in (0, 1, 3, 4)}
    forms = wholes | {whole + part for whole in ("", "99999", *wholes) for part in decimals}
    forms -= {*marks, "9.999"} if len(marks) == 2 else marks
    if unit != "%":
        forms |= {f"{form}e9" for form in forms if not set(form) & set(signs)}
    places = ["{}%"] if unit == "%" else ["{}", "{}" + unit, unit * (unit in CURRENCIES) + "{}"]
    return {s + place.format(f) for s, place, f in product(("", "-", "+"), places, forms)}


def _for_moments(start: Recipe, reading: Date) -> Recipe:
    """In ISO 8601 and UTC, or as in the learned column unless that has words or a short year.

    2024-01-30T14:05:00.25Z has the outline 9999-99-99 99:99:99. That of 5/12/2024 is 9/99/9999,
    whose layout says where the year, the month and the day stand.
    """
    clocks = ["%H:%M:%S", "%H:%M"]
    days = [_ISO["date"], reading.format or _ISO["date"]]
    forms = [day + clock for day in days for clock in ("", *(f" {each}" for each in clocks))]
    outline = [("+00:00", "Z"), ("+00", "Z"), ("T", " "), *((digit, "9") for digit in "012345678")]
    after_seconds = [*("." + "9" * n for n in range(9, 0, -1)), "Z"]
    outline += [(f":99:99{end}", ":99:99") for end in after_seconds]
    is_unclear = reading.is_declared or reading.format is None or "%y" in reading.format
    layouts: dict[str, Layout] = {}
    for form in clocks if start.kind == "time" else forms:
        layouts.update(_layouts(form, _ISO[start.kind]))
    needs_text, ranges = start.needs_text or is_unclear, _RANGES[start.kind]
    return replace(start, needs_text=needs_text, outline=outline, layouts=layouts, ranges=ranges)


def _layouts(form: str, iso: str) -> Iterator[tuple[str, Layout]]:
    """A day, a month and an hour may have one digit or two, except in ISO 8601."""
    n_widths = 1 if form.startswith(_ISO["date"]) else 2
    names = re.findall("%.", form)
    for widths in product(*(_WIDTHS.get(name, ())[:n_widths] for name in names)):
        outline = form
        parts: dict[str, Layout] = {name: ["01" if name == "%d" else "00"] for name in _WIDTHS}
        for name, width in zip(names, widths, strict=True):
            at = outline.index(name)
            parts[name] = [*"0" * (width == 1), (at, width)]
            outline = outline.replace(name, "9" * width)
        yield outline, [part for each in re.findall("%?.", iso) for part in parts.get(each, each)]


def _for_categories(column: Column, whole: Column) -> Recipe:
    """It names only the categories of `column`, which is a part of the `whole` one."""
    reading = column.reading or Category(missing=())  # a DataFrame has no markers
    markers = ["", *reading.missing]
    learned = [text for text in _learned(column, reading) if text not in markers]
    # If all cells are truth values, or all are numbers or dates, a database gives them that type.
    cells = [text for text in _learned(whole, reading) if text not in markers]
    are_truths = all(spelling.truth(text) is not None for text in cells)
    is_typed = are_truths or all(map(_NUMBER_OR_DATE.fullmatch, cells))
    gaps = filter(_NUMBER_OR_DATE.fullmatch, reading.gaps if is_typed else ())
    stored = {text: _as_stored(text) for text in (*learned, *gaps)}

    texts = [*markers, *reading.rename, *column.code_of_category, *chain(*stored.values())]
    texts += [f"{text}.00" for text in stored if is_typed and text.isdecimal()]
    texts += chain(*spelling.TRUTH_WORDS, ("0.0", "1.0")) if are_truths else ()
    texts += [form for text in texts for form in (text.strip(), unicodedata.normalize("NFD", text))]
    texts += [case(text) for text in texts for case in _CASES]
    meaning = dict(zip(texts, _meanings(column, reading, texts), strict=True))
    known = {text: str(value) for text, value in meaning.items() if value in column.values}
    lowered = {
        text: value
        for text, value in known.items()
        if text == text.lower() != text.upper() and meaning.get(text.upper()) == value
    }
    near = dict.fromkeys(
        squeezed(text).removesuffix(".") + end
        for text in ([] if column.exact else known)
        for end in ("", ".", *((".0", ".00", ",0", ",00") if text.isdecimal() else ()))
    )
    # Some databases know the lower case of ASCII alone.
    letters = sorted(char for char in {*"".join(near)} if not char.isascii())
    capitals = [(char.upper(), char) for char in letters if char != char.upper()]

    def is_covered(text: str) -> bool:
        """By the later steps."""
        if text.lower() in lowered or squeezed(text) in near:
            return text.isascii() and lowered.get(text.lower(), Ellipsis) == meaning[text]
        return meaning[text] == text

    exact = {text: value for text, value in meaning.items() if not is_covered(text)}
    if is_typed and not set(_NAN) & set(column.values):
        exact |= dict.fromkeys(_NAN)
    is_changed = any({meaning[f] for f in forms} != {meaning[t]} for t, forms in stored.items())
    return Recipe(
        "category",
        needs_text=is_typed and is_changed,
        trims=all(text == text.strip() for text in cells),
        exact=exact,
        outline=[*((char, "") for char in IGNORED), *capitals] if near else [],
        lowered=lowered,
        near=tuple(near),
    )


def _learned(column: Column, reading: Kind) -> list[str]:
    """The texts that its cells had. The `spellings` of an old model are only those it accepts."""
    texts = column.values if column.exact else column.code_of_category
    return [*(text for text in texts if text not in reading.rename.values()), *reading.rename]


def _as_stored(text: str) -> list[str]:
    """How databases print a truth value or a number; in no way, if they do not agree."""
    if text[0].isalpha() and (truth := spelling.truth(text)) is not None:
        return [str(int(truth)), str(truth).lower()]
    value = number(text, ".")
    is_plain = value == 0 or (1e-4 <= abs(value) < 1e15 and len(repr(value)) <= 16)
    return [as_text(value), repr(value)] if is_plain else []


def _meanings(column: Column, reading: Kind, texts: Collection[str]) -> list[Value]:
    """What `predict` makes of each text. An unseen category stays a text that is no category."""
    cells = Cells.of(t if t in column.code_of_category else spelling.tidy(t) for t in texts)
    read = pd.Series(reading.read(cells, Hints()))
    pairs = zip(column.encode(read).tolist(), read, strict=True)
    return [as_text(cell) if math.isinf(code) else _value(column, code) for code, cell in pairs]


def _value(column: Column, code: float) -> Value:
    if column.scale == "float32" and not math.isnan(code):
        return float(code)
    value = column.decode(code)
    if column.scale == "time" and len(str(value)) > len("00:00:00"):
        raise InputError(
            f"exported code cannot compare column {column.name!r} with the duration {value}. "
            "Give durations as numbers, and fit again."
        )
    return value
