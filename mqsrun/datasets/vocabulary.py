"""The texts of a table's cells. Each cell is stored as a small code for its text.

The codes of a hundred million cells fit in memory, where their strings would not. What a text
means, such as its number, is worked out once for the whole table. A column then costs only a few
array look-ups.
"""

import unicodedata
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from mqsrun.datasets import limits, numerals
from mqsrun.errors import InputError

NULL = 0  # the code of a cell that its format marks as missing; its text is empty
BATCH = 100_000  # the most texts that are Python objects at one time
# A text that is in several batches gets one code, if the table has no more texts than this. A table
# with more holds measurements, which seldom recur, so merging would cost time and save little.
_MAX_MERGED = 500_000
# With no more texts than this, as in a table of markers, many columns have the very same ones.
_MAX_COUNTED = 4096

Row = tuple[int, list[str]]  # the line that it starts on, and its cells
_Ranking = tuple[np.ndarray, tuple[str, ...]]  # of some codes: their ranks, and the sorted texts


class Vocabulary:
    """The text of each code. A text may have several codes, as a file is read in batches."""

    def __init__(self, texts: np.ndarray) -> None:
        self.texts = texts
        self._numbers: dict[str, np.ndarray] = {}
        self._masks: dict[frozenset[str], np.ndarray] = {}
        self._rankings: dict[tuple[bytes, frozenset[str]], _Ranking] = {}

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
        if len(self.texts) > _MAX_COUNTED:
            inverse, used = pd.factorize(codes)
            ranks, categories = self._ranked(used, markers)
            return categorical(ranks[inverse], categories)
        used = np.bincount(codes).nonzero()[0]
        if (key := (used.tobytes(), markers)) not in self._rankings:
            self._rankings[key] = self._ranked(used, markers)
        ranks, categories = self._rankings[key]
        rank_of = np.empty(len(self.texts), np.int16)  # wide enough for `_MAX_COUNTED` texts
        rank_of[used] = ranks
        return categorical(rank_of.take(codes), categories)  # `take` is quicker than an index

    def _ranked(self, used: np.ndarray, markers: frozenset[str]) -> _Ranking:
        texts, absent = self.decode(used), self.missing(markers)[used].tolist()
        categories = sorted({text for text, gap in zip(texts, absent, strict=True) if not gap})
        rank = {text: index for index, text in enumerate(categories)}
        return np.where(absent, -1, [rank.get(text, -1) for text in texts]), tuple(categories)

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


class _Batch(NamedTuple):
    joined: str  # its distinct texts; one string is far smaller than many
    size: int
    codes: np.ndarray  # count from 1 within the batch


def gather(
    source: str,
    rows: Iterable[tuple[int, Sequence[str | None]]],
    width: int,
    *,
    exact: bool = False,
    last_line: int = 0,
    transpose: bool = False,
) -> tuple[Vocabulary, np.ndarray, np.ndarray]:
    """Rows of `width` cells as a vocabulary, a matrix of its codes, and each row's line.

    A cell that is None is missing. Spaces around a cell are removed unless `exact`. Given the
    file's `last_line`, a table that is too large is refused at its start. With `transpose`, the
    limits apply to the transposed table.
    """
    limits.check_shape(source, 1, width, transpose=transpose)
    rows, lines, batches = iter(rows), array("i"), []
    while True:
        cells: list[str | None] = []
        for line, row in islice(rows, BATCH // width + 1):
            lines.append(line)
            cells += row
        if not cells:
            break
        expected = max(len(lines), last_line - lines[0] + 1)
        limits.check_shape(source, expected, width, transpose=transpose)
        batches.append(_encoded(np.fromiter(cells, object, len(cells)).reshape(-1, width), exact))
    if not lines:
        raise InputError(f"{source}: there is a header but no rows")
    return *_joined(batches, (len(lines), width)), np.array(lines)


def _encoded(cells: np.ndarray, exact: bool) -> _Batch:
    codes, texts = pd.factorize(cells.ravel())
    joined = numerals.BETWEEN.join(texts.tolist() if exact else map(str.strip, texts.tolist()))
    codes = (codes + 1).astype(np.min_scalar_type(len(texts))).reshape(cells.shape)
    return _Batch(unicodedata.normalize("NFC", joined), len(texts), codes)


def _joined(batches: list[_Batch], shape: tuple[int, int]) -> tuple[Vocabulary, np.ndarray]:
    texts = np.empty(1 + sum(batch.size for batch in batches), np.dtypes.StringDType())
    codes = np.empty(shape, np.min_scalar_type(len(texts)), order="F")
    row, first = 0, NULL + 1
    while batches:  # each is freed once it is copied
        batch = batches.pop(0)
        texts[first : first + batch.size] = batch.joined.split(numerals.BETWEEN)
        renumbered = np.r_[NULL, first : first + batch.size].astype(codes.dtype)
        codes[row : row + len(batch.codes)] = renumbered.take(batch.codes)
        row, first = row + len(batch.codes), first + batch.size
    if len(texts) > _MAX_MERGED:
        return Vocabulary(texts), codes
    merged, distinct = pd.factorize(texts[1:].astype(object))
    renumbered = np.r_[NULL, merged + 1].astype(np.min_scalar_type(len(distinct)))
    return Vocabulary(np.array(["", *distinct], texts.dtype)), renumbered[codes]
