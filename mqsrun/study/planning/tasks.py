"""The pieces of work that a study consists of."""

from dataclasses import dataclass

from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.estimators.spec import EstimatorSpec
from mqsrun.study.planning.keys import seed_of
from mqsrun.study.planning.splits import PlannedSplit


@dataclass(frozen=True, eq=False)
class Cell:
    """One method on one data set."""

    dataset: str
    method: str
    data: StudyData
    spec: EstimatorSpec


@dataclass(frozen=True, eq=False, slots=True)
class Task:
    """A run, or without a repetition the preparation that the runs on a split share."""

    key: str
    cell: Cell
    split: PlannedSplit
    repetition: int | None = None
    needs: "Task | None" = None
    # Runs that are sure to give equal results have equal work keys, and only one of them is done.
    work_key: str | None = None

    @property
    def is_run(self) -> bool:
        return self.repetition is not None

    @property
    def random_state(self) -> int | None:
        """The method plays no part, so that variants of a learner make the same random choices."""
        if not self.is_run:
            return None
        return seed_of(use="run", number=self.repetition, **fold_part(self.split))


def fold_part(split: PlannedSplit) -> dict[str, int]:
    """What the fold adds to a key or a seed: nothing for the first, as for a single split."""
    return {"fold": split.fold} if split.fold else {}
