"""A YAML file as plain lists, mappings and text, with the line of everything in it.

YAML's own guesses at types turn `no` into false, `010` into 8 and `1e-3` into text. So scalars
stay text here, which `yaml.safe_load` cannot do, and whoever knows a value's declared
type converts it.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import yaml

from mqsrun.datasets.formats.file import encoding_of
from mqsrun.errors import InputError

MAX_BYTES = 200_000
MAX_VALUES = 50_000  # with every alias expanded
MAX_DEPTH = 30

_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"

Keys = tuple[str | int, ...]


class Unquoted(str):
    """A scalar without quotes, which may stand for a number, a truth value or nothing."""


@dataclass(frozen=True)
class Location:
    """A key in a document, to be named in a message."""

    path: Path
    lines: dict[Keys, int] = field(repr=False)
    keys: Keys = ()

    def at(self, *keys: str | int) -> Self:
        return type(self)(self.path, self.lines, self.keys + keys)

    def error(self, cause: object) -> InputError:
        prefixes = (self.keys[:length] for length in range(len(self.keys), -1, -1))
        line = next((self.lines[keys] for keys in prefixes if keys in self.lines), 1)
        named = ".".join(key for key in self.keys if isinstance(key, str))
        return InputError(f"{self.path}, line {line}: {named + ': ' if named else ''}{cause}")


def read_document(path: Path) -> tuple[Any, Location]:
    """The file's content, and the location of its top."""
    top = Location(path, {})
    root = _compose(path)
    return (None if root is None else _Expansion(top).value(root, top)), top


def read_value(text: str) -> Any:
    """A value that is given alone, as it would be read after its key in a document."""
    if not text.startswith(("[", "{", '"', "'")):
        return Unquoted(text)
    top = Location(Path(), {})
    # YAML would take the a:1 of {a:1} for a key.
    spaced = re.sub(r":(?=[\d.]+\s*[,}])", ": ", text) if text.startswith("{") else text
    try:
        node = yaml.compose(spaced, yaml.SafeLoader)
        return None if node is None else _Expansion(top).value(node, top)
    except (yaml.YAMLError, RecursionError, InputError) as error:
        raise InputError(
            f"{text} is neither quoted text, a list like [1, 2] nor a mapping like {{a: 1, b: 5}}"
        ) from error


def _compose(path: Path) -> yaml.Node | None:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    if len(raw) > MAX_BYTES:
        raise InputError(f"{path}: a config may have at most {MAX_BYTES:,} bytes")
    text = raw.decode(encoding_of(str(path), raw))
    try:
        return yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = f", line {mark.line + 1}" if mark else ""
        near_marker = mark and re.match(r"\?", text[mark.index :])
        hint = '; write "?" in quotes' if near_marker else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise InputError(f"{path}: nested more than {MAX_DEPTH} deep") from None


class _Expansion:
    """Turns nodes into values, and counts them, as a few aliases can stand for billions."""

    def __init__(self, top: Location) -> None:
        self._top = top
        self._count = 0

    def value(self, node: yaml.Node, location: Location, depth: int = 0) -> Any:
        self._count += 1
        location.lines.setdefault(location.keys, node.start_mark.line + 1)
        if self._count > MAX_VALUES:
            raise location.error(f"the config expands to more than {MAX_VALUES:,} values")
        if depth > MAX_DEPTH:
            raise self._error(node, f"nested more than {MAX_DEPTH} deep")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else Unquoted(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [
                self.value(item, location.at(n), depth + 1) for n, item in enumerate(node.value)
            ]
        if [(key.value, value.value) for key, value in node.value] == [("", "")]:
            return "?"  # YAML takes a bare `?` for the start of a mapping
        return self._mapping(node, location, depth)

    def _mapping(self, node: yaml.Node, location: Location, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be text")
            if key.tag == _MERGE:
                merged = self._merged(value, location, depth) | merged
                continue
            if key.value in own:
                raise self._error(key, f"the key {key.value!r} is given twice")
            below = location.at(key.value)
            location.lines[below.keys] = key.start_mark.line + 1
            name = key.value if key.style else Unquoted(key.value)
            own[name] = None if value.tag == _NULL else self.value(value, below, depth + 1)
        return merged | own

    def _merged(self, node: yaml.Node, location: Location, depth: int) -> dict[str, Any]:
        """What `<<: *anchor` or `<<: [*first, *second]` brings in; the first wins."""
        merged: dict[str, Any] = {}
        for source in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            content = self.value(source, location, depth + 1)
            if not isinstance(content, dict):
                raise self._error(source, "<< takes a mapping")
            merged = content | merged
        return merged

    def _error(self, node: yaml.Node, cause: str) -> InputError:
        return InputError(f"{self._top.path}, line {node.start_mark.line + 1}: {cause}")
