"""Writing files so that nothing is lost and a spreadsheet runs nothing.

mqsrun replaces only what it wrote itself. A model file says so in its first line. Other files, such
as CSV and LaTeX, have no room for a mark, so a `Ledger` beside them knows them by their hashes.
"""

import csv
import errno
import hashlib
import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from mqsrun.errors import InputError
from mqsrun.phrases import listed

_MODEL_MARK = re.compile(rb'\s*\{\s*"format"\s*:\s*"mqsrun-model"')
# Up to 0.3.0, a report's ledger had names and no hashes.
_LEDGER_LINE = re.compile(
    r"(?:([0-9a-f]{64})  )?((?:tables/|figures/|artefact/(?:(?!\.\./)[^/\\\0]+/)*)?[^/\\\0]+)"
)
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_AMOUNT = r"(\d+([.,]\d{3})*([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?"
HARMLESS = re.compile(rf"[+-]?[$€£¥]?{_AMOUNT}( ?[%$€£¥])?|[+-]")


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step: a reader finds the old file or the new one, never a part.

    It replaces anything. For a path that the user chose, ask `check_model_path` or use a `Ledger`.
    """
    with _writing(path):
        if _is_stream(path):
            path.write_bytes(_encoded(content))
            return
        file = Path(os.path.realpath(path))  # so that a link stays a link
        draft = file.with_name(f".{file.name}.{os.getpid()}.part")
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch()
            if file.is_file():
                shutil.copymode(file, draft)  # a private file stays private
            draft.write_bytes(_encoded(content))
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)


def check_model_path(path: Path) -> None:
    """Stop unless a model can be saved here, at no other cost than an earlier model."""
    _check_writable(path)
    if _has_content(path):
        with _writing(path), path.open("rb") as file:
            if not _MODEL_MARK.match(file.read(1_000)):
                advice = "Choose another name, or move the file away"
                raise InputError(f"{path}: is no model file, so it is not replaced. {advice}")


class Ledger:
    """The files that one job wrote into a folder, in a hidden list there with their SHA-256."""

    def __init__(self, folder: Path, job: str) -> None:
        self.folder, self.path = folder, folder / f".{job}-files"
        with _writing(self.path):
            text = self.path.read_text("utf-8", "replace") if self.path.is_file() else ""
        lines = filter(None, map(_LEDGER_LINE.fullmatch, text.splitlines()))
        self.entries = {(line[2], line[1] or "") for line in lines}

    @classmethod
    def of_file(cls, path: Path) -> "Ledger":
        """For a job that writes this one file."""
        return cls(path.parent, path.name)

    def check(self, names: Iterable[str]) -> None:
        """Stop unless each of these files is new, or is as the job wrote it."""
        paths = {name: self.folder / name for name in sorted(names)}
        for path in paths.values():
            _check_writable(path)
        if foreign := [str(p) for n, p in paths.items() if _has_content(p) and not self._owns(n)]:
            it = "them" if foreign[1:] else "it"
            raise InputError(
                f"{listed(foreign)}: mqsrun did not write {it}, or someone has edited {it} since, "
                f"so nothing is replaced. Move {it} away, or write to another place"
            )

    def write(self, files: Mapping[str, str | bytes]) -> None:
        """Write the files, and remove the job's earlier ones, except any that was edited."""
        kept = (name for name in files if not _is_stream(self.folder / name))
        new = {(name, hashlib.sha256(_encoded(files[name])).hexdigest()) for name in kept}
        stale = list(filter(self._owns, dict(self.entries).keys() - files.keys()))
        self.entries |= new  # a file that already has its new content loses nothing
        self.check(files)
        self._save()  # old and new, as the writing may be interrupted
        for name in stale:
            with _writing(self.folder / name):
                (self.folder / name).unlink()
        for name, content in files.items():
            write_whole(self.folder / name, content)
        self.entries = new
        self._save()

    def _owns(self, name: str) -> bool:
        with _writing(path := self.folder / name):
            return path.is_file() and bool({(name, file_hash(path)), (name, "")} & self.entries)

    def _save(self) -> None:
        if self.entries or self.path.exists():
            lines = (f"{digest}  {name}\n".lstrip() for name, digest in sorted(self.entries))
            write_whole(self.path, "".join(lines).encode(errors="replace"))


def file_hash(path: str | Path) -> str:
    """Empty if there is no such file to read."""
    with suppress(OSError), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def _check_writable(path: Path) -> None:
    """Find out now what saving would find out only after the work."""
    with _writing(path):
        if _is_stream(path):
            return
        if path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
            code = errno.EISDIR if path.is_dir() else errno.EACCES
            raise OSError(code, os.strerror(code))
        folder = next(folder for folder in Path(os.path.realpath(path)).parents if folder.exists())
        tempfile.NamedTemporaryFile(prefix=f".{path.name}.", dir=folder).close()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def _is_stream(path: Path) -> bool:
    """Such as /dev/null or a pipe, which is written to and not replaced."""
    return path.is_char_device() or path.is_fifo()


def _has_content(path: Path) -> bool:
    """An empty file, as `mktemp` makes it, has nothing to lose."""
    return path.is_file() and path.stat().st_size > 0


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def csv_text(rows: Iterable[Iterable[object]], *, verbatim: bool = False) -> str:
    """Rows as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    written = rows if verbatim else (map(_inert, row) for row in rows)
    csv.writer(text, lineterminator="\n").writerows(written)
    return text.getvalue()


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and FORMULA.match(cell) and not HARMLESS.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
