"""From what a user calls a table (a path, a catalogued name, uci:53) to its text."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from mqsrun.datasets.arrow import gather
from mqsrun.datasets.formats.read import read_table
from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.cache import is_web_address
from mqsrun.datasets.sources.catalogue import Named, RepositoryId, dataset_names, find
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError, unknown, warn
from mqsrun.phrases import listed
from mqsrun.schema.category import Category
from mqsrun.schema.decide import Declared
from mqsrun.schema.kind import Hints
from mqsrun.schema.spelling import told_apart

_COLUMN_OPTIONS = {"target", "drop", "nominal", "numeric", "ordered", "missing", "value", "rename"}
_COLUMN_OPTIONS |= {"genotypes", "bases"}
_UCI_FORM = ReadOptions(format="csv", separator=",", decimal=".", header_row=1)
_UCI_MISSING = ("", "NaNN")  # in some of its files, though no description says so


def open_table(
    source: str | Path, options: ReadOptions, *, keep_empty: bool = False
) -> tuple[Named | None, Table]:
    """The data set, unless `source` is a file's path, and the table as text."""
    if isinstance(source, Path) or not (named := _named(source)):
        return None, read_table(source, options, keep_empty=keep_empty)
    for key in options.model_dump(exclude=_COLUMN_OPTIONS, exclude_defaults=True):
        raise InputError(f"{source}: {option(key)} applies to files, not to named data sets")
    table = _described(replace(_read(named), source=named.name), named, options)
    for warning in named.warnings:
        warn(f"{named.name}: {warning}")
    if named.missing is not None:
        missing = (*(() if named.columns else _UCI_MISSING), *named.missing)
        table = replace(table, hints=Hints(missing, exact=True, decimal="."))
    return named, table.hinted(options).renamed(options.rename)


def _named(source: str) -> Named | None:
    if is_web_address(source):
        raise InputError(
            f"{source}: only `mqsrun fetch` uses the network. Download the file yourself, or "
            "declare it in a config with `url` and `sha256`"
        )
    # A folder does not count: a study's results may well be in one named after its data set.
    if Path(source).is_file():
        return None
    if (found := find(source)) or Path(source).suffix or Path(source).name != source:
        return found.named(found.pin()) if isinstance(found, RepositoryId) else found
    raise InputError(f"no such file, and an {unknown('data set', source, dataset_names())}")


def _read(named: Named) -> Table:
    """The file's hash is known, so nothing about its form has to be worked out."""
    path = named.file.verified(f"the data set {named.name}", f"mqsrun fetch {named.name}")
    if not named.columns:
        return read_table(path, _UCI_FORM if path.suffix == ".csv" else None)
    rows = []
    for number, line in enumerate(path.read_text(named.encoding).splitlines(), 1):
        if line and number > named.header:
            *fields, last = line.strip().split(named.separator)
            rows.append((number, [*fields, *(last.strip() if named.letters else [last])]))
    return Table(named.name, tuple(named.columns), *gather(named.name, rows, len(named.columns)))


def _described(table: Table, named: Named, options: ReadOptions) -> Table:
    """With the types and roles that its source gives the columns."""

    def spelled(names: Iterable[str]) -> frozenset[str]:
        """As in the header. The second mention of a name means its second column."""
        return frozenset(table.named(name) for name in told_apart(names) if table.has(name))

    targets, ignored = spelled(named.targets), spelled(named.drop)
    if named.features is not None:
        features = spelled(named.features)
        if options.target is None and not len(named.targets) == len(targets - features) == 1:
            stated = listed(map(repr, named.targets)) or "no target"
            raise InputError(
                f"{named.name}: the target must be one column of the file, and not also an "
                f"attribute, but its source names {stated}; choose one with {option('target')}"
            )
        # Of several targets, the others would give the chosen one away.
        usable = features if len(named.targets) > 1 else features | targets
        ignored = frozenset(table.header) - usable
    declared: dict[str, Declared] = dict.fromkeys(spelled(named.nominal), "written")
    declared |= dict.fromkeys(spelled(named.numeric), "number")
    for name, levels in named.ordered.items():
        declared[name] = Category(levels=tuple(levels), ordered=True)
    declared.update(table.declared)
    return replace(table, declared=declared, targets=tuple(sorted(targets)), ignored=ignored)
