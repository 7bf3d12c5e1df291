"""The texts of a table's cells. Each cell is stored as a small code for its text.

Whatever is asked of a text, such as its number, is worked out once for the whole table. A column
then costs a few array look-ups, so that time follows the cells and not the columns.
"""

from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from mqsrun.datasets.parsing import numerals

NULL = 0  # the code of a cell that its format marks as missing; its text is empty
BATCH = 100_000  # the most texts that are Python objects at one time


class Vocabulary:
    """The text of each code. A text may have several codes, as a file is read in batches."""

    def __init__(self, texts: np.ndarray) -> None:
        self.texts = texts
        self._numbers: dict[str, np.ndarray] = {}
        self._masks: dict[frozenset[str], np.ndarray] = {}

    @cached_property
    def traits(self) -> np.ndarray:
        """For each code, the bits of `numerals.traits`."""
        parts = [numerals.traits(self.texts[batch].tolist()) for batch in self._batches()]
        return np.concatenate(parts)

    def decode(self, codes: np.ndarray) -> list[str]:
        return self.texts[codes.astype(np.intp)].tolist()  # NumPy 2.0 fails on narrower indices

    def numbers(self, mark: str) -> np.ndarray:
        """For each code, its number with this decimal mark, or NaN."""
        if mark not in self._numbers:
            values = self._numbers[mark] = np.full(len(self.texts), np.nan)
            for batch in self._batches():
                fits = self.traits[batch] & numerals.FITS[mark] > 0
                values[batch][fits] = numerals.numbers(self.texts[batch][fits].tolist(), mark)
        return self._numbers[mark]

    def missing(self, markers: frozenset[str]) -> np.ndarray:
        """For each code, whether it is null or one of these markers."""
        if markers not in self._masks:
            mask = self._masks[markers] = np.zeros(len(self.texts), bool)
            words = self.traits & numerals.NUMBER == 0
            searched = slice(None) if any(map(numerals.is_number, markers)) else words
            mask[searched] = among(self.texts[searched], markers)
            mask[NULL] = True
        return self._masks[markers]

    def categorical(self, codes: np.ndarray, markers: frozenset[str]) -> pd.Categorical:
        """With the categories sorted as text, and the markers missing."""
        inverse, used = pd.factorize(codes)
        texts, absent = self.decode(used), self.missing(markers)[used].tolist()
        categories = sorted({text for text, gap in zip(texts, absent, strict=True) if not gap})
        rank = {text: index for index, text in enumerate(categories)}
        ranks = np.where(absent, -1, [rank.get(text, -1) for text in texts])
        return categorical(ranks[inverse], tuple(categories))

    def _batches(self) -> Iterator[slice]:
        return (slice(start, start + BATCH) for start in range(0, len(self.texts), BATCH))


def among(texts: list[str] | np.ndarray, wanted: Collection[str]) -> np.ndarray:
    """A mask over `texts`. np.isin would pad a list of strings to the length of the longest."""
    return np.fromiter(map(set(wanted).__contains__, texts), bool, len(texts))


def categorical(codes: np.ndarray, categories: tuple[str | float, ...]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, dtype=_dtype(categories), validate=False)


def _dtype(categories: tuple[str | float, ...]) -> pd.CategoricalDtype:
    """Making a dtype takes longer than reading a short column, and many columns share theirs."""
    return (_shared_dtype if len(categories) <= 100 else _new_dtype)(categories)


def _new_dtype(categories: tuple[str | float, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(categories, dtype=None if categories else str))


_shared_dtype = lru_cache(maxsize=1024)(_new_dtype)
