"""What a reviewer needs to check a study and to run it again: its config and the user's code.

The data are only named by their hashes. Secrets are masked.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from mqsrun.masking import masked_file
from mqsrun.study.config import Config
from mqsrun.study.estimators.modules import Reference

# The other files that a learner uses may be data, so only scripts and short settings are copied.
_SCRIPTS = {".py", ".sh", ".r", ".jl", ".pl"}
_SETTINGS = {".json", ".yaml", ".yml", ".toml", ".ini", ".cfg"}
_MAX_SCRIPT, _MAX_SETTINGS = 1_000_000, 4_000  # bytes
_RECORDS = re.compile(rb"\[\s*[\[{]|^\s*- +[\w\"]+:", re.MULTILINE)  # a list of rows


def given_files(config: Config, references: list[Reference]) -> dict[str, str]:
    """By their paths in the artefact, where each package lies beside the config."""
    contents = {config.path.name: config.path.read_bytes()}
    for entry in (entry for level in config.levels for entry in level.methods):
        if entry.queries and (path := config.path.parent / entry.queries).is_file():
            contents[Path(entry.queries).as_posix()] = path.read_bytes()
    for name, (file, code) in (item for one in references for item in one.sources.items()):
        if code is not None:
            ending = "/__init__.py" if Path(file).name == "__init__.py" else ".py"
            contents[name.replace(".", "/") + ending] = code
    return _masked(contents.items(), config)


def used_files(config: Config, references: list[Reference], items: Iterable[str]) -> dict[str, str]:
    """The settings and scripts among what the runs used, if they lie beside the config or code."""
    folder = config.path.parent.resolve()
    roots = {folder} | {
        Path(file).parents[name.count(".") + (Path(file).stem == "__init__")]
        for one in references
        for name, (file, _) in one.sources.items()
    }

    def contents() -> Iterator[tuple[str, bytes]]:
        for item in items:
            path = folder / item.removeprefix("file ")
            root = max(filter(path.is_relative_to, roots), default=None)
            if root and path.is_file() and path.stat().st_size <= _MAX_SCRIPT:
                content, ending = path.read_bytes(), path.suffix.lower()
                is_short = len(content) <= _MAX_SETTINGS and not _RECORDS.search(content)
                if ending in _SCRIPTS or content[:2] == b"#!" or (ending in _SETTINGS and is_short):
                    yield path.relative_to(root).as_posix(), content

    return _masked(contents(), config)


def _masked(contents: Iterable[tuple[str, bytes]], config: Config) -> dict[str, str]:
    entries = [e for one in config.levels for e in (*one.datasets, *one.methods, *one.metrics)]
    settings = [entry.model_dump() for entry in entries]
    return {
        name: masked_file(content.decode(errors="surrogateescape"), Path(name).suffix, settings)
        for name, content in contents
        if ".." not in Path(name).parts and not Path(name).is_absolute()
    }
