"""A user's Python files, carried by content.

A worker then needs no shared disk, and runs the very code that the run's key covers, even if the
file is edited meanwhile.
"""

import ast
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import resolve_name, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple

from mqsrun.errors import InputError


class Source(NamedTuple):
    path: str
    code: bytes


Sources = dict[str, Source]  # by module name


def gather_sources(module: str, folder: Path) -> Sources:
    """The module and all that it imports from `folder`; nothing if it does not live there."""
    sources: Sources = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name in sources or not (path := _file_of(name, folder)):
            continue
        _refuse_taken_name(name, path)
        sources[name] = Source(str(path), path.read_bytes() if path.is_file() else b"")
        package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        pending += [package, *_imports(sources[name], package)]
    return sources if module in sources else {}


def import_from(sources: Sources, module: str) -> ModuleType:
    with _importing:
        _finder.offer(sources)
        return import_module(module)


@contextmanager
def passing_imports() -> Iterator[None]:
    """Undo `import_from` afterwards, so that the caller's own imports read the disk again."""
    try:
        yield
    finally:
        with _importing:
            _finder.withdraw()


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


def _imports(source: Source, package: str) -> Iterator[str]:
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
_importing = threading.Lock()  # a dask worker may have several threads
