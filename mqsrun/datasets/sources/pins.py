"""Data sets named by a repository's number, such as uci:53, and what is recorded about them.

The first fetch writes a pin: the data's hash, and what the repository said of the columns. From
then on only the pin counts, so a change at the repository cannot change a study.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, ValidationError, field_validator

from mqsrun.datasets.sources.cache import File, NotFetched, data_folder, is_web_address
from mqsrun.errors import InputError

SHA256 = r"^[0-9a-fA-F]{64}$"
_ENDINGS = {"uci": "csv", "openml": "arff"}


class Pin(BaseModel):
    url: str
    sha256: Annotated[str, Field(pattern=SHA256)]
    title: str
    credit: str
    targets: list[str]
    features: list[str]  # every other column is an ID or a remark, and is left out
    nominal: list[str] = []  # these three are for a file that does not declare them itself
    numeric: list[str] = []
    missing: list[str] | None = None
    warnings: list[str] = []

    @field_validator("url")
    @classmethod
    def _on_the_web(cls, url: str) -> str:
        if not is_web_address(url):
            raise ValueError("must be an http or https address")
        return url


@dataclass(frozen=True)
class RepositoryId:
    repository: str
    number: int

    @classmethod
    def parse(cls, name: str) -> Self | None:
        """None if the name does not start with a repository's."""
        repository, colon, number = (part.strip() for part in name.casefold().partition(":"))
        if not colon or repository not in _ENDINGS:
            return None
        if not re.fullmatch(r"[0-9]{1,9}", number):
            raise InputError(
                f"{name!r}: give the number from the address of the data set's web page, as in "
                "uci:53 or openml:31"
            )
        return cls(repository, int(number))

    def __str__(self) -> str:
        return f"{self.repository}:{self.number}"

    @property
    def pin_path(self) -> Path:
        return data_folder() / f"{self.repository}-{self.number}.json"

    def pin(self) -> Pin:
        try:
            return Pin.model_validate_json(self.pin_path.read_bytes())
        except FileNotFoundError:
            raise NotFetched(
                f"the data set {self} is not here; `mqsrun fetch {self}` downloads it"
            ) from None
        except OSError as error:
            raise InputError(f"{self.pin_path}: cannot be read: {error.strerror}") from error
        except ValidationError:
            raise InputError(
                f"{self.pin_path} is damaged; delete it and run `mqsrun fetch {self}`"
            ) from None

    def file(self, pin: Pin) -> File:
        name = f"{self.pin_path.stem}.{_ENDINGS[self.repository]}"
        return File(name, pin.sha256, (pin.url,))


def pinned() -> list[RepositoryId]:
    """Those that have been fetched."""
    names = (path.stem for path in data_folder().glob("*.json"))
    found = (re.fullmatch(rf"({'|'.join(_ENDINGS)})-([0-9]+)", name) for name in sorted(names))
    return [RepositoryId(match[1], int(match[2])) for match in found if match]
