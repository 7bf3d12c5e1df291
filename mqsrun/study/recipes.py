"""How to build a method's estimator in any process, and the making of that from a config."""

import copy
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from mqsrun.errors import InputError
from mqsrun.learners.registry import METHODS, learner_class
from mqsrun.study.config import Encoding, MethodEntry
from mqsrun.study.encoding import suited_encoding
from mqsrun.study.params import estimator_params, learner_params
from mqsrun.study.sources import Sources, gather_sources, import_from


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

    def revision_here(self) -> int | str:
        """The revision of the code that this process would run."""
        if self.is_ours:
            return learner_class(self.learner).revision
        if self.sources:
            parts = [self.sources[name].code for name in sorted(self.sources)]
        else:
            module = self.factory().__module__
            file = getattr(sys.modules[module], "__file__", None)
            version = getattr(sys.modules[module.partition(".")[0]], "__version__", "")
            parts = [Path(file).read_bytes() if file else b"", str(version).encode()]
        return hashlib.sha256(b"\0".join(parts)).hexdigest()

    def build(self, random_state: int) -> Any:
        """A new estimator, seeded throughout, except where the config sets a seed itself."""
        direct = copy.deepcopy(self.params)  # an estimator may change what it is given
        nested = {key: direct.pop(key) for key in self.params if "__" in key}
        factory = self.factory()
        if "random_state" in inspect.signature(factory).parameters:
            direct.setdefault("random_state", random_state)
        estimator = factory(**direct)
        if hasattr(estimator, "get_params"):
            seeds = [key for key in estimator.get_params() if _is_seed(key) and key not in direct]
            nested = dict.fromkeys(seeds, random_state) | nested
        if nested:
            estimator.set_params(**nested)
        return estimator


def make_recipe(entry: MethodEntry, folder: Path, coding: str) -> Recipe:
    """Check a config's entry as far as can be done without rows to learn from."""
    if entry.method:
        learner = learner_class(entry.method)
        return Recipe(entry.method, learner_params(entry, learner), learner.revision)

    module, _, name = str(entry.estimator).partition(":")
    module = module.removesuffix(".py")
    with _blaming(entry, folder):
        recipe = Recipe(f"{module}:{name}", {}, "", sources=gather_sources(module, folder))
        factory = recipe.factory()
        declared = inspect.signature(factory).parameters
    recipe = replace(recipe, params=estimator_params(entry, declared))
    with _blaming(entry, folder):
        estimator = recipe.build(0)
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise InputError(f"{entry.estimator!r} is no classifier: it needs `fit` and `predict`")
        encoding = entry.encoding or suited_encoding(estimator, coding)
        return replace(recipe, revision=recipe.revision_here(), encoding=encoding)


@contextmanager
def _blaming(entry: MethodEntry, folder: Path) -> Iterator[None]:
    """Importing and building run the user's code, which may raise anything."""
    try:
        yield
    except InputError as error:
        raise entry.error(error, "estimator") from error
    except (Exception, SystemExit) as error:
        cause = f"cannot load {entry.estimator!r}: {type(error).__name__}: {error}"
        if isinstance(error, ModuleNotFoundError):
            cause += f" (it is neither installed nor in {folder.resolve()})"
        raise entry.error(cause, "estimator") from error


def _is_seed(parameter: str) -> bool:
    return parameter.rpartition("__")[2] == "random_state"
