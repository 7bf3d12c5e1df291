"""Scoring a run's predictions.

scikit-learn takes longer to score a small tree than to fit it. So a worker scores its own run, and
the store keeps the scores. Only the gaps are filled later.
"""

import hashlib
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from mqsrun import progress
from mqsrun.evaluation import metrics as formulas
from mqsrun.evaluation.metrics import METRICS, Metric, Predictions, Undefined, is_ours
from mqsrun.study.results.records import Outline
from mqsrun.study.results.store import PlannedRun, Scores, Store

# Names the code of our metrics. It is read on import, so that it is of the code which runs.
_SOURCE = Path(formulas.__file__).read_bytes()
OURS = hashlib.sha256(_SOURCE).hexdigest()[:16] + version("scikit-learn")


def score_or_gap(metric: Metric, predictions: Predictions) -> float | str:
    """The value, or why there is none."""
    if not predictions.truth:
        return "the data set has no holdout"
    try:
        return metric.score(predictions)
    except Undefined as error:
        return str(error)


def lacking_scores(
    store: Store,
    outline: Outline,
    runs: Sequence[PlannedRun],
    own: Sequence[Metric] = (),
    renews: bool = False,
) -> dict[str, Scores]:
    """By key, all the scores of each finished run that the store has too few for.

    The user's `own` metrics are always computed, as they may read files that have changed. With
    `renews`, so are those of ours that other formulas gave.
    """
    positives, stored, changed = outline.positives, store.column("scores"), {}
    distinct = {(run.key, positives[run.dataset]): run for run in runs}
    ours = [metric for metric in outline.metrics if is_ours(metric) and metric.function]
    for number, ((key, positive), run) in enumerate(distinct.items()):
        code, known = stored.get(key, {}).get(positive or "", (OURS, {}))
        if renews and code != OURS:
            code, known = OURS, {name: known[name] for name in known.keys() - METRICS}
        lacking = [*(metric for metric in ours if metric.name not in known), *own]
        if lacking and (record := store.get("record", key)):
            progress.update(f"Scoring run {number:,} of {len(distinct):,}")
            predictions = store.predictions(run, record, positive)
            new = {outline.score_name(one): score_or_gap(one, predictions) for one in lacking}
            changed[key] = stored[key] = stored.get(key, {}) | {positive or "": (code, known | new)}
    return changed
