"""The part that each column plays: the target, an attribute, or a name for the rows."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from mqsrun.datasets.messages import option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError, warn
from mqsrun.phrases import listed
from mqsrun.schema.category import Category
from mqsrun.schema.cells import Values
from mqsrun.schema.number import is_number

_MANY = 10  # fewer rows may all differ by chance, and fewer values may all be categories
_MOST_NUMBERED_CLASSES = 12
_NEARLY_ALL = 0.9
_MOST_CODES = 50  # so many numbers may stand for categories that decide the class
_SAMPLE = 20_000  # rows

_CLASS_NAME = re.compile(r"class|target|label|outcome", re.IGNORECASE)
# Beside a last column with such a name, `class` is that of a passenger or a pupil.
_RESULT_NAME = re.compile(r"y|surviv\w+|alive|died|churn\w*|pass(?:ed)?|result|diagnosis", re.I)
# These say of any column that it names the rows, or those whom the rows are about.
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|identifier)(?:[\W_]?(?:no|nr|num|number|code))?\W*$)"
    r"|[a-z]I[dD]$|^(?i:(?:p|pat|patient|u?subj|subject|user|cust|customer|sample)id)$"
)
# These say so only of numbers, or of codes with a number.
_UNIT_NAME = re.compile(
    r"(?:patient|subject|participant|respondent)[\W_]?(?:no|nr|num|number|name|code)?\W*", re.I
)
# These say so only of values that never repeat.
_KEY_NAME = re.compile(
    r"^(?:column1|unnamed: 0|index|rownames?|row|#|obs|case)$|(?:^|[\W_])(?:key|nr|no|number)\W*$",
    re.IGNORECASE,
)
_MEASURE_NAME = re.compile(
    r"(?<![a-z])(?:age|year|month|week|day|hour|time|dose|score|size|[hw]eight|price)s?(?![a-z])",
    re.IGNORECASE,
)
# Two measurements, as in 120/80 mmHg, 5'11" or 20 x 30. They differ as often as IDs do.
_PAIR = re.compile(r"[1-9]\d{0,2}([.,]\d+)? ?(/|x|×|'|ft) ?(0|[1-9]\d{0,2})([.,]\d+)?\D{0,6}")
_YEARS = range(1500, 2101)


def target_and_attributes(
    table: Table, options: ReadOptions, aside: Iterable[str]
) -> tuple[int, list[int]]:
    left_out = {table.find(name) for name in (*options.drop, *aside)}
    if options.target is not None and table.find(options.target) in left_out:
        raise InputError(
            f"{table.source}: the target {options.target!r} is also dropped, or set aside"
        )
    named = (*options.nominal, *options.numeric, *options.ordered, *filter(None, [options.target]))
    left_out |= set(map(table.find, table.ignored)) - set(map(table.find, named))
    kept = [column for column in range(len(table.header)) if column not in left_out]
    if len(kept) < 2:
        raise InputError(f"{table.source}: {option('drop')} must leave an attribute and a class")
    target = _default_target(table, kept) if options.target is None else table.find(options.target)
    return target, [column for column in kept if column != target]


def _default_target(table: Table, kept: list[int]) -> int:
    declared = [column for column in kept if table.header[column] in table.targets]
    if len(declared) > 1:
        raise InputError(
            f"{table.source}: the file has several targets, {listed(table.targets)}; choose one "
            f"with {option('target')}, and leave out the others with {option('drop')}"
        )
    if table.targets and not declared:
        raise InputError(
            f"{table.source}: the declared target {listed(map(repr, table.targets))} is left out; "
            f"choose another with {option('target')}"
        )
    return (declared or kept)[-1]


def check_classes(table: Table, y: pd.Series, others: Iterable[str], is_chosen: bool) -> None:
    """The last column is the target only if it looks like classes, and no other is named so."""
    name, classes = str(y.name), y.unique().tolist()
    are_names = len(y) >= _MANY and 2 * len(classes) > len(y)
    has = f"{len(classes):,} classes in {len(y):,} rows, such as {listed(map(quoted, classes[:2]))}"
    rival = next(filter(_CLASS_NAME.fullmatch, others), "")
    if is_chosen or _CLASS_NAME.search(name):
        if are_names:
            warn(f"{table.source}: the target {name!r} has {has}")
    elif rival and not _RESULT_NAME.fullmatch(name):
        raise InputError(
            f"{table.source}: the classes may be in {rival!r}, or in the last column, {name!r}; "
            f"use {option(target=rival)} or {option(target=name)}"
        )
    elif are_names or (len(classes) > _MOST_NUMBERED_CLASSES and all(map(is_number, classes))):
        raise InputError(
            f"{table.source}: the last column, {name!r}, would give {has}. Name the column of "
            f"classes with {option('target')}; if it is this one, use {option(target=name)}"
        )


def names_of_rows(
    table: Table, X: dict[str, Values], y: pd.Series, chosen: Collection[str], has_groups: bool
) -> dict[str, str]:
    """The attributes that only name their rows, each with the reason to leave it out.

    Raises an error if one names groups of rows. Types that are `chosen`, and levels, are trusted.
    """
    reasons = {}
    for name, values in X.items():
        if name in chosen or isinstance(table.declared.get(name), Category):
            continue
        if isinstance(values, pd.Categorical):
            reasons[name] = _among_texts(table, name, values, y)
        elif values.dtype.kind == "f" and not values[0] % 1 > 0:
            reasons[name] = _among_numbers(table, name, values)
            # Within given groups or folds, such numbers can give nothing away.
            if not has_groups and _are_case_numbers(values, y):
                raise _repeated_id(table, name, len(pd.unique(values)))
    ids = {name: why for name, why in reasons.items() if why}
    return ids if len(ids) < len(X) else {}  # otherwise there would be nothing to learn from


def _among_texts(table: Table, name: str, values: pd.Categorical, y: pd.Series) -> str | None:
    texts = values.categories
    if len(texts) < min(_MANY, len(y)):
        return None
    is_named = _ID_NAME.search(name) or (_UNIT_NAME.fullmatch(name) and re.search(r"\d", texts[0]))
    is_key = len(texts) >= _NEARLY_ALL * len(y) and (is_named or len(y) >= _MANY)
    stems = {re.sub(r"\d+$", "#", text) for text in texts[:1000]}  # P1, P2 and so on
    are_numbered = len(texts) >= 2 * _MANY and len(stems) == 1 and stems.pop().endswith("#")
    if not is_key and (is_named or (are_numbered and y.groupby(values.codes).nunique().max() == 1)):
        raise _repeated_id(table, name, len(texts))
    if not is_key and len(texts) <= max(len(y) / 2, 2 * _MANY):
        return None
    pairs = list(filter(_PAIR.fullmatch, texts[:1000]))
    if not is_named and len(pairs) >= _NEARLY_ALL * len(texts[:1000]):
        raise InputError(
            f"{table.source}: column {name!r} has two numbers in a cell, as in {quoted(pairs[0])}. "
            "To learn from them, give each a column of its own; to leave them out, use "
            f"{option(drop=[name])}; to take each pair as a category, use {option(nominal=[name])}"
        )
    return "as an ID"


def _among_numbers(table: Table, name: str, values: np.ndarray) -> str | None:
    numbers, n_rows = values[~np.isnan(values)], len(table)
    if not len(numbers) or (numbers % 1).any():
        return None
    if _ID_NAME.search(name) or _UNIT_NAME.fullmatch(name):
        if _MANY <= (distinct := len(pd.unique(numbers))) < _NEARLY_ALL * n_rows:
            raise _repeated_id(table, name, distinct)
        return "as an ID" if distinct >= _NEARLY_ALL * n_rows else None
    # 1, 2, 3 and 1001, 1002, 1003 count rows. Ages and years can be as regular, and are measured.
    low, high = int(numbers.min()), int(numbers.max())
    may_count = n_rows <= high - low + 1 < 1.2 * n_rows and not _MEASURE_NAME.search(name)
    may_count &= low in (0, 1) or (low >= 100 and not (low in _YEARS and high in _YEARS))
    if may_count and name != table.header[0]:  # out of order, they are ranks
        may_count = bool((np.diff(numbers) > 0).all())
    is_key = (may_count or _KEY_NAME.search(name)) and len(pd.unique(numbers)) == n_rows >= _MANY
    return "as a counter" if is_key else None


def _are_case_numbers(values: np.ndarray, y: pd.Series) -> bool:
    """Numbers that repeat, each with one class, in no order. A measurement does not do that."""
    order = np.argsort(values[:_SAMPLE])
    repeats = values[order[1:]] == values[order[:-1]]
    if not _MOST_CODES < len(order) - repeats.sum() <= len(order) / 2:
        return False
    classes = y.iloc[order].to_numpy()
    changes = classes[1:] != classes[:-1]
    return (
        not changes[repeats].any() and (changes[1:-1] & repeats[:-2] & repeats[2:]).sum() >= _MANY
    )


def _repeated_id(table: Table, name: str, distinct: int) -> InputError:
    return InputError(
        f"{table.source}: column {name!r} looks like an ID, and has {distinct:,} values in "
        f"{len(table):,} rows. If the rows of one ID are alike, a test on some of them after "
        "learning from the others scores too high. To keep them together in `fit` or a study, use "
        f"{option(groups=name)}; if they are unrelated, use {option(drop=[name])}; to learn from "
        f"it, use {option(nominal=[name])}"
    )
