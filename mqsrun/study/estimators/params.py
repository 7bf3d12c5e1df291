"""From the text of parameters, in a config or after `--set`, to their values."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

from mqsrun.errors import InputError, unknown
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.parameters import checked
from mqsrun.study.config.document import Unquoted
from mqsrun.study.config.schema import Entry

_NOTHING = {"null", "Null", "NULL", "~", "None"}
_TRUTHS = {"true": True, "false": False}
_SWITCHES = _TRUTHS | {"yes": True, "no": False, "on": True, "off": False}
_INTEGER = re.compile(r"[+-]?\d{1,100}(_\d{3})*")
_REAL = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?|inf)")


@contextmanager
def as_config_error(entry: Entry, key: str, folder: Path) -> Iterator[None]:
    """Importing and building run the user's code, which may raise anything."""
    try:
        yield
    except InputError as error:
        raise entry.error(error, key) from error
    except (Exception, SystemExit) as error:
        cause = f"cannot load {getattr(entry, key)!r}: {type(error).__name__}: {error}"
        if isinstance(error, ModuleNotFoundError):
            cause += f" (it is neither installed nor in {folder.resolve()})"
        raise entry.error(cause, key) from error


def read_params(entry: Entry, key: str, function: Any, is_metric: bool = False) -> dict[str, Any]:
    """The mapping under one key of the entry. A mistake is reported with its line."""
    params, is_grid = {}, key in ("search", "sweep")
    for name, given in getattr(entry, key).items():
        read = partial(param_value, function, str(name), is_metric=is_metric)
        try:
            params[str(name)] = list(map(read, given)) if is_grid else read(given)
        except InputError as error:
            is_variable = isinstance(given, Unquoted) and given.startswith("$")
            hint = f"; {given} has a value only if `vary` lists it" if is_variable else ""
            raise entry.error(f"{error}{hint}", key, name) from None
    return params


def param_value(function: Any, name: str, given: Any, is_metric: bool = False) -> Any:
    """What it would mean in Python; or else as the type that a `TreeClassifier` declares."""
    if not (isinstance(function, type) and issubclass(function, TreeClassifier)):
        return _python_param(function, name, given, is_metric)
    if function.__module__.startswith("mqsrun."):
        return _declared_param(function, name, given)
    value = _python_param(function, name, given, is_metric)
    with suppress(InputError):
        checked(function, {name: value}, convert=False)
        return value
    with suppress(InputError):
        return _declared_param(function, name, given)
    return value  # the user's class may take more than it declares


def _declared_param(learner: type, name: str, given: Any) -> Any:
    if isinstance(given, Unquoted) and given.casefold() in ("none", "null"):
        with suppress(InputError):
            return checked(learner, {name: None}, convert=True)[name]
    return checked(learner, {name: _read(given, _text, str)}, convert=True)[name]


def _python_param(function: Any, name: str, given: Any, is_metric: bool) -> Any:
    """No type is declared, but a default may hint at one."""
    declared = signature(function).parameters
    takes_any = any(parameter.kind is Parameter.VAR_KEYWORD for parameter in declared.values())
    if name not in declared and "__" not in name and not takes_any:
        cause = unknown("parameter", name, declared) if declared else "it takes no parameters"
        raise InputError(cause)
    default = declared[name].default if name in declared else None
    is_none = isinstance(given, Unquoted) and given.casefold() == "none"
    if is_none and name in declared and not isinstance(default, str):
        return None
    read = partial(_as_in_python, truths=_SWITCHES if isinstance(default, bool) else _TRUTHS)
    # A class is known by its name, which is text even if it reads 1, 01 or true.
    if is_metric and name.endswith(("label", "labels", "class", "classes")):
        return _read(given, _text, str)
    value = _read(given, read, str if name.endswith("class_weight") else read)
    return tuple(value) if isinstance(default, tuple) and isinstance(value, list) else value


def _read(value: Any, read_scalar: Callable[[str], Any], read_key: Callable[[str], Any]) -> Any:
    if isinstance(value, list):
        return [_read(item, read_scalar, read_key) for item in value]
    if isinstance(value, dict):
        return {
            _read(key, read_key, read_key): _read(item, read_scalar, read_key)
            for key, item in value.items()
        }
    return read_scalar(value) if isinstance(value, Unquoted) else value


def _text(scalar: str) -> str | None:
    return None if scalar in _NOTHING else str(scalar)


def _as_in_python(scalar: str, truths: dict[str, bool]) -> Any:
    if _INTEGER.fullmatch(scalar):
        return int(scalar)
    if _REAL.fullmatch(scalar):
        return float(scalar)
    return truths.get(scalar.casefold(), _text(scalar))
