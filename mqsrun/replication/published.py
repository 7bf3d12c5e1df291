"""What the paper prints, how near we must come, and what is known of misses."""

from functools import cache
from typing import Any, NamedTuple

import pandas as pd
import yaml

from mqsrun.shipped import CONFIGS

_FOLDER = CONFIGS / "published"

CITATION = (
    "Wieczorek, Kozak, Strąk and Nowakowski: “Minimum Query Set for Decision Tree Construction”, "
    "Entropy 23(12):1682, 2021 (https://doi.org/10.3390/e23121682)."
)
REPETITIONS = 30
ALPHA = 0.05
PRINTED_DIGITS = 4


class Tolerance(NamedTuple):
    method: str
    measures: list[str]
    tolerance: float
    reason: str
    relative: bool = False

    def around(self, printed: float) -> float:
        return round(self.tolerance * printed, 6) if self.relative else self.tolerance


class Cause(NamedTuple):
    method: str
    datasets: list[str]
    measures: list[str]
    cause: str
    correct: float | None = None  # what a misprinted cell should say


@cache
def tables_2_and_3() -> pd.DataFrame:
    """Methods by data set and measure. The times are left out: they are another machine's."""
    table = pd.read_csv(_FOLDER / "tables-2-and-3.csv", index_col=["dataset", "measure"])
    return table.drop(index="seconds", level="measure").astype(float)


@cache
def table_4_or_5(number: int) -> dict[str, float]:
    table = pd.read_csv(_FOLDER / "tables-4-and-5.csv", index_col=["table", "quantity"])
    return table["value"][number].to_dict()


@cache
def tolerances() -> list[Tolerance]:
    rules = _read_yaml("tolerances.yaml")
    return [Tolerance(method, **rule) for method in rules for rule in rules[method]]


@cache
def causes() -> list[Cause]:
    return [Cause(**entry) for entry in _read_yaml("causes.yaml")]


def _read_yaml(name: str) -> Any:
    return yaml.safe_load((_FOLDER / name).read_bytes())
