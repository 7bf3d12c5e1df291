"""The lists of columns and of costs that a user gives beside the table."""

from collections.abc import Iterable

import numpy as np

from mqsrun.datasets.columns import as_numbers
from mqsrun.datasets.formats.read import read_cells
from mqsrun.datasets.names import tidy
from mqsrun.datasets.numerals import is_number
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError

_NO_HEADER = ReadOptions(header=False)


class ColumnNames:
    """Finds a table's columns by name: as written, or else in any letter case."""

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
            names += read_cells(argument[1:], _NO_HEADER).frame().to_numpy().ravel().tolist()
        else:
            names += argument.split(",")
    return [name.strip() for name in names if name.strip()]


def read_costs(path: str, columns: ColumnNames) -> dict[str, float]:
    """A table of names and costs. It needs a header only if it has further columns."""
    cells = read_cells(path, _NO_HEADER)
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
        if not cost > 0:
            raise InputError(f"{cells.place(row)}: the cost of {name!r} must be a number above 0")
        if costs.setdefault(columns.spelled(name), cost) != cost:
            raise InputError(f"{cells.place(row)}: {name!r} already has another cost")
    return costs
