"""A column of text. Each distinct text is held once, so that it is also read only once."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np
import pandas as pd

Values: TypeAlias = pd.Categorical | np.ndarray  # of floats, datetimes or timedeltas

NULL = -1  # the code of a cell that its format marks as missing
FEW = 64  # columns with no more texts than this often have the very same ones, as markers do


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

    def tolist(self, rows: slice = slice(None)) -> list[str]:
        """A null is an empty text."""
        return [self.texts[code] if code >= 0 else "" for code in self.codes[rows].tolist()]

    def counts(self) -> dict[str, int]:
        found = np.bincount(self.codes + 1, minlength=len(self.texts) + 1)
        return dict(zip(self.texts, found[1:].tolist(), strict=True))

    def among(self, texts: Collection[str]) -> np.ndarray:
        """Whether each cell is one of these texts, or null."""
        return np.array([*(text in texts for text in self.texts), True]).take(self.codes)

    def spread(self, by_text: Values) -> Values:
        """Each cell's value, from a value for each text and a last one for a null."""
        if isinstance(by_text, np.ndarray):
            return by_text.take(self.codes)
        codes = by_text.codes.take(self.codes)
        return pd.Categorical.from_codes(codes, dtype=by_text.dtype, validate=False)

    def categorical(self) -> pd.Categorical:
        return categorical(self.codes, self.texts)

    def plain_numbers(
        self, mark: str | None, missing: tuple[str, ...]
    ) -> tuple[np.ndarray, tuple[str, ...]] | None:
        """A short cut for subclasses: the numbers and the markers found, if no text is unusual."""
        return None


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
