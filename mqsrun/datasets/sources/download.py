"""Getting the bytes at an address, within bounds of time and size.

pooch has neither bound. It also ignores Retry-After, and asks again for what is not there.
"""

import io
import math
import re
import time
from collections import Counter
from concurrent.futures import Future, wait
from contextlib import suppress
from threading import Thread
from typing import TypeVar
from urllib.parse import urlsplit

import requests
import urllib3
from pydantic import BaseModel, ValidationError

from mqsrun import progress
from mqsrun.datasets import limits
from mqsrun.datasets.sources.cache import is_web_address
from mqsrun.errors import invalid

CONNECT_SECONDS = 5.0
SILENT_SECONDS = 15.0
TOTAL_SECONDS = 60.0  # and one more for each `_SLOWEST_RATE` bytes that have arrived
PAUSES = (0.5, 2.0)  # before the second and the third attempt
MAX_PAUSE = 60.0  # that a server may ask for
_SLOWEST_RATE = 20_000
_CHUNK_BYTES = 2**16
_MAX_STRIKES = 3  # addresses in a row that fail every attempt, before their host is given up
_TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504}
_OPENML_CAUSES = {
    "107": "OpenML is busy; try again later",
    "111": "OpenML has no such data set",
    "112": "this data set is private on OpenML",
    "273": "OpenML has not yet processed this data set; try again later",
}

Reply = TypeVar("Reply", bound=BaseModel)


class FetchError(Exception):
    """Why an address gave no file. With a `pause`, in seconds, a later attempt may do better."""

    def __init__(self, cause: str, pause: float | None = None) -> None:
        super().__init__(cause)
        self.pause = pause


class WrongHash(FetchError):
    """The bytes arrived, and are not the expected ones."""


class GivenUp(FetchError):
    """The address was not tried, because its host has failed before."""


class Downloader:
    """Remembers how hosts behave, so that a dead one costs one wait and not one for each file."""

    def __init__(self) -> None:
        self.strikes: Counter[str] = Counter()  # of each host that has been reached
        self.address = ""  # of the latest request, which a failure names

    def json(self, url: str, shape: type[Reply]) -> Reply:
        return parsed(self.get(url), shape)

    def get(self, url: str, max_bytes: int = limits.BYTES) -> bytes:
        if not is_web_address(url):
            raise FetchError(f"the reply names {url!r}, which is not an http or https address")
        self.address, host = url, urlsplit(url).netloc
        if self.strikes[host] >= _MAX_STRIKES:
            raise GivenUp(host)
        # urllib3's own `Retry` would not repeat a transfer that breaks after the headers.
        pauses = iter(PAUSES)
        while True:
            try:
                content = _attempt(url, max_bytes)
            except Exception as error:
                failure = _explained(error, was_reached=host in self.strikes)
            else:
                self.strikes[host] = 0
                return content
            if failure.pause is None:
                raise failure
            if failure.pause > MAX_PAUSE:
                self.strikes[host] = _MAX_STRIKES
                raise failure
            if (pause := next(pauses, None)) is None:
                self.strikes[host] += 1
                raise FetchError(f"{failure} ({len(PAUSES) + 1} attempts)")
            time.sleep(max(pause, failure.pause))


def _attempt(url: str, max_bytes: int) -> bytes:
    """A socket's time-out starts again with every byte, so a thread sets the deadline."""
    outcome: Future[bytes] = Future()

    def transfer() -> None:
        try:
            outcome.set_result(_transfer(url, body, max_bytes))
        except Exception as error:
            outcome.set_exception(error)

    with io.BytesIO() as body:  # closing it ends an abandoned transfer at its next write
        Thread(target=transfer, daemon=True).start()
        start = time.monotonic()
        while not wait([outcome], timeout=0.1).done:
            progress.update(f"Downloading {url} ({body.tell() / 1e6:.1f} MB)")
            allowed = TOTAL_SECONDS + body.tell() // _SLOWEST_RATE
            if time.monotonic() - start > allowed:
                raise FetchError(f"timed out: not finished within {allowed:g} s", pause=0)
        return outcome.result()


def _transfer(url: str, body: io.BytesIO, max_bytes: int) -> bytes:
    with requests.get(url, stream=True, timeout=(CONNECT_SECONDS, SILENT_SECONDS)) as response:
        if not response.ok:
            raise _refusal(response)
        # Some servers call a .gz file "gzip-encoded". Its hash is that of the packed bytes.
        unpack = not urlsplit(url).path.endswith(".gz")
        for chunk in response.raw.stream(_CHUNK_BYTES, decode_content=unpack):
            body.write(chunk)
            if body.tell() > max_bytes:
                raise FetchError(f"the download is larger than {max_bytes:,} bytes")
    if not body.tell():
        raise FetchError("the reply is empty")
    return body.getvalue()


def _refusal(response: requests.Response) -> FetchError:
    status, pause = f"HTTP {response.status_code} {response.reason}", 0.0
    if response.status_code == 412:  # OpenML's status for all its errors. The body tells which.
        body = response.raw.read(_CHUNK_BYTES, decode_content=True).decode(errors="replace")
        if not (said := re.search(r'(?s)\bcode\W+(\d+)(?:.*?\bmessage\W+([^"<]{1,200}))?', body)):
            return FetchError("OpenML has no such data set, or cannot offer it (HTTP 412)")
        cause = _OPENML_CAUSES.get(said[1], f"OpenML refuses: {said[2]!r}")
        return FetchError(f"{cause} (HTTP 412, code {said[1]})", 0 if said[1] == "107" else None)
    if response.status_code not in _TRANSIENT_STATUSES:
        return FetchError(status)
    with suppress(KeyError, urllib3.exceptions.InvalidHeader):
        pause = urllib3.Retry().parse_retry_after(response.headers["Retry-After"])
    return FetchError(status + f"; the server asks to wait {pause:.0f} s" * bool(pause), pause)


def _explained(error: BaseException, was_reached: bool) -> FetchError:
    """The real cause, which the HTTP libraries wrap in several errors of their own."""
    if isinstance(error, FetchError):
        return error
    chain = [error]
    while inner := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(inner)
    kinds = {type(link).__name__ for link in chain}
    cause = getattr(chain[-1], "strerror", None) or str(chain[-1])
    if "MaxRetryError" in kinds:  # urllib3 raises it only for what precedes the request
        way = " through the proxy" if "ProxyError" in kinds else ""
        return FetchError(f"cannot connect{way}: {cause}", pause=0 if was_reached else math.inf)
    if "ReadTimeoutError" in kinds:
        return FetchError(f"timed out: the server sent nothing for {SILENT_SECONDS:g} s", pause=0)
    if "ProtocolError" in kinds:
        return FetchError(f"the download was cut short: {cause}", pause=0)
    return FetchError(cause)


def parsed(content: bytes, shape: type[Reply]) -> Reply:
    try:
        return shape.model_validate_json(content)
    except ValidationError as error:
        raise FetchError(f"the reply does not have the expected form ({invalid(error)})") from error
