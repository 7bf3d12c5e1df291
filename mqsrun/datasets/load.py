"""From a file or a data set's name to typed columns."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from mqsrun.datasets.catalogue import lookup
from mqsrun.datasets.catalogued import read_entry
from mqsrun.datasets.cells import markers
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.options import ReadOptions


def load_dataset(
    source: str | Path,
    options: ReadOptions | None = None,
    *,
    coding: Literal["natural", "paper"] = "natural",
) -> Dataset:
    """Read a catalogued data set."""
    cells, options = read_entry(lookup(str(source)), options or ReadOptions())
    missing = () if coding == "paper" else options.missing
    X = {}
    for column, name in enumerate(cells.header):
        if name in (options.target, *options.drop):
            continue
        X[name] = cells.columns[column].categorical(markers(missing))
        if coding == "natural" and name in options.ordered:
            X[name] = X[name].set_categories(options.ordered[name], ordered=True)
        elif coding == "natural" and name in cells.numeric:
            X[name] = cells.numbers(column, missing)
    y = np.asarray(cells.text(cells.find(options.target or "")))
    return Dataset(cells.source, pd.DataFrame(X), pd.Series(y, name=options.target), True, missing)
