"""`vary`: a config stands for one config for each value of its variable.

The value's text takes the place of `$name` before anything is checked. So it is read as the type
that its place needs, and a mistake has the line of that place.
"""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from mqsrun.errors import InputError, unknown
from mqsrun.study.config.document import Location, Unquoted
from mqsrun.study.config.schema import TAKEN_NAMES
from mqsrun.study.results.records import Value

MAX_LEVELS = 200

_PLACES = ("datasets", "methods", "split", "time_limit")
_PROSE = ("latex", "credit")  # of an entry; a dollar sign is no variable there
_NULLS = ("null", "Null", "NULL", "~")
_MENTION = re.compile(r"\$([A-Za-z_][A-Za-z0-9_]*)")
# The variable names a column of runs.csv, predictions.csv and folds.csv.
_COLUMNS = {*TAKEN_NAMES, "row", "truth", "prediction", "probabilities", "part"}


def read_variable(given: Any, where: Location) -> tuple[str, dict[Value, str]]:
    """Its name, and each value with its text."""
    if not isinstance(given, dict) or len(given) != 1:
        raise where.error("must have one variable with its values, such as {depth: [2, 3, 4]}")
    ((name, texts),) = given.items()
    where = where.at(name)
    if not _MENTION.fullmatch(f"${name}"):
        raise where.error("a variable's name may have only the letters A to Z, digits and _")
    if name.casefold() in _COLUMNS:
        raise where.error(f"the name {name!r} is taken by a column of the results; choose another")
    if not isinstance(texts, list) or not 1 <= len(texts) <= MAX_LEVELS:
        raise where.error(f"must be a list of 1 to {MAX_LEVELS} values, such as [2, 3, 4]")
    values: dict[Value, str] = {}
    for number, text in enumerate(texts):
        if not isinstance(text, str) or not text:
            raise where.at(number).error("each value must be a number or a word")
        if (value := _value_of(text)) in values or text in values.values():
            raise where.at(number).error(f"{text} is listed twice")
        values[value] = text
    return str(name), values


def with_value(content: dict[str, Any], name: str, text: str, top: Location) -> dict[str, Any]:
    """A copy of a config's content, with the text in place of each `$name`."""
    places: list[Location] = []

    def filled(given: Any, where: Location) -> Any:
        if isinstance(given, list):
            return [filled(item, where.at(number)) for number, item in enumerate(given)]
        if isinstance(given, dict):
            return {key: filled(item, where.at(key)) for key, item in given.items()}
        if not isinstance(given, str) or (len(where.keys) == 3 and where.keys[2] in _PROSE):
            return given
        if f"${{{name}}}" in given:
            raise where.error(f"write ${name} without braces")
        if name not in _MENTION.findall(given):
            if isinstance(given, Unquoted) and _MENTION.fullmatch(given):
                raise where.error(unknown("variable", given, [f"${name}"]))
            return given
        if where.keys[0] not in _PLACES:
            raise where.error(f"${name} can stand only in `{'`, `'.join(_PLACES)}`")
        _check_not_replaced(content, name, where)
        places.append(where)
        if given != f"${name}":
            return type(given)(_MENTION.sub(lambda m: text if m[1] == name else m[0], given))
        is_null = isinstance(text, Unquoted) and text in _NULLS
        return None if is_null and isinstance(where.keys[-1], str) else text  # as if written there

    copy = {
        key: given if key in ("vary", "description") else filled(given, top.at(key))
        for key, given in content.items()
    }
    if not places:
        raise top.at("vary", name).error(f"it is not used; write ${name} where its value belongs")
    return copy


@contextmanager
def naming_value(name: str | None, value: Value | None) -> Iterator[None]:
    """Add to a message the value at which the mistake was found."""
    try:
        yield
    except InputError as error:
        if name is None:
            raise
        raise InputError(f"{error} (with {name} = {value})") from error


def _check_not_replaced(content: dict[str, Any], name: str, where: Location) -> None:
    """Or the runs would be labelled with a value that they did not have."""
    match where.keys:
        case ("methods", number, "params", parameter, *_):
            for key in ("search", "sweep"):
                grid = content["methods"][number].get(key)
                if isinstance(grid, dict) and parameter in grid:
                    raise where.error(
                        f"`{key}` would replace ${name}; keep {parameter} in one place"
                    )


def _value_of(text: str) -> Value:
    if isinstance(text, Unquoted):
        for kind in (int, float):
            with suppress(ValueError, OverflowError):
                if math.isfinite(number := kind(text)):
                    return number
    return str(text)
