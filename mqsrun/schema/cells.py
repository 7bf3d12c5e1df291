"""A column of text. Each distinct text is held once, so that it is also read only once."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

Values: TypeAlias = pd.Categorical | np.ndarray  # of floats, datetimes or timedeltas

NULL = -1  # the code of a cell that its format marks as missing
FEW = 64  # columns with no more texts than this often have the very same ones, as markers do


class Plain(NamedTuple):
    """A column that has only plain numbers and markers of missing ones."""

    values: np.ndarray
    gaps: tuple[str, ...]  # the markers that it has
    has_fractions: bool


class Cells:
    """The cell in row i is `texts[codes[i]]`. The texts are sorted, distinct, and all in use."""

    __slots__ = ("codes", "texts")

    def __init__(self, texts: tuple[str, ...], codes: np.ndarray) -> None:
        self.texts, self.codes = texts, codes

    @staticmethod
    def of(cells: Iterable[str | None]) -> "Cells":
        codes, texts = pd.factorize(np.fromiter(cells, object))
        return Cells.coded(texts.tolist(), codes)

    @staticmethod
    def coded(texts: Sequence[str | None], codes: np.ndarray) -> "Cells":
        """From texts that are all in use, but may be unsorted, repeated or None."""
        distinct, ranks = (_shared_ranks if len(texts) <= FEW else _ranks)(tuple(texts))
        return Cells(distinct, ranks.take(codes))

    @staticmethod
    def columns(texts: Sequence[str | None], columns: Iterable[np.ndarray]) -> Iterator["Cells"]:
        """From codes into one list of texts, of which each column uses a part."""
        for codes in columns:
            codes = codes.astype(np.intp)  # once, and not in each step below
            if codes.max(initial=0) < 8 * len(codes) and codes.min(initial=0) >= 0:
                used = np.bincount(codes).nonzero()[0]
                found = tuple([texts[code] for code in used.tolist()])
                distinct, ranks = (_shared_ranks if len(found) <= FEW else _ranks)(found)
                rank_of = np.empty(used[-1] + 1 if len(used) else 0, ranks.dtype)
                rank_of[used] = ranks[:-1]
                yield Cells(distinct, rank_of.take(codes))
            else:
                inverse, used = pd.factorize(codes)
                yield Cells.coded([None if c < 0 else texts[c] for c in used.tolist()], inverse)

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: np.ndarray | slice) -> "Cells":
        return next(Cells.columns(self.texts, [self.codes[rows]]))

    def map(self, new: Callable[[str], str | None]) -> "Cells":
        return Cells.coded(list(map(new, self.texts)), self.codes)

    def renamed(self, new: Mapping[str, str]) -> "Cells":
        return self.map(lambda text: new.get(text, text)) if new else self

    def without(self, markers: Collection[str]) -> "Cells":
        """With these texts null."""
        return self.map(lambda text: None if text in markers else text)

    def tolist(self, rows: slice = slice(None)) -> list[str]:
        """A null is an empty text."""
        return [self.texts[code] if code >= 0 else "" for code in self.codes[rows].tolist()]

    def counts(self) -> dict[str, int]:
        found = np.bincount(self.codes + 1, minlength=len(self.texts) + 1)
        return dict(zip(self.texts, found[1:].tolist(), strict=True))

    def equals(self, text: str) -> np.ndarray:
        return (
            self.codes == self.texts.index(text)
            if text in self.texts
            else np.zeros(len(self), bool)
        )

    def is_blank(self) -> np.ndarray:
        return self.equals("") | (self.codes == NULL)

    def spread(self, by_text: Values) -> Values:
        """Each cell's value, from a value for each text and a last one for a null."""
        if isinstance(by_text, np.ndarray):
            return by_text.take(self.codes)
        codes = by_text.codes.take(self.codes)
        return pd.Categorical.from_codes(codes, dtype=by_text.dtype, validate=False)

    def categorical(self) -> pd.Categorical:
        return categorical(self.codes, self.texts)

    def plain_numbers(self, mark: str | None, missing: tuple[str, ...]) -> Plain | None:
        """A short cut that a subclass may offer. With no `mark`, only whole numbers are plain."""
        return None


def as_categories(values: Values) -> pd.Categorical:
    if isinstance(values, pd.Categorical):
        return values
    codes, distinct = pd.factorize(values, sort=True)
    return categorical(codes, tuple(distinct.tolist()))


def categorical(codes: np.ndarray, categories: tuple[str | float, ...]) -> pd.Categorical:
    """Making a dtype takes longer than reading a short column, so columns share theirs."""
    dtype = (_shared_dtype if len(categories) <= FEW else _dtype)(categories)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def _dtype(categories: tuple[str | float, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(categories, dtype=None if categories else str))


def _ranks(texts: tuple[str | None, ...]) -> tuple[tuple[str, ...], np.ndarray]:
    """The distinct texts in order, and the place of each given one. A last place serves `NULL`."""
    distinct = tuple(sorted(text for text in dict.fromkeys(texts) if text is not None))
    rank: dict[str | None, int] = {text: index for index, text in enumerate(distinct)}
    ranks = [*(rank.get(text, NULL) for text in texts), NULL]
    return distinct, np.array(ranks, np.min_scalar_type(-len(distinct) - 2))


_shared_dtype = lru_cache(maxsize=4096)(_dtype)
_shared_ranks = lru_cache(maxsize=4096)(_ranks)
