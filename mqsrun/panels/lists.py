"""The lists of names and the file of costs that a command is given beside its table."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from mqsrun.datasets.columns import as_numbers
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.formats.read import read_table
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError
from mqsrun.schema.number import is_number
from mqsrun.schema.spelling import matcher

_NO_HEADER = ReadOptions(header=False)


def read_names(arguments: Iterable[str]) -> list[str]:
    """Each argument has names with commas between them, or is @ and a file of names."""
    names: list[str] = []
    for argument in arguments:
        if argument.startswith("@"):
            names += read_table(argument[1:], _NO_HEADER).frame().to_numpy().ravel().tolist()
        else:
            names += argument.split(",")
    return [name.strip() for name in names if name.strip()]


def spelt_as_in(dataset: Dataset, dropped: list[str], given: dict[str, Any]) -> dict[str, Any]:
    """The options of `minimum_panel`, from those of the command. Letter case does not count."""
    options, left_out = dict(given), {*dropped, *(dataset.schema.keys() - dataset.X.columns)}
    if not given.keys() & {"require", "check", "costs", "min_difference"}:
        return options
    spelt = matcher(known := {*dataset.X.columns, *left_out})
    for key in given.keys() & {"require", "check"}:
        options[key] = list(map(spelt, read_names(given[key])))
        if both := sorted(set(dropped).intersection(options[key])):
            raise InputError(f"--{key} and --drop both name the column {both[0]!r}")
    if "costs" in given:
        costs = _read_costs(given["costs"], spelt, known)
        options["costs"] = {name: cost for name, cost in costs.items() if name not in left_out}
    if isinstance(differences := given.get("min_difference"), dict):
        options["min_difference"] = {spelt(name): each for name, each in differences.items()}
    return options


def _read_costs(path: str, spelt: Callable[[str], str], known: Collection[str]) -> dict[str, float]:
    """A table of names and costs. It needs a header only if it has further columns."""
    table = read_table(path, _NO_HEADER)
    texts = [list(map(spelt, cells.tolist())) for cells in table.columns]
    names = max(texts, key=lambda column: sum(name in known for name in column))
    others = [index for index, column in enumerate(texts) if column is not names]
    if len(others) > 1:
        others = [index for index in others if texts[index][0].casefold() == "cost"]
    if len(others) != 1:
        raise InputError(
            f"{path}: a file of costs needs two columns, the name and the cost. If it has more, "
            "the costs must be under the heading 'cost'"
        )
    are_data = np.array([name in known for name in names]) | [*map(is_number, texts[others[0]])]
    if not are_data.any():
        raise InputError(f"{path}: it has no row with a column's name and then its cost")
    body = slice(are_data.argmax(), None)
    table, costs = table.take(body), dict[str, float]()
    amounts = as_numbers(table, others[0]).tolist()
    for row, (name, cost) in enumerate(zip(names[body], amounts, strict=True)):
        if not cost >= 0:
            raise InputError(
                f"{table.place(row)}: the cost of {name!r} must be a number, 0 or more"
            )
        if costs.setdefault(name, cost) != cost:
            raise InputError(f"{table.place(row)}: {name!r} already has another cost")
    return costs
