"""The choice of a column's kind, from its cells."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import filterfalse, islice
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import Field

from mqsrun.schema.category import Category
from mqsrun.schema.cells import Cells, Values, as_categories, shared
from mqsrun.schema.date import Date, Time, is_date, is_time
from mqsrun.schema.kind import NA_AMONG_NUMBERS, Hints, Kind, Misfit
from mqsrun.schema.number import CODE, Number, is_number, plain_numbers, shapes, word_unit
from mqsrun.schema.spelling import merged


class LeftOut(Kind):
    """A column that is not learned from."""

    kind: Literal["left out"] = "left out"
    reason: str


Reading: TypeAlias = Annotated[
    Number | Date | Time | Category | LeftOut, Field(discriminator="kind")
]
Readings: TypeAlias = dict[str, Reading]

# What is known of a column beforehand: its levels, or else the kinds that it may have.
#   any      whichever fits
#   number   only that
#   single   only numbers of single precision
#   text     any but a number
#   label    categories
#   written  categories, whose spellings stay apart
#   name     likewise, and among words only ? marks a missing one
#   state    a test's results: numbers or words, of which - is one
Declared: TypeAlias = (
    Category | Literal["any", "number", "single", "text", "label", "written", "name", "state"]
)

_FEW_NUMBERS = 4  # beside a word, no more than these are a list of categories, as in 2, 4, more
_FEW_LEVELS = 12  # likewise beside a `_LEVEL`, as in 0, 1, ..., 6+
_LEVEL = re.compile(r"(?![~≈]|about|approx|ca\b).*[0-9]", re.IGNORECASE)  # an estimate is none
_MOSTLY = 4  # numbers or dates to each word, at which the words are taken for faults
_SIGNS = ("-", "--", "–", "—", ".", "None")  # results of a test, and not only gaps

_number = lru_cache(maxsize=64)(Number)  # the columns of a wide table share their records


def decide(cells: Cells, hints: Hints, among: Declared = "any") -> tuple[Reading, Any]:
    """A column's kind and its values. Raises `Misfit` if it has two readings."""
    if isinstance(among, Category):
        levels = tuple(x for x in among.levels or () if among.ordered or x not in hints.missing)
        missing = tuple(marker for marker in hints.markers() if marker not in levels)
        declared = Category(levels=levels, ordered=among.ordered, missing=missing)
        return declared, declared.read(cells, hints._replace(missing=()))
    if among == "single":
        kind, values = decide(cells, hints, "number")
        return kind.model_copy(update={"single": True}), values.astype(np.float32)
    markers = _markers_among_numbers(hints, among)
    if among in ("any", "number", "state") and (plain := plain_numbers(cells, hints, markers)):
        values, gaps = plain
        has_mark = bool((values > np.floor(values)).any())
        if not has_mark and hints.evident_decimal == ",":  # 129,0 has one too
            has_mark = not cells.plain_numbers(None, markers)
        shown = hints.evident_decimal or hints.usual_decimal if has_mark else None
        return _number(decimal=hints.decimal or shown, missing=markers, gaps=gaps), values
    kind, by_text = _learned(cells.texts, hints, among)
    if isinstance(kind, Category) and kind.merged:  # the commonest spelling is the name
        counts = cells.counts()
        texts = sorted(counts, key=lambda text: (text.endswith(".0"), -counts[text]))
        kind = _kind(texts, hints, among)
        by_text = kind.by_text(cells.texts, hints)
    return kind, cells.spread(by_text)


@shared
def _learned(texts: tuple[str, ...], hints: Hints, among: str) -> tuple[Reading, Values]:
    kind = _kind(texts, hints, among)
    try:
        values = kind.by_text(texts, hints)
    except Misfit as misfit:
        if isinstance(kind, Date) and misfit.cure != "date_order" and max(map(len, texts)) <= 7:
            return _learned(texts, hints, "label")  # such as the seasons 2011-12 and 2012-13
        raise
    return kind, as_categories(values) if among == "state" else values


def _kind(texts: Sequence[str], hints: Hints, among: str) -> Reading:
    missing = _markers_among_numbers(hints, among)
    found = [text for text in texts if text not in missing]
    examples, are_many = shapes(found), len(found) > _FEW_LEVELS
    are_numbers = bool(found) and all(map(is_number, examples))
    has_code = any(map(CODE.fullmatch, examples))
    if are_many and any(re.search(r"[.,]0*1", shape) for shape in examples):
        has_code = False  # among measurements with fractions, 07 is 7
    are_measured = among == "any" and are_many and word_unit(examples)
    are_plain = among in ("any", "state") and are_numbers and not has_code
    kind: Reading
    if among == "number" or are_plain or are_measured:
        kind = Number.learn(found, hints)
    elif found and among in ("any", "text") and all(map(is_date, examples.values())):
        kind = Date.learn(found, hints)
    elif found and among in ("any", "text") and all(map(is_time, found)):
        kind = Time()
    else:
        if among == "any":
            _refuse_strays(found, has_code)
        if not (are_numbers and len(found) > 1):
            missing = _markers_among_words(texts, hints, among)
            found = [text for text in texts if text not in missing]
        kind = Category(merged={} if among in ("written", "name") else merged(found))
    gaps = tuple(text for text in missing if text in texts)
    return kind.model_copy(update={"missing": missing, "gaps": gaps})


def _refuse_strays(texts: Collection[str], has_code: bool) -> None:
    """A few words among many numbers or dates may be categories, typing errors or gaps."""
    most = len(texts) // (_MOSTLY + 1)
    for fits, noun in [(is_date, "date"), *([] if has_code else [(is_number, "number")])]:
        words = list(islice(filterfalse(fits, texts), most + 1))
        few = _FEW_LEVELS if any(map(_LEVEL.match, words)) else _FEW_NUMBERS
        if 0 < len(words) <= min(most, len(texts) - few - 1):
            raise Misfit(words[0], f"is not a {noun}, though most values are", "nominal")


@lru_cache(maxsize=64)
def _markers_among_numbers(hints: Hints, among: str) -> tuple[str, ...]:
    if among == "number":  # even where the format has its own sign, as no number is a marker
        hints = hints._replace(exact=False)
    return hints.markers(m for m in NA_AMONG_NUMBERS if among != "state" or m not in _SIGNS)


def _markers_among_words(texts: Collection[str], hints: Hints, among: str) -> tuple[str, ...]:
    """Among codes of two capitals, NA is one of them: North America, or Namibia."""
    markers = hints.markers(("", "?")) if among in ("name", "state") else hints.markers()
    if "NA" in texts and "NA" not in hints.missing:
        words = [text for text in texts if text not in markers]
        if words and all(re.fullmatch("[A-Z]{2}", word) for word in words):
            return tuple(marker for marker in markers if marker != "NA")
    return markers
