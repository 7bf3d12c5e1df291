"""Bringing the catalogued files that do not ship. Nothing else in mqsrun uses the network."""

import hashlib
import io
import os
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit
from urllib.request import url2pathname
from zipfile import BadZipFile, ZipFile

from mqsrun.datasets.sources import download
from mqsrun.datasets.sources.catalogue import File, lookup
from mqsrun.datasets.sources.download import Downloader, Failure, GivenUp
from mqsrun.errors import DownloadError, InputError
from mqsrun.files import write_whole


def fetch(
    names: Iterable[str],
    *,
    splits: bool,
    mirror: str | None = None,
    force: bool = False,
    on_file: Callable[[str, str], None] = lambda name, outcome: None,
) -> None:
    """Put the named data sets, and with `splits` their published splits, in the data folder.

    A mirror (by default $MQSRUN_MIRROR) replaces every other address. `on_file` hears each file's
    name and what happened to it. Every file is tried before one DownloadError reports the failures.
    """
    mirror = _checked(mirror or os.environ.get("MQSRUN_MIRROR"))
    entries = [lookup(name) for name in names]
    files = [file for entry in entries for file in (entry.file, *(entry.split if splits else ()))]
    downloader = Downloader()
    failures: dict[str, dict[str, Failure]] = {}
    for file in dict.fromkeys(files):
        if file.is_shipped:
            outcome = "shipped with mqsrun"
        elif file.is_here() and not force:
            outcome = "already here"
        else:
            addresses = [f"{mirror.rstrip('/')}/{file.name}"] if mirror else file.addresses
            if causes := _bring(file, addresses, downloader):
                failures[file.name] = causes
            outcome = "failed" if causes else "fetched"
        on_file(file.name, outcome)
    if failures:
        raise DownloadError(_account(failures))


def _checked(mirror: str | None) -> str | None:
    """The mirror as a folder or a web address."""
    if not mirror or "://" not in mirror:
        return mirror and str(Path(mirror).expanduser())
    try:
        address = urlsplit(mirror)
    except ValueError as error:
        raise InputError(f"the mirror {mirror} is not a valid address: {error}") from error
    if address.scheme == "file":
        return url2pathname(address.path)
    if address.scheme not in ("http", "https"):
        raise InputError(f"the mirror {mirror} must be a folder or an http or https address")
    return mirror


def _bring(file: File, addresses: Iterable[str], downloader: Downloader) -> dict[str, Failure]:
    """Keep the first good copy. If there is none, say what went wrong at each address."""
    causes = {}
    for address in addresses:
        try:
            content = downloader.get(address) if "://" in address else _copy(Path(address))
            if address.endswith(".zip"):
                content = _member(content, file.name)
            if not file.matches(content):
                found = hashlib.sha256(content).hexdigest()
                raise Failure(f"wrong SHA-256: got {found}, expected {file.sha256}")
        except Failure as failure:
            causes[address] = failure
        else:
            write_whole(file.path, content)
            return {}
    return causes


def _copy(path: Path) -> bytes:
    try:
        with path.open("rb") as source:
            return source.read(download.MAX_BYTES)  # anything longer fails by its hash
    except OSError as error:
        raise Failure(error.strerror) from error


def _member(archive: bytes, name: str) -> bytes:
    try:
        with ZipFile(io.BytesIO(archive)) as members:
            for member in members.namelist():
                if PurePosixPath(member).name == name:
                    return members.open(member).read(download.MAX_BYTES)
    except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise Failure(f"not a readable zip archive: {error}") from error
    raise Failure(f"the zip archive has no {name}")


def _account(failures: dict[str, dict[str, Failure]]) -> str:
    lines = [f"could not fetch {len(failures)} file{'s' * (len(failures) > 1)}"]
    untried: dict[str, list[str]] = {}
    for name, causes in failures.items():
        tried = {url: cause for url, cause in causes.items() if not isinstance(cause, GivenUp)}
        lines += [f"  {address}: {cause}" for address, cause in tried.items()]
        if not tried:
            untried.setdefault(str(next(iter(causes.values()))), []).append(name)
    for host, names in untried.items():
        lines.append(f"  not tried, after the failures at {host}: {', '.join(names)}")
    return "\n".join(lines)
