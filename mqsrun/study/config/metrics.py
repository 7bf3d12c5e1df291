"""What an item of `metrics` may say."""

from typing import Any, Self

from pydantic import Field, model_validator

from mqsrun.errors import unknown
from mqsrun.evaluation.metrics import MEASURES, METRICS, TRAIN_ACCURACY
from mqsrun.study.config.entry import Entry, Name, is_reference

_DETAILS = ("queries", "optimal", "solver_seconds", "tune_errors")  # those of MQS
# A metric's name becomes a column of runs.csv and the name of a table's files.
TAKEN_NAMES = {
    *METRICS,
    *("dataset", "method", "seed", "fold", "chosen", "holdout_rows", "time", "machine", "ranked"),
    *MEASURES,
    *_DETAILS,
}


class MetricEntry(Entry):
    function: Name | None = None  # "module:function"
    detail: Name | None = None  # a key of `details_`; with neither, `name` is one of ours
    params: dict[str, Any] = Field(default={})
    lower_is_better: bool = False

    @model_validator(mode="before")
    @classmethod
    def _name_it(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"function" if ":" in given else "name": given}
        if isinstance(given, dict) and isinstance(given.get("function"), str):
            return {"name": given["function"].rpartition(":")[2]} | given
        if isinstance(given, dict) and "detail" in given:
            if not isinstance(given["detail"], str):
                raise ValueError("`detail` must name one key of the learner's details_")
            return {"name": given["detail"]} | given
        if isinstance(given, dict) and isinstance(given.get("name"), str):
            return given | {"name": given["name"].casefold().replace("-", "_")}
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.function and self.detail:
            raise ValueError("give either `function` or `detail`, not both")
        if "params" in self.model_fields_set and not self.function:
            raise ValueError("`params` goes with `function`")
        if not (self.function or self.detail):
            if self.name not in METRICS | MEASURES:
                raise ValueError(unknown("metric", self.name, METRICS | MEASURES))
            if "lower_is_better" in self.model_fields_set:
                raise ValueError("`lower_is_better` goes with `function` or `detail`")
        elif self.function and not is_reference(self.function):
            raise ValueError(f'the metric {self.function!r} must have the form "module:function"')
        elif self.name.casefold() in TAKEN_NAMES and not (self.name == self.detail in _DETAILS):
            raise ValueError(f"the name {self.name!r} is taken; give this metric another `name`")
        elif not (self.name.isidentifier() and self.name.isascii()):
            raise ValueError("a metric's name may have only the letters A to Z, digits and _")
        return self

    @property
    def needs_holdout(self) -> bool:
        return not (self.detail or self.name in (*MEASURES, TRAIN_ACCURACY.name))
