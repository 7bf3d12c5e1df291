"""Where a module would be imported from, and whether it is the user's own or a library's."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from pathlib import Path
from typing import NamedTuple

from mqsrun import __version__

# mqsrun runs on these, so they count as libraries however they were installed.
FOUNDATIONS = {"joblib", "mqsrun", "numba", "numpy", "ortools", "pandas", "scipy", "sklearn"}
_SITE = re.compile(r"[/\\](site|dist)-packages[/\\]")


class Source(NamedTuple):
    path: str
    code: bytes | None  # None for a compiled module, which stays where it is


Sources = dict[str, Source]  # by module name


def is_installed(path: str) -> bool:
    return bool(_SITE.search(path))


def locate(name: str, folder: Path, path: Sequence[str] | None = None) -> ModuleSpec | None:
    """Beside the config, or else where Python looks. It imports nothing."""
    is_top = path is None and name not in sys.stdlib_module_names
    beside = PathFinder.find_spec(name, [str(folder)]) if is_top else None
    if beside and beside.origin:
        return beside
    finders = (f for f in sys.meta_path if hasattr(f, "find_spec") and not hasattr(f, "sources"))
    found = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
    return beside if beside and not (found and found.origin) else found  # a bare folder comes last


@cache
def library_version(package: str, folder: Path) -> str | None:
    """None if the package is no installed library, and so is the user's own, or is missing."""
    if package == "mqsrun":
        return __version__
    if package in FOUNDATIONS:
        return metadata.version("scikit-learn" if package == "sklearn" else package)
    if not (spec := locate(package, folder)):
        return None
    place = next(iter(spec.submodule_search_locations or [spec.origin or ""]))
    return _installed(package, Path(place).parent) if place else None


def _installed(package: str, root: Path) -> str | None:
    for distribution in metadata.distributions(path=[str(root)]):
        read = distribution.read_text
        # A system's packages may list only their top names. So does a checkout's `.egg-info`.
        files = read("RECORD") or (is_installed(f"{root}/") and read("top_level.txt")) or ""
        if lines := re.findall(rf"^{re.escape(package)}(?:[/.].*|$)", files, re.MULTILINE):
            if not read("direct_url.json") or (read("INSTALLER") or "").strip() == "conda":
                return distribution.version
            # One that came from a folder, a file or a repository can change and keep its version.
            hashed = "".join(sorted(line for line in lines if "sha256=" in line))
            return f"{distribution.version} {hashlib.sha256(hashed.encode()).hexdigest()[:16]}"
    return None


def own_sources(package: str, folder: Path) -> Sources:
    """Every module of the user's package, and of the user's other packages that it names."""
    sources: Sources = {}
    pending, seen = [package], set(sys.stdlib_module_names)
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        if (spec := locate(name, folder)) and library_version(name, folder) is None:
            found = dict(_modules(name, spec))
            pending += (top for one in found.values() for top in imported(one.code or b""))
            sources |= found
    return sources


@lru_cache(maxsize=4096)
def imported(code: bytes) -> frozenset[str]:
    """The packages that the code names in its imports."""
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError):  # its import will say so, if it comes to that
        return frozenset()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [n.module or "" for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
    return frozenset(name.partition(".")[0] for name in names)


def _modules(name: str, spec: ModuleSpec) -> Iterator[tuple[str, Source]]:
    files = {name: Path(spec.origin)} if spec.origin and spec.has_location else {}
    for root in spec.submodule_search_locations or ():
        for file in Path(root).rglob("*"):
            parts = name, *file.parent.relative_to(root).parts, file.name.partition(".")[0]
            if file.name.endswith((".py", *EXTENSION_SUFFIXES)) and all(
                map(str.isidentifier, parts)
            ):
                files[".".join(parts).removesuffix(".__init__")] = file
    for module, file in files.items():
        if file.is_file():
            yield module, Source(str(file), file.read_bytes() if file.suffix == ".py" else None)
