"""Orange's .tab files, whose header gives each column a type and a role."""

import re
from dataclasses import replace
from itertools import chain, islice, zip_longest

from mqsrun.datasets.formats.delimited import read_delimited, split_rows
from mqsrun.datasets.formats.file import File
from mqsrun.datasets.formats.layout import find_table, is_blank
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.parsing.cells import Cells, tidy
from mqsrun.errors import InputError

# Each word may be shortened to its first letter. A list of values is a type too.
_TYPE = re.compile(r"c|continuous|d|discrete|s|string|text|t|time|\S+ .+|")
_FLAGS = re.compile(r"(?:(?:class|meta|ignore|weight|[cmiw]|[^\s=]+=(?:\\ |\S)*+)(?: +|$))*+")
_PREFIXED = re.compile(r"([cmi]?)([CDST]?)(?<=.)#(.+)")  # the header of one row, as in cD#kind


def read_orange(file: File, options: ReadOptions) -> Cells:
    """A .tab file with no such header is plain delimited text."""
    rows = split_rows(file.source, file.lines(), options.separator or "\t")
    head = list(islice(rows, 3))
    names, types, flags = ([*([tidy(cell) for cell in row] for _, row in head), [], [], []])[:3]
    if options.header and len(head) == 3 and _are_types(types) and are_flags(flags):
        columns, head = list(zip_longest(names, types, flags, fillvalue="")), []
    elif options.header and any(map(_PREFIXED.fullmatch, names)):
        columns, head = list(map(_from_prefix, names)), head[1:]
    else:
        return read_delimited(file, options)
    header = (1, [name for name, _, _ in columns])
    plain = ReadOptions()
    cells = find_table(file.source, chain([header], head, rows), plain, last_line=file.last_line)
    kinds = {name: _kind(kind) for name, kind, _ in columns}
    roles = {
        name: {word[0] for word in flag.split() if "=" not in word} for name, _, flag in columns
    }
    if any("w" in role for role in roles.values()):
        raise InputError(f"{file.source}: row weights are not supported; flag that column `ignore`")
    return replace(
        cells,
        usual_decimal=".",
        nominal=frozenset(name for name, kind in kinds.items() if kind in ("d", "s")),
        numeric=frozenset(name for name, kind in kinds.items() if kind == "c"),
        targets=tuple(name for name, role in roles.items() if "c" in role),
        ignored=frozenset(name for name in roles if roles[name] & {"m", "i"} or kinds[name] == "s"),
    )


def are_flags(cells: list[str]) -> bool:
    return all(map(_FLAGS.fullmatch, cells))


def _are_types(cells: list[str]) -> bool:
    return not is_blank(cells) and all(map(_TYPE.fullmatch, cells))


def _kind(word: str) -> str:
    """c, d, s or t; empty if the type is left to the values."""
    return "d" if " " in word else "s" if word == "text" else word[:1]


def _from_prefix(name: str) -> tuple[str, str, str]:
    match = _PREFIXED.fullmatch(name)
    return (match[3].strip(), match[2].lower(), match[1]) if match else (name, "", "")
