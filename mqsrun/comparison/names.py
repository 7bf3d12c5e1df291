"""What a heading says of its column, or a first cell of its row."""

import re

from mqsrun.comparison.direction import is_measured, words

# Of two columns with such names, the earlier name counts.
DATASET = ("dataset", "datasets", "data", "problem", "task", "corpus", "benchmark")
METHOD = ("method", "algorithm", "classifier", "learner", "learnerid", "model", "system")
SCORE = ("score", "accuracy")
METRIC = ("metric", "metrics", "evalmetric", "measure", "scorer", "scoring", "variable")
REPEAT = {"seed", "fold", "run", "repeat", "repetition", "rep", "split", "trial", "iteration"}
REPEAT |= {"resample", "replicate"}
_NO_REPEAT = {"score", "min", "max", "n", "param", "criterion", "rule", "strategy"}
PARTS = {"train", "training", "test", "valid", "validation", "val", "tune", "holdout"}
_COSTS = {"nodes", "leaves", "height", "size", "seconds", "time", "runtime"}
_COSTS |= {"error", "errors", "loss", "logloss", "ce", "mmce", "rmse", "mse", "mae", "brier"}
METRICS = {*_COSTS, "accuracy", "acc", "auc", "f1", "precision", "recall", "kappa", "mcc"}
_COUNTS = {"n", "rows", "instances", "inst", "samples", "examples", "cases", "objects", "year"}
_COUNTS |= {"features", "attributes", "attr", "attrs", "columns", "classes"}
_SUMMARIES = {"mean", "means", "average", "avg", "median", "geomean", "total", "sum", "overall"}
_SUMMARIES |= {"rank", "ranks", "ranking", "win", "wins", "ties", "losses", "wtl", "best", "worst"}
_SUMMARIES |= {"min", "max", "sd", "std", "stdev", "deviation", "count", "pvalue"}
_FACTS = {"diff", "difference", "prevalence", "imbalance", "minority"}
AMBIGUOUS = ("split", "fold", "rep")  # in capitals, these are learners too
_FILLERS = {"of", "no", "num", "number", "s", "score", "geometric", "standard", "dev", "tie"}

ID = re.compile(r"(?i)(.*[ _.-])?(id|no|nr|number|index|instance)\.?|(task|data.*|d)id")
_MEAN = re.compile(r"[ _.-]+\(?mean\)?$")
_ABOUT_METHOD = re.compile(r"(.+?)[ _.-]+\(?(?:sd|std|stdev|time|runtime|seconds)\)?")
# Such as `fold0`, `cv2` or `Fold01.Rep1`
NUMBERED_REPEAT = re.compile(rf"(?i)((cv|bootstrap|{'|'.join(sorted(REPEAT))})[ _-]?\d+[ _.-]?)+")


def squeezed(name: str) -> str:
    """So that `Data set`, `data_set`, `dataset_name` and `params.dataset` are the same."""
    name = re.sub(r"^(params|metrics|tags)\.", "", name)
    return re.sub(r"[\W_]", "", name.casefold()).removesuffix("name")


def called(columns: list[str], names: tuple[str, ...]) -> list[str]:
    return [column for name in names for column in columns if squeezed(column) == name]


def is_repeat(name: str) -> bool:
    """Such as `cv_fold` or `random_state`, but not `min_samples_split` or `fold_score`."""
    if squeezed(name) in ("randomstate", "cv", "iter"):
        return True
    return bool(words(name) & REPEAT) and not words(name) & {*_NO_REPEAT, *METRICS - _COSTS}


def is_count(name: str) -> bool:
    """Such as `n_samples`, `#Classes` or `openml_id`."""
    return _consists_of(name, _COUNTS) or bool(ID.fullmatch(name))


def is_fact(name: str) -> bool:
    return _consists_of(name, _FACTS, "ratio", "class")


def is_metric(name: str) -> bool:
    """Such as `Time (s)` or `train accuracy`."""
    return _consists_of(name, METRICS, *PARTS)


def is_summary(name: str) -> bool:
    """Such as `Average_Rank`, `Mean accuracy` or `W/T/L`. `All` is pandas', and ALL a data set."""
    return name == "All" or squeezed(name) in _SUMMARIES or _consists_of(name, _SUMMARIES, *METRICS)


def is_odd(name: str) -> bool:
    """Whether a method is unlikely to be called so."""
    odd = REPEAT | _COUNTS | _SUMMARIES | METRICS | {"ir"}  # the imbalance ratio
    return _consists_of(name, odd, *PARTS) or (len(name) > 3 and is_measured(name))


def is_about_another(name: str, columns: list[str]) -> bool:
    """As `cart sd` is, beside `cart` or `cart mean`."""
    about = _ABOUT_METHOD.fullmatch(name.casefold())
    return about is not None and about[1] in {_MEAN.sub("", other.casefold()) for other in columns}


def _consists_of(name: str, needed: set[str], *allowed: str) -> bool:
    return bool(words(name) & needed) and words(name) <= {*needed, *allowed, *_FILLERS}
