"""Scoring stored runs by the user's own functions.

The scores are stored, so that `mqsrun report` needs neither the config nor the user's code.
"""

from collections.abc import Sequence
from functools import cache

from mqsrun import progress
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.estimators.spec import MetricSpec
from mqsrun.study.results.loading import read_holdout, read_run, values_of
from mqsrun.study.results.store import Store


@temporary_imports()
def store_own_scores(specs: Sequence[MetricSpec], store: Store) -> None:
    if not specs:
        return
    progress.update("Computing your metrics")
    for function in filter(None, (spec.function for spec in specs)):
        function.check_compiled_files()
    metrics = [spec.build() for spec in specs]
    holdout_of = cache(lambda split: read_holdout(store, split))
    positives = {info["name"]: info["positive"] for info in store.outline()["datasets"]}
    scores = {}
    for planned in store.planned_runs():
        if record := store.record("runs", planned.key):
            run = read_run(store, planned, record, holdout_of(planned.split))
            scores[planned.key] = values_of(run, metrics, positives[planned.dataset])
    store.add_own_scores(scores)
