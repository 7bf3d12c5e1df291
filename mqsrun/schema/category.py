"""Categories, and truth values, which are the two categories that have many spellings."""

from collections.abc import Collection, Sequence
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from mqsrun.phrases import listed
from mqsrun.schema import spelling
from mqsrun.schema.cells import NULL, Cells, categorical
from mqsrun.schema.kind import Hints, Kind, Misfit


class Category(Kind):
    """Sorted as text, unless there are `levels`. The values that were found are not kept here."""

    kind: Literal["category"] = "category"
    merged: dict[str, str] = Field(
        default={}
    )  # the learned column's other spellings, and their values
    levels: tuple[str, ...] | None = None  # as declared; no other value is allowed
    ordered: bool = False

    @classmethod
    def learn(cls, texts: Collection[str], hints: Hints) -> Self:
        """Of the spellings of one value, the first gives it its name."""
        return cls(merged=spelling.merged(texts))

    def convert(self, texts: Sequence[str | None], hints: Hints) -> pd.Categorical:
        names = [text and self.merged.get(text, text) for text in texts]
        if self.levels is None:
            return Cells.coded(names, np.arange(len(names))).categorical()
        rank = {level: index for index, level in enumerate(self.levels)}
        level_of = spelling.matcher(self.levels)
        for name in names:
            if name is not None and level_of(name) not in rank:
                raise Misfit(name, f"is not among the declared levels: {listed(self.levels)}")
        codes = np.array([NULL if name is None else rank[level_of(name)] for name in names])
        values = categorical(codes, self.levels)
        return values.as_ordered() if self.ordered else values


class Truth(Kind):
    """Two categories, named as in the learned column. New cells may use any other truth words."""

    kind: Literal["truth"] = "truth"
    false: str
    true: str
    merged: dict[str, str] = Field(default={})  # as in `Category`

    @classmethod
    def learn(cls, texts: Collection[str], hints: Hints) -> Self:
        """From texts that spell true and false."""
        merged = spelling.merged(texts)
        false, true = sorted(set(texts) - set(merged), key=lambda text: bool(spelling.truth(text)))
        return cls(false=false, true=true, merged=merged)

    def convert(self, texts: Sequence[str | None], hints: Hints) -> pd.Categorical:
        name_of = spelling.matcher((self.false, self.true))
        names = [text and name_of(text) for text in texts]
        return Cells.coded(names, np.arange(len(names))).categorical()
