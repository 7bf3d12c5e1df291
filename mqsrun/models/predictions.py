"""What `mqsrun predict` prints: the user's table, with more columns. It stays in Arrow's memory."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mqsrun.files import FORMULA, HARMLESS
from mqsrun.models.model import Model
from mqsrun.models.new_rows import NewRows
from mqsrun.panels.key import names_that_fit
from mqsrun.trees.text import row_rules

PREDICTION = "prediction"

_BATCH_CELLS = 1_000_000
_PLAIN = r"(?:-[0-9]+(?:[.,][0-9]+)?|[^\s=+@\-\x00][^\x00]*)?"  # a cell that is surely no formula
_ALL_PLAIN = rf"^{_PLAIN}(?:\x00{_PLAIN})*$"


def with_predictions(
    model: Model, rows: NewRows, *, probabilities: bool = False, with_rules: bool = False
) -> tuple[pa.Table, np.ndarray]:
    """The table with the predictions added, and for each row with a class: is it right?"""
    tree = model.tree
    indices = tree.predict(rows.X)
    added = {PREDICTION: pa.array(tree.classes).take(indices)}
    if model.is_key:  # a row that fits several names is not right
        added[PREDICTION] = _as_texts(fitting := names_that_fit(tree, rows.X))
        indices = np.where(fitting == np.array(tree.classes, object)[indices], indices, -1)
    if probabilities:
        by_class = dict(zip(tree.classes, tree.predict_proba(rows.X).T, strict=True))
        added |= {f"probability_{name}": _as_texts(by_class[name]) for name in sorted(by_class)}
    if with_rules:
        added["rule"] = _as_texts(row_rules(tree, rows.X))
    table = rows.table.arrow()
    names = [*_out_of_the_way(table.column_names, list(added)), *added]
    right = (indices == rows.truth)[rows.truth >= 0]
    return pa.table([*table.columns, *added.values()], names=names), right


def csv_pieces(table: pa.Table, *, verbatim: bool = False) -> Iterator[str]:
    """As `files.csv_text` would write it. Arrow's own writer puts every text in quotes."""
    yield ",".join(_as_cells(pa.array(table.column_names), verbatim).to_pylist()) + "\n"
    step = _BATCH_CELLS // table.num_columns + 1
    for start in range(0, len(table), step):
        columns = (_as_cells(column, verbatim) for column in table.slice(start, step).columns)
        yield "\n".join(pc.binary_join_element_wise(*columns, ",").to_pylist()) + "\n"


def _as_cells(texts: pa.Array | pa.ChunkedArray, verbatim: bool) -> pa.Array:
    texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    texts = texts.cast(pa.string()).fill_null("")
    # One search of all cells together is far quicker than one of each, and most columns pass it.
    whole = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "\0")
    if not verbatim and not pc.match_substring_regex(whole, _ALL_PLAIN)[0].as_py():
        is_formula = pc.match_substring_regex(texts, f"^(?:{FORMULA.pattern})")
        is_harmless = pc.match_substring_regex(texts, f"^(?:{HARMLESS.pattern})$")
        guarded = pc.binary_join_element_wise("'", texts, "")
        texts = pc.if_else(pc.and_not(is_formula, is_harmless), guarded, texts)
    if any(map(whole[0].as_py().__contains__, ',"\r\n')):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        texts = pc.if_else(pc.match_substring_regex(texts, '[,"\r\n]'), quoted, texts)
    return texts


def _as_texts(values: np.ndarray) -> pa.Array:
    """A tree gives few distinct ones."""
    codes, distinct = pd.factorize(values)
    return pa.array(map(str, distinct.tolist()), pa.string()).take(codes)


def _out_of_the_way(names: Sequence[str], added: Sequence[str]) -> list[str]:
    """A column that already has one of the new names becomes "former ..."."""
    former = {name: name for name in added}
    for name in added:
        while former[name] in names:
            former[name] = f"former {former[name]}"
    return [former.get(name, name) for name in names]
