"""A column of text. Each distinct text is held once, so that it is also read only once."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias, TypeVar

import numpy as np
import pandas as pd

Values: TypeAlias = pd.Categorical | np.ndarray  # of floats, datetimes or timedeltas
Plain: TypeAlias = tuple[np.ndarray, tuple[str, ...]]  # numbers, and the markers among them
Result = TypeVar("Result")

NULL = -1  # the code of a cell that its format marks as missing
_FEW = 64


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
        distinct, ranks = _ranks(tuple(texts))
        return Cells(distinct, ranks.take(codes))

    @staticmethod
    def columns(texts: Sequence[str | None], columns: Iterable[np.ndarray]) -> Iterator["Cells"]:
        """From codes into one list of texts, of which each column uses a part."""
        texts, place = [None, *texts], np.empty(len(texts) + 1, np.intp)
        for codes in (codes.astype(np.intp) - NULL for codes in columns):
            is_dense = len(texts) < 8 * len(codes)  # then counting is quicker than sorting
            used = np.bincount(codes).nonzero()[0] if is_dense else np.unique(codes)
            place[used] = np.arange(len(used))
            yield Cells.coded([texts[code] for code in used.tolist()], place.take(codes))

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
        return self.codes == (*self.texts, text).index(text)  # no cell has the last code

    def is_blank(self) -> np.ndarray:
        return self.equals("") | (self.codes == NULL)

    def spread(self, by_text: Values) -> Values:
        """Each cell's value, from a value for each text and a last one for a null."""
        if isinstance(by_text, np.ndarray):
            return by_text.take(self.codes)
        codes = by_text.codes.take(self.codes)
        return pd.Categorical.from_codes(codes, dtype=by_text.dtype, validate=False)

    def categorical(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.codes, dtype=_dtype(self.texts), validate=False)

    def plain_numbers(self, mark: str | None, missing: tuple[str, ...]) -> Plain | None:
        """A short cut that a subclass may offer. With no `mark`, only whole numbers are plain."""
        return None


def as_categories(values: Values) -> pd.Categorical:
    if isinstance(values, pd.Categorical):
        return values
    codes, distinct = pd.factorize(values, sort=True)
    return pd.Categorical.from_codes(codes, dtype=_dtype(tuple(distinct.tolist())), validate=False)


def shared(function: Callable[..., Result]) -> Callable[..., Result]:
    """Remember a function of a column's texts, if they are few. Markers often have the same."""
    cached = lru_cache(maxsize=4096)(function)
    return lambda texts, *rest: (cached if len(texts) <= _FEW else function)(texts, *rest)


@shared
def _dtype(categories: tuple[str | float, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(categories, dtype=None if categories else str))


@shared
def _ranks(texts: tuple[str | None, ...]) -> tuple[tuple[str, ...], np.ndarray]:
    """The distinct texts in order, and the place of each given one. A last place serves `NULL`."""
    distinct = tuple(sorted(text for text in dict.fromkeys(texts) if text is not None))
    rank: dict[str | None, int] = {text: index for index, text in enumerate(distinct)}
    ranks = [*(rank.get(text, NULL) for text in texts), NULL]
    return distinct, np.array(ranks, np.min_scalar_type(-len(distinct) - 2))
