"""Parquet files, through pyarrow, which is an optional dependency."""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from json import JSONDecodeError
from typing import Any

from mqsrun.datasets import limits
from mqsrun.datasets.cells import Cells
from mqsrun.datasets.formats.file import File
from mqsrun.datasets.formats.layout import transposed
from mqsrun.datasets.messages import warn
from mqsrun.datasets.names import tidy
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.vocabulary import gather
from mqsrun.errors import InputError
from mqsrun.phrases import listed

_CELLS_PER_BATCH = 1_000_000


def read_parquet(file: File, options: ReadOptions) -> Cells:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError as error:
        raise InputError(
            f"{file.source}: reading Parquet needs pyarrow; run `pip install pyarrow`"
        ) from error
    try:
        reader = parquet.ParquetFile(io.BytesIO(file.content))
        shape = reader.metadata.num_rows, len(reader.schema_arrow)
        limits.check_shape(file.source, *shape, transpose=options.transpose)
        return _cells(file.source, reader.read(), options.transpose)
    except (ArrowException, OSError, JSONDecodeError, UnicodeError) as error:
        raise InputError(f"{file.source}: not a readable Parquet file: {error}") from error


def _cells(source: str, table: Any, transpose: bool) -> Cells:
    from pyarrow import types

    if nested := [field.name for field in table.schema if types.is_nested(field.type)]:
        warn(f"{source}: left out the columns that hold lists or records: {listed(nested)}")
    index = [name for name in table.column_names if name.startswith("__index_level_")]  # pandas'
    named = [name for name in table.column_names if name not in {*nested, *index}]
    # pandas writes a named index last, where it would be taken for the class.
    stored = (table.schema.pandas_metadata or {}).get("index_columns", [])
    named.sort(key=lambda name: name not in stored)
    names = tuple(map(tidy, named))
    if not names or len(set(names)) < len(names):
        raise InputError(f"{source}: the table needs columns with distinct names")
    if transpose:
        table = table.select([*index, *named])
        rows = chain([(0, table.column_names)], _rows(table))
        return replace(transposed(source, rows, table.num_columns), decimal=".")
    table = table.select(named)
    kinds = dict(zip(names, table.schema.types, strict=True))
    tests = types.is_integer, types.is_floating, types.is_decimal
    numeric = frozenset(name for name in names if any(test(kinds[name]) for test in tests))
    ordered = {
        name: tuple(map(tidy, _texts(column.combine_chunks().dictionary)))
        for name, column in zip(names, table.columns, strict=True)
        if types.is_dictionary(column.type) and column.type.ordered
    }
    return Cells(
        source,
        names,
        *gather(source, _rows(table), len(names)),
        line_word="row",
        decimal=".",
        nominal=frozenset(names) - numeric,
        numeric=numeric,
        ordered=ordered,
    )


def _rows(table: Any) -> Iterator[tuple[int, Any]]:
    batches = table.to_batches(_CELLS_PER_BATCH // table.num_columns + 1)
    rows = (zip(*map(_texts, batch.columns), strict=True) for batch in batches)
    return enumerate(chain.from_iterable(rows), 1)


def _texts(column: Any) -> list[str]:
    """As in a CSV file. A null is None."""
    from pyarrow import compute, types

    if types.is_boolean(column.type) or types.is_timestamp(column.type):
        values = column.to_pandas()  # pyarrow would write `true`, and midnight after every date
        return values.astype(str).astype(object).where(values.notna(), None).tolist()
    texts = compute.replace_substring(column.cast("string"), "\0", "\ufffd")
    return texts.to_numpy(zero_copy_only=False).tolist()
