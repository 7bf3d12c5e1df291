"""The options of `minimum_panel`, and their checks against each other and the table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, unknown
from mqsrun.learners.parameters import Seconds, checked
from mqsrun.panels.quality import FILTERS
from mqsrun.phrases import counted

DEFAULT_BUDGET = 4.0

_Name = Annotated[str, Field(coerce_numbers_to_str=True)]
_Names = Annotated[
    tuple[_Name, ...], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
]
_Share = Annotated[float, Field(ge=0, le=1)]
_Positive = Annotated[float, Field(gt=0, le=1e15)]
Either = Annotated[_Name, Field(min_length=1, max_length=1)]
MinDifference = _Positive | dict[_Name, _Positive]


@dataclass
class Options:
    redundancy: Annotated[int, Field(ge=1, le=100)] = 1
    tolerance: Annotated[int, Field(ge=0)] | None = None
    require: _Names = ()
    drop: _Names = ()
    costs: dict[_Name, Annotated[float, Field(ge=0, le=1e15)]] | None = None
    max_size: Annotated[int, Field(ge=1)] | None = None
    either: Either | None = None
    min_difference: MinDifference | None = None
    check: _Names | None = None
    genotypes: bool | None = None
    calls: Literal["alleles", "dosages"] | None = None
    value: _Names = ()
    min_call_rate: _Share | None = None
    min_maf: _Share | None = None
    max_heterozygosity: _Share | None = None
    budget: Seconds = DEFAULT_BUDGET
    time_limit: Seconds | None = None

    @classmethod
    def of(cls, **given: Any) -> Self:
        return cls(**checked(cls, vars(cls()) | given, convert=True, subject=option))


def reading_for(reading: ReadOptions, either: object, min_difference: object) -> ReadOptions:
    """Alternatives and measurements show that the cells are not calls."""
    if reading.genotypes is None and (either or min_difference):
        return reading.model_copy(update={"genotypes": False})
    return reading


def check_names(options: Options, columns: list[str]) -> None:
    options.require = tuple(dict.fromkeys(options.require))
    by_column = options.min_difference if isinstance(options.min_difference, dict) else None
    known, dropped = set(columns), set(options.drop)
    lists: dict[str, Iterable[str] | None] = {
        "require": options.require,
        "drop": options.drop,
        "check": options.check,
        "min_difference": by_column,
        "costs": options.costs,
    }
    for key, names in lists.items():
        for name in names or ():
            if name not in known:
                raise InputError(f"{key}: {unknown('column', name, columns)}")
            if name in dropped and key in ("require", "check"):
                raise InputError(f"{key}: the column {name!r} is also dropped")
    if dropped == known:
        raise InputError("drop: it leaves no column")
    if options.check is not None and (options.require or options.max_size):
        raise InputError(
            f"{option('check')} judges a given panel, so it cannot be combined with "
            f"{option('require')} or {option('max_size')}"
        )
    if options.max_size and len(options.require) > options.max_size:
        required = counted(len(options.require), "column")
        raise InputError(f"{required} are required, but {option('max_size')} is {options.max_size}")


def filter_limits(options: Options, are_calls: bool) -> dict[str, float]:
    limits = {key: limit for key in FILTERS if (limit := getattr(options, key)) is not None}
    if not are_calls and (keys := [key for key in limits if key != "min_call_rate"]):
        raise InputError(
            f"{option(keys[0])} needs genotypes. If the cells are genotypes, add "
            f"{option('genotypes')}"
        )
    return limits
