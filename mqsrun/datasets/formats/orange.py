"""Orange's .tab files, whose header gives each column a type and a role."""

import re
from dataclasses import replace
from itertools import chain, zip_longest

from mqsrun.datasets.formats.delimited import USUAL_DECIMAL, delimited_rows
from mqsrun.datasets.formats.file import File
from mqsrun.datasets.formats.layout import count_titles, find_table, take_head, width_unless_blank
from mqsrun.datasets.messages import option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Row, Table
from mqsrun.errors import InputError
from mqsrun.schema.decide import Declared
from mqsrun.schema.kind import Hints
from mqsrun.schema.spelling import tidy

_STRINGS = {"s", "string", "text"}
_TYPES = {"c", "continuous", "d", "discrete", "t", "time", *_STRINGS}
_FLAGS = re.compile(r"(?:(?:class|meta|ignore|weight|[cmiw]|[^\s=]+=(?:\\ |\S)*+)(?: +|$))*+")
_PREFIXED = re.compile(r"([cmi]?)([CDST]?)(?<=.)#(\S.*)")  # the header of one row, as in cD#kind

Column = tuple[str, str, str]  # its name, its type and its flags


def read_orange(file: File, options: ReadOptions) -> Table:
    """A .tab file with no such header is plain delimited text."""
    rows, separator = delimited_rows(file, options)
    head = list(filter(width_unless_blank, take_head(rows, width_unless_blank)))
    titles = count_titles(head, options)
    columns, body = _header(head[titles:], options) if options.header and head else ([], head)
    notes = _on_prefixes(head[titles][1], bool(columns)) if head and not options.format else []
    if columns:  # the header says which way the table runs
        options = options.model_copy(update={"transpose": False})
    table = find_table(file.source, chain(body if columns else head, rows), options).noting(*notes)
    declared: dict[str, Declared] = {}
    targets, ignored = [], []
    for name, kind, flags in (column for column in columns if column[0]):
        roles = {flag[0] for flag in flags.split() if "=" not in flag}
        if "w" in roles:
            raise InputError(
                f"{file.source}: row weights are not supported; flag {name!r} `ignore`"
            )
        if kind not in ("", "t", "time"):
            declared[name] = "number" if kind in ("c", "continuous") else "written"
        targets += [name] if "c" in roles else []
        ignored += [name] if roles & {"m", "i"} or kind in _STRINGS else []
    hints = Hints(usual_decimal=USUAL_DECIMAL.get(separator, "." if columns else None))
    table = replace(table, hints=hints, declared=declared)
    return replace(table, targets=tuple(targets), ignored=frozenset(ignored))


def _header(head: list[Row], options: ReadOptions) -> tuple[list[Column], list[Row]]:
    """What the header declares, if anything, and the rows under a plain header of one row."""
    names, *below = (list(map(tidy, cells)) for _, cells in head[:3])
    prefixes = {match[1] + match[2] for match in map(_PREFIXED.fullmatch, names) if match}
    if (options.format or "").lower() != "orange":
        prefixes -= {"m", "i", "S"}  # they would drop a column, and plain names may start so
    if prefixes:
        columns = list(map(_from_prefix, names))
        return columns, [(head[0][0], [name for name, _, _ in columns]), *head[1:]]
    types, flags = below if len(below) == 2 else ([], [])
    # A type may also be empty, or list the column's values with spaces between them.
    words = {word for word in types if word and " " not in word}
    if words and words <= _TYPES:
        if are_flags(flags):
            return list(zip_longest(names, types, flags, fillvalue="")), [head[0], *head[3:]]
        if head[2][0] - head[1][0] > head[1][0] - head[0][0]:  # the row of flags is blank
            return list(zip_longest(names, types, [], fillvalue="")), [head[0], *head[2:]]
    return [], head


def _on_prefixes(names: list[str], are_read: bool) -> list[str]:
    """A header that Orange wrote has a type in each prefix, as in cD#kind. Others are doubtful."""
    for name in filter(_PREFIXED.fullmatch, map(tidy, names)):
        if not are_read:
            other = f"if it has Orange's prefix, use {option(format='orange')}"
            return [f"read {quoted(name)} as a plain name; {other}"]
        if name[1] == "#" and name[0].islower():
            other = f"if it is a plain name, use {option(format='csv')}"
            return [f"read {quoted(name)} with Orange's prefix, which sets its role; {other}"]
    return []


def are_flags(cells: list[str]) -> bool:
    return all(map(_FLAGS.fullmatch, cells))


def _from_prefix(name: str) -> Column:
    match = _PREFIXED.fullmatch(name)
    return (match[3].strip(), match[2].lower(), match[1]) if match else (name, "", "")
