"""What a study found: the store that keeps it, and the records that reports read."""

from mqsrun.study.results.loading import load_results, load_tree
from mqsrun.study.results.records import (
    DatasetInfo,
    Failure,
    Holdout,
    MethodInfo,
    Outline,
    Results,
    Run,
    SearchInfo,
    SweepInfo,
    Timeout,
)

__all__ = [
    "DatasetInfo",
    "Failure",
    "Holdout",
    "MethodInfo",
    "Outline",
    "Results",
    "Run",
    "SearchInfo",
    "SweepInfo",
    "Timeout",
    "load_results",
    "load_tree",
]
