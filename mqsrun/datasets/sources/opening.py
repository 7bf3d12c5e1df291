"""From what a user calls a table (a path, a catalogued name, uci:53) to its text."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mqsrun.datasets.arrow import gather
from mqsrun.datasets.formats.file import stem
from mqsrun.datasets.formats.read import read_table
from mqsrun.datasets.messages import option, warn
from mqsrun.datasets.names import told_apart
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.cache import RepositoryId, is_web_address
from mqsrun.datasets.sources.catalogue import Catalogued, Declared, Named, dataset_names, find
from mqsrun.datasets.table import AS_WRITTEN, Table
from mqsrun.errors import InputError, unknown
from mqsrun.phrases import listed
from mqsrun.schema.kind import Hints
from mqsrun.schema.spelling import tidy

_COLUMN_OPTIONS = {"target", "drop", "nominal", "numeric", "ordered", "missing", "value", "rename"}
_COLUMN_OPTIONS |= {"genotypes", "bases"}
_UCI_MISSING = ("NaNN",)  # in some of its files, though no description says so


class Origin(NamedTuple):
    name: str
    catalogued: bool = False
    credit: str = ""
    curated: bool = False  # whether its source has settled the header, the target and the IDs


def open_table(
    source: str | Path, options: ReadOptions | None, *, keep_empty: bool = False
) -> tuple[Origin, Table, ReadOptions]:
    """A table as text, with the user's options completed by what its source says of it."""
    options = options or ReadOptions()
    named = _named(source)
    if named is None:
        return Origin(stem(source)), read_table(source, options, keep_empty=keep_empty), options
    for key in options.model_dump(exclude=_COLUMN_OPTIONS, exclude_defaults=True):
        raise InputError(f"{source}: {option(key)} applies to files, not to named data sets")
    if isinstance(named, Catalogued):
        return _open_catalogued(named, options)
    if isinstance(named, Declared):
        return _open_declared(named, options)
    return _open_pinned(named, options)


def _named(source: str | Path) -> Named | None:
    """None if `source` is a file's path."""
    if isinstance(source, Path):
        return None
    if is_web_address(source):
        raise InputError(
            f"{source}: only `mqsrun fetch` uses the network. Download the file yourself, or "
            "declare it in a config with `url` and `sha256`"
        )
    # A folder does not count: a study's results may well be in one named after its data set.
    if Path(source).is_file():
        return None
    if (found := find(source)) or Path(source).suffix or Path(source).name != source:
        return found
    raise InputError(f"no such file, and an {unknown('data set', source, dataset_names())}")


def _path(named: Named) -> Path:
    return named.file.verified(f"the data set {named.name}", f"mqsrun fetch {named.name}")


def _open_declared(known: Declared, options: ReadOptions) -> tuple[Origin, Table, ReadOptions]:
    table = replace(read_table(_path(known), options), source=known.name)
    options = options.model_copy(update={"drop": (*known.keys.get("drop", ()), *options.drop)})
    return Origin(known.name, credit=known.keys["credit"], curated=True), table, options


def _open_pinned(named: RepositoryId, options: ReadOptions) -> tuple[Origin, Table, ReadOptions]:
    pin, name = named.pin(), named.name
    table, written = _read_pinned(_path(named))
    table = replace(table, source=name).renamed(options.rename)
    occurrences = Counter(written)

    def spelled(names: Iterable[str]) -> frozenset[str]:
        """As in the header. The second mention of a repeated name means its second column."""
        mentions = [tidy(name) if occurrences[tidy(name)] > 1 else name for name in names]
        return frozenset(
            table.header[table.find(apart if occurrences[name] > 1 else name)]
            for name, apart in zip(mentions, told_apart(mentions), strict=True)
        )

    folded = {tidy(column).casefold() for column in table.header}
    targets = [target for target in pin.targets if tidy(target).casefold() in folded]
    is_clear = len(pin.targets) == len(targets) == 1 and targets[0] not in pin.features
    if options.target is None and not is_clear:
        stated = listed(map(repr, pin.targets)) or "no target"
        raise InputError(
            f"{name}: the target must be one column of the file, and not also an attribute, but "
            f"its source names {stated}; choose one with {option('target')}"
        )
    for warning in pin.warnings:
        warn(f"{name}: {warning}")
    # Of several targets, the others would give the chosen one away.
    usable = pin.features if len(pin.targets) > 1 else [*pin.features, *targets]
    table = replace(
        table,
        declared={
            **dict.fromkeys(spelled(pin.nominal), AS_WRITTEN),
            **dict.fromkeys(spelled(pin.numeric), "number"),
            **table.declared,
        },
        targets=tuple(sorted(spelled(targets))),
        ignored=frozenset(table.header) - spelled(usable),
    )
    if pin.missing:  # then no other marker is one
        missing = ("", *pin.missing, *_UCI_MISSING, *(options.missing or ()))
        options = options.model_copy(update={"missing": missing})
        table = replace(table, hints=table.hints._replace(exact=True))
    table = table.hinted(options)
    return Origin(name, credit=pin.credit, curated=True), table, options


def _read_pinned(path: Path) -> tuple[Table, Iterable[str]]:
    """The table, and the names as written. A user cannot mend repeated ones, so they get #2."""
    if path.suffix != ".csv":
        return (table := read_table(path)), table.header
    table = read_table(path, ReadOptions(separator=",", decimal=".", header=False))
    written = [name or number for name, number in zip(table.row(0), table.header, strict=True)]
    return replace(table.take(slice(1, None)), header=tuple(told_apart(written))), written


def _open_catalogued(entry: Catalogued, options: ReadOptions) -> tuple[Origin, Table, ReadOptions]:
    table = _read_catalogued(entry).renamed(options.rename)
    named = (options.target or entry.target, *options.drop, *options.nominal, *options.numeric)
    taken = {table.header[table.find(name)] for name in (*named, *options.ordered)}
    ordered = {name: tuple(levels) for name, levels in entry.ordered.items() if name not in taken}
    completed = {
        "target": options.target or entry.target,
        "drop": (*options.drop, *(name for name in entry.drop if name not in taken)),
        "ordered": ordered | options.ordered,
        "missing": (*entry.missing, *(options.missing or ())),
    }
    options = options.model_copy(update=completed)
    return Origin(entry.name, True, entry.citation, curated=True), table.hinted(options), options


def _read_catalogued(entry: Catalogued) -> Table:
    """The file's hash is known, so nothing about its form has to be worked out."""
    content = _path(entry).read_bytes()
    lines = list(enumerate(content.decode(entry.encoding).splitlines(), 1))[entry.header :]
    rows = ((number, _fields(line, entry)) for number, line in lines if line)
    numeric = frozenset(entry.columns if entry.numeric == "all" else entry.numeric)
    return Table(
        entry.name,
        tuple(entry.columns),
        *gather(entry.name, rows, len(entry.columns)),
        hints=Hints(exact=True, decimal="."),
        declared={name: "number" if name in numeric else AS_WRITTEN for name in entry.columns},
    )


def _fields(line: str, entry: Catalogued) -> list[str]:
    *fields, last = line.strip().split(entry.separator)
    return [*fields, *last.strip()] if entry.letters else [*fields, last]
