"""A panel from a user's files: the table, and the lists of names and costs beside it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mqsrun.datasets.columns import as_numbers
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.formats.read import read_table
from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.messages import warn
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError
from mqsrun.panels.options import Options, check_names
from mqsrun.phrases import listed
from mqsrun.schema.number import is_number
from mqsrun.schema.spelling import tidy
from mqsrun.trees.schema import as_text

if TYPE_CHECKING:
    from mqsrun.panels.panel import Panel

_NO_HEADER = ReadOptions(header=False)


def load_samples(
    file: str, reading: ReadOptions, dropped: list[str], drop_samples: Sequence[str]
) -> Dataset:
    """Calls are spelt with bases, so that profiles and keys do not depend on REF and ALT."""
    reading = reading.model_copy(update={"drop": dropped, "bases": reading.bases is not False})
    return load_dataset(file, reading, coding="states", drop_samples=read_names(drop_samples))


def dataset_panel(dataset: Dataset, dropped: list[str], given: Mapping[str, Any]) -> "Panel":
    """`given` has the options of `minimum_panel`, with lists and costs as a command gets them."""
    from mqsrun.panels.panel import find_panel  # slow to import, so a faulty table is told first

    if not dataset.states:
        raise InputError(f"{dataset.name}: no cell of the table has a result")
    chosen = {key: value for key, value in given.items() if value not in (None, ())}
    left_out = [*dropped, *(dataset.schema.keys() - dataset.X.columns)]
    columns, is_dropped = ColumnNames([*dataset.X.columns, *left_out]), ColumnNames(dropped)
    for name in chosen.keys() & {"require", "check"}:
        chosen[name] = list(map(columns.spelled, read_names(chosen[name])))
        if both := [column for column in chosen[name] if column in is_dropped]:
            raise InputError(f"--{name} and --drop both name the column {both[0]!r}")
    if "costs" in chosen:
        costs, is_left_out = read_costs(chosen["costs"], columns).items(), ColumnNames(left_out)
        chosen["costs"] = {name: cost for name, cost in costs if name not in is_left_out}
    if isinstance(differences := chosen.get("min_difference"), dict):
        chosen["min_difference"] = {columns.spelled(n): d for n, d in differences.items()}
    check_names(options := Options.of(**chosen), list(dataset.X.columns))
    X, y = (dataset.X.set_axis(dataset.y), None) if dataset.named_rows else (dataset.X, dataset.y)
    found = find_panel(X, y, options, dataset.genotypes)
    _warn_of_failed_samples(dataset, found.columns)
    markers = dict(found.markers)
    for name in markers.keys() & dataset.positions.keys():
        chromosome, position = dataset.positions[name]
        markers[name] = replace(markers[name], chromosome=chromosome, position=position)
    return replace(found, markers=markers)


def _warn_of_failed_samples(dataset: Dataset, columns: Sequence[str]) -> None:
    if not columns or not dataset.genotypes:
        return
    if len(failed := dataset.y[dataset.X[list(columns)].isna().mean(axis=1) > 0.5].unique()):
        warn(
            f"Most of the panel's markers have no result for {listed(failed, 6)}. Leave out "
            "controls and failed samples with --drop-samples"
        )


def profile_rows(dataset: Dataset, columns: Sequence[str]) -> list[list[object]]:
    """A header, and then each sample's name with its cells in these columns."""
    cells = dataset.X[list(columns)].astype(object).map(as_text, na_action="ignore")
    rows = ([name, *row] for name, row in zip(dataset.y, cells.fillna("").to_numpy(), strict=True))
    return [[dataset.y.name, *columns], *rows]


class ColumnNames:
    """Finds a table's columns by name: as written, or else in any letter case.

    It has an index, as a file of costs may name each of thousands of columns.
    """

    def __init__(self, columns: Iterable[str]) -> None:
        self._alike: dict[str, list[str]] = {}
        for column in columns:
            self._alike.setdefault(column.casefold(), []).append(column)

    def __contains__(self, name: str) -> bool:
        return tidy(name).casefold() in self._alike

    def spelled(self, name: str) -> str:
        """The table's spelling. An unknown name stays as it is, for the solver to refuse."""
        alike = self._alike.get(tidy(name).casefold(), [])
        return alike[0] if len(alike) == 1 else tidy(name)


def read_names(arguments: Iterable[str]) -> list[str]:
    """Each argument has names with commas between them, or is @ and a file of names."""
    names: list[str] = []
    for argument in arguments:
        if argument.startswith("@"):
            names += read_table(argument[1:], _NO_HEADER).frame().to_numpy().ravel().tolist()
        else:
            names += argument.split(",")
    return [name.strip() for name in names if name.strip()]


def read_costs(path: str, columns: ColumnNames) -> dict[str, float]:
    """A table of names and costs. It needs a header only if it has further columns."""
    cells = read_table(path, _NO_HEADER)
    texts = [cells.text(index) for index in range(len(cells.header))]
    names = int(np.argmax([sum(name in columns for name in column) for column in texts]))
    others = [index for index in range(len(texts)) if index != names]
    if len(others) > 1:
        others = [index for index in others if texts[index][0].casefold() == "cost"]
    if len(others) != 1:
        raise InputError(
            f"{path}: a file of costs needs two columns, the name and the cost. If it has more, "
            "the costs must be under the heading 'cost'"
        )
    rows = zip(texts[names], texts[others[0]], strict=True)
    is_data = np.logical_or.accumulate([name in columns or is_number(cost) for name, cost in rows])
    if not is_data.any():
        raise InputError(f"{path}: it has no row with a column's name and then its cost")
    cells = cells.take(np.flatnonzero(is_data))
    costs: dict[str, float] = {}
    amounts = as_numbers(cells, others[0]).tolist()
    for row, (name, cost) in enumerate(zip(cells.text(names), amounts, strict=True)):
        if not cost >= 0:
            raise InputError(
                f"{cells.place(row)}: the cost of {name!r} must be a number, 0 or more"
            )
        if costs.setdefault(columns.spelled(name), cost) != cost:
            raise InputError(f"{cells.place(row)}: {name!r} already has another cost")
    return costs
