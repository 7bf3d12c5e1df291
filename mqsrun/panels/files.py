"""A panel from a user's files: the table, and the lists of names and costs beside it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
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
from mqsrun.phrases import grouped, listed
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
    left_out = {*dropped, *(dataset.schema.keys() - dataset.X.columns)}
    spelled = _speller(known := {*dataset.X.columns, *left_out})
    for name in chosen.keys() & {"require", "check"}:
        chosen[name] = list(map(spelled, read_names(chosen[name])))
        if both := sorted(set(dropped).intersection(chosen[name])):
            raise InputError(f"--{name} and --drop both name the column {both[0]!r}")
    if "costs" in chosen:
        costs = read_costs(chosen["costs"], spelled, known).items()
        chosen["costs"] = {name: cost for name, cost in costs if name not in left_out}
    if isinstance(differences := chosen.get("min_difference"), dict):
        chosen["min_difference"] = {spelled(name): each for name, each in differences.items()}
    if dataset.catalogued:  # its description says what each cell is
        chosen["value"] = list(dataset.states)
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


def _speller(columns: Iterable[str]) -> Callable[[str], str]:
    """Finds a column as it is written, or else in any letter case. Other names stay as they are."""
    alike = grouped((column.casefold(), column) for column in columns)
    spelling = {folded: found[0] for folded, found in alike.items() if len(found) == 1}
    return lambda name: spelling.get(tidy(name).casefold(), tidy(name))


def read_names(arguments: Iterable[str]) -> list[str]:
    """Each argument has names with commas between them, or is @ and a file of names."""
    names: list[str] = []
    for argument in arguments:
        if argument.startswith("@"):
            names += read_table(argument[1:], _NO_HEADER).frame().to_numpy().ravel().tolist()
        else:
            names += argument.split(",")
    return [name.strip() for name in names if name.strip()]


def read_costs(
    path: str, spelled: Callable[[str], str], known: Collection[str]
) -> dict[str, float]:
    """A table of names and costs. It needs a header only if it has further columns."""
    cells = read_table(path, _NO_HEADER)
    texts = [cells.text(index) for index in range(len(cells.header))]
    names = int(np.argmax([sum(spelled(name) in known for name in column) for column in texts]))
    others = [index for index in range(len(texts)) if index != names]
    if len(others) > 1:
        others = [index for index in others if texts[index][0].casefold() == "cost"]
    if len(others) != 1:
        raise InputError(
            f"{path}: a file of costs needs two columns, the name and the cost. If it has more, "
            "the costs must be under the heading 'cost'"
        )
    rows = zip(texts[names], texts[others[0]], strict=True)
    is_data = np.logical_or.accumulate([spelled(n) in known or is_number(c) for n, c in rows])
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
        if costs.setdefault(spelled(name), cost) != cost:
            raise InputError(f"{cells.place(row)}: {name!r} already has another cost")
    return costs
