"""Columns of text in Arrow's memory, where a cell is never a Python object."""

import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mqsrun.datasets import limits
from mqsrun.schema.cells import Cells, Plain

BATCH = 100_000  # the most cells that are Python objects at one time
_PROBE = 256  # cells that are tried first, as a cast is slow to fail on a whole column of words
_POOL = pa.system_memory_pool()  # what it frees, NumPy can use again
_FLOAT = pc.CastOptions(pa.float64())


class ArrowCells(Cells):
    """Its distinct texts are found only when they are needed. Measurements seldom need them."""

    __slots__ = ("_array", "_coded", "_part")

    def __init__(self, texts: pa.Array | pa.ChunkedArray, part: range | None = None) -> None:
        """The columns of a wide table are parts of one array, as each array takes 500 bytes."""
        self._array, self._part = texts, part or range(len(texts))
        self._coded: Cells | None = None

    @property
    def _written(self) -> pa.Array | pa.ChunkedArray:
        return self._array.slice(self._part.start, len(self._part))

    @property
    def texts(self) -> tuple[str, ...]:  # type: ignore[override]
        return self._cells().texts

    @property
    def codes(self) -> np.ndarray:  # type: ignore[override]
        return self._cells().codes

    def _cells(self) -> Cells:
        if self._coded is None:
            texts, codes = _encoded(self._written, exact=False)
            self._coded = Cells.coded(texts, codes)
        return self._coded

    def __len__(self) -> int:
        return len(self._part)

    def take(self, rows: np.ndarray | slice) -> Cells:
        written = self._written
        return ArrowCells(written[rows] if isinstance(rows, slice) else written.take(rows))

    def tolist(self, rows: slice = slice(None)) -> list[str]:
        return [text or "" for text in _tidied(self._written[rows].to_pylist())]

    def equals(self, text: str) -> np.ndarray:
        if self._coded is not None or not text.isascii():
            return super().equals(text)
        return np.asarray(pc.fill_null(pc.equal(as_arrow(self), text), False))

    def is_blank(self) -> np.ndarray:
        return np.asarray(pc.fill_null(pc.equal(as_arrow(self), ""), True))

    def plain_numbers(self, mark: str | None, missing: tuple[str, ...]) -> Plain | None:
        texts = self._written
        gaps: tuple[str, ...] = ()
        if (values := _floats(texts, mark)) is None or not np.isfinite(values).all():
            markers = pa.array(missing, pa.string())
            if _floats(_without(texts[:_PROBE], markers), mark) is None:
                return None
            if (values := _floats(texts := _without(texts, markers), mark)) is None:
                return None
            if np.isfinite(values).sum() != len(texts) - texts.null_count or np.isnan(values).all():
                return None
            found = as_arrow(self).filter(texts.is_null()).unique().to_pylist()
            gaps = tuple(marker for marker in missing if marker in found)
        is_whole = values == np.floor(values)
        n_whole = np.count_nonzero(is_whole)
        if n_whole and _has_code(texts.filter(is_whole), values[is_whole]):
            return None
        return Plain(values, gaps, has_fractions=n_whole < len(texts) - texts.null_count)


def _floats(texts: pa.Array, mark: str | None) -> np.ndarray | None:
    """None unless all are numbers, with the given decimal mark or none."""
    if len(texts) > _PROBE and _floats(texts[:_PROBE], mark) is None:
        return None
    if mark != "." and pc.any(pc.match_substring(texts, ".")).as_py():
        return None
    with suppress(pa.ArrowInvalid):
        texts = pc.replace_substring(texts, ",", ".") if mark == "," else texts
        numbers = pc.call_function("cast", [texts], _FLOAT, _POOL)
        parts = numbers.chunks if isinstance(numbers, pa.ChunkedArray) else [numbers]
        return np.concatenate([[], *(part.to_numpy(zero_copy_only=False) for part in parts)])
    return None


def _without(texts: pa.Array, markers: pa.Array) -> pa.Array:
    texts = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.is_in(texts, markers), None, texts)


def _has_code(texts: pa.Array, values: np.ndarray) -> bool:
    """Whether there may be a text like 01, or one with more digits than a float has."""
    padded = pc.and_(pc.starts_with(texts, "0"), pc.ascii_is_decimal(texts))
    longest = pc.max(pc.binary_length(texts.filter(padded))).as_py() or 0
    return longest > 1 or np.abs(values).max() >= 1e15


def as_arrow(cells: Cells) -> pa.Array | pa.ChunkedArray:
    if isinstance(cells, ArrowCells):
        return pc.utf8_trim_whitespace(cells._written)
    return pa.array(cells.texts, pa.string()).take(pa.array(cells.codes, mask=cells.codes < 0))


def gather(
    source: str,
    rows: Iterable[tuple[int, Sequence[str | None]]],
    width: int,
    *,
    exact: bool = False,
    transpose: bool = False,
) -> tuple[list[Cells], np.ndarray]:
    """The columns of rows that have `width` cells, and each row's line.

    A cell that is None is null. Spaces around a cell are removed unless `exact`. With `transpose`,
    each row becomes a column.
    """
    rows, lines = iter(rows), array("i")
    batches: list = []  # of codes or of texts
    code_of: dict[str | None, int] = {}
    is_coded = True
    while True:
        cells: list[str | None] = []
        for line, row in islice(rows, BATCH // width + 1):
            lines.append(line)
            cells += row
        if not cells:
            break
        limits.check_shape(source, len(lines), width, transpose=transpose)
        batch = pa.array(cells, pa.string(), memory_pool=_POOL)
        if not batches:  # where texts seldom recur, to number them would cost more than it saves
            is_coded = (
                exact
                or len(batch) < BATCH
                or 10 * len(pc.unique(batch, memory_pool=_POOL)) < len(batch)
            )
        if is_coded:
            texts, codes = _encoded(batch, exact)
            known = [code_of.setdefault(text, len(code_of)) for text in texts]
            batch = np.array(known, np.min_scalar_type(len(code_of))).take(codes)
        batches.append(batch)
    if not batches:
        return [Cells.of([])] * (0 if transpose else width), np.array(lines)
    if is_coded:
        columns = _matrix(batches, width, transpose)
        return list(Cells.columns(list(code_of), columns)), np.array(lines)
    flat, length = pa.concat_arrays(batches, _POOL), width if transpose else len(lines)
    batches.clear()
    if not transpose:
        by_column = np.arange(len(flat), dtype=np.int32).reshape(-1, width).T.ravel()
        flat = pc.take(flat, by_column, memory_pool=_POOL)
    starts = range(0, len(flat), length)
    return [ArrowCells(flat, range(start, start + length)) for start in starts], np.array(lines)


def _matrix(batches: list[np.ndarray], width: int, transpose: bool) -> np.ndarray:
    """A row for each column of the table. Each batch is freed once it is copied."""
    shape = sum(map(len, batches)) // width, width
    matrix, end = np.empty(shape, batches[-1].dtype), shape[0]
    while batches:
        rows = batches.pop().reshape(-1, width)
        matrix[end - len(rows) : end] = rows
        end -= len(rows)
    return matrix if transpose else matrix.T


def _encoded(written: pa.Array, exact: bool) -> tuple[list[str | None], np.ndarray]:
    encoded = pc.dictionary_encode(written, "encode", memory_pool=_POOL)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    texts = encoded.dictionary.to_pylist()
    return texts if exact else _tidied(texts), encoded.indices.to_numpy()


def _tidied(texts: list[str | None]) -> list[str | None]:
    return [text and unicodedata.normalize("NFC", text.strip()) for text in texts]
