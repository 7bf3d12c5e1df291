"""Parquet files. Their cells become text, so that one set of rules reads every format."""

from dataclasses import replace
from itertools import chain
from json import JSONDecodeError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from mqsrun.datasets import limits
from mqsrun.datasets.arrow import ArrowCells
from mqsrun.datasets.formats.file import File
from mqsrun.datasets.formats.layout import transposed
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError
from mqsrun.phrases import listed
from mqsrun.schema.category import Category
from mqsrun.schema.decide import Declared
from mqsrun.schema.kind import Hints
from mqsrun.schema.spelling import tidy, told_apart


def read_parquet(file: File, options: ReadOptions) -> Table:
    from pyarrow import parquet  # it takes 14 MB

    try:
        reader = parquet.ParquetFile(pa.BufferReader(file.content))
        shape = reader.metadata.num_rows, len(reader.schema_arrow)
        limits.check_shape(file.source, *shape, transpose=options.transpose)
        table = _table(file.source, reader.read(), options.transpose)
    except (pa.ArrowException, OSError, JSONDecodeError, UnicodeError) as error:
        raise InputError(f"{file.source}: not a readable Parquet file: {error}") from error
    if nested := [each.name for each in reader.schema_arrow if types.is_nested(each.type)]:
        table = table.noting(f"left out the columns that hold lists or records: {listed(nested)}")
    return replace(table, hints=Hints(decimal="."))


def _table(source: str, stored: pa.Table, transpose: bool) -> Table:
    # pandas writes its index last, where it would be taken for the class.
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    kept = [
        j
        for j, each in sorted(enumerate(stored.schema), key=lambda pair: pair[1].name not in index)
        if not types.is_nested(each.type) and (transpose or "__index_level_" not in each.name)
    ]
    if not kept:
        raise InputError(f"{source}: the table has no columns of plain values")
    stored = stored.select(kept)
    names, texts = tuple(told_apart(map(tidy, stored.column_names))), map(_texts, stored.columns)
    if transpose:
        rows = zip(*(column.to_pylist() for column in texts), strict=True)
        return transposed(source, chain([names], rows), len(names))
    declared = dict(zip(names, map(_declared, stored.columns), strict=True))
    lines = np.arange(len(stored)) + 1
    return Table(source, names, list(map(ArrowCells, texts)), lines, "row", declared=declared)


def _declared(column: pa.ChunkedArray) -> Declared:
    kind = column.type
    if types.is_dictionary(kind) and kind.ordered:
        levels = _texts(column.combine_chunks().dictionary).to_pylist()
        return Category(levels=tuple(map(tidy, levels)), ordered=True)
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        return "single" if types.is_float32(kind) else "number"
    return "text"


def _texts(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As pandas would write them to a CSV file."""
    if types.is_boolean(column.type):
        return pc.if_else(column, "True", "False")
    texts = column.cast(pa.string())
    if types.is_timestamp(column.type):
        return pc.replace_substring_regex(texts, r"( 00:00:00)?\.0+$", "")
    return texts if types.is_primitive(column.type) else pc.replace_substring(texts, "\0", "\ufffd")
