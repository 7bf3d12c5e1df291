"""From the text of a config's `params` to the values that an estimator takes."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from inspect import Parameter
from typing import Any

from mqsrun.errors import InputError, unknown
from mqsrun.learners.parameters import checked
from mqsrun.study.config import MethodEntry
from mqsrun.study.document import Unquoted

_NOTHING = {"null", "Null", "NULL", "~", "None"}
_TRUTHS = {"true": True, "false": False}
_SWITCHES = _TRUTHS | {"yes": True, "no": False, "on": True, "off": False}
_INTEGER = re.compile(r"[+-]?\d{1,100}(_\d{3})*")
_REAL = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?|inf)")


def learner_params(entry: MethodEntry, learner: type) -> dict[str, Any]:
    """All of a learner's parameters but the seed, each read as the type that it declares."""
    params = learner().get_params()
    del params["random_state"]
    for name, given in entry.params.items():
        try:
            params |= checked(learner, {name: _read(given, _text)}, convert=True)
        except InputError as error:
            raise entry.error(error, "params", name) from None
    return params


def estimator_params(entry: MethodEntry, declared: Mapping[str, Parameter]) -> dict[str, Any]:
    """The given parameters. No types are declared, but a default may hint at one."""
    takes_any = any(parameter.kind is Parameter.VAR_KEYWORD for parameter in declared.values())
    params = {}
    for name, given in entry.params.items():
        if name not in declared and "__" not in name and not takes_any:
            cause = unknown("parameter", name, declared) if declared else "it takes no parameters"
            raise entry.error(cause, "params", name)
        default = declared[name].default if name in declared else None
        truths = _SWITCHES if isinstance(default, bool) else _TRUTHS
        value = _read(given, partial(_as_in_python, truths=truths))
        is_tuple = isinstance(default, tuple) and isinstance(value, list)
        params[name] = tuple(value) if is_tuple else value
    return params


def _read(value: Any, read_scalar: Callable[[str], Any]) -> Any:
    if isinstance(value, list):
        return [_read(item, read_scalar) for item in value]
    if isinstance(value, dict):
        return {key: _read(item, read_scalar) for key, item in value.items()}
    return read_scalar(value) if isinstance(value, Unquoted) else value


def _text(scalar: str) -> str | None:
    return None if scalar in _NOTHING else str(scalar)


def _as_in_python(scalar: str, truths: dict[str, bool]) -> Any:
    if _INTEGER.fullmatch(scalar):
        return int(scalar)
    if _REAL.fullmatch(scalar):
        return float(scalar)
    return truths.get(scalar.casefold(), _text(scalar))
