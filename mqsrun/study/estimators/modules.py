"""Finding a user's code, and importing it in any process.

The Python files travel with the work. So a worker needs no shared disk, and runs them as they were
when the study began. cloudpickle cannot stand in for this: it sends what a module has already
imported, and so misses a neighbouring file that is imported inside `fit`.
"""

import ast
import hashlib
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib import import_module, invalidate_caches, machinery, metadata
from importlib.abc import MetaPathFinder
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple, Self

from platformdirs import user_cache_path

from mqsrun import __version__
from mqsrun.errors import InputError
from mqsrun.files import file_hash

# mqsrun runs on these, so they count as libraries however they were installed.
_FOUNDATIONS = {"joblib", "mqsrun", "numba", "numpy", "ortools", "pandas", "scipy", "sklearn"}
_NEVER_OWN = _FOUNDATIONS | sys.stdlib_module_names
_MAY_CACHE_KERNELS = re.compile(rb"\bnumba\b|\bcache *= *True")
is_installed = re.compile(r"[/\\](site|dist)-packages[/\\]").search  # by its path


class Source(NamedTuple):
    path: str
    code: bytes | None  # None for a compiled module, which stays where it is

    @property
    def digest(self) -> str:
        return file_hash(self.path) if self.code is None else hashlib.sha256(self.code).hexdigest()


Sources = dict[str, Source]  # by module name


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
        if package in _NEVER_OWN and (file := folder / f"{package}.py").is_file():
            raise InputError(f"{file}: rename this file, as Python has a module {package!r}")
        invalidate_caches()
        found = cls(module, name, folder, scope or module, _own_sources(package, folder))
        found.load()  # which may add a folder to the path, with more of the user's modules
        return found if sys.path == path else replace(found, sources=_own_sources(package, folder))

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"

    @property
    def digest(self) -> str:
        """Of the module that it names, so that two versions of a learner keep their own runs."""
        return self.sources[self.module].digest if self.module in self.sources else ""

    def enter(self) -> "Scope":
        scope = _scopes.setdefault((self.folder, self.scope), Scope(self.folder))
        if scope not in sys.meta_path or not self.sources.keys() <= scope.sources.keys():
            _leave_scope()
            scope.sources |= self.sources
            scope.swap_modules()
            sys.meta_path.insert(0, scope)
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
        self._aside: dict[str, ModuleType] = {}  # its own; while it is in use, the caller's

    def swap_modules(self) -> None:
        names = (self.sources | self.loaded).keys() & sys.modules.keys()
        taken = {name: sys.modules.pop(name) for name in names}
        for module in taken.values():
            if isinstance(getattr(module, "__loader__", None), ExtensionFileLoader):
                extensions[str(module.__file__)] = module
        sys.modules.update(self._aside)
        self._aside = taken

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if (package := fullname.partition(".")[0]) in _NEVER_OWN:
            return None
        spec, sent = _locate(fullname, self.folder, path), self.sources.get(fullname)
        file = (spec and spec.origin) or ""
        if not sent and (is_installed(file) or library_version(package, self.folder)):
            return spec
        if sent and not file:
            spec, file = spec_from_file_location(fullname, sent.path), sent.path
        elif not spec and any(name.startswith(f"{fullname}.") for name in self.sources):
            spec = ModuleSpec(fullname, None, is_package=True)  # a folder with no `__init__.py`
        if not spec:
            return None
        code = None
        if isinstance(spec.loader, SourceFileLoader):
            code = sent.code if sent and sent.code is not None else Path(file).read_bytes()
            spec.loader = _Loader(fullname, file, code, self.sources)
        elif isinstance(spec.loader, ExtensionFileLoader):
            spec.loader = _CompiledLoader(fullname, file)
        self.loaded[fullname] = Source(file, code)
        return spec


class _Loader(SourceFileLoader):
    """It uses no `.pyc` file, which misses an edit of the same length in the same second."""

    def __init__(self, name: str, path: str, code: bytes, sources: Sources) -> None:
        super().__init__(name, path)
        self._code, self._sources = code, sources

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self._code, self.path)

    def exec_module(self, module: ModuleType) -> None:
        """numba's cache misses an edit in another file, so each state of the code gets its own."""
        if not _MAY_CACHE_KERNELS.search(self._code):
            return super().exec_module(module)
        settings: Any = import_module("numba").config
        codes = sorted(source.code or b"" for source in self._sources.values())
        usual, state = settings.CACHE_DIR, hashlib.sha256(b"\0".join(codes)).hexdigest()[:16]
        settings.CACHE_DIR = str(Path(usual or user_cache_path("mqsrun"), "learners", state))
        try:
            return super().exec_module(module)
        finally:
            settings.CACHE_DIR = usual


class _CompiledLoader(ExtensionFileLoader):
    """Many an extension refuses to be set up twice, so one that was loaded is handed out again."""

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return extensions.get(self.path) or super().create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        if self.path not in extensions:
            build_of(self.path)
            super().exec_module(module)
            extensions[self.path] = module


_scopes: dict[tuple[Path, str], Scope] = {}
extensions: dict[str, ModuleType] = {}  # by file
build_of = cache(file_hash)  # a process cannot load a compiled file a second time


@contextmanager
def temporary_imports() -> Iterator[None]:
    """Undo `Reference.load` afterwards, so that the caller's own imports read the disk again."""
    try:
        yield
    finally:
        _leave_scope()
        _scopes.clear()
        library_version.cache_clear()


def _leave_scope() -> None:
    for scope in [finder for finder in sys.meta_path if isinstance(finder, Scope)]:
        sys.meta_path.remove(scope)
        scope.swap_modules()


@cache
def library_version(package: str, folder: Path) -> str | None:
    """None if the package is no installed library, and so is the user's own, or is missing."""
    if package == "mqsrun":
        return __version__
    if package in _FOUNDATIONS:
        return metadata.version("scikit-learn" if package == "sklearn" else package)
    spec = _locate(package, folder)
    if not (place := spec and next(iter(spec.submodule_search_locations or [spec.origin or ""]))):
        return None
    for distribution in metadata.distributions(path=[str(Path(place).parent)]):
        read = distribution.read_text
        # A system's packages may list only their top names. So does a checkout's `.egg-info`.
        files = read("RECORD") or (is_installed(place) and read("top_level.txt")) or ""
        if lines := re.findall(rf"^{re.escape(package)}(?:[/.].*|$)", files, re.MULTILINE):
            if not read("direct_url.json") or (read("INSTALLER") or "").strip() == "conda":
                return distribution.version
            # One that came from a folder, a file or a repository can change and keep its version.
            hashed = "".join(sorted(line for line in lines if "sha256=" in line))
            return f"{distribution.version} {hashlib.sha256(hashed.encode()).hexdigest()[:16]}"
    return None


@lru_cache(maxsize=4096)
def imported(code: bytes | None) -> frozenset[str]:
    """The packages that the code names in its imports."""
    try:
        nodes = list(ast.walk(ast.parse(code or b"")))
    except (SyntaxError, ValueError):  # its import will say so, if it comes to that
        return frozenset()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [n.module or "" for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
    return frozenset(name.partition(".")[0] for name in names)


def _locate(name: str, folder: Path, path: Sequence[str] | None = None) -> ModuleSpec | None:
    """Beside the config, or else where Python looks. It imports nothing."""
    beside = machinery.PathFinder.find_spec(name, [str(folder)]) if path is None else None
    if beside and beside.origin:
        return beside
    finders = (f for f in sys.meta_path if hasattr(f, "find_spec") and not isinstance(f, Scope))
    found = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
    return beside if beside and not (found and found.origin) else found  # a bare folder comes last


def _own_sources(package: str, folder: Path) -> Sources:
    """Every module of the user's package, and of the user's other packages that it names."""
    sources: Sources = {}
    pending, seen = {package}, set(_NEVER_OWN)
    while pending := pending - seen:
        seen.add(name := min(pending))
        if (spec := _locate(name, folder)) and not library_version(name, folder):
            for module, file in _files(name, spec):
                code = file.read_bytes() if file.suffix == ".py" else None
                sources[module] = Source(str(file), code)
                pending |= imported(code)
    return sources


def _files(package: str, spec: ModuleSpec) -> Iterator[tuple[str, Path]]:
    if spec.origin and Path(spec.origin).is_file():
        yield package, Path(spec.origin)
    for root in spec.submodule_search_locations or ():
        for file in Path(root).rglob("*"):
            parts = package, *file.parent.relative_to(root).parts, file.name.partition(".")[0]
            is_code = file.name.endswith((".py", *machinery.EXTENSION_SUFFIXES))
            if is_code and all(map(str.isidentifier, parts)) and file.is_file():
                yield ".".join(parts).removesuffix(".__init__"), file
