"""How exported code reads a cell, in steps so plain that SQL and Python can both take them.

The code has none of mqsrun's reader. So the reader is asked now, about every text that the learned
column had and about what a database may make of it, and the answers go into the code as tables.
What these do not cover is an error there, except for an unseen category.
"""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, product

import pandas as pd

from mqsrun.schema import spelling
from mqsrun.schema.category import Category, Truth
from mqsrun.schema.cells import Cells
from mqsrun.schema.date import Date
from mqsrun.schema.kind import Hints, Misfit
from mqsrun.schema.number import Number, number
from mqsrun.trees.privacy import IGNORED, squeezed
from mqsrun.trees.schema import Column, as_text

# Veltkamp's constant: `x * c - (x * c - x)` is x, rounded to single precision.
TO_SINGLE = 2**29 + 1
ISO_SECONDS = "####-##-## ##:##:##"
UTC = ("", "Z", "+00", "+00:00")  # what may follow the seconds and their fraction

_NAN = ("nan", "NaN")  # a float, as the databases print it
_NUMBER_OR_DATE = re.compile(r"[-+\s.,:/eETZ]*\d[-+\s.,:/eETZ\d]*")
_WIDTHS = {"%Y": (4,), "%m": (2, 1), "%d": (2, 1), "%H": (2, 1), "%M": (2,), "%S": (2,)}
_CLOCKS = ("%H:%M:%S", "%H:%M")
_SHOWN = {"date": "%Y-%m-%d", "datetime": "%Y-%m-%d %H:%M:%S", "time": "%H:%M:%S"}

Value = str | float | None
Layout = list[str | int]  # the characters of a new text; a number is a place in the old one


@dataclass(frozen=True)
class Recipe:
    """The steps, in this order. A cell begins as its text."""

    # A database may have taken the text for a number or a date, which is then another one.
    needs_text: bool = False
    trims: bool = True
    exact: dict[str, Value] = field(default_factory=dict)  # None is a missing cell
    # A category:
    lowered: dict[str, str] = field(default_factory=dict)  # by the text in lower case
    # Any other text is an error if, `squeezed` and in lower case, it is among the `near` ones.
    squeezed: dict[str, str] = field(default_factory=dict)
    near: tuple[str, ...] = ()
    # A number:
    unit: str = ""
    thousands: str = ""  # the signs that may group its digits, in threes
    decimal_comma: bool = False
    gaps: tuple[float, ...] = ()  # the numbers that mark a missing cell
    # A date or a time. By the text with # for each digit, how to make ISO 8601 of it:
    layouts: dict[str, Layout] = field(default_factory=dict)


def recipe(column: Column, whole: Column) -> Recipe:
    """It names only the categories of `column`, which may be a part of the `whole` one."""
    if column.kind != "numeric":
        return _for_categories(column, whole)
    reading = column.reading
    texts = ["", *_NAN, *(reading.gaps if reading else ()), *(reading.rename if reading else ())]
    needs_text = any(map(_NUMBER_OR_DATE.fullmatch, reading.rename if reading else ()))
    exact: dict[str, Value] = dict.fromkeys(texts)
    for text in reading.rename if reading else ():
        with suppress(Misfit):  # then `predict` stops at such a cell
            exact[text] = _meanings(column, [text])[0]
    if column.scale in _SHOWN:
        date = reading if isinstance(reading, Date) else Date()
        needs_text |= date.is_declared or date.format is None or "%y" in date.format
        return Recipe(needs_text, exact=exact, layouts=_layouts(column.scale, date.format))
    if not isinstance(reading, Number):
        return Recipe(exact=exact)
    gaps = (number(marker, reading.decimal or ".") for marker in reading.missing)
    return Recipe(
        needs_text or "." in reading.thousands or reading.unit == "%",
        exact=exact,
        unit=reading.unit or "",
        thousands=reading.thousands,
        decimal_comma=reading.decimal == ",",
        gaps=tuple(gap for gap in gaps if not math.isnan(gap)),
    )


def _learned(column: Column) -> list[str]:
    """The texts that its cells had."""
    reading = column.reading
    rename = reading.rename if reading else {}
    merged = reading.merged if isinstance(reading, Category | Truth) else {}
    unchanged = (text for text in (*column.values, *merged) if text not in rename.values())
    return [*unchanged, *rename, *column.spellings]


def _for_categories(column: Column, whole: Column) -> Recipe:
    reading, values, learned = column.reading, column.values, _learned(column)
    markers = ["", *(reading.missing if reading else ())]
    # If all cells are truth values, or all are numbers or dates, a database gives them that type.
    present = [text for text in learned if text not in markers]
    cells = [text for text in _learned(whole) if text not in markers]
    stored: dict[str, list[str]] = {}
    if are_truths := all(spelling.truth(text) is not None for text in cells):
        stored = {text: _as_truth(text) for text in present}
    if are_numbers := not are_truths and all(map(_NUMBER_OR_DATE.fullmatch, cells)):
        gaps = reading.gaps if reading else ()
        numbers = filter(_NUMBER_OR_DATE.fullmatch, (*present, *gaps))
        stored = {text: _as_number(text) for text in numbers}

    known = [*markers, *learned, *values, *column.code_of_category]
    known += [form for forms in stored.values() for form in forms]
    known += [f"{text}.00" for text in stored if text.isdecimal()]
    known += chain(*spelling.TRUTH_WORDS) if are_truths else ()
    texts = list(dict.fromkeys(form for text in known for form in _forms(text)))
    texts = list(dict.fromkeys((*texts, *(form for text in texts for form in _cases(text)))))
    meaning = dict(zip(texts, _meanings(column, texts), strict=True))
    lowered = {
        text: value
        for text, value in meaning.items()
        if isinstance(value, str) and value in column.code_of_category
        if text == text.lower() != text.upper() and meaning.get(text.upper()) == value
    }
    near = dict.fromkeys(
        squeezed(text).removesuffix(".") + end
        for text, value in meaning.items()
        if value in column.code_of_category and not column.exact
        for end in ("", ".", *((".0", ".00", ",0", ",00") if text.isdecimal() else ()))
    )
    letters = {char.upper(): char for char in sorted({*"".join(near)}) if not char.isascii()}
    capitals = {big: small for big, small in letters.items() if big != small == big.lower()}

    def is_covered(text: str) -> bool:
        """By the later steps. Some databases know the lower case of ASCII alone."""
        otherwise = Ellipsis if squeezed(text) in near else text
        guesses = {lowered.get(low, otherwise) for low in (text.lower(), _ascii_lower(text))}
        return guesses == {meaning[text]}

    exact = {text: meaning[text] for text in texts if not is_covered(text)}
    if (stored or are_numbers) and not set(_NAN) & set(values):
        exact |= dict.fromkeys(_NAN)
    return Recipe(
        any({meaning[form] for form in forms} != {meaning[t]} for t, forms in stored.items()),
        all(text == text.strip() for text in (*learned, *cells)),
        exact,
        lowered,
        dict.fromkeys(IGNORED, "") | capitals if near else {},
        tuple(near),
    )


def _meanings(column: Column, texts: Collection[str]) -> list[Value]:
    """What `predict` makes of each text. An unseen category stays a text that is no category."""
    read = pd.Series(list(texts), dtype=object)
    if column.reading:
        cells = Cells.of(t if t in column.code_of_category else spelling.tidy(t) for t in texts)
        read = pd.Series(column.reading.read(cells, Hints()))
    codes = column.encode(read).tolist()
    if column.scale == "float32":
        return [None if math.isnan(code) else code for code in codes]
    pairs = zip(codes, read, strict=True)
    return [as_text(cell) if math.isinf(code) else column.decode(code) for code, cell in pairs]


def _as_truth(text: str) -> list[str]:
    """0 and 1 become numbers, and the words become booleans, which some databases print as 0, 1."""
    digit = str(int(bool(spelling.truth(text))))
    return _as_number(text) if text[0].isdigit() else [digit, str(digit == "1").lower()]


def _as_number(text: str) -> list[str]:
    """As a whole number and as a float. None, if the databases print it in different ways."""
    value = number(text, ".")
    is_plain = value == 0 or (1e-4 <= abs(value) < 1e15 and len(repr(value)) <= 16)
    return [as_text(value), repr(value)] if is_plain else []


def _forms(text: str) -> Iterable[str]:
    return text, text.strip(), unicodedata.normalize("NFD", text)


def _cases(text: str) -> Iterable[str]:
    return text.lower(), text.upper(), text.title(), text.capitalize()


def _ascii_lower(text: str) -> str:
    return re.sub("[A-Z]+", lambda letters: letters[0].lower(), text)


def _layouts(scale: str, learned: str | None) -> dict[str, Layout]:
    """For the learned spelling, unless it has words or a short year, and for ISO 8601."""
    forms: Iterable[str] = _CLOCKS
    if scale != "time":
        days = dict.fromkeys(["%Y-%m-%d", learned or ""])
        clocks = [f" {clock}" for clock in _CLOCKS] if scale == "datetime" else []
        forms = ["".join(parts) for parts in product(days, ["", *clocks])]
    return {
        shape: layout
        for form in forms
        if "%" in form[:1] and _WIDTHS.keys() >= set(re.findall("%.", form))
        for shape, layout in _shapes(form, _SHOWN[scale])
    }


def _shapes(form: str, shown: str) -> Iterator[tuple[str, Layout]]:
    """A day, a month and an hour may have one digit or two, except in ISO 8601."""
    tokens = re.findall("%?.", form)
    kept = 1 if form.startswith(_SHOWN["date"]) else 2
    for widths in product(*(_WIDTHS.get(token, (1,))[:kept] for token in tokens)):
        shape, fields = "", {"%d": list[str | int]("01")}
        for token, width in zip(tokens, widths, strict=True):
            if token in _WIDTHS:
                fields[token] = [*"0" * (width == 1), *range(len(shape), len(shape) + width)]
            shape += "#" * width if token in _WIDTHS else token
        parts = (fields.get(t, "00") if t in _WIDTHS else t for t in re.findall("%?.", shown))
        yield shape, [char for part in parts for char in part]
