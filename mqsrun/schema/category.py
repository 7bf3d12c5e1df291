"""Categories, and truth values, which are the two categories that have many spellings."""

from collections.abc import Collection
from typing import Literal, Self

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

    @classmethod
    def learn(cls, texts: Collection[str]) -> Self:
        """Of the spellings of one value, the first gives it its name."""
        return cls(merged=spelling.merged(texts))

    def convert(self, texts: list[str], hints: Hints) -> pd.Categorical:
        names = [self.merged.get(text, text) for text in texts]
        if self.levels is None:
            return Cells.of(names).categorical()
        names = list(map(spelling.matcher(self.levels), names))
        if strays := set(names).difference(self.levels):
            raise Misfit(min(strays), f"is not among the declared levels: {listed(self.levels)}")
        return pd.Categorical(names, pd.Index(self.levels, str), self.ordered)


class Truth(Kind):
    """Two categories, named as in the learned column. New cells may use any other truth words."""

    kind: Literal["truth"] = "truth"
    false: str
    true: str
    merged: dict[str, str] = Field(default={})  # as in `Category`

    @classmethod
    def learn(cls, texts: Collection[str]) -> Self:
        merged = spelling.merged(texts)
        false, true = sorted(set(texts) - set(merged), key=lambda text: bool(spelling.truth(text)))
        return cls(false=false, true=true, merged=merged)

    def convert(self, texts: list[str], hints: Hints) -> pd.Categorical:
        return Cells.of(map(spelling.matcher((self.false, self.true)), texts)).categorical()
