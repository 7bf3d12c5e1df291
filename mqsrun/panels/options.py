"""The options of `minimum_panel`, and their checks against each other and the table."""

import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from mqsrun.cover.budget import Seconds
from mqsrun.datasets.messages import option
from mqsrun.errors import InputError, InputWarning, unknown
from mqsrun.panels.quality import FILTERS
from mqsrun.phrases import counted, listed

_Name = Annotated[str, Field(coerce_numbers_to_str=True)]
_Share = Annotated[float, Field(ge=0, le=1)]
_Positive = Annotated[float, Field(gt=0, le=1e15)]


@dataclass
class Options:
    redundancy: Annotated[int, Field(ge=1, le=100)]
    tolerance: Annotated[int, Field(ge=0)] | None
    require: list[_Name]
    drop: list[_Name]
    costs: dict[_Name, Annotated[float, Field(ge=0, le=1e15)]] | None
    max_size: Annotated[int, Field(ge=1)] | None
    either: Annotated[_Name, Field(min_length=1, max_length=1)] | None
    min_difference: _Positive | dict[_Name, _Positive] | None
    check: list[_Name] | None
    genotypes: bool
    min_call_rate: _Share | None
    min_maf: _Share | None
    max_heterozygosity: _Share | None
    budget: Seconds
    time_limit: Seconds | None


def check_names(options: Options, columns: list[str]) -> None:
    options.require = list(dict.fromkeys(options.require))
    by_column = options.min_difference if isinstance(options.min_difference, dict) else None
    known, dropped = set(columns), set(options.drop)
    lists: dict[str, Iterable[str] | None] = {
        "require": options.require,
        "drop": options.drop,
        "check": options.check,
        "min_difference": by_column,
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


def filter_limits(options: Options) -> dict[str, float]:
    limits = {key: limit for key in FILTERS if (limit := getattr(options, key)) is not None}
    if not options.genotypes and (keys := [key for key in limits if key != "min_call_rate"]):
        raise InputError(
            f"{option(keys[0])} needs genotypes. If the cells are genotypes, add "
            f"{option('genotypes')}"
        )
    return limits


def column_costs(
    options: Options, columns: Collection[str], known: Collection[str]
) -> dict[str, float]:
    if options.costs is None:
        return dict.fromkeys(columns, 1.0)
    known = {*known, *options.drop}
    if strays := [name for name in options.costs if name not in known]:
        raise InputError(f"costs: {unknown('column', strays[0], columns)}")
    if unlisted := [name for name in columns if name not in options.costs]:
        message = f"no cost is given for {listed(unlisted, 5)}, so each of them costs 1"
        warnings.warn(message, InputWarning, stacklevel=3)
    return dict.fromkeys(unlisted, 1.0) | options.costs
