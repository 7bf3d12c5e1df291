"""Reading a catalogued file. Its hash is known, so nothing about its form has to be guessed."""

from mqsrun.datasets.cells import Cells
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.catalogue import Entry
from mqsrun.datasets.vocabulary import gather


def read_entry(entry: Entry, options: ReadOptions) -> tuple[Cells, ReadOptions]:
    """The cells, and the user's options completed from the catalogue."""
    cells = _cells(entry).renamed(options.rename)
    named = (options.target or entry.target, *options.drop, *options.nominal, *options.numeric)
    taken = {cells.header[cells.find(name)] for name in (*named, *options.ordered)}
    ordered = {name: tuple(levels) for name, levels in entry.ordered.items() if name not in taken}
    completed = {
        "target": options.target or entry.target,
        "drop": (*options.drop, *(name for name in entry.drop if name not in taken)),
        "ordered": ordered | options.ordered,
        "missing": tuple(entry.missing) if options.missing is None else options.missing,
    }
    return cells, options.model_copy(update=completed)


def _cells(entry: Entry) -> Cells:
    content = entry.file.read(f"the data set {entry.name}", f"mqsrun fetch {entry.name}")
    lines = list(enumerate(content.decode(entry.encoding).splitlines(), 1))[entry.header :]
    rows = ((number, _fields(line, entry)) for number, line in lines if line)
    numeric = frozenset(entry.columns if entry.numeric == "all" else entry.numeric)
    return Cells(
        entry.name,
        tuple(entry.columns),
        *gather(entry.name, rows, len(entry.columns)),
        decimal=".",
        nominal=frozenset(entry.columns) - numeric,
        numeric=numeric,
    )


def _fields(line: str, entry: Entry) -> list[str]:
    *fields, last = line.strip().split(entry.separator)
    return [*fields, *last.strip()] if entry.letters else [*fields, last]
