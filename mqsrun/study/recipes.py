"""How to build a method's estimator in any process, and the making of that from a config."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from mqsrun.errors import InputError, unknown
from mqsrun.learners.parameters import checked
from mqsrun.learners.registry import METHODS, learner_class
from mqsrun.study.config import Encoding, MethodEntry
from mqsrun.study.document import Unquoted
from mqsrun.study.encoding import suited_encoding
from mqsrun.study.sources import Sources, gather_sources, import_from

_NOTHING = {"null", "Null", "NULL", "~", "None"}
_TRUTHS = {"true": True, "false": False}
_SWITCHES = _TRUTHS | {"yes": True, "no": False, "on": True, "off": False}
_INTEGER = re.compile(r"[+-]?\d+(_\d+)*")
_REAL = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|inf)")


@dataclass(frozen=True)
class Recipe:
    learner: str  # a name in the registry, or "module:Class"
    params: dict[str, Any]
    revision: int | str  # of our own learner, or a hash of an estimator's source
    encoding: Encoding = "none"
    sources: Sources = field(default_factory=dict)

    @property
    def is_ours(self) -> bool:
        return self.learner in METHODS

    def identity(self) -> dict[str, Any]:
        """All that a run's result depends on, beside the rows and the seed."""
        return {key: getattr(self, key) for key in ("learner", "params", "revision", "encoding")}

    def factory(self) -> Callable[..., Any]:
        if self.is_ours:
            return learner_class(self.learner)
        module, _, name = self.learner.partition(":")
        return attrgetter(name)(import_from(self.sources, module))

    def build(self, random_state: int) -> Any:
        """A new estimator, seeded throughout, except where the config sets a seed itself."""
        nested = {key: value for key, value in self.params.items() if "__" in key}
        direct = {key: value for key, value in self.params.items() if key not in nested}
        estimator = self.factory()(**direct)
        if hasattr(estimator, "get_params"):
            seeds = [key for key in estimator.get_params() if _is_seed(key) and key not in direct]
            estimator.set_params(**(dict.fromkeys(seeds, random_state) | nested))
        return estimator


def make_recipe(entry: MethodEntry, folder: Path, coding: str) -> Recipe:
    """Check a config's entry as far as can be done without rows to learn from."""
    if entry.method:
        return _our_recipe(entry, entry.method)
    try:
        return _users_recipe(entry, str(entry.estimator), folder, coding)
    except _Misnamed as error:
        raise entry.error(error.args[1], "params", error.args[0]) from None
    except InputError as error:
        raise entry.error(error, "estimator") from error
    except (Exception, SystemExit) as error:  # importing and building run the user's code
        cause = f"cannot load {entry.estimator!r}: {type(error).__name__}: {error}"
        if isinstance(error, ModuleNotFoundError):
            cause += f" (it is neither installed nor in {folder.resolve()})"
        raise entry.error(cause, "estimator") from error


def _our_recipe(entry: MethodEntry, method: str) -> Recipe:
    learner = learner_class(method)
    params = learner().get_params()
    del params["random_state"]
    for name, given in entry.params.items():
        value = None if isinstance(given, Unquoted) and given in _NOTHING else given
        try:
            params |= checked(learner, {name: value}, convert=True)
        except InputError as error:
            raise entry.error(error, "params", name) from None
    return Recipe(method, params, learner.revision)


class _Misnamed(Exception):
    """A parameter that the estimator does not have, and what to say about it."""


def _users_recipe(entry: MethodEntry, target: str, folder: Path, coding: str) -> Recipe:
    if not re.fullmatch(r"[^:]+:[^:]+", target):
        raise InputError(f'{target!r} must have the form "module:Class"')
    module, name = target.split(":")
    module = module.removesuffix(".py")
    recipe = Recipe(f"{module}:{name}", {}, "", sources=gather_sources(module, folder))
    factory = recipe.factory()
    recipe = replace(recipe, params=_converted_params(entry.params, factory))
    estimator = recipe.build(0)
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise InputError(f"{target!r} is no classifier: it needs `fit` and `predict`")
    encoding = entry.encoding or suited_encoding(estimator, coding)
    return replace(recipe, revision=_revision(factory, recipe.sources), encoding=encoding)


def _revision(factory: Callable[..., Any], sources: Sources) -> str:
    """A hash of the files beside the config, or of an installed estimator's file and version."""
    if sources:
        parts = [sources[name].code for name in sorted(sources)]
    else:
        file = getattr(sys.modules[factory.__module__], "__file__", None)
        package = sys.modules[factory.__module__.partition(".")[0]]
        version = str(getattr(package, "__version__", ""))
        parts = [Path(file).read_bytes() if file else b"", version.encode()]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def _converted_params(given: dict[str, Any], factory: Callable[..., Any]) -> dict[str, Any]:
    declared = inspect.signature(factory).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in declared.values())
    params = {}
    for name, value in given.items():
        if name not in declared and "__" not in name and not takes_any:
            raise _Misnamed(name, unknown("parameter", name, declared))
        is_switch = name in declared and isinstance(declared[name].default, bool)
        params[name] = _converted(value, _SWITCHES if is_switch else _TRUTHS)
    return params


def _converted(value: Any, truths: dict[str, bool]) -> Any:
    """An estimator declares no types, so an unquoted value is what it would be in Python."""
    if isinstance(value, list):
        return [_converted(item, truths) for item in value]
    if isinstance(value, dict):
        return {key: _converted(item, truths) for key, item in value.items()}
    if not isinstance(value, Unquoted):
        return value
    if _INTEGER.fullmatch(value):
        return int(value)
    if _REAL.fullmatch(value):
        return float(value)
    return None if value in _NOTHING else truths.get(value.casefold(), str(value))


def _is_seed(parameter: str) -> bool:
    return parameter.rpartition("__")[2] == "random_state"
