"""A user's Python files, wherever they lie, carried by content.

A worker then needs no shared disk, and runs the very code that the run's key covers, even if the
file is edited meanwhile. cloudpickle cannot stand in for this: it sends what a module has already
imported, and so misses a neighbouring file that is imported inside `fit`.
"""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module, invalidate_caches, metadata
from importlib.abc import MetaPathFinder
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any, Self

from platformdirs import user_cache_path

from mqsrun.errors import InputError
from mqsrun.study.estimators.sources import (
    Source,
    Sources,
    file_hash,
    gather,
    imports,
    installed_spec,
)

if TYPE_CHECKING:  # a worker reads no config
    from mqsrun.study.config.entry import Entry

_first_hash = cache(file_hash)  # a process cannot load a compiled file a second time
_MAY_CACHE_KERNELS = re.compile(rb"\bnumba\b|\bcache *= *True")


@dataclass(frozen=True)
class Reference:
    """Something to import in any process, written as "module:name"."""

    module: str
    name: str
    sources: Sources = field(default_factory=dict)  # all of its code that is no library's
    libraries: dict[str, str] = field(default_factory=dict)  # the versions of those it imports

    @classmethod
    def find(cls, text: str, folder: Path, texts: Iterable[str] = ()) -> Self:
        """`texts` are the values of its parameters, which may name more modules."""
        module, _, name = text.partition(":")
        module, texts = module.removesuffix(".py"), list(texts)
        invalidate_caches()
        searched: set[str] = set()
        while not searched or not searched.issuperset(sys.path):  # its import may add folders
            searched.update(sys.path)
            found = cls(module, name, *gather(module, folder, texts))
            for key, source in found.sources.items():
                if source.is_beside_config:
                    _refuse_taken_name(key, Path(source.path))
                if source.is_compiled:
                    _first_hash(source.path)
            found.load()
        return found

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"

    def load(self) -> Any:
        _finder.offer(self.sources)
        return attrgetter(self.name)(import_module(self.module))

    def digest(self) -> str:
        """A hash of the code that this process would run."""
        parts = [self.sources[name].code for name in sorted(self.sources)]
        if self.module not in self.sources:
            module = self.load().__module__
            file = getattr(sys.modules[module], "__file__", None)
            version = getattr(sys.modules[module.partition(".")[0]], "__version__", "")
            parts += [Path(file).read_bytes() if file else b"", str(version).encode()]
        return hashlib.sha256(b"\0".join(parts)).hexdigest()

    def check_compiled_files(self) -> None:
        """They do not travel, so this process must find the very ones that the key covers."""
        for name, source in self.sources.items():
            if not source.is_compiled or not Path(path := _path_here(name, source)).is_file():
                continue
            if _first_hash(path) != source.code:
                raise InputError(
                    f"{path}: this process has another build of it than the study; "
                    "run the study again, from a new Python process"
                )

    def check_libraries(self) -> None:
        """A run is stored under the study's versions, so this process must have those."""
        for name, version in self.libraries.items():
            _check_version(name, version.partition(" ")[0])

    def packages(self) -> set[str]:
        """The installed packages that it comes from, or that the user's files import."""
        modules = {self.module}
        for name, source in self.sources.items():
            modules.update(() if source.is_compiled else imports(name, source))
        beside = {name for name, source in self.sources.items() if source.is_beside_config}
        return {module.partition(".")[0] for module in modules} - beside - sys.stdlib_module_names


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


@contextmanager
def temporary_imports() -> Iterator[None]:
    """Undo `Reference.load` afterwards, so that the caller's own imports read the disk again."""
    try:
        yield
    finally:
        _finder.withdraw()


@cache
def _check_version(library: str, version: str) -> None:
    here = [distribution.version for distribution in metadata.distributions(name=library)]
    if here and version not in here:
        raise InputError(f"the worker has {library} {here[0]}, but the study has {version}")


def _refuse_taken_name(name: str, path: Path) -> None:
    loaded = None if name in _finder.sources else sys.modules.get(name)
    file = getattr(loaded, "__file__", None)
    if (file and Path(file).resolve() != path.resolve()) or name in sys.stdlib_module_names:
        raise InputError(f"{path}: rename this file, as Python already has a module {name!r}")


def _spec_here(name: str, source: Source) -> ModuleSpec | None:
    """An installed package may lie in another folder on each machine."""
    spec = None if source.is_beside_config or name.startswith("/") else installed_spec(name)
    return spec if spec and spec.origin else None


def _path_here(name: str, source: Source) -> str:
    spec = _spec_here(name, source)
    return str(spec.origin) if spec else source.path


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(_finder.sources[fullname].code, self.path)

    def exec_module(self, module: ModuleType) -> None:
        """numba's cache misses an edit in another file, so each state of the code gets its own."""
        if not _MAY_CACHE_KERNELS.search(_finder.sources[self.name].code):
            return super().exec_module(module)
        settings: Any = import_module("numba").config
        codes = sorted(source.code for source in _finder.sources.values())
        usual, state = settings.CACHE_DIR, hashlib.sha256(b"\0".join(codes)).hexdigest()[:16]
        settings.CACHE_DIR = str(Path(usual or user_cache_path("mqsrun"), "learners", state))
        try:
            return super().exec_module(module)
        finally:
            settings.CACHE_DIR = usual


class _CompiledLoader(ExtensionFileLoader):
    """Many an extension refuses to be set up twice, so one that was loaded is handed out again."""

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _finder.removed.get(self.path) or super().create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        if self.path not in _finder.removed:
            super().exec_module(module)


class _Finder(MetaPathFinder):
    serves_sources = True  # so `installed_spec` passes over it

    def __init__(self) -> None:
        self.sources: Sources = {}
        self.removed: dict[str, ModuleType] = {}  # compiled modules, by file
        self._displaced: dict[str, ModuleType] = {}

    def offer(self, sources: Sources) -> None:
        """Serve these modules from now on. A worker may outlive many versions of a file."""
        if sources.items() <= self.sources.items():
            return
        for name in (sources.keys() - self.sources.keys()) & sys.modules.keys():
            self._displaced[name] = sys.modules[name]
        self.sources |= sources
        self._remove_modules()
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def withdraw(self) -> None:
        self._remove_modules()
        sys.modules.update(self._displaced)
        self.sources, self._displaced = {}, {}

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not (source := self.sources.get(fullname)):
            return None
        file = _path_here(fullname, source)
        loader = (_CompiledLoader if source.is_compiled else _Loader)(fullname, file)
        spec = spec_from_file_location(fullname, file, loader=loader)
        if spec and (installed := _spec_here(fullname, source)):
            spec.submodule_search_locations = installed.submodule_search_locations
        return spec

    def _remove_modules(self) -> None:
        for name, source in self.sources.items():
            if (module := sys.modules.pop(name, None)) and source.is_compiled:
                self.removed[str(module.__file__)] = module


_finder = _Finder()
