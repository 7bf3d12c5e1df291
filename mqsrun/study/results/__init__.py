"""What a study found: the store that keeps it, and the records that reports read."""

from mqsrun.study.results.loading import load_results, load_tree
from mqsrun.study.results.records import DatasetInfo, Holdout, MethodInfo, Results, Run

__all__ = ["DatasetInfo", "Holdout", "MethodInfo", "Results", "Run", "load_results", "load_tree"]
