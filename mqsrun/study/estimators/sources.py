"""Finding the code that an estimator may run, by reading its imports and running none of it."""

import ast
import hashlib
import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from mqsrun.study.estimators.named_files import named_libraries, named_settings

# mqsrun runs on these, so they are never imported anew, however they were installed.
_FOUNDATIONS = {name: name for name in ("joblib", "numba", "numpy", "ortools", "pandas", "scipy")}
_FOUNDATIONS["sklearn"] = "scikit-learn"
_IMPORTS_BY_NAME = re.compile(rb"\b(import_module|__import__|resolve_name|lazy_loader)\b")
_LOADS_LIBRARIES = re.compile(rb"\b(ctypes|ctypeslib|cffi)\b")
_UNPICKLES = re.compile(rb"pickle|\b(dill|joblib|torch)\.load")
_LIBRARY_SUFFIXES = (".so", ".dylib", ".dll")
_MODULE_NAME = re.compile(r"\w+(\.\w+)*")


class Source(NamedTuple):
    path: str
    code: bytes  # of a compiled file, its hash
    is_beside_config: bool

    @property
    def is_compiled(self) -> bool:
        return not self.path.endswith(".py")


Sources = dict[str, Source]  # by module name


def gather(module: str, folder: Path, texts: Iterable[str]) -> tuple[Sources, dict[str, str]]:
    """The user's code that `module` may bring in, and the versions of the libraries it imports.

    `folder` is the config's. `texts` are the values of parameters, which may name more modules.
    Among the versions is a hash of the files that it may reach in other ways.
    """
    texts = list(texts)
    named = _named(text for text in texts if ":" in text)
    sources, libraries = _follow([*named, module], folder, texts)
    modules, files = _reached_otherwise(sources, texts)
    sources = _follow(modules, folder, texts)[0] | sources
    if hashes := sorted(set(map(file_hash, files))):
        libraries[f"files of {module}"] = hashlib.sha256(b"\0".join(hashes)).hexdigest()
    return sources, libraries


def _reached_otherwise(sources: Sources, texts: list[str]) -> tuple[list[str], set[Path]]:
    """The modules that a pickle or a dotted name may bring in, and the files that may be opened."""
    modules = list(_named(text for text in texts if "." in text))
    files: set[Path] = set()
    for name, source in sources.items():
        if source.is_compiled:
            continue
        path, top, strings = Path(source.path), name.partition(".")[0], [*_strings(source), *texts]
        root = _root(name, path)
        if _UNPICKLES.search(source.code):
            modules += _modules_in(root, top)
        if _LOADS_LIBRARIES.search(source.code):
            files.update(named_libraries(path, root, strings))
        files.update(named_settings(root / top, strings))
    return modules, files


def _follow(modules: list[str], folder: Path, texts: list[str]) -> tuple[Sources, dict[str, str]]:
    sources: Sources = {}
    libraries: dict[str, str] = {}
    installed = cache(_installed)
    pending = [(name, True) for name in modules]  # each with whether it may lie beside the config
    seen = set()
    while pending:
        name, is_near = item = pending.pop()
        top = name.partition(".")[0]
        # mqsrun's learners have revisions, and a config may lie at the top of a checkout.
        if item in seen or name in sources or top == "mqsrun":
            continue
        seen.add(item)
        if name.endswith(".*") and top not in sys.stdlib_module_names:
            pending += ((found, is_near) for found in _starred(name[:-2], folder, is_near))
            continue
        beside = _beside(name, folder) if is_near else None
        if not beside and top in _FOUNDATIONS:
            with suppress(metadata.PackageNotFoundError):
                distribution = _FOUNDATIONS[top]
                if distribution not in libraries:
                    libraries[distribution] = metadata.version(distribution)
            continue
        if not (path := beside or _elsewhere(name)):
            continue
        root = _root(name, path)
        if not beside and (owner := _owner(path.relative_to(root), installed(root))):
            libraries[owner.name] = f"{owner.version} {_archive_hash(owner)}".strip()
            continue
        source = sources[name] = _read(path, bool(beside))
        names = list(imports(name, source))
        if source.is_compiled or _IMPORTS_BY_NAME.search(source.code):  # it may import anything
            names += [*_modules_in(root, top), *_named(_strings(source))]
            pending += ((found, True) for found in _named(texts))
        if source.is_compiled or _LOADS_LIBRARIES.search(source.code):
            for file in _shared_libraries(root, top, source):
                sources[f"/{file.relative_to(root).as_posix()}"] = _read(file, bool(beside))
        pending += ((found, bool(beside)) for found in names)
    return sources, libraries


@lru_cache(maxsize=1024)
def imports(name: str, source: Source) -> tuple[str, ...]:
    """The modules that this one may bring in, its own package among them."""
    is_package = Path(source.path).name.startswith("__init__.")
    package = name if is_package else name.rpartition(".")[0]
    found = [package, name.rpartition(".")[0]]
    for node in _nodes(source):
        if isinstance(node, ast.Import):
            found += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # it leads out of the package
                module = resolve_name("." * node.level + (node.module or ""), package)
                found += (module, *(f"{module}.{alias.name}" for alias in node.names))
    return tuple(filter(None, found))


def installed_spec(name: str) -> ModuleSpec | None:
    """Where Python would find a module. Unlike `importlib.util.find_spec`, it imports nothing."""
    package, _, last = name.rpartition(".")
    path = None
    if package:
        parent = installed_spec(package)
        if not (parent and (path := list(parent.submodule_search_locations or ()))):
            return None
    for finder in sys.meta_path:
        if hasattr(finder, "serves_sources") or not hasattr(finder, "find_spec"):
            continue
        # By its full name, PathFinder would look for the parent among the imported modules.
        if spec := finder.find_spec(last if finder is PathFinder else name, path):
            return spec
    return None


def file_hash(path: str | Path) -> bytes:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _root(module: str, path: Path) -> Path:
    """The folder from which the module is imported."""
    return path.parents[module.count(".") + path.name.startswith("__init__.")]


def _read(path: Path, is_beside_config: bool) -> Source:
    if path.suffix != ".py":
        return Source(str(path), file_hash(path), is_beside_config)
    return Source(str(path), path.read_bytes() if path.is_file() else b"", is_beside_config)


def _beside(module: str, folder: Path) -> Path | None:
    parts = module.split(".")
    if not all(parts):
        return None
    base = folder.resolve().joinpath(*parts)
    package, suffixes = base / "__init__.py", (".py", *EXTENSION_SUFFIXES)
    for file in (package, *(base.with_name(base.name + suffix) for suffix in suffixes)):
        if file.is_file():
            return file
    # A folder of modules is a package even without `__init__.py`, if nothing else is.
    if not any(any(base.glob(f"*{suffix}")) for suffix in suffixes):
        return None
    installed = installed_spec(parts[0])
    return package if len(parts) > 1 or not (installed and installed.origin) else None


def _elsewhere(module: str) -> Path | None:
    if module.partition(".")[0] in sys.stdlib_module_names:
        return None
    spec = installed_spec(module)
    path = Path(spec.origin).absolute() if spec and spec.origin else None
    return path if path and path.is_file() else None


def _installed(root: Path) -> list[tuple[metadata.Distribution, str]]:
    """The distributions in a folder that their version identifies, each with its list of files.

    One that was installed from a folder or a repository can change and keep its version.
    """
    found = []
    for distribution in metadata.distributions(path=[str(root)]):
        read = distribution.read_text
        is_direct = read("direct_url.json") and (read("INSTALLER") or "").strip() != "conda"
        has_version = read("METADATA") or read("PKG-INFO")
        if not has_version or (is_direct and not _archive_hash(distribution)):
            continue
        # A system's packages may list only their top names. So does a checkout's `.egg-info`.
        is_site = root.name in ("site-packages", "dist-packages")
        found.append((distribution, f"\n{read('RECORD') or (is_site and read('top_level.txt'))}\n"))
    return found


def _archive_hash(distribution: metadata.Distribution) -> str:
    """Of the wheel or archive that it was installed from, if that was named by path or address."""
    archive = json.loads(distribution.read_text("direct_url.json") or "{}").get("archive_info", {})
    return str(archive.get("hash") or archive.get("hashes") or "")


def _owner(
    file: Path, installed: list[tuple[metadata.Distribution, str]]
) -> metadata.Distribution | None:
    lines = f"\n{file.as_posix()},", f"\n{file.parts[0].partition('.')[0]}\n"
    return next((owner for owner, files in installed if any(map(files.__contains__, lines))), None)


def _modules_in(root: Path, package: str) -> Iterator[str]:
    for file in (root / package).rglob("*"):
        if file.name.endswith((".py", *EXTENSION_SUFFIXES)):
            parts = *file.parent.relative_to(root).parts, file.name.partition(".")[0]
            yield ".".join(parts).removesuffix(".__init__")


def _shared_libraries(root: Path, top: str, source: Source) -> Iterator[Path]:
    """Those in the module's package. Beside a lone module, those that it names."""
    is_package = (root / top).is_dir()
    text = Path(source.path).read_bytes()
    for file in (root / top).rglob("*") if is_package else root.iterdir():
        if file.suffix not in _LIBRARY_SUFFIXES or str(file) == source.path or not file.is_file():
            continue
        if is_package or file.name.partition(".")[0].removeprefix("lib").encode() in text:
            yield file


def _starred(package: str, folder: Path, is_near: bool) -> list[str]:
    """`from package import *` also imports the modules that `__all__` names."""
    path = (is_near and _beside(package, folder)) or _elsewhere(package)
    if not path or path.name != "__init__.py" or b"__all__" not in _read(path, False).code:
        return []
    return [f"{package}.{text}" for text in _strings(_read(path, False)) if text.isidentifier()]


def _named(texts: Iterable[str]) -> Iterator[str]:
    """The modules that texts such as "kit.trees:Stump" or "kit.trees.Stump" could name."""
    for text in texts:
        if len(text) < 200 and _MODULE_NAME.fullmatch(name := text.partition(":")[0]):
            yield from filter(None, (name, name.rpartition(".")[0]))


@lru_cache(maxsize=1024)
def _strings(source: Source) -> tuple[str, ...]:
    constants = (node.value for node in _nodes(source) if isinstance(node, ast.Constant))
    return tuple(value for value in constants if isinstance(value, str))


def _nodes(source: Source) -> Iterable[ast.AST]:
    try:
        return () if source.is_compiled else ast.walk(ast.parse(source.code, source.path))
    except (SyntaxError, ValueError):  # its import will say so, if it comes to that
        return ()
