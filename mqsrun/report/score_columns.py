"""What each column of a table of scores holds. docs/compare.md states these rules.

Here a table is text, in which a gap is empty.
"""

import re
from dataclasses import dataclass
from shlex import quote

import pandas as pd

from mqsrun.datasets.numerals import is_number
from mqsrun.errors import InputError
from mqsrun.phrases import listed
from mqsrun.report.score_names import is_amount, is_measured, words

# Of two columns with such names, the earlier name counts.
_DATASET = ("dataset", "datasets", "data", "problem", "task", "corpus", "benchmark")
_METHOD = ("method", "algorithm", "classifier", "learner", "learnerid", "model", "system")
_SCORE = ("score", "accuracy")
_METRIC = ("metric", "metrics", "evalmetric", "measure", "scorer", "scoring", "variable")
_REPEAT = {"seed", "fold", "run", "repeat", "repetition", "rep", "split", "trial", "iteration"}
_REPEAT |= {"resample", "replicate"}
_NO_REPEAT = {"score", "min", "max", "n", "param", "criterion", "rule", "strategy"}
_PARTS = {"train", "training", "test", "valid", "validation", "val", "tune", "holdout"}
_COSTS = {"nodes", "leaves", "height", "size", "seconds", "time", "runtime"}
_COSTS |= {"error", "errors", "loss", "logloss", "ce", "mmce", "rmse", "mse", "mae", "brier"}
METRICS = {*_COSTS, "accuracy", "acc", "auc", "f1", "precision", "recall", "kappa", "mcc"}
_COUNTS = {"n", "rows", "instances", "inst", "samples", "examples", "cases", "objects", "year"}
_COUNTS |= {"features", "attributes", "attr", "attrs", "columns", "classes"}
_SUMMARIES = {"mean", "means", "average", "avg", "median", "geomean", "total", "sum", "overall"}
_SUMMARIES |= {"rank", "ranks", "ranking", "win", "wins", "ties", "losses", "wtl", "best", "worst"}
_SUMMARIES |= {"min", "max", "sd", "std", "stdev", "deviation", "count", "pvalue"}
_FACTS = {"diff", "difference", "prevalence", "imbalance", "minority"}
_FILLERS = {"of", "no", "num", "number", "s", "score", "geometric", "standard", "dev", "tie"}

_UNNAMED = ("column1", "Unnamed: 0")  # as the reader and pandas call a first column without a name
ID = re.compile(r"(?i)(.*[ _.-])?(id|no|nr|number|index|instance)\.?|(task|data.*|d)id")
_MARKED_SCORE = re.compile(r"[-+−]?\d*[.,]\d+(?![\d.,]| ?[a-zA-Z]{2})")  # 0.93* but not 2.5 GHz
_MEAN = re.compile(r"[ _.-]+\(?mean\)?$")
_ABOUT_METHOD = re.compile(r"(.+?)[ _.-]+\(?(?:sd|std|stdev|time|runtime|seconds)\)?")
_NUMBERED_REPEAT = re.compile(rf"(?i)((cv|bootstrap|{'|'.join(sorted(_REPEAT))})[ _-]?\d+[ _.-]?)+")


@dataclass(frozen=True)
class Layout:
    """The columns with a role. If data sets or methods have none, the header names them."""

    dataset: str | None = None
    method: str | None = None
    score: str | None = None

    @property
    def keys(self) -> list[str]:
        return [column for column in (self.dataset, self.method) if column]


def find_layout(source: str, table: pd.DataFrame, given: Layout) -> Layout:
    """Fill in the roles that the user has not given."""
    free = [column for column in table if column not in (*given.keys, given.score)]
    labels = [column for column in free if not _holds_decimals(table[column])]
    named = sorted(_named(labels, _METHOD), key=lambda column: table[column].nunique() == 1)
    method = given.method or next(iter(named), None)
    dataset = given.dataset or _dataset_column(table, [c for c in labels if c != method], method)
    if dataset is None and given.method and not given.score:
        return given
    if dataset is None and named and _squeezed(named[0]) == "system":  # software, in defect data
        dataset, method = named[0], given.method
    if dataset is None:
        advice = "add a first column of names"
        if method and not given.method:
            advice = f"give --method-column {quote(method)}, if each other column is a data set"
        raise InputError(
            f"{source}: no column names the data sets. If one numbers them, give it to "
            f"--dataset-column. Otherwise {advice}"
        )

    rest = [c for c in free if c not in (dataset, method) and not is_index(table, c)]
    texts = [c for c in rest if holds_words(table[c]) and not is_repeat_name(c)]
    texts = [c for c in texts if table[c].nunique() > 1]
    scores = score_columns(table, rest)
    if not method and len(texts) == 1 and len(scores) <= 1 and divides(table, [dataset], texts[0]):
        method = texts[0]
    scores = [given.score] if given.score else scores
    is_long = method and (given.method or divides(table, [dataset], method))
    if method and len(scores) == 1 and (is_long or holds_words(table[method])):
        return Layout(dataset, method, scores[0])
    if is_long and scores and all(map(is_numbered_repeat, scores)):
        return Layout(dataset, method)
    if is_long:
        raise InputError(f"{source}: {method!r} names the methods; {score_advice(scores)}")
    if given.score:
        raise InputError(f"{source}: --score needs a column of methods; give --method-column")
    return Layout(dataset)


def _dataset_column(table: pd.DataFrame, labels: list[str], method: str | None) -> str | None:
    """By its name; or else the first column of text; or else a column of IDs."""
    first = [column for column in labels if column == table.columns[0]]
    texts = [
        c for c in labels if not _holds_whole(table[c]) and (c in first or holds_words(table[c]))
    ]
    ids = [c for c in labels if ID.fullmatch(c) and not is_index(table, c)]
    likely = [c for c in texts + ids if not is_repeat_name(c) and table[c].nunique() > 1]
    if found := _named(labels, _DATASET) + (likely[:1] or texts[:1]) + ids:
        # A column may only group the data sets, as a task of "binary" or a benchmark of "UCI" does.
        scores = [c for c in table if c not in labels and not _holds_whole(table[c])]
        run = [c for c in table if c == method or (is_repeat_name(c) and c not in scores)]
        finer = [c for c in found if not divides(table, [c], found[0])]
        finer = [c for c in finer if not method or divides(table, [c], method)]
        if _squeezed(found[0]) == "dataset" or not finer:
            return found[0]
        return min(finer, key=lambda column: table.duplicated(list({column, *run})).sum())
    if not first or (method and first[0] not in _UNNAMED):
        return None
    is_like_scores = all(_holds_whole(table[column]) for column in table)
    return None if is_like_scores and not is_index(table, first[0]) else first[0]


def score_columns(table: pd.DataFrame, columns: list[str]) -> list[str]:
    """Those that could be the score in the long form."""
    numeric = [c for c in columns if not holds_words(table[c]) and _squeezed(c) not in _REPEAT]
    likely = [c for c in numeric if not is_repeat_name(c) and not _is_count(table, c)]
    return _named(numeric, _SCORE)[:1] or likely or numeric


def score_advice(scores: list[str]) -> str:
    if not scores:
        return "no other column holds scores"
    example = min(scores, key=lambda name: (is_amount(name), "split" in name))
    return f"choose among {listed(map(repr, scores), 30)}, as in --score {quote(example)}"


def repeat_columns(table: pd.DataFrame, keys: list[str], others: list[str]) -> list[str]:
    """Those with a name such as `seed`, unless they hold scores: SPLIT and FOLD are methods too."""
    found: list[str] = []
    named = {column: table[column] for column in others if is_repeat_name(column)}
    scores = table[[c for c in others if c not in named and not why_no_method(table[others], c)]]
    for column in sorted(named, key=lambda c: (_holds_decimals(named[c]), named[c].nunique())):
        values, name = named[column], _squeezed(column).removeprefix("random")
        is_whole, count = _holds_whole(values), values.nunique()
        if holds_words(values):
            is_repeat = not set(values.str.casefold()) & _PARTS
        elif divides(table, [*keys, *found], column) and (is_whole or count <= len(values) / 2):
            is_repeat = True
        elif column in ("SPLIT", "FOLD", "REP") and not keys[0].isupper():
            is_repeat = is_whole and not all(_holds_whole(scores[c]) for c in scores)
        elif name in _REPEAT and is_whole and name not in ("split", "fold", "rep"):
            is_repeat = True
        else:
            is_repeat = count == 1 < len(values) or (name in _REPEAT and _is_unlike(values, scores))
        if is_repeat:
            found.append(column)
    return found


def _is_unlike(values: pd.Series, scores: pd.DataFrame) -> bool:
    """Whether the numbers are whole among fractions, or all lie below the scores' range."""
    if _holds_whole(values) and not all(_holds_whole(scores[column]) for column in scores):
        return True
    own, others = (
        pd.to_numeric(
            pd.Series(texts.to_numpy().ravel(), dtype=str).str.replace(",", "."), "coerce"
        )
        for texts in (values, scores)
    )
    return bool(own.max() < others.min())


def why_no_method(table: pd.DataFrame, column: str) -> str | None:
    """In the wide form, whose `table` has neither names nor repeats."""
    about = _ABOUT_METHOD.fullmatch(column.casefold())
    if holds_words(table[column]):
        return "it is text"
    if about and about[1] in {_MEAN.sub("", other.casefold()) for other in table}:
        return "it is a standard deviation or a time"
    if _is_count(table, column):
        return "it is a count or an ID"
    if _consists_of(column, _FACTS, "ratio", "class"):
        return "it is no score"
    scored = (other for other in table if not holds_words(table[other]))
    if _is_metric(column) and not all(map(_is_metric, scored)):
        return "it is another metric"
    return None


def is_odd_name(name: str) -> bool:
    """Whether a method is unlikely to be called so."""
    odd = _REPEAT | _COUNTS | _SUMMARIES | METRICS | {"ir"}  # the imbalance ratio
    return _consists_of(name, odd, *_PARTS) or (len(name) > 3 and is_measured(name))


def names_metrics(column: str) -> bool:
    """Whether the cells of such a column say what the scores measure."""
    return _squeezed(column) in _METRIC


def is_summary(name: str) -> bool:
    """Such as `Average_Rank`, `Mean accuracy` or `W/T/L`. `All` is pandas', and ALL a data set."""
    return (
        name == "All" or _squeezed(name) in _SUMMARIES or _consists_of(name, _SUMMARIES, *METRICS)
    )


def is_numbered_repeat(text: str) -> bool:
    """Such as `fold0`, `cv2` or `Fold01.Rep1`."""
    return bool(_NUMBERED_REPEAT.fullmatch(text))


def is_index(table: pd.DataFrame, column: str) -> bool:
    """Whether this is the index that pandas and R write ahead of a table."""
    counts = ([str(row + start) for row in range(len(table))] for start in (0, 1))
    may_count = column == table.columns[0] or bool(ID.fullmatch(column))
    return column in _UNNAMED or (may_count and list(table[column]) in counts)


def holds_words(values: pd.Series) -> bool:
    present = set(values) - {""}
    return bool(present) and not any(is_number(v) or _MARKED_SCORE.match(v) for v in present)


def _holds_decimals(values: pd.Series) -> bool:
    present = set(values) - {""}
    return all(map(is_number, present)) and not all(value.isdigit() for value in present)


def _holds_whole(values: pd.Series) -> bool:
    return all(re.fullmatch(r"(-?\d+([.,]0+)?)?", value) for value in set(values))


def divides(table: pd.DataFrame, keys: list[str], column: str) -> bool:
    """Whether the column tells apart some rows that agree in the keys."""
    return bool(table.duplicated(list({*keys, column})).sum() < table.duplicated(keys).sum())


def _squeezed(name: str) -> str:
    """So that `Data set`, `data_set`, `dataset_name` and `params.dataset` are the same."""
    name = re.sub(r"^(params|metrics|tags)\.", "", name)
    return re.sub(r"[\W_]", "", name.casefold()).removesuffix("name")


def _named(columns: list[str], names: tuple[str, ...]) -> list[str]:
    return [column for name in names for column in columns if _squeezed(column) == name]


def is_repeat_name(name: str) -> bool:
    """Such as `cv_fold` or `random_state`, but not `min_samples_split` or `fold_score`."""
    if _squeezed(name) in ("randomstate", "cv", "iter"):
        return True
    return bool(words(name) & _REPEAT) and not words(name) & {*_NO_REPEAT, *METRICS - _COSTS}


def _is_count(table: pd.DataFrame, column: str) -> bool:
    """Such as `n_samples`, `#Classes` or `openml_id`."""
    is_named = _consists_of(column, _COUNTS) or ID.fullmatch(column)
    return bool(is_named) and _holds_whole(table[column])


def _is_metric(name: str) -> bool:
    """Such as `Time (s)` or `train accuracy`."""
    return _consists_of(name, METRICS, *_PARTS)


def _consists_of(name: str, needed: set[str], *allowed: str) -> bool:
    return bool(words(name) & needed) and words(name) <= {*needed, *allowed, *_FILLERS}
