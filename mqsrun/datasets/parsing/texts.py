"""Gathering rows of text into a matrix of codes, small enough for a hundred million cells."""

import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from mqsrun.datasets import limits
from mqsrun.datasets.parsing.numerals import BETWEEN
from mqsrun.datasets.parsing.vocabulary import BATCH, NULL, Vocabulary
from mqsrun.errors import InputError

Row = tuple[int, list[str]]  # the line that it starts on, and its cells

# Up to this many texts, those that recur in several batches get one code. More are measurements,
# which seldom recur.
_MAX_MERGED = 500_000


class Texts(NamedTuple):
    """The cell in row i and column j is `vocabulary.texts[codes[i, j]]`."""

    vocabulary: Vocabulary
    codes: np.ndarray

    def column(self, column: int) -> list[str]:
        return self.vocabulary.decode(self.codes[:, column])

    def is_blank(self, column: int) -> bool:
        return bool(self.vocabulary.missing(frozenset([""]))[self.codes[:, column]].all())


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
) -> tuple[Texts, np.ndarray]:
    """Rows of `width` cells as `Texts`, and each row's line. A cell that is None is missing.

    Spaces around a cell are removed unless `exact`. Given the file's `last_line`, a table that is
    too large is refused at its start. With `transpose`, the limits apply to the transposed table.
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
        batches.append(_encoded(np.array(cells, dtype=object).reshape(-1, width), exact))
    if not lines:
        raise InputError(f"{source}: there is a header but no rows")
    return _joined(batches, (len(lines), width)), np.array(lines)


def _encoded(cells: np.ndarray, exact: bool) -> _Batch:
    codes, texts = pd.factorize(cells.ravel())
    joined = BETWEEN.join(texts.tolist() if exact else map(str.strip, texts.tolist()))
    codes = (codes + 1).astype(np.min_scalar_type(len(texts))).reshape(cells.shape)
    return _Batch(unicodedata.normalize("NFC", joined), len(texts), codes)


def _joined(batches: list[_Batch], shape: tuple[int, int]) -> Texts:
    texts = np.empty(1 + sum(batch.size for batch in batches), np.dtypes.StringDType())
    codes = np.empty(shape, np.min_scalar_type(len(texts)), order="F")
    row, first = 0, NULL + 1
    while batches:  # each is freed once it is copied
        batch = batches.pop(0)
        texts[first : first + batch.size] = batch.joined.split(BETWEEN)
        renumbered = np.r_[NULL, first : first + batch.size].astype(codes.dtype)
        codes[row : row + len(batch.codes)] = renumbered[batch.codes]
        row, first = row + len(batch.codes), first + batch.size
    if len(texts) > _MAX_MERGED:
        return Texts(Vocabulary(texts), codes)
    merged, distinct = pd.factorize(texts[1:].astype(object))
    renumbered = np.r_[NULL, merged + 1].astype(np.min_scalar_type(len(distinct)))
    return Texts(Vocabulary(np.array(["", *distinct], texts.dtype)), renumbered[codes])
