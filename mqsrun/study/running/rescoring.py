"""The scores that no worker gave: by the user's metrics, and by those that stored runs lack."""

from collections.abc import Iterator
from functools import cache, partial

from mqsrun import progress
from mqsrun.evaluation.metrics import METRICS
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.planning.plan import Plan
from mqsrun.study.results import scoring
from mqsrun.study.results.store import ScoreRow, Store


def further_scores(plan: Plan, store: Store) -> Iterator[ScoreRow]:
    """The user's metrics are computed anew each time, as their code may have changed."""
    kept = {row[:2]: row.values for row in store.scores() if row.code == scoring.OURS}
    cells = {(run.key, run.cell.positive or ""): run for run in plan.runs}
    split_of = cache(partial(store.record, "splits"))
    with temporary_imports():
        own = [spec.build() for spec in plan.own_metrics]
        for number, ((key, positive), run) in enumerate(cells.items()):
            known = kept.get((key, positive), {})
            lacking = [METRICS[name] for name in run.cell.metrics if name not in known]
            if not (lacking or own) or not (record := store.run(key)):
                continue
            progress.update(f"Scoring run {number:,} of {len(cells):,}")
            predictions = scoring.stored_predictions(
                record, split_of(run.split.key), store.probabilities(key), run.cell.positive
            )
            if lacking:
                values = known | scoring.scores_of(predictions, lacking)
                yield ScoreRow(key, positive, scoring.OURS, values)
            if own:
                yield ScoreRow(key, positive, scoring.USERS, scoring.scores_of(predictions, own))
