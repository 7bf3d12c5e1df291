"""From what a user calls a table (a path, a catalogued name, uci:53) to its cells."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mqsrun.datasets.formats.file import stem
from mqsrun.datasets.formats.read import read_cells
from mqsrun.datasets.messages import option, warn
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.parsing.cells import Cells
from mqsrun.datasets.sources.cache import is_web_address
from mqsrun.datasets.sources.catalogue import Entry, lookup
from mqsrun.datasets.sources.catalogued import read_entry
from mqsrun.datasets.sources.pins import RepositoryId
from mqsrun.errors import InputError
from mqsrun.phrases import listed

_COLUMN_OPTIONS = {"target", "drop", "nominal", "numeric", "ordered", "missing", "rename"}


class Origin(NamedTuple):
    name: str
    catalogued: bool = False
    credit: str = ""


def open_table(
    source: str | Path, options: ReadOptions | None
) -> tuple[Origin, Cells, ReadOptions]:
    """A table as text, with the user's options completed by what its source says of it."""
    options = options or ReadOptions()
    named = _named(source)
    if named is None:
        return Origin(stem(source)), read_cells(source, options), options
    for key in options.model_dump(exclude=_COLUMN_OPTIONS, exclude_defaults=True):
        raise InputError(f"{source}: {option(key)} applies to files, not to named data sets")
    if isinstance(named, Entry):
        return Origin(named.name, True, named.citation), *read_entry(named, options)
    return _open_pinned(named, options)


def _named(source: str | Path) -> Entry | RepositoryId | None:
    """None if `source` is a file's path."""
    if isinstance(source, Path):
        return None
    if is_web_address(source):
        raise InputError(
            f"{source}: only `mqsrun fetch` uses the network. Download the file yourself, or "
            "declare it in a config with `url` and `sha256`"
        )
    # A folder does not count: a study's results may well be in one named after its data set.
    if Path(source).suffix or Path(source).name != source or Path(source).is_file():
        return None
    if in_repository := RepositoryId.parse(source):
        return in_repository
    try:
        return lookup(source)
    except InputError as error:
        raise InputError(f"no such file, and an {error}") from error


def _open_pinned(name: RepositoryId, options: ReadOptions) -> tuple[Origin, Cells, ReadOptions]:
    pin = name.pin()
    path = name.file(pin).verified(f"the data set {name}", f"mqsrun fetch {name}")
    form = ReadOptions(separator=",", decimal=".") if path.suffix == ".csv" else ReadOptions()
    cells = replace(read_cells(path, form), source=str(name)).renamed(options.rename)

    def spelled(*names: str) -> frozenset[str]:
        return frozenset(cells.header[cells.find(name)] for name in names)

    if options.target is None and len(pin.targets) != 1:
        found = f"the targets {listed(map(repr, pin.targets))}" if pin.targets else "no target"
        raise InputError(f"{name}: its source names {found}; choose one with {option('target')}")
    for warning in pin.warnings:
        warn(f"{name}: {warning}")
    # Of several targets, the others would give the chosen one away.
    usable = pin.features if len(pin.targets) > 1 else [*pin.features, *pin.targets]
    cells = replace(
        cells,
        nominal=cells.nominal | spelled(*pin.nominal),
        numeric=cells.numeric | spelled(*pin.numeric),
        targets=tuple(pin.targets),
        ignored=frozenset(cells.header) - spelled(*usable),
    )
    if pin.missing and options.missing is None:
        options = options.model_copy(update={"missing": tuple(pin.missing)})
    return Origin(str(name), credit=pin.credit), cells, options
