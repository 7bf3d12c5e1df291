"""The choice of a column's kind, from its cells."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from mqsrun.schema.category import Category, Truth
from mqsrun.schema.cells import FEW, Cells, Values, as_categories
from mqsrun.schema.date import Date, Time, is_date, is_time
from mqsrun.schema.kind import MISSING_AMONG_NUMBERS, Hints, Kind, Mark, Misfit, present
from mqsrun.schema.number import CODE, Number, is_number, plain_numbers, shapes, word_unit
from mqsrun.schema.spelling import are_truths


class LeftOut(Kind):
    """A column that is not learned from."""

    kind: Literal["left out"] = "left out"
    reason: str


Column: TypeAlias = Annotated[
    Number | Date | Time | Truth | Category | LeftOut, Field(discriminator="kind")
]
Schema: TypeAlias = dict[str, Column]

# The kinds that a column may have:
#   any      whichever fits
#   number   only that
#   text     any but a number
#   label    categories or truth values
#   written  categories, whose spellings stay apart
#   name     likewise, and among words only ? marks a missing one
#   state    a test's results, as categories: numbers or words, of which - is one
Among = Literal["any", "number", "text", "label", "written", "name", "state"]

_FEW_NUMBERS = 4  # beside a word, no more than these are a list of categories, as in 2, 4, more
_FEW_LEVELS = 12  # likewise beside a word with a digit, as in 0, 1, ..., 6+
_MOSTLY = 4  # numbers or dates to each word, at which the words are taken for faults
_SIGNS = ("-", "--", "–", "—", ".", "None")  # results of a test, and not only gaps


def decide(cells: Cells, hints: Hints, among: Among = "any") -> tuple[Column, Values]:
    """A column's kind and its values. Raises `Misfit` if it has two readings."""
    markers = _markers_among_numbers(hints, among)
    if among in ("any", "number", "state") and (plain := plain_numbers(cells, hints, markers)):
        shown = hints.evident_decimal or hints.usual_decimal if plain.has_fractions else None
        kind: Column = _plain_number(hints.decimal or shown, markers, plain.gaps)
        values: Values = plain.values
    else:
        kind, by_text = (_shared if len(cells.texts) <= FEW else _learn)(cells.texts, hints, among)
        if isinstance(kind, Category | Truth) and kind.merged:  # the commonest spelling is the name
            counts = cells.counts()
            texts = sorted(counts, key=lambda text: (text.endswith(".0"), -counts[text]))
            kind = _kind(texts, hints, among)
        elif not (isinstance(kind, Number) and hints.missing):  # a marker may be a number
            return kind, cells.spread(by_text)
        values = kind.read(cells, hints._replace(missing=()))
    return kind, as_categories(values) if among == "state" else values


def _learn(texts: tuple[str, ...], hints: Hints, among: Among) -> tuple[Column, Values]:
    kind = _kind(texts, hints, among)
    try:
        values = kind.convert(present(texts, kind.missing), hints)
        return kind, as_categories(values) if among == "state" else values
    except Misfit as misfit:
        if misfit.cure in ("decimal", "date_order") or _can_be_measured(kind, texts):
            raise
    return _learn(texts, hints, "label")  # such as the seasons 2011-12 and 2012-13


_shared = lru_cache(maxsize=4096)(_learn)


def _can_be_measured(kind: Column, texts: Collection[str]) -> bool:
    return isinstance(kind, Number | Time) or (isinstance(kind, Date) and max(map(len, texts)) > 7)


def _kind(texts: Sequence[str], hints: Hints, among: Among) -> Column:
    missing = _markers_among_numbers(hints, among)
    found = [text for text in texts if text not in missing]
    examples = shapes(found)
    are_numbers = bool(found) and all(map(is_number, examples))
    has_code = any(map(CODE.fullmatch, examples))
    if len(found) > _FEW_LEVELS and any(re.search(r"[.,]0*1", shape) for shape in examples):
        has_code = False  # among measurements with fractions, 07 is 7
    are_measured = among == "any" and len(found) > _FEW_LEVELS and word_unit(examples)
    are_plain = among in ("any", "state") and are_numbers and not has_code
    learn: Callable[[Collection[str], Hints], Column]
    if among == "number" or are_plain or are_measured:
        learn = Number.learn
    elif found and among in ("any", "text") and all(map(is_date, examples.values())):
        learn = Date.learn
    elif found and among in ("any", "text") and all(map(is_time, found)):
        learn = Time.learn
    else:
        if among == "any":
            _refuse_strays(found, has_code)
        if not (are_numbers and len(found) > 1):
            missing = _markers_among_words(texts, hints, among)
            found = [text for text in texts if text not in missing]
        if among in ("written", "name"):
            return Category(missing=missing, gaps=tuple(text for text in missing if text in texts))
        learn = Truth.learn if are_truths(found) and among != "state" else Category.learn
    gaps = tuple(text for text in missing if text in texts)
    return learn(found, hints).model_copy(update={"missing": missing, "gaps": gaps})


def _refuse_strays(texts: Collection[str], has_code: bool) -> None:
    """A few words among many numbers or dates may be categories, typing errors or gaps."""
    for fits, noun in (is_number, "number"), (is_date, "date"):
        words: list[str] = []
        for text in texts:
            if not fits(text):
                words.append(text)
                if len(words) * (_MOSTLY + 1) > len(texts):
                    break
        else:
            few = _FEW_LEVELS if re.search(r"\d", "".join(words)) else _FEW_NUMBERS
            if words and len(texts) - len(words) > few and not (has_code and fits is is_number):
                raise Misfit(words[0], f"is not a {noun}, though most values are", "nominal")


@lru_cache(maxsize=64)
def _markers_among_numbers(hints: Hints, among: Among) -> tuple[str, ...]:
    if among == "number":  # even where the format has its own sign, as no number is a marker
        hints = hints._replace(exact=False)
    usual = (m for m in MISSING_AMONG_NUMBERS if among != "state" or m not in _SIGNS)
    return hints.markers(usual)


def _markers_among_words(texts: Collection[str], hints: Hints, among: Among) -> tuple[str, ...]:
    """Among codes of two capitals, NA is one of them: North America, or Namibia."""
    markers = hints.markers(("", "?")) if among in ("name", "state") else hints.markers()
    if "NA" in texts and "NA" not in hints.missing:
        words = [text for text in texts if text not in markers]
        if words and all(re.fullmatch("[A-Z]{2}", word) for word in words):
            return tuple(marker for marker in markers if marker != "NA")
    return markers


@lru_cache(maxsize=64)
def _plain_number(mark: Mark | None, missing: tuple[str, ...], gaps: tuple[str, ...]) -> Number:
    return Number(decimal=mark, missing=missing, gaps=gaps)
