"""The part that each column plays: the target, an attribute, or a name for the rows."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from mqsrun.datasets.messages import option, quoted, warn
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError
from mqsrun.phrases import listed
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


def why_left_out(table: Table, name: str, values: Values, y: pd.Series) -> str | None:
    """The reason, if the column only names its rows. Raises an error if it names groups of them."""
    is_named = bool(_ID_NAME.search(name))
    if isinstance(values, pd.Categorical):
        distinct = len(values.categories)
        if distinct < min(_MANY, len(y)):
            return None
        is_named |= bool(_UNIT_NAME.fullmatch(name) and re.search(r"\d", values.categories[0]))
        is_key = distinct >= _NEARLY_ALL * len(y) and (is_named or len(y) >= _MANY)
        if not is_key and (is_named or _are_numbered_cases(values, y)):
            raise _repeated_id(table.source, name, distinct, len(y))
        return "as an ID" if is_key or distinct > max(len(y) / 2, 2 * _MANY) else None
    if values.dtype.kind != "f" or values[0] % 1 > 0:
        return None
    is_named |= bool(_UNIT_NAME.fullmatch(name))
    numbers = values[~np.isnan(values)]
    if not len(numbers) or (numbers % 1).any():
        return None
    low, high = int(numbers.min()), int(numbers.max())
    # 1, 2, 3 and 1001, 1002, 1003 count rows. Ages and years can be as regular, and are measured.
    may_count = max(_MANY, len(y)) <= high - low + 1 < 1.2 * len(y) and not _MEASURE_NAME.search(
        name
    )
    may_count &= low in (0, 1) or (low >= 100 and not (low in _YEARS and high in _YEARS))
    if may_count and name != table.header[0]:  # out of order, they are ranks
        may_count = bool((np.diff(numbers) > 0).all())
    if not (is_named or may_count or _KEY_NAME.search(name)):
        return None
    distinct = len(pd.unique(numbers))
    if is_named and distinct >= _NEARLY_ALL * len(y):
        return "as an ID"
    if is_named and distinct >= _MANY:
        raise _repeated_id(table.source, name, distinct, len(y))
    return "as a counter" if distinct == len(y) >= _MANY else None


def _are_numbered_cases(values: pd.Categorical, y: pd.Series) -> bool:
    """Many codes such as P1, P2 and so on, each of which has only one class."""
    stems = {re.sub(r"\d+$", "#", text) for text in values.categories[:1000]}
    if len(values.categories) < 2 * _MANY or len(stems) > 1 or not stems.pop().endswith("#"):
        return False
    return bool(y.groupby(values.codes).nunique().max() == 1)


def refuse_case_numbers(source: str, name: str, values: Values, y: pd.Series) -> None:
    """Numbers that repeat, each with one class, in no order. A measurement does not do that."""
    if isinstance(values, pd.Categorical) or values.dtype.kind != "f" or values[0] % 1 > 0:
        return
    order = np.argsort(values[:_SAMPLE])
    repeats = values[order[1:]] == values[order[:-1]]
    if not _MOST_CODES < len(order) - repeats.sum() <= len(order) / 2:
        return
    classes = y.iloc[order].to_numpy()
    changes = classes[1:] != classes[:-1]
    if not changes[repeats].any() and (changes[1:-1] & repeats[:-2] & repeats[2:]).sum() >= _MANY:
        raise _repeated_id(source, name, len(pd.unique(values)), len(y))


def _repeated_id(source: str, name: str, distinct: int, rows: int) -> InputError:
    return InputError(
        f"{source}: column {name!r} looks like an ID, and has {distinct:,} values in {rows:,} "
        "rows. If the rows of one ID are alike, a test on some of them after learning from the "
        f"others scores too high. To keep them together, use {option(groups=name)}; if they are "
        f"unrelated, use {option(drop=[name])}; to learn from it, use {option(nominal=[name])}"
    )
