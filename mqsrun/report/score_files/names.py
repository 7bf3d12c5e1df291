"""What the name of a row or a column says about it."""

import re

DATASET = {"dataset", "datasets", "datasetname", "data", "problem", "task", "corpus", "benchmark"}
METHOD = {"method", "algorithm", "classifier", "classifiername", "learner", "model", "system"}
NUMBERING = {"", "id", "no", "nr", "number", "index", "did", "datasetid", "dataid", "taskid"}
REPEAT = {"seed", "fold", "run", "repeat", "repetition", "rep", "split", "trial", "iteration"}
PARTS = {"train", "training", "test", "valid", "validation", "val", "tune", "holdout"}
COSTS = {
    *("nodes", "leaves", "height", "size", "seconds", "time", "runtime"),
    *("error", "errors", "loss", "rmse", "mse", "mae", "brier"),
}
METRICS = {*COSTS, "accuracy", "acc", "auc", "f1", "precision", "recall", "kappa", "mcc"}

_COUNTS = {
    *("n", "rows", "instances", "inst", "samples", "examples", "cases", "objects", "year"),
    *("features", "attributes", "attrs", "columns", "classes"),
}
_SUMMARIES = {
    *("mean", "means", "average", "avg", "median", "geomean", "total", "sum", "overall"),
    *("rank", "ranks", "ranking", "win", "wins", "ties", "losses", "wtl", "best", "worst"),
    *("min", "max", "sd", "std", "stdev", "deviation", "count", "pvalue"),
}
_FILLERS = {"of", "no", "num", "number", "s", "score", "geometric", "standard", "dev", "tie"}


def words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.casefold()))


def squeezed(name: str) -> str:
    """So that `Data set` and `data_set` are the same."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_summary(name: str) -> bool:
    """Such as `Average_Rank`, `Mean accuracy` or `W/T/L`."""
    return squeezed(name) in _SUMMARIES or _consists_of(name, _SUMMARIES, METRICS)


def is_count(name: str) -> bool:
    """Such as `n_samples` or `#Classes`."""
    return _consists_of(name, _COUNTS, set())


def is_metric(name: str) -> bool:
    """Such as `Time (s)` or `train accuracy`."""
    return _consists_of(name, METRICS, PARTS)


def _consists_of(name: str, needed: set[str], allowed: set[str]) -> bool:
    own = words(name)
    return bool(own & needed) and own <= needed | allowed | _FILLERS
