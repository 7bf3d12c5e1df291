"""An item of a config's `datasets`."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.catalogue import lookup
from mqsrun.errors import InputError
from mqsrun.study.config.entry import Entry, Name


class DatasetEntry(ReadOptions, Entry):
    path: Name | None = None  # without it, `name` is in the catalogue
    groups: Name | None = None  # a column; rows with equal values stay together in every split
    folds: Name | None = None  # a column that gives each row's fold
    holdout: Name | None = None  # a file of test rows

    @model_validator(mode="before")
    @classmethod
    def _name_it(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"path": given} if Path(given).suffix else {"name": given}
        if isinstance(given, dict) and isinstance(given.get("path"), str):
            return {"name": Path(given["path"]).stem} | given
        if isinstance(given, dict) and isinstance(given.get("name"), str):
            with suppress(InputError):  # a misspelt `path` is the likelier cause, and comes first
                return given | {"name": lookup(given["name"]).name}
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.path:
            lookup(self.name)
        if self.folds and self.holdout:
            raise ValueError("give either `folds` or `holdout`, not both")
        return self

    @property
    def options(self) -> ReadOptions:
        given = self.model_fields_set & set(ReadOptions.model_fields)
        return ReadOptions(**{key: getattr(self, key) for key in given})
