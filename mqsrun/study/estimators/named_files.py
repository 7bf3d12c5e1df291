"""The files that a user's module names and does not import: shared libraries and settings."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

_LIBRARY = re.compile(r"(?:lib)?([^.]+).*\.(?:so(?:\.\d+)*|dylib|dll)")
_SETTINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".pkl", ".pickle", ".joblib")
_STEPS = 3  # of folders, as in build/lib/release


def named_settings(package: Path, texts: Collection[str]) -> Iterator[Path]:
    """Only inside a package: beside a lone module, such a file may well be its output."""
    if names := {Path(text).name for text in texts if text.endswith(_SETTINGS)}:
        yield from (file for file in package.rglob("*") if file.name in names and file.is_file())


def named_libraries(module: Path, root: Path, texts: Collection[str]) -> Iterator[Path]:
    """Those in the folders from the module up to its project's, and in any that the texts name."""
    paths = {Path(text) for text in texts if len(text) < 200}
    paths |= {path.parent for path in paths}
    folders = {folder for folder in module.parents if folder.is_relative_to(root.parent)}
    for _ in range(_STEPS):
        below = (folder / path for folder in folders for path in paths)
        folders |= {folder.resolve() for folder in filter(os.path.isdir, below)}
    words = {word.removeprefix("lib") for word in re.findall(r"[\w-]+", " ".join(texts))}
    for folder in folders:
        for file in folder.glob("*.*"):
            if (match := _LIBRARY.fullmatch(file.name)) and match[1] in words and file.is_file():
                yield file
