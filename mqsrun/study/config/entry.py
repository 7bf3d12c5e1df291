"""What the parts of a config have in common."""

import re
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from mqsrun.errors import InputError
from mqsrun.study.config.document import Location

MAX_FOLDS = 10_000

Name = Annotated[str, Field(min_length=1, max_length=200)]
Text = Annotated[str, Field(min_length=1, max_length=4000)]
Folds = Annotated[int, Field(ge=2, le=MAX_FOLDS)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Entry(Section):
    """An item of `datasets`, `methods` or `metrics`."""

    name: Name
    _location: Location | None = PrivateAttr(None)  # None if it comes from the command line

    @property
    def is_in_file(self) -> bool:
        return self._location is not None

    def error(self, cause: object, *keys: str) -> InputError:
        return self._location.at(*keys).error(cause) if self._location else InputError(str(cause))


def is_reference(text: str) -> bool:
    """Whether the text names something to import, as "module:name" does."""
    return bool(re.fullmatch(r"[^:]+:[^:]+", text))
