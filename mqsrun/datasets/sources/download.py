"""Getting the bytes at an address, within bounds of time and size.

pooch has neither bound. It also ignores Retry-After, and asks again for what is not there.
"""

import io
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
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
MAX_REPLY_BYTES = 100_000_000  # a description lists every column, and there may be 200,000
_SLOWEST_RATE = 20_000
_CHUNK_BYTES = 2**16
_MAX_STRIKES = 3  # addresses in a row that fail every attempt, before their host is given up
_TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504}

Reply = TypeVar("Reply", bound=BaseModel)


class FetchError(Exception):
    """Why an address gave no file."""


class WrongHash(FetchError):
    """The bytes arrived, and are not the expected ones."""


class Transient(FetchError):
    """A failure that another attempt may not meet."""

    retry_after = 0.0  # the seconds that the server asked us to wait


class Unreachable(Transient):
    """No connection was made."""


class GivenUp(FetchError):
    """The address was not tried, because its host has failed before."""


# What a server means by a status and the start of the body, if it has errors of its own.
Explain = Callable[[int, bytes], FetchError | None]


@dataclass
class Downloader:
    """Remembers how hosts behave, so that a dead one costs one wait and not one for each file."""

    answered: set[str] = field(default_factory=set)
    strikes: Counter[str] = field(default_factory=Counter)
    address: str = ""  # of the latest request, which a failure names

    def json(self, url: str, shape: type[Reply], explain: Explain | None = None) -> Reply:
        return parsed(self.get(url, MAX_REPLY_BYTES, explain), shape)

    def get(self, url: str, max_bytes: int = limits.BYTES, explain: Explain | None = None) -> bytes:
        if not is_web_address(url):
            raise FetchError(f"the reply names {url!r}, which is not an http or https address")
        self.address, host = url, urlsplit(url).netloc
        if self.strikes[host] >= _MAX_STRIKES:
            raise GivenUp(host)
        # urllib3's own `Retry` would not repeat a transfer that breaks after the headers.
        pauses = iter(PAUSES)
        while True:
            try:
                content = _attempt(url, max_bytes, explain)
            except Transient as failure:
                is_dead = isinstance(failure, Unreachable) and host not in self.answered
                if is_dead or failure.retry_after > MAX_PAUSE:
                    self.strikes[host] = _MAX_STRIKES
                    raise
                if (pause := next(pauses, None)) is None:
                    self.strikes[host] += 1
                    raise FetchError(f"{failure} ({len(PAUSES) + 1} attempts)") from failure
                time.sleep(max(pause, failure.retry_after))
            else:
                self.answered.add(host)
                self.strikes[host] = 0
                if not content:
                    raise FetchError("the reply is empty")
                return content


def _attempt(url: str, max_bytes: int, explain: Explain | None) -> bytes:
    """A socket's time-out starts again with every byte, so a thread sets the deadline."""
    outcome: Future[None] = Future()

    def transfer() -> None:
        try:
            _transfer(url, body, max_bytes, explain)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error if isinstance(error, FetchError) else _explained(error))

    with io.BytesIO() as body:  # closing it ends an abandoned transfer at its next write
        Thread(target=transfer, daemon=True).start()
        start = time.monotonic()
        while not wait([outcome], timeout=0.1).done:
            progress.update(f"Downloading {url} ({body.tell() / 1e6:.1f} MB)")
            allowed = TOTAL_SECONDS + body.tell() // _SLOWEST_RATE
            if time.monotonic() - start > allowed:
                raise Transient(f"timed out: not finished within {allowed:g} s")
        outcome.result()
        return body.getvalue()


def _transfer(url: str, body: io.BytesIO, max_bytes: int, explain: Explain | None) -> None:
    with requests.get(url, stream=True, timeout=(CONNECT_SECONDS, SILENT_SECONDS)) as response:
        if not response.ok:
            own = explain and explain(
                response.status_code, response.raw.read(_CHUNK_BYTES, decode_content=True)
            )
            raise own or _refusal(response)
        # Some servers call a .gz file "gzip-encoded". Its hash is that of the packed bytes.
        unpack = not urlsplit(url).path.endswith(".gz")
        for chunk in response.raw.stream(_CHUNK_BYTES, decode_content=unpack):
            body.write(chunk)
            if body.tell() > max_bytes:
                raise FetchError(f"the download is larger than {max_bytes:,} bytes")


def _refusal(response: requests.Response) -> FetchError:
    status = f"HTTP {response.status_code} {response.reason}"
    if response.status_code not in _TRANSIENT_STATUSES:
        return FetchError(status)
    seconds = 0.0
    with suppress(KeyError, urllib3.exceptions.InvalidHeader):
        seconds = urllib3.Retry().parse_retry_after(response.headers["Retry-After"])
    failure = Transient(f"{status}; the server asks to wait {seconds:.0f} s" if seconds else status)
    failure.retry_after = seconds
    return failure


def _explained(error: BaseException) -> FetchError:
    """The real cause, which the HTTP libraries wrap in several errors of their own."""
    chain = [error]
    while inner := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(inner)
    kinds = {type(link).__name__ for link in chain}
    cause = getattr(chain[-1], "strerror", None) or str(chain[-1])
    if "ProxyError" in kinds:
        return Unreachable(f"cannot connect through the proxy: {cause}")
    if "MaxRetryError" in kinds:  # urllib3 raises it only for what precedes the request
        return Unreachable(f"cannot connect: {cause}")
    if "ReadTimeoutError" in kinds:
        return Transient(f"timed out: the server sent nothing for {SILENT_SECONDS:g} s")
    if "ProtocolError" in kinds:
        return Transient(f"the download was cut short: {cause}")
    return FetchError(cause)


def parsed(content: bytes, shape: type[Reply]) -> Reply:
    try:
        return shape.model_validate_json(content)
    except ValidationError as error:
        raise FetchError(f"the reply does not have the expected form ({invalid(error)})") from error
