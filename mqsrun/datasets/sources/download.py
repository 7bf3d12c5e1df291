"""Getting the bytes at an address, within bounds of time and size."""

import io
import time
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Thread
from urllib.parse import urlsplit

MAX_BYTES = 20_000_000
CONNECT_SECONDS = 5.0
SILENT_SECONDS = 15.0
TOTAL_SECONDS = 60.0
PAUSES = (0.5, 2.0)  # before the second and the third attempt
_MAX_STRIKES = 3  # addresses in a row that fail every attempt, before their host is given up
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}


class Failure(Exception):
    """Why an address gave no file."""


class Passing(Failure):
    """A failure that another attempt may not meet."""


class Unreachable(Passing):
    """No connection was made."""


class GivenUp(Failure):
    """The address was not tried, because its host has failed before."""


@dataclass
class Downloader:
    """Remembers how hosts behave, so that a dead one costs one wait and not one for each file."""

    answered: set[str] = field(default_factory=set)
    strikes: Counter[str] = field(default_factory=Counter)

    def get(self, url: str) -> bytes:
        host = urlsplit(url).netloc
        if self.strikes[host] >= _MAX_STRIKES:
            raise GivenUp(host)
        pauses = iter(PAUSES)
        while True:
            try:
                content = _attempt(url)
            except Passing as failure:
                if isinstance(failure, Unreachable) and host not in self.answered:
                    self.strikes[host] = _MAX_STRIKES
                    raise
                if (pause := next(pauses, None)) is None:
                    self.strikes[host] += 1
                    raise Failure(f"{failure} ({len(PAUSES) + 1} attempts)") from failure
                time.sleep(pause)
            else:
                self.answered.add(host)
                self.strikes[host] = 0
                return content


class _Body(io.BytesIO):
    def write(self, chunk: bytes) -> int:  # type: ignore[override]
        if self.tell() + len(chunk) > MAX_BYTES:
            raise Failure(f"the download is larger than {MAX_BYTES:,} bytes")
        return super().write(chunk)


def _attempt(url: str) -> bytes:
    """A socket's time-out starts again with every byte, so a thread sets the deadline."""
    from pooch import HTTPDownloader  # slow to import

    outcome: Future[bytes] = Future()

    def transfer() -> None:
        try:
            HTTPDownloader(timeout=(CONNECT_SECONDS, SILENT_SECONDS))(url, body, None)
            outcome.set_result(body.getvalue())
        except Exception as error:
            outcome.set_exception(error if isinstance(error, Failure) else _explained(error))

    with _Body() as body:  # closing it ends an abandoned transfer at its next write
        Thread(target=transfer, daemon=True).start()
        try:
            return outcome.result(TOTAL_SECONDS)
        except TimeoutError:
            raise Passing(f"timed out: not finished within {TOTAL_SECONDS:g} s") from None


def _explained(error: BaseException) -> Failure:
    """The real cause, which the HTTP libraries wrap in several errors of their own."""
    response = getattr(error, "response", None)
    if response is not None and response.status_code >= 400:
        kind = Passing if response.status_code in _PASSING_STATUSES else Failure
        return kind(f"HTTP {response.status_code} {response.reason}")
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
        return Passing(f"timed out: the server sent nothing for {SILENT_SECONDS:g} s")
    if "ProtocolError" in kinds:
        return Passing(f"the download was cut short: {cause}")
    return Failure(cause)
