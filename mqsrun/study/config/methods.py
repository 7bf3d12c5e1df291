"""What an item of `methods` may say."""

import math
import re
from itertools import accumulate
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from mqsrun.errors import unknown
from mqsrun.learners.registry import METHODS
from mqsrun.study.config.entry import Entry, Folds, Name, Text, is_reference
from mqsrun.study.config.metrics import MetricEntry
from mqsrun.study.results.records import Encoding

MAX_COMBINATIONS = 10_000

Grid = dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]]  # each parameter's values


class MethodEntry(Entry):
    method: Name | None = None
    estimator: Name | None = None
    latex: Text | None = None
    params: dict[str, Any] = Field(default={})
    encoding: Encoding | None = None
    queries: Name | None = None
    search: Grid = Field(default={})
    search_folds: Folds = 5
    search_metric: MetricEntry = MetricEntry(name="accuracy")
    search_trials: Annotated[int, Field(ge=1, le=MAX_COMBINATIONS)] | None = None
    sweep: Grid = Field(default={})

    @model_validator(mode="before")
    @classmethod
    def _name_it(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"estimator" if ":" in given else "method": given}
        if not isinstance(given, dict):
            return given
        given = {key: value for key, value in given.items() if value is not None}
        if "estimator" in given:
            return {"name": str(given["estimator"]).rpartition(":")[2]} | given
        learner = given.get("method", given.get("name"))
        if not isinstance(learner, str):
            return given
        return {"name": learner.casefold()} | given | {"method": learner.casefold()}

    @field_validator("latex")
    @classmethod
    def _is_whole_latex(cls, latex: str | None) -> str | None:
        if latex and not latex.isprintable():  # in double quotes, YAML reads \t as a tab
            raise ValueError("must be one line in single quotes, as in '\\textsc{Mine}'")
        bare = re.sub(r"\\.", "", latex or "")
        depths = list(accumulate(((sign == "{") - (sign == "}") for sign in bare), initial=0))
        if min(depths) < 0 or depths[-1] or bare.count("$") % 2:
            raise ValueError("its braces and dollar signs must come in pairs")
        has_math_command = re.search(r"\\(\(|ensuremath)", latex or "")
        if not has_math_command and (stray := re.search("[_^]", "".join(bare.split("$")[::2]))):
            raise ValueError(
                f"{stray[0]} works only between dollar signs; in text, write \\{stray[0]}{{}}"
            )
        if stray := re.search("[%&#]", bare):
            raise ValueError(f"write \\{stray[0]} for {stray[0]}")
        return latex

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.method and self.estimator:
            raise ValueError("give either `method` or `estimator`, not both")
        if self.estimator and not is_reference(self.estimator):
            raise ValueError(f'the estimator {self.estimator!r} must have the form "module:Class"')
        if self.method and self.method not in METHODS:
            raise ValueError(unknown("method", self.method, METHODS))
        if self.method and self.encoding:
            raise ValueError("`encoding` goes with `estimator`; a method's own goes in `params`")
        if self.estimator and self.queries:
            raise ValueError("`queries` goes with `method`, not with `estimator`")
        self._check_grids()
        return self

    def _check_grids(self) -> None:
        of_search = self.model_fields_set & {"search_folds", "search_metric", "search_trials"}
        if stray := not self.search and of_search:
            raise ValueError(f"`{min(stray)}` goes with `search`")
        if twice := self.search.keys() & self.sweep.keys():
            raise ValueError(f"{min(twice)!r} cannot be both searched and swept")
        listed = {"search": {} if self.search_trials else self.search, "sweep": self.sweep}
        for key, values in listed.items():
            if (count := math.prod(map(len, values.values()))) > MAX_COMBINATIONS:
                advice = ", unless `search_trials` draws some" if key == "search" else ""
                raise ValueError(
                    f"`{key}` has {count:,} combinations; the limit is {MAX_COMBINATIONS:,}{advice}"
                )
