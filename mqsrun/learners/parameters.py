"""Checking a learner's parameters against the types that its class declares."""

from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from typing import Annotated, Any, Literal, get_type_hints

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from mqsrun.errors import InputError, reworded, unknown

Count = Annotated[int, Field(ge=1)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Probability = Annotated[float, Field(ge=0, le=1)]
ClassWeight = Literal["balanced"] | dict[Any, Positive] | None
RandomState = Annotated[int, Field(ge=0, lt=2**32)] | np.random.RandomState | None


def checked(learner: type, params: Mapping[str, Any], *, convert: bool) -> dict[str, Any]:
    """The parameters, if they are valid. With `convert`, text is read as the declared type."""
    adapters = _adapters(learner)
    valid = {}
    for name, given in params.items():
        if name not in adapters:
            raise InputError(unknown("parameter", name, adapters))
        value = given.item() if isinstance(given, np.generic) else given
        try:
            valid[name] = adapters[name].validate_python(value, strict=not convert)
        except ValidationError as error:
            # Of the types that a union allows, those that matched furthest explain best.
            depth = max(len(problem["loc"]) for problem in error.errors())
            causes = dict.fromkeys(p["msg"] for p in error.errors() if len(p["loc"]) == depth)
            cause = ", or ".join(map(reworded, causes))
            raise InputError(f"parameter {name!r} cannot be {given!r}: {cause}") from None
    return valid


@cache
def _adapters(learner: Any) -> dict[str, TypeAdapter]:
    types = get_type_hints(learner, include_extras=True)
    config = ConfigDict(arbitrary_types_allowed=True)
    return {field.name: TypeAdapter(types[field.name], config=config) for field in fields(learner)}
