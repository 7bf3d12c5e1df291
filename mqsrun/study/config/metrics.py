"""What an item of `metrics` may say."""

from typing import Any, Self

from pydantic import (
    Field,
    model_validator,
)

from mqsrun.errors import unknown
from mqsrun.evaluation.metrics import METRICS
from mqsrun.study.config.entry import Entry, Name, is_reference

# A metric's name becomes a column of runs.csv and the name of a table's files.
_TAKEN = {
    *METRICS,
    *("dataset", "method", "seed", "fold", "chosen", "holdout_rows", "seconds", "time"),
    *("nodes", "leaves", "height", "queries", "optimal", "solver_seconds", "tune_errors"),
}


class MetricEntry(Entry):
    function: Name | None = None  # "module:function"; without it, `name` is one of METRICS
    params: dict[str, Any] = Field(default={})
    lower_is_better: bool = False

    @model_validator(mode="before")
    @classmethod
    def _name_it(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"function" if ":" in given else "name": given}
        if isinstance(given, dict) and isinstance(given.get("function"), str):
            return {"name": given["function"].rpartition(":")[2]} | given
        if isinstance(given, dict) and isinstance(given.get("name"), str):
            return given | {"name": given["name"].casefold().replace("-", "_")}
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.function:
            if self.name not in METRICS:
                raise ValueError(unknown("metric", self.name, METRICS))
            if stray := self.model_fields_set - {"name"}:
                raise ValueError(f"`{min(stray)}` goes with `function`")
        elif not is_reference(self.function):
            raise ValueError(f'the metric {self.function!r} must have the form "module:function"')
        elif self.name.casefold() in _TAKEN:
            raise ValueError(f"the name {self.name!r} is taken; give this metric another `name`")
        elif not (self.name.isidentifier() and self.name.isascii()):
            raise ValueError("a metric's name may have only the letters A to Z, digits and _")
        return self
