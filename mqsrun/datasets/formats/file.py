"""A file's bytes, unpacked, and its lines of text."""

import bz2
import gzip
import io
import lzma
import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import charset_normalizer

from mqsrun.datasets import limits
from mqsrun.datasets.messages import option
from mqsrun.errors import InputError
from mqsrun.phrases import listed

_STREAMS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
# zipfile raises RuntimeError for a password or a method that it lacks.
_DAMAGED = (OSError, EOFError, zlib.error, lzma.LZMAError, BadZipFile, RuntimeError)
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that fits is taken
_CHUNK = 2**16
_TRUSTED = 200_000_000  # bytes that are kept in memory before the whole file has been measured
# Deflate packs no better than this. Other methods do, but zipfile unpacks those all at once.
_ZIP_RATIO = 1100
_BLANK = b' \t\r\n\f\v,;|"\0'  # NUL is the other half of each of these in UTF-16


@dataclass(frozen=True)
class File:
    source: str  # as messages name it
    name: str  # whose ending tells the format: table.csv for table.csv.gz
    content: bytes
    declared_encoding: str | None = None
    last_line: int = 0  # about how many lines there are, without the empty ones

    @cached_property
    def encoding(self) -> str:
        return self.declared_encoding or encoding_of(self.source, self.content, _advice())

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(self._blocks_of_lines())

    def _blocks_of_lines(self) -> Iterator[list[str]]:
        """To check a block at once is far quicker than to check each of its lines."""
        text, first = io.TextIOWrapper(io.BytesIO(self.content), self.encoding), 1
        try:
            while lines := text.readlines(_CHUNK):
                if len(block := "".join(lines)) > limits.LINE or "\0" in block:
                    for number, line in enumerate(lines, first):
                        where = f"{self.source}, line {number}"
                        limits.check(where, len(line), limits.LINE, "characters a line")
                        _refuse_nul(self.source, line, _advice(), number)
                if first == 1:
                    lines[0] = lines[0].removeprefix("\ufeff")
                first += len(lines)
                yield lines
        except UnicodeError as error:
            raise InputError(f"{self.source}: not text in {self.encoding}; {_advice()}") from error


def _advice() -> str:
    return f"name its encoding with {option('encoding')}, or save it as plain text in UTF-8"


@dataclass
class _TextSize:
    """Counts text as it is unpacked, before its encoding is known. Oversized text ends early."""

    source: str
    lines: int = 0
    unbroken: int = 0  # at least so many characters have come since the last line ended
    blank: int = 0
    undivided: int = 0

    def add(self, chunk: bytes) -> None:
        if ends := chunk.count(b"\n") or chunk.count(b"\r"):
            self.lines += ends - chunk.count(b"\n\n")
            if b"\r" in chunk:  # one byte is far quicker to look for
                self.lines -= chunk.count(b"\n\r\n")
            self.unbroken = 0
        else:
            widest = 1 if chunk.isascii() and b"\0" not in chunk else 4  # bytes in a character
            self.unbroken += len(chunk) // widest
        if not chunk.lstrip(_BLANK):
            self.blank += len(chunk)
        if not any(mark in chunk for mark in b"\n\r\t ,;|"):
            self.undivided += len(chunk)
        limits.check(self.source, self.lines, limits.LINES, "lines, and blank ones count too")
        limits.check(self.source, self.unbroken, limits.LINE, "characters a line")
        limits.check(self.source, self.blank, limits.BLANK_BYTES, "bytes of blank lines")
        limits.check(self.source, self.undivided, limits.LONG_VALUE_BYTES, "bytes in huge values")


def open_file(
    path: Path, encoding: str | None, is_text: Callable[[str], bool] = lambda name: True
) -> File:
    """The file itself or, if its ending says that it is compressed, the file inside it.

    `is_text` is asked with the name of that file.
    """
    source, name, ending = str(path), path.name, path.suffix.lower()
    text = _TextSize(source)
    problem = "cannot be read"
    try:
        with ExitStack() as opened:
            stream: IO[bytes] = opened.enter_context(path.open("rb"))
            limits.check(source, path.stat().st_size, limits.BYTES, "bytes")
            is_pipe = not stream.seekable()
            if ending == ".zip" or ending in _STREAMS:
                problem = f"cannot be unpacked as a {ending} file"
                name, stream = _unpacked(path, stream)
                opened.enter_context(stream)
            content = _read(source, stream, text if is_text(name) else None, is_pipe)
    except _DAMAGED as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{source}: {problem}: {cause}") from error
    if not content:
        raise InputError(f"{source}: the file is empty")
    return File(source, name, content, encoding, text.lines)


def _read(source: str, stream: IO[bytes], text: _TextSize | None, is_pipe: bool) -> bytes:
    """A large file is measured first and then read again, so that a refusal takes little memory."""
    held, size = io.BytesIO(), 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        limits.check(source, size, limits.BYTES, "bytes")
        if text:
            text.add(chunk)
        if size <= _TRUSTED or is_pipe:
            held.write(chunk)
    if held.tell() < size:
        stream.seek(held.tell())
        while held.tell() < size and (chunk := stream.read(_CHUNK)):
            held.write(chunk)
    return held.getvalue()


def stem(path: str | Path) -> str:
    """A file's name without its endings: table for table.csv and for table.csv.gz."""
    path = Path(path)
    return Path(path.stem).stem if path.suffix.lower() in (".zip", *_STREAMS) else path.stem


def _unpacked(path: Path, packed: IO[bytes]) -> tuple[str, IO[bytes]]:
    """The name and the content of the file inside."""
    if (ending := path.suffix.lower()) in _STREAMS:
        return path.stem, _STREAMS[ending](packed)
    source, archive = str(path), ZipFile(packed)
    names = [name for name in archive.namelist() if not name.endswith("/")]
    names = [name for name in names if not name.startswith("__MACOSX/")]  # the Finder's notes
    if len(names) != 1:
        raise InputError(
            f"{source}: a zip archive must hold one file, but this holds "
            f"{listed(names) or 'none'}; unpack it, and name the table"
        )
    member = archive.getinfo(names[0])
    limit = min(limits.BYTES, max(_TRUSTED, _ZIP_RATIO * member.compress_size))
    limits.check(source, member.file_size, limit, "bytes, unpacked, for this archive")
    return member.filename, archive.open(member)


def encoding_of(source: str, content: bytes, advice: str = "save it as plain text in UTF-8") -> str:
    # Tables and configs are not prose. Left to judge how plausible the text is, the library
    # rejects those full of symbols and prefers Windows-1252 for UTF-8 such as "°C".
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise InputError(f"{source}: not text in UTF-8, UTF-16 or Windows-1252; {advice}")
    _refuse_nul(source, str(match), advice)
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding


def _refuse_nul(source: str, text: str, advice: str, first_line: int = 1) -> None:
    if (nul := text.find("\0")) >= 0:
        line = first_line + text.count("\n", 0, nul)
        raise InputError(f"{source}, line {line}: not text, as it has a NUL character; {advice}")
