"""A user's Python files, carried by content.

A worker then needs no shared disk, and runs the very code that the run's key covers, even if the
file is edited meanwhile. cloudpickle cannot stand in for this: it sends what a module has already
imported, and so misses a neighbouring file that is imported inside `fit`.
"""

import ast
import hashlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import resolve_name, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple, Self

from mqsrun.errors import InputError
from mqsrun.study.config.entry import Entry


class Source(NamedTuple):
    path: str
    code: bytes


Sources = dict[str, Source]  # by module name


@dataclass(frozen=True)
class Reference:
    """Something to import in any process, written as "module:name"."""

    module: str
    name: str
    sources: Sources = field(default_factory=dict)  # empty if the module is installed

    @classmethod
    def find(cls, text: str, folder: Path) -> Self:
        module, _, name = text.partition(":")
        module = module.removesuffix(".py")
        return cls(module, name, _gather_sources(module, folder))

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"

    def load(self) -> Any:
        _finder.offer(self.sources)
        return attrgetter(self.name)(import_module(self.module))

    def digest(self) -> str:
        """A hash of the code that this process would run."""
        if self.sources:
            parts = [self.sources[name].code for name in sorted(self.sources)]
        else:
            module = self.load().__module__
            file = getattr(sys.modules[module], "__file__", None)
            version = getattr(sys.modules[module.partition(".")[0]], "__version__", "")
            parts = [Path(file).read_bytes() if file else b"", str(version).encode()]
        return hashlib.sha256(b"\0".join(parts)).hexdigest()

    def libraries(self) -> set[str]:
        """The installed packages that it comes from, or that the user's files import."""
        modules = {self.module}
        for name, source in self.sources.items():
            modules.update(_imports(name, source))
        packages = {module.partition(".")[0] for module in modules}
        return packages - self.sources.keys() - sys.stdlib_module_names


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


@contextmanager
def temporary_imports() -> Iterator[None]:
    """Undo `Reference.load` afterwards, so that the caller's own imports read the disk again."""
    try:
        yield
    finally:
        _finder.withdraw()


def _gather_sources(module: str, folder: Path) -> Sources:
    """The module and all that it imports from `folder`; nothing if it does not live there."""
    sources: Sources = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name in sources or not (path := _file_of(name, folder)):
            continue
        _refuse_taken_name(name, path)
        sources[name] = Source(str(path), path.read_bytes() if path.is_file() else b"")
        pending += _imports(name, sources[name])
    return sources if module in sources else {}


def _file_of(module: str, folder: Path) -> Path | None:
    parts = module.split(".")
    if not all(parts) or parts[0] == "mqsrun":  # a config may lie at the top of a checkout
        return None
    base = folder.resolve().joinpath(*parts)
    package, file = base / "__init__.py", base.with_suffix(".py")
    if package.is_file() or file.is_file():
        return package if package.is_file() else file
    # A folder of Python files is a package even without `__init__.py`, if nothing else is.
    installed = PathFinder.find_spec(parts[0])
    is_free = len(parts) > 1 or not (installed and installed.origin)
    return package if is_free and any(base.glob("*.py")) else None


def _refuse_taken_name(name: str, path: Path) -> None:
    loaded = None if name in _finder.sources else sys.modules.get(name)
    file = getattr(loaded, "__file__", None)
    if (file and Path(file).resolve() != path.resolve()) or name in sys.stdlib_module_names:
        raise InputError(f"{path}: rename this file, as Python already has a module {name!r}")


def _imports(name: str, source: Source) -> Iterator[str]:
    """The modules that this one may bring in, its own package among them."""
    package = name if Path(source.path).name == "__init__.py" else name.rpartition(".")[0]
    if package:
        yield package
    for node in ast.walk(ast.parse(source.code, source.path)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(_finder.sources[fullname].code, self.path)


class _Finder(MetaPathFinder):
    def __init__(self) -> None:
        self.sources: Sources = {}
        self._displaced: dict[str, ModuleType] = {}

    def offer(self, sources: Sources) -> None:
        """Serve these modules from now on. A worker may outlive many versions of a file."""
        if sources.items() <= self.sources.items():
            return
        for name in (sources.keys() - self.sources.keys()) & sys.modules.keys():
            self._displaced[name] = sys.modules[name]
        self.sources |= sources
        for name in self.sources:
            sys.modules.pop(name, None)
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def withdraw(self) -> None:
        for name in self.sources:
            sys.modules.pop(name, None)
        sys.modules.update(self._displaced)
        self.sources, self._displaced = {}, {}

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname not in self.sources:
            return None
        file = self.sources[fullname].path
        return spec_from_file_location(fullname, file, loader=_Loader(fullname, file))


_finder = _Finder()
