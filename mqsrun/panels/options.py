"""What the options of `minimum_panel` and `identify` may be. Their signatures declare them."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Annotated, Any, ParamSpec, TypeVar

from pandas.api.types import is_list_like
from pydantic import BeforeValidator, Field

from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.learners.parameters import checked

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_Name = Annotated[str, Field(coerce_numbers_to_str=True)]
_Amount = Annotated[float, Field(ge=0, le=1e15)]
_Difference = Annotated[float, Field(gt=0, le=1e15)]
Whole = Annotated[int, Field(ge=0, le=10**9)]
Names = Annotated[Sequence[_Name], BeforeValidator(lambda x: list(x) if is_list_like(x) else [x])]
Costs = Annotated[Mapping[_Name, _Amount], BeforeValidator(lambda costs: dict(costs))]
Either = Annotated[_Name, Field(min_length=1, max_length=1)]
MinDifference = _Difference | dict[_Name, _Difference]


def validated(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Check the keyword-only arguments against their annotations, and convert them."""

    @wraps(function)
    def call(*args: Any, **given: Any) -> Result:
        options = {key: given[key] for key in function.__kwdefaults__ or () if key in given}
        return function(*args, **given | checked(function, options, convert=True, subject=option))

    return call


def reading_for(reading: ReadOptions, either: object, min_difference: object) -> ReadOptions:
    """Alternatives and measurements show that the cells are not calls."""
    if reading.genotypes is None and (either or min_difference):
        return reading.model_copy(update={"genotypes": False})
    return reading
