"""A table's file: its name, its bytes when unpacked, and its lines of text."""

import bz2
import glob
import gzip
import io
import lzma
import math
import os
import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

import charset_normalizer
import numpy as np

from mqsrun.datasets import limits
from mqsrun.datasets.messages import option
from mqsrun.errors import InputError
from mqsrun.phrases import listed

_STREAMS: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# zipfile raises RuntimeError for a password or a method that it lacks.
_DAMAGED = (OSError, EOFError, zlib.error, lzma.LZMAError, BadZipFile, RuntimeError)
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that fits is taken
_CHUNK = 2**20
_TRUSTED = 200_000_000  # bytes that are kept in memory before the whole file has been measured
# Deflate packs no better than this. Other methods do, but zipfile unpacks those all at once.
_ZIP_RATIO = 1100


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
    def text(self) -> bytes:
        """In UTF-8, with one kind of line end."""
        text = self.content
        if self.encoding != "ascii" or self.declared_encoding:
            try:
                text = text.decode(self.encoding).removeprefix("\ufeff").encode()
            except UnicodeError as error:
                problem = f"not text in {self.encoding}"
                raise InputError(f"{self.source}: {problem}; {_advice()}") from error
        if b"\r" in text:
            text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if (nul := text.find(b"\0")) >= 0:
            place = f"{self.source}, line {1 + count_lines(text[:nul])}"
            raise InputError(f"{place}: not text, as it has a NUL character; {_advice()}")
        return text

    def lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.text), "utf-8", newline="\n")


def _advice() -> str:
    return f"name its encoding with {option('encoding')}, or save it as plain text in UTF-8"


def open_file(
    path: Path, encoding: str | None, is_text: Callable[[str], bool] = lambda name: True
) -> File:
    """The file itself or, if its ending says that it is compressed, the file inside it.

    `is_text` is asked with the name of that file.
    """
    source, problem = str(path), "cannot be read"
    try:
        with path.open("rb") as packed:
            limits.check(source, path.stat().st_size, limits.BYTES, "bytes")
            if path.suffix.lower() in (".zip", *_STREAMS):
                problem = f"cannot be unpacked as a {path.suffix} file"
            name, stream = _unpacked(path, packed)
            content = _read(source, stream, is_text(name), is_pipe=not packed.seekable())
    except _DAMAGED as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{source}: {problem}: {cause}") from error
    if not content:
        raise InputError(f"{source}: the file is empty")
    return File(source, name, content, encoding)


def _read(source: str, stream: IO[bytes], is_text: bool, is_pipe: bool) -> bytes:
    """A large file is measured first and then read again, so that a refusal takes little memory."""
    held, size, lines, unbroken = io.BytesIO(), 0, 0, 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        limits.check(source, size, limits.BYTES, "bytes")
        if is_text:
            ends = count_lines(chunk) or chunk.count(b"\r")
            lines, unbroken = lines + ends, 0 if ends else unbroken + len(chunk)
            limits.check(source, lines - 1, limits.ROWS, "rows, and blank ones count too")
            limits.check(source, unbroken, limits.LINE, "bytes a line")
        if size <= _TRUSTED or is_pipe:
            held.write(chunk)
    if held.tell() < size:
        stream.seek(held.tell())
        shutil.copyfileobj(stream, held)
    return held.getvalue()


def count_lines(text: bytes | memoryview) -> int:
    """Several times quicker than `bytes.count`."""
    codes = np.frombuffer(text, np.uint8)
    starts = range(0, len(codes), _CHUNK)
    return sum(int(np.count_nonzero(codes[i : i + _CHUNK] == ord("\n"))) for i in starts)


def stem(path: str | Path) -> str:
    """A file's name without its endings: table for table.csv and for table.csv.gz."""
    path = Path(path)
    return Path(path.stem).stem if path.suffix.lower() in (".zip", *_STREAMS) else path.stem


def is_pattern(path: str) -> bool:
    return any(sign in path for sign in "*?[")


def matching_files(pattern: str, folder: Path) -> dict[str, str]:
    """Those that a pattern such as tables/*.arff matches, in order, by their data sets' names."""
    # Unlike Path.glob, this takes an absolute pattern too, and skips hidden files as a shell does.
    found = glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
    paths = sorted(
        path
        for path in set(found)
        if (folder / path).is_file() and not Path(path).name.startswith("~$")  # Excel's lock files
    )
    names = list(map(stem, paths))
    if len({name.casefold() for name in names}) < len(names):
        shared = os.path.commonpath(paths)
        names = ["-".join(Path(path).relative_to(shared).parts) for path in paths]
    return dict(zip(names, paths, strict=True))


def _unpacked(path: Path, packed: IO[bytes]) -> tuple[str, IO[bytes]]:
    """The name and the content of the file inside."""
    if (ending := path.suffix.lower()) in _STREAMS:
        return path.stem, _STREAMS[ending](packed)
    if ending != ".zip":
        return path.name, packed
    source, archive = str(path), ZipFile(packed)
    # Neither a folder nor one of the Finder's notes is a file.
    names = [name for name in archive.namelist() if not re.search("/$|^__MACOSX/", name)]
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
    if content.isascii():
        return "ascii"
    # Tables and configs are not prose. Left to judge how plausible the text is, the library
    # rejects those full of symbols and prefers Windows-1252 for UTF-8 such as "°C".
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise InputError(f"{source}: not text in UTF-8, UTF-16 or Windows-1252; {advice}")
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding
