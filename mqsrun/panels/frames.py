"""A DataFrame read as a file is, so that both follow one grammar of calls."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from mqsrun.datasets.arrow import gather
from mqsrun.datasets.genotypes import calls
from mqsrun.datasets.genotypes.states import with_calls
from mqsrun.datasets.messages import warn
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.panels.account import tallied
from mqsrun.trees.schema import as_text


def as_cells(frame: pd.DataFrame, source: str) -> Table:
    texts = frame.astype(object).map(as_text, na_action="ignore").fillna("")
    rows = gather(source, enumerate(texts.to_numpy().tolist(), 1), frame.shape[1])
    return Table(source, tuple(str(name).strip() for name in frame), *rows, line_word="row")


def as_states(table: pd.DataFrame) -> pd.DataFrame:
    """Each call as its state, and any other cell as missing."""
    if _is_read(table.dtypes.tolist()):
        return table
    numbered = table.set_axis(range(table.shape[1]), axis="columns").assign(names="")
    cells = with_calls(
        replace(as_cells(numbered, "X"), targets=("names",)), ReadOptions(genotypes=True)
    )
    if strays := {text: count for text, count in cells.no_results.items() if text}:
        warn(f"X: read as no result: {tallied(strays)}")
    columns = {name: cells.categorical(j, frozenset()) for j, name in enumerate(table)}
    return pd.DataFrame(columns, table.index)


def _is_read(dtypes: Collection[object]) -> bool:
    """Whether these are categories of states, as a file gives, whose format may allow more."""
    return all(
        isinstance(dtype, pd.CategoricalDtype) and all(map(calls.is_state, dtype.categories))
        for dtype in {id(dtype): dtype for dtype in dtypes}.values()
    )
