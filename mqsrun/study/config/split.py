"""A config's `split`."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from mqsrun.evaluation.splitters import KFold, ShuffleSplit, Splitter
from mqsrun.study.config.entry import Folds, Section

Share = Annotated[float, Field(ge=0, le=100)]


class SplitSettings(Section):
    train: Annotated[Share, Field(gt=0)] = 40
    tune: Share = 30
    holdout: Annotated[Share, Field(gt=0)] = 30
    folds: Folds | None = None  # cross-validation, in place of the shares
    draw: Literal["per-seed", "once", "published"] = "per-seed"
    stratify: bool = False
    seed: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="before")
    @classmethod
    def _two_parts_mean_no_tune(cls, given: Any) -> Any:
        has_both = isinstance(given, dict) and {"train", "holdout"} <= given.keys()
        return {"tune": 0} | given if has_both else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.folds and self.model_fields_set & {"train", "tune", "holdout"}:
            raise ValueError("give either `folds` or the shares of train, tune and holdout")
        if not math.isclose(sum(self.shares), 100, abs_tol=0.11):  # thirds may be rounded
            parts = " + ".join(f"{share:g}" for share in self.shares)
            raise ValueError(f"train, tune and holdout must add up to 100, not {parts}")
        if self.draw == "published" and (
            self.shares != (40, 30, 30) or self.stratify or self.folds
        ):
            raise ValueError("the published split is 40/30/30 and not stratified")
        return self

    @property
    def shares(self) -> tuple[float, float, float]:
        return self.train, self.tune, self.holdout

    @property
    def splitter(self) -> Splitter:
        if self.folds:
            return KFold(self.folds, self.stratify)
        return ShuffleSplit(self.shares, self.stratify)
