"""Categories. Truth values are two of them, which have many spellings."""

from typing import Literal

import pandas as pd
from pydantic import Field

from mqsrun.phrases import listed
from mqsrun.schema import spelling
from mqsrun.schema.cells import Cells
from mqsrun.schema.kind import Hints, Kind, Misfit


class Category(Kind):
    """Sorted as text, unless there are `levels`. The values that were found are not kept here."""

    kind: Literal["category"] = "category"
    merged: dict[str, str] = Field(default={})  # other spellings that it had, and their values
    levels: tuple[str, ...] | None = None  # as declared; no other value is allowed
    ordered: bool = False

    def convert(self, texts: list[str], hints: Hints) -> pd.Categorical:
        names = [self.merged.get(text, text) for text in texts]
        if self.levels is None:
            return Cells.of(names).categorical()
        names = list(map(spelling.matcher(self.levels), names))
        if strays := set(names).difference(self.levels):
            raise Misfit(min(strays), f"is not among the declared levels: {listed(self.levels)}")
        return pd.Categorical(names, pd.Index(self.levels, str), self.ordered)
