"""Data sets that a function makes, with new rows for each repetition.

The function is called here, not on the workers, so that all methods get the very same rows.
"""

import inspect
import random
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from mqsrun.datasets.dataset import Dataset
from mqsrun.errors import InputError
from mqsrun.study.config import Config
from mqsrun.study.config.schema import MAX_SEEDS, DatasetEntry
from mqsrun.study.estimators.modules import Reference
from mqsrun.study.estimators.params import as_config_error, read_params
from mqsrun.trees.schema import as_text

MAX_CELLS = 200_000_000  # of all generated tables, which a study keeps in memory

_SEED_NAMES = ("random_state", "seed")


def generate(
    entry: DatasetEntry, config: Config, cells_before: int, notice: Callable[[str], None]
) -> tuple[list[Dataset], Reference, dict[str, Any]]:
    """The tables by repetition, the function and its parameters."""
    folder = config.path.parent
    if config.coding != "natural":
        raise entry.error("generated data needs `coding: natural`", "generator")
    with as_config_error(entry, "generator", folder):
        reference = Reference.find(str(entry.generator), folder)
        function = reference.load()
        declared = inspect.signature(function).parameters
    params = read_params(entry, "params", function)
    seed_names = [name for name in _SEED_NAMES if name in declared][:1]

    def table(repetition: int) -> Dataset:
        seed = (config.split.seed * MAX_SEEDS + repetition) % 2**32
        try:
            made = _called(function, dict.fromkeys(seed_names, seed) | deepcopy(params), seed)
            return _as_dataset(entry, made)
        except InputError as error:
            raise entry.error(f"with the seed {seed}, {reference} {error}", "generator") from error

    first = table(0)
    if cells_before + first.X.size * config.seeds > MAX_CELLS:
        cause = f"the generated tables of all seeds would have over {MAX_CELLS:,} cells"
        raise entry.error(cause, "generator")
    tables = [first, *map(table, range(1, config.seeds))]
    if table(0).digest != first.digest:
        notice(
            f"The generator of {entry.name} gave other rows for the same seed, so its runs cannot "
            "be repeated or used again. Give it a parameter `random_state`, and draw from that."
        )
    if len(tables) > 1 and all(one.digest == first.digest for one in tables):
        notice(f"The generator of {entry.name} gave the same rows for every seed.")
    return tables, reference, params


def _called(function: Callable[..., Any], params: dict[str, Any], seed: int) -> Any:
    """The global generators are seeded too, but the caller's random numbers stay as they were."""
    pythons, numpys = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        return function(**params)
    except (Exception, SystemExit) as error:
        raise InputError(f"raised {type(error).__name__}: {error}") from error
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)


def _as_dataset(entry: DatasetEntry, made: Any) -> Dataset:
    if not isinstance(made, tuple | list) or len(made) != 2:
        raise InputError("did not return two things, X and y")
    X, y = made
    try:
        table = pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X).infer_objects()
        labels = pd.Series(y)
    except (TypeError, ValueError) as error:
        raise InputError(f"did not return a table X and a column y: {error}") from error
    if table.empty or len(table) != len(labels):
        raise InputError(f"gave an X of shape {table.shape} and {len(labels):,} classes in y")
    if labels.isna().any():
        raise InputError("gave a row with no class")
    if pd.api.types.is_float_dtype(labels) and (labels % 1 != 0).any():
        raise InputError("gave fractions in y, which must hold classes")
    if labels.nunique() < 2:
        raise InputError("gave a single class")
    names = [name if isinstance(name, str) else f"x{name}" for name in table.columns]
    if len(set(names)) < len(names):
        raise InputError("gave two columns with one name")
    columns = {name: _column(cells) for name, (_, cells) in zip(names, table.items(), strict=True)}
    classes = pd.Series([as_text(label) for label in labels.tolist()], name="class").astype(str)
    return Dataset(entry.name, pd.DataFrame(columns), classes)


def _column(cells: pd.Series) -> np.ndarray | pd.Categorical:
    """Numbers are numeric, an ordered categorical is ordered, and all else is nominal."""
    if pd.api.types.is_any_real_numeric_dtype(cells):
        if np.isinf(numbers := cells.to_numpy(float, na_value=np.nan)).any():
            raise InputError(f"gave an infinite number in the column {cells.name!r}")
        return numbers
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
        return pd.Categorical(cells).rename_categories(as_text)
    return pd.Categorical(cells.astype(object).map(as_text, na_action="ignore"))
