"""Columns of text in Arrow's memory, where a cell is never a Python object."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mqsrun.datasets import limits
from mqsrun.schema.cells import Cells, Plain
from mqsrun.schema.spelling import tidy

BATCH = 100_000  # the most cells that are Python objects at one time
POOL = pa.system_memory_pool()  # quicker to fill than Arrow's own, and shared with NumPy
_PROBE = 256  # cells that are tried first, as a cast is slow to fail on a whole column of words
_FLOAT = pc.CastOptions(pa.float64())


class ArrowCells(Cells):
    __slots__ = ("_array", "_part")

    def __init__(self, texts: pa.Array | pa.ChunkedArray, part: range | None = None) -> None:
        """The columns of a wide table are parts of one array, as each array takes 500 bytes."""
        self._array, self._part = texts, part or range(len(texts))

    def __getattr__(self, name: str) -> Any:
        """`texts` and `codes` are found on first use. Measurements seldom need them."""
        if name in Cells.__slots__:
            coded = Cells.coded(*_encoded(self._written, exact=False))
            self.texts, self.codes = coded.texts, coded.codes
        return object.__getattribute__(self, name)

    @property
    def _written(self) -> pa.Array | pa.ChunkedArray:
        return self._array.slice(self._part.start, len(self._part))

    def __len__(self) -> int:
        return len(self._part)

    def take(self, rows: np.ndarray | slice) -> Cells:
        written = self._written
        return ArrowCells(written[rows] if isinstance(rows, slice) else written.take(rows))

    def tolist(self, rows: slice = slice(None)) -> list[str]:
        return [tidy(text or "") for text in self._written[rows].to_pylist()]

    def equals(self, text: str) -> np.ndarray:
        if not text.isascii():  # an accent may have another spelling
            return super().equals(text)
        return np.asarray(pc.fill_null(pc.equal(as_arrow(self), text), False))

    def is_blank(self) -> np.ndarray:
        return np.asarray(pc.fill_null(pc.equal(as_arrow(self), ""), True))

    def plain_numbers(self, mark: str | None, missing: tuple[str, ...]) -> Plain | None:
        texts, gaps = self._written, []
        if (values := _floats(texts, mark)) is None:
            if (values := _floats(texts, mark, missing)) is None or np.isnan(values).all():
                return None
            texts = as_arrow(self)
            gaps = texts.filter(np.isnan(values)).unique().to_pylist()
        is_whole = values == np.floor(values)
        if is_whole.any() and _has_code(texts.filter(is_whole), values[is_whole]):
            return None
        return values, tuple(marker for marker in missing if marker in gaps)


def _floats(texts: pa.Array, mark: str | None, missing: Sequence[str] = ()) -> np.ndarray | None:
    """None unless each text is missing, or a finite number with the given decimal mark or none."""
    if len(texts) > _PROBE and _floats(texts[:_PROBE], mark, missing) is None:
        return None
    if missing:
        texts = pc.utf8_trim_whitespace(texts)
        texts = pc.if_else(pc.is_in(texts, pa.array(missing, pa.string())), None, texts)
    if mark != "." and pc.any(pc.match_substring(texts, ".")).as_py():
        return None
    with suppress(pa.ArrowInvalid):
        texts = pc.replace_substring(texts, ",", ".") if mark == "," else texts
        numbers = pc.call_function("cast", [texts], _FLOAT, POOL)
        parts = numbers.chunks if isinstance(numbers, pa.ChunkedArray) else [numbers]
        values = np.concatenate([[], *(part.to_numpy(zero_copy_only=False) for part in parts)])
        if np.count_nonzero(np.isfinite(values)) == len(texts) - texts.null_count:
            return values
    return None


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

    def next_batch() -> pa.Array:
        cells: list[str | None] = []
        for line, row in islice(rows, BATCH // width + 1):
            lines.append(line)
            cells += row
        limits.check_shape(source, len(lines), width, transpose=transpose)
        return pa.array(cells, pa.string(), memory_pool=POOL)

    first = next_batch()
    batches = chain([first], iter(next_batch, first[:0]))
    # Where texts seldom recur, to number them would cost more than it saves.
    if exact or len(first) < BATCH or 10 * len(pc.unique(first, memory_pool=POOL)) < len(first):
        texts, codes = _numbered(batches, exact)
        by_row = codes.reshape(-1, width)
        return list(Cells.columns(texts, by_row if transpose else by_row.T)), np.array(lines)
    flat = pa.concat_arrays(list(batches), POOL)
    if not transpose:
        by_column = np.arange(len(flat), dtype=np.int32).reshape(-1, width).T.ravel()
        flat = pc.take(flat, by_column, memory_pool=POOL)
    length = width if transpose else len(lines)
    starts = range(0, len(flat), length)
    return [ArrowCells(flat, range(start, start + length)) for start in starts], np.array(lines)


def _numbered(batches: Iterator[pa.Array], exact: bool) -> tuple[list[str | None], np.ndarray]:
    """The distinct texts, and each cell's place among them in as few bytes as will do."""
    code_of: dict[str | None, int] = {}
    parts = []
    for texts, codes in (_encoded(batch, exact) for batch in batches):
        known = [code_of.setdefault(text, len(code_of)) for text in texts]
        parts.append(np.array(known, np.min_scalar_type(len(code_of))).take(codes))
    return list(code_of), np.concatenate(parts)


def _encoded(written: pa.Array, exact: bool) -> tuple[list[str | None], np.ndarray]:
    encoded = pc.dictionary_encode(written, "encode", memory_pool=POOL)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    texts = encoded.dictionary.to_pylist()
    return texts if exact else [text and tidy(text) for text in texts], encoded.indices.to_numpy()
