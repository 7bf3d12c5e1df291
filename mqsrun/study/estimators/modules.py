"""Importing a user's code in any process.

The Python files travel with the work. So a worker needs no shared disk, and runs them as they were
when the study began. cloudpickle cannot stand in for this: it sends what a module has already
imported, and so misses a neighbouring file that is imported inside `fit`.
"""

import hashlib
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module, invalidate_caches
from importlib.abc import MetaPathFinder
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any, Self

from platformdirs import user_cache_path

from mqsrun.errors import InputError
from mqsrun.study.estimators import locating
from mqsrun.study.estimators.locating import Source, Sources

if TYPE_CHECKING:  # a worker reads no config
    from mqsrun.study.config.entry import Entry

_MAY_CACHE_KERNELS = re.compile(rb"\bnumba\b|\bcache *= *True")


@dataclass(frozen=True)
class Reference:
    """Something to import in any process, written as "module:name"."""

    module: str
    name: str
    folder: Path  # the config's
    scope: str  # references that are used together name the same one
    sources: Sources

    @classmethod
    def find(cls, text: str, folder: Path, scope: str | None = None) -> Self:
        module, _, name = text.partition(":")
        module, folder = module.removesuffix(".py"), folder.resolve()
        package, path = module.partition(".")[0], sys.path.copy()
        invalidate_caches()
        _refuse_taken_name(package, folder)
        found = cls(module, name, folder, scope or module, locating.own_sources(package, folder))
        found.load()
        if sys.path != path:  # its import has added a folder, with more of the user's modules
            return replace(found, sources=locating.own_sources(package, folder))
        return found

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"

    @property
    def digest(self) -> str:
        """Of the module that it names, so that two versions of a learner keep their own runs."""
        source = self.sources.get(self.module)
        return hashlib.sha256(source.code or b"").hexdigest() if source else ""

    def enter(self) -> "Scope":
        scope = _scopes.setdefault((self.folder, self.scope), Scope(self.folder))
        scope.enter(self.sources)
        return scope

    def load(self) -> Any:
        self.enter()
        return attrgetter(self.name)(import_module(self.module))


class Scope(MetaPathFinder):
    """The user's modules, as one learner has imported them.

    Each learner has copies of its own. So what it loads is seen, though another has loaded it too.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sources: Sources = {}
        self.loaded: Sources = {}
        self._modules: dict[str, ModuleType] = {}  # its own, while another scope is in use
        self._displaced: dict[str, ModuleType] = {}  # the caller's, while this one is

    def enter(self, sources: Sources) -> None:
        if self in sys.meta_path and sources.keys() <= self.sources.keys():
            return
        _leave_scope()
        self.sources |= sources
        self._displaced = _taken_out([*self.sources, *self.loaded])
        sys.modules.update(self._modules)
        sys.meta_path.insert(0, self)

    def leave(self) -> None:
        sys.meta_path.remove(self)
        self._modules = _taken_out([*self.sources, *self.loaded])
        sys.modules.update(self._displaced)

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package = fullname.partition(".")[0]
        if package in sys.stdlib_module_names or package in locating.FOUNDATIONS:
            return None
        spec, sent = locating.locate(fullname, self.folder, path), self.sources.get(fullname)
        is_installed = spec and locating.is_installed(spec.origin or "")
        if not sent and (is_installed or locating.library_version(package, self.folder)):
            return spec
        if sent and not (spec and spec.origin):
            spec = spec_from_file_location(fullname, sent.path)
        elif not spec and any(name.startswith(f"{fullname}.") for name in self.sources):
            spec = ModuleSpec(fullname, None, is_package=True)  # a folder with no `__init__.py`
        if not spec:
            return None
        file, code = spec.origin or "", None
        if isinstance(spec.loader, SourceFileLoader):
            code = sent.code if sent and sent.code is not None else Path(file).read_bytes()
            spec.loader = _Loader(fullname, file, code, self)
        elif isinstance(spec.loader, ExtensionFileLoader):
            spec.loader = _CompiledLoader(fullname, file)
        self.loaded[fullname] = Source(file, code)
        return spec


class _Loader(SourceFileLoader):
    """It uses no `.pyc` file, which misses an edit of the same length in the same second."""

    def __init__(self, name: str, path: str, code: bytes, scope: Scope) -> None:
        super().__init__(name, path)
        self._code, self._scope = code, scope

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self._code, self.path)

    def exec_module(self, module: ModuleType) -> None:
        """numba's cache misses an edit in another file, so each state of the code gets its own."""
        if not _MAY_CACHE_KERNELS.search(self._code):
            return super().exec_module(module)
        settings: Any = import_module("numba").config
        codes = sorted(source.code or b"" for source in self._scope.sources.values())
        usual, state = settings.CACHE_DIR, hashlib.sha256(b"\0".join(codes)).hexdigest()[:16]
        settings.CACHE_DIR = str(Path(usual or user_cache_path("mqsrun"), "learners", state))
        try:
            return super().exec_module(module)
        finally:
            settings.CACHE_DIR = usual


class _CompiledLoader(ExtensionFileLoader):
    """Many an extension refuses to be set up twice, so one that was loaded is handed out again."""

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _extensions.get(self.path) or super().create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        if self.path not in _extensions:
            build_of(self.path)
            super().exec_module(module)
            _extensions[self.path] = module


_scopes: dict[tuple[Path, str], Scope] = {}
_extensions: dict[str, ModuleType] = {}  # by file


def file_hash(path: str) -> str:
    """Empty if there is no such file to read."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


build_of = cache(file_hash)  # a process cannot load a compiled file a second time


def is_extension(path: str) -> bool:
    return path in _extensions


@contextmanager
def temporary_imports() -> Iterator[None]:
    """Undo `Reference.load` afterwards, so that the caller's own imports read the disk again."""
    try:
        yield
    finally:
        _leave_scope()
        _scopes.clear()
        locating.library_version.cache_clear()


@contextmanager
def as_config_error(entry: "Entry", key: str, folder: Path) -> Iterator[None]:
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


def _leave_scope() -> None:
    for scope in [finder for finder in sys.meta_path if isinstance(finder, Scope)]:
        scope.leave()


def _taken_out(names: list[str]) -> dict[str, ModuleType]:
    modules = {name: module for name in names if (module := sys.modules.pop(name, None))}
    for module in modules.values():
        if isinstance(getattr(module, "__loader__", None), ExtensionFileLoader):
            _extensions[str(module.__file__)] = module
    return modules


def _refuse_taken_name(package: str, folder: Path) -> None:
    is_taken = package in sys.stdlib_module_names or package in locating.FOUNDATIONS
    if is_taken and (path := folder / f"{package}.py").is_file():
        raise InputError(f"{path}: rename this file, as Python already has a module {package!r}")
