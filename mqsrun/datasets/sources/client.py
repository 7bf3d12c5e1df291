"""What a repository's module uses to ask its questions."""

from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from mqsrun.datasets import limits
from mqsrun.datasets.sources.cache import is_web_address
from mqsrun.datasets.sources.download import Downloader, Explain, Failure

MAX_REPLY_BYTES = 100_000_000  # a description lists every column, and there may be 200,000

Reply = TypeVar("Reply", bound=BaseModel)


@dataclass
class Client:
    downloader: Downloader
    address: str = ""  # the latest one asked, which a failure is reported under
    explain: Explain | None = None

    def json(self, url: str, shape: type[Reply]) -> Reply:
        return parsed(self.data(url, MAX_REPLY_BYTES), shape)

    def data(self, url: str, max_bytes: int = limits.BYTES) -> bytes:
        if not is_web_address(url):
            raise Failure(f"the reply names {url!r}, which is not an http or https address")
        self.address = url
        if content := self.downloader.get(url, max_bytes, self.explain):
            return content
        raise Failure("the reply is empty")


def parsed(content: bytes, shape: type[Reply]) -> Reply:
    try:
        return shape.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise Failure(f"the reply does not have the expected form ({cause})") from error
