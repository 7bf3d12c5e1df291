"""A file's bytes, unpacked, and its lines of text."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from mqsrun.datasets import limits
from mqsrun.datasets.formats.decoding import encoding_of, refuse_nul
from mqsrun.datasets.messages import option
from mqsrun.errors import InputError
from mqsrun.phrases import listed

_STREAMS: dict[str, Callable[[io.BytesIO], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
# zipfile raises RuntimeError for a password or a method that it lacks.
_DAMAGED = (OSError, EOFError, zlib.error, lzma.LZMAError, BadZipFile, RuntimeError)


@dataclass(frozen=True)
class File:
    source: str  # as messages name it
    name: str  # whose ending tells the format: table.csv for table.csv.gz
    content: bytes
    declared_encoding: str | None = None

    @cached_property
    def encoding(self) -> str:
        return self.declared_encoding or encoding_of(self.source, self.content, _advice())

    @cached_property
    def last_line(self) -> int:
        """About how many lines there are, without the empty ones."""
        ends = self.content.count(b"\n") or self.content.count(b"\r")
        return ends - self.content.count(b"\n\n") - self.content.count(b"\n\r\n")

    def lines(self) -> Iterator[str]:
        text = io.TextIOWrapper(io.BytesIO(self.content), self.encoding)
        try:
            for number, line in enumerate(text, 1):
                if len(line) > limits.LINE or "\0" in line:
                    where = f"{self.source}, line {number}"
                    limits.check(where, len(line), limits.LINE, "characters a line")
                    refuse_nul(self.source, line, _advice(), number)
                yield line if number > 1 else line.removeprefix("\ufeff")
        except UnicodeError as error:
            raise InputError(f"{self.source}: not text in {self.encoding}; {_advice()}") from error


def _advice() -> str:
    return f"name its encoding with {option('encoding')}, or save it as plain text in UTF-8"


def _read_bytes(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        limits.check(str(path), size, limits.BYTES, "bytes")
        with path.open("rb") as file:
            return file.read(size or limits.BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error


def open_file(path: Path, encoding: str | None) -> File:
    """The file itself or, if its ending says that it is compressed, the file inside it."""
    source, name, ending, content = str(path), path.name, path.suffix.lower(), _read_bytes(path)
    try:
        if ending == ".zip":
            name, content = _only_member(source, ZipFile(io.BytesIO(content)))
        elif ending in _STREAMS:
            with _STREAMS[ending](io.BytesIO(content)) as stream:
                name, content = path.stem, stream.read(limits.BYTES + 1)
    except _DAMAGED as error:
        raise InputError(f"{source}: cannot be unpacked as a {ending} file: {error}") from error
    limits.check(source, len(content), limits.BYTES, "bytes")
    if not content:
        raise InputError(f"{source}: the file is empty")
    return File(source, name, content, encoding)


def stem(path: str | Path) -> str:
    """A file's name without its endings: table for table.csv and for table.csv.gz."""
    path = Path(path)
    return Path(path.stem).stem if path.suffix.lower() in (".zip", *_STREAMS) else path.stem


def _only_member(source: str, archive: ZipFile) -> tuple[str, bytes]:
    names = [name for name in archive.namelist() if not name.endswith("/")]
    names = [name for name in names if not name.startswith("__MACOSX/")]  # the Finder's notes
    if len(names) != 1:
        raise InputError(
            f"{source}: a zip archive must hold one file, but this holds "
            f"{listed(names) or 'none'}; unpack it, and name the table"
        )
    limits.check(source, archive.getinfo(names[0]).file_size, limits.BYTES, "bytes")
    return names[0], archive.read(names[0])
