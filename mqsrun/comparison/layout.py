"""The role of each column. Here a table is text, in which a gap is empty."""

import re
from typing import NamedTuple

import pandas as pd

from mqsrun.comparison import names
from mqsrun.comparison.table import Doubt
from mqsrun.datasets.messages import option
from mqsrun.phrases import listed
from mqsrun.schema.number import is_number

_UNNAMED = ("column1", "Unnamed: 0")  # as the reader and pandas call a first column without a name
_MARKED_SCORE = re.compile(r"[-+−]?\d*[.,]\d+(?![\d.,]| ?[a-zA-Z]{2})")  # 0.93* but not 2.5 GHz


class Layout(NamedTuple):
    """The columns with a role. If data sets or methods have none, the header names them."""

    dataset: str | None = None
    method: str | None = None
    score: str | None = None

    @property
    def keys(self) -> list[str]:
        return [column for column in (self.dataset, self.method) if column]


def find_layout(table: pd.DataFrame, given: Layout) -> Layout:
    """Fill in the roles that the user has not given."""
    free = [column for column in table if column not in given]
    labels = [column for column in free if not _holds_decimals(table[column])]
    named = sorted(names.called(labels, names.METHOD), key=lambda c: table[c].nunique() == 1)
    method = given.method or next(iter(named), None)
    dataset = given.dataset or _dataset_column(table, [c for c in labels if c != method], method)
    if dataset is None and given.method and not given.score:
        return given
    if dataset is None and named and names.squeezed(named[0]) == "system":
        dataset, method = named[0], given.method  # in defect data, a system is a piece of software
    if dataset is None:
        advice = "add a first column of names"
        if method and not given.method:
            advice = f"give {option(method_column=method)}, if each other column is a data set"
        problem = "no column names the data sets. If one numbers them, give it to --dataset-column"
        raise Doubt(f"{problem}. Otherwise {advice}")

    rest = [c for c in free if c not in (dataset, method) and not is_index(table, c)]
    texts = [c for c in rest if _holds_words(table[c]) and not names.is_repeat(c)]
    texts = [c for c in texts if table[c].nunique() > 1]
    scores = _score_columns(table, rest)
    if not method and len(texts) == 1 and len(scores) <= 1 and divides(table, [dataset], texts[0]):
        method = texts[0]
    scores = [given.score] if given.score else scores
    is_long = method and (given.method or divides(table, [dataset], method))
    if method and len(scores) == 1 and (is_long or _holds_words(table[method])):
        return Layout(dataset, method, scores[0])
    if is_long and scores and all(map(names.NUMBERED_REPEAT.fullmatch, scores)):
        return Layout(dataset, method)
    if is_long:
        raise Doubt(f"{method!r} names the methods; {_score_advice(scores)}")
    if given.score:
        raise Doubt("--score needs a column of methods; give --method-column")
    return Layout(dataset)


def _dataset_column(table: pd.DataFrame, labels: list[str], method: str | None) -> str | None:
    """By its name; or else the first column of text; or else a column of IDs."""
    first = table.columns[0]
    whole = [c for c in table if _holds_whole(table[c])]
    texts = [c for c in labels if c not in whole and (c == first or _holds_words(table[c]))]
    ids = [c for c in labels if names.ID.fullmatch(c) and not is_index(table, c)]
    likely = [c for c in texts + ids if not names.is_repeat(c) and table[c].nunique() > 1]
    if found := names.called(labels, names.DATASET) + (likely or texts)[:1] + ids:
        # A column may only group the data sets, as a task of "binary" or a benchmark of "UCI" does.
        finer = [c for c in found if not divides(table, [c], found[0])]
        finer = [c for c in finer if not method or divides(table, [c], method)]
        if names.squeezed(found[0]) == "dataset" or not finer:
            return found[0]
        run = {c for c in labels + whole if names.is_repeat(c)} | {method} - {None}
        return min(finer, key=lambda column: table.duplicated(list({column, *run})).sum())
    if first not in labels or (method and first not in _UNNAMED):
        return None
    return first if len(whole) < len(table.columns) or is_index(table, first) else None


def _score_columns(table: pd.DataFrame, columns: list[str]) -> list[str]:
    """Those that could be the score in the long form."""
    numeric = [c for c in columns if not _holds_words(table[c])]
    numeric = [c for c in numeric if names.squeezed(c) not in names.REPEAT]
    likely = [c for c in numeric if not names.is_repeat(c) and not _is_count(table, c)]
    return names.called(numeric, names.SCORE)[:1] or likely or numeric


def _score_advice(scores: list[str]) -> str:
    if not scores:
        return "no other column holds scores"
    example = min(scores, key=lambda name: (names.is_amount(name), "split" in name))
    return f"choose among {listed(map(repr, scores), 30)}, as in {option(score=example)}"


def repeat_columns(table: pd.DataFrame, keys: list[str], others: list[str]) -> list[str]:
    """Those with a name such as `seed`, unless they hold scores: SPLIT and FOLD are methods too."""
    found: list[str] = []
    named = {column: table[column] for column in others if names.is_repeat(column)}
    scores = table[[c for c in others if c not in named and not why_no_method(table[others], c)]]
    for column in sorted(named, key=lambda c: (_holds_decimals(named[c]), named[c].nunique())):
        values, name = named[column], names.squeezed(column).removeprefix("random")
        is_whole, count = _holds_whole(values), values.nunique()
        is_odd_one = is_whole and not all(_holds_whole(scores[c]) for c in scores)
        if _holds_words(values):
            is_repeat = not set(values.str.casefold()) & names.PARTS
        elif divides(table, [*keys, *found], column) and (is_whole or count <= len(values) / 2):
            is_repeat = True
        elif column.isupper() and column.lower() in names.AMBIGUOUS and not keys[0].isupper():
            is_repeat = is_odd_one
        elif name in names.REPEAT - names.AMBIGUOUS and is_whole:
            is_repeat = True
        else:
            is_unlike = is_odd_one or _floats(values).max() < _floats(scores).min()
            is_repeat = count == 1 < len(values) or (name in names.REPEAT and is_unlike)
        if is_repeat:
            found.append(column)
    return found


def numbered_repeats(
    table: pd.DataFrame, layout: Layout, repeats: list[str], others: list[str]
) -> list[str]:
    """The other columns that number the runs, as `cv1` does. Settings may not be averaged."""
    # A run's ID tells all rows apart, and would hide a column of methods.
    run = [*layout.keys, *(c for c in repeats if layout.score or not table[c].is_unique)]
    settings = _settings(table, run, others, is_long=bool(layout.score))
    folds = [c for c in settings if all(map(names.NUMBERED_REPEAT.fullmatch, table[c].unique()))]
    unlike = [c for c in metric_columns(table[others]) if table[c].nunique() > 1]
    unlike += [c for c in settings if _holds_words(table[c]) or names.ID.fullmatch(c)]
    if repeats or layout.score:
        unlike += [c for c in settings if divides(table, [*layout.keys, *repeats, *folds], c)]
    if not (column := next((column for column in unlike if column not in folds), None)):
        return folds
    problem = f"the column {column!r} holds {listed(map(repr, table[column].unique()), 6)}."
    if names.ID.fullmatch(column):
        problem += f" If these are the data sets, give {option(dataset_column=column)}."
    elif not layout.method and (scores := _score_columns(table, others)):
        problem += f" If these are the methods, give {option(method_column=column)}"
        problem += f", and {_score_advice(scores)}." if scores[1:] else "."
    widest = table.drop_duplicates([*layout.keys, column])[column].value_counts(sort=False).idxmax()
    one, mean = option(where=f"{column}={widest}"), option(drop=column)
    raise Doubt(f"{problem} To use one of them, give {one}. To average them, give {mean}")


def _settings(table: pd.DataFrame, run: list[str], among: list[str], is_long: bool) -> list[str]:
    """The columns that tell the rows of most runs apart, those with the fewest values first."""
    rows = table[table.duplicated(run, keep=False)]
    if rows.empty:
        return []
    within, overall = rows.groupby(run)[among].nunique(), rows[among].nunique()
    is_few = overall <= within.max().clip(lower=len(rows) / 2)
    # In a random search, a parameter has as many values as a measure has.
    drawn = [c for c in among if is_long and not (_holds_words(rows[c]) or names.is_known_score(c))]
    found = overall[(is_few | overall.index.isin(drawn)) & (within.median() > 1)]
    return sorted(found.index, key=lambda column: (names.is_known_score(column), found[column]))


def metric_columns(table: pd.DataFrame) -> list[str]:
    """Those whose cells say what the scores measure."""
    return [c for c in table if names.squeezed(c) in names.METRIC and _holds_words(table[c])]


def why_no_method(table: pd.DataFrame, column: str) -> str | None:
    """In the wide form, whose `table` has neither names nor repeats."""
    if _holds_words(table[column]):
        return "it is text"
    if names.is_about_another(column, table.columns):
        return "it is a standard deviation or a time"
    if _is_count(table, column):
        return "it is a count or an ID"
    if names.is_fact(column):
        return "it is no score"
    scored = (other for other in table if not _holds_words(table[other]))
    if names.is_metric(column) and not all(map(names.is_metric, scored)):
        return "it is another metric"
    return None


def is_index(table: pd.DataFrame, column: str) -> bool:
    """Whether this is the index that pandas and R write ahead of a table."""
    counts = ([str(row + start) for row in range(len(table))] for start in (0, 1))
    may_count = column == table.columns[0] or bool(names.ID.fullmatch(column))
    return column in _UNNAMED or (may_count and list(table[column]) in counts)


def divides(table: pd.DataFrame, keys: list[str], column: str) -> bool:
    """Whether the column tells apart some rows that agree in the keys."""
    return bool(table.duplicated(list({*keys, column})).sum() < table.duplicated(keys).sum())


def _is_count(table: pd.DataFrame, column: str) -> bool:
    return names.is_count(column) and _holds_whole(table[column])


def _holds_words(values: pd.Series) -> bool:
    present = set(values) - {""}
    return bool(present) and not any(is_number(v) or _MARKED_SCORE.match(v) for v in present)


def _holds_decimals(values: pd.Series) -> bool:
    present = set(values) - {""}
    return all(map(is_number, present)) and not all(value.isdigit() for value in present)


def _holds_whole(values: pd.Series) -> bool:
    return all(re.fullmatch(r"(-?\d+([.,]0+)?)?", value) for value in set(values))


def _floats(texts: pd.Series | pd.DataFrame) -> pd.Series:
    cells = pd.Series(texts.to_numpy().ravel(), dtype=str)
    return pd.to_numeric(cells.str.replace(",", "."), "coerce")
