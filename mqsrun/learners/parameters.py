"""Checking parameters against the types that a learner, a dataclass or a function, declares."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cache
from typing import Annotated, Any, Literal, get_type_hints

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from mqsrun.errors import InputError, reworded, unknown

Count = Annotated[int, Field(ge=1)]
Seconds = Annotated[float, Field(gt=0, le=1e9)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Probability = Annotated[float, Field(ge=0, le=1)]
ClassWeight = Literal["balanced"] | dict[Any, Positive] | None
RandomState = Annotated[int, Field(ge=0, lt=2**32)] | np.random.RandomState | None


def checked(
    declared: Callable[..., Any],
    params: Mapping[str, Any],
    *,
    convert: bool,
    subject: Callable[[str], str] = "parameter {!r}".format,
) -> dict[str, Any]:
    """The parameters, if they fit the fields of a dataclass or a function's keywords.

    With `convert`, text is read as the declared type. `subject` names a parameter in an error.
    """
    adapters = _adapters(declared)
    valid = {}
    for name, given in params.items():
        if name not in adapters:
            raise InputError(unknown("parameter", name, adapters))
        value = given.item() if isinstance(given, np.generic) else given
        try:
            valid[name] = adapters[name].validate_python(value, strict=not convert)
        except ValidationError as error:
            raise InputError(_refusal(subject(name), given, error)) from None
    return valid


def _refusal(subject: str, given: Any, error: ValidationError) -> str:
    # Of the types that a union allows, those that matched furthest explain best.
    depth = max(len(problem["loc"]) for problem in error.errors())
    problems = [problem for problem in error.errors() if len(problem["loc"]) == depth]
    if isinstance(given, dict) and depth and (key := problems[0]["loc"][-1]) in given:
        subject, given, problems = f"{subject} for {key}", given[key], problems[:1]
    causes = dict.fromkeys(reworded(problem["msg"]) for problem in problems)
    return f"{subject} cannot be {given!r}: {', or '.join(causes)}"


@cache
def _adapters(declared: Any) -> dict[str, TypeAdapter]:
    types = get_type_hints(declared, include_extras=True)
    config = ConfigDict(arbitrary_types_allowed=True)
    names = getattr(declared, "__kwdefaults__", None) or [f.name for f in fields(declared)]
    return {name: TypeAdapter(types[name], config=config) for name in names}
