"""Weka's ARFF files, dense or sparse, and KEEL's dialect of them.

The tokens are Weka's: commas and blanks are alike, braces stand alone, and outside quotes % starts
a comment. liac-arff and SciPy each refuse or misread files that Weka reads.

Other programs write an empty cell for a missing value, and 5% without quotes. So a line has a
second, *literal* reading, in which every comma counts and a comment starts only after a blank.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from mqsrun.datasets.arrow import gather
from mqsrun.datasets.formats.file import File
from mqsrun.datasets.messages import quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError
from mqsrun.schema.category import Category
from mqsrun.schema.cells import Cells
from mqsrun.schema.decide import Declared
from mqsrun.schema.kind import Hints
from mqsrun.schema.spelling import tidy

_IN_QUOTES = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""%.*|([^\0- ,{{}}%'"]++|{_IN_QUOTES}|[{{}}'"])""")
_LITERAL_TOKEN = re.compile(rf"""(?<![^\s}}])%.*|([^\0- ,{{}}'"]++|{_IN_QUOTES}|[{{}},'"])""")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|u[0-9a-fA-F]{4}|.)")
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_MISSING = ("?", "<null>")  # the second is KEEL's
_TYPES: dict[str, Declared] = {"string": "written", "date": "text"}
_TYPES |= dict.fromkeys(["numeric", "real", "integer"], "number")
_NOT_ARFF = "not valid ARFF, which has @relation, @attribute lines, @data and then the rows"


class _LineError(Exception):
    """What is wrong with the line that is being read."""


def has_header(file: File) -> bool:
    return bool(re.match(rb"(?:\s|%.*+)*+(?i:@relation|@attribute)", file.text))


def read_arff(file: File, options: ReadOptions) -> Table:
    lines, header = enumerate(map(tidy, file.lines()), 1), _Header()

    def parsed(parse: Callable[[str], Any]) -> Iterator[tuple[int, Any]]:
        for number, line in lines:
            try:
                if re.match(r"[\0- ,]*+[^%]", line):  # neither blank nor a comment
                    yield number, parse(line)
            except _LineError as error:
                raise InputError(f"{file.source}, line {number}: {error}: {quoted(line)}") from None

    if not any(is_last for _, is_last in parsed(header.declare)):
        raise InputError(f"{file.source}: {_NOT_ARFF}")
    names, inputs, outputs = tuple(header.types), header.roles["@input"], header.roles["@output"]
    columns, places = gather(file.source, parsed(header.row), len(names), exact=True)
    table = Table(
        file.source,
        names,
        columns,
        places,
        hints=Hints(exact=True, decimal="."),
        declared=header.types,
        targets=tuple(outputs),
        ignored=frozenset(names).difference(inputs or names, outputs or names[-1:]),
    )
    return replace(table, columns=[_plain(table, column) for column in range(len(names))])


class _Header:
    """The attributes, by which the rows are read."""

    def __init__(self) -> None:
        self.types: dict[str, Declared] = {}
        self.roles: dict[str, list[str]] = {"@input": [], "@output": []}  # KEEL's
        self._omitted: list[str | None] = []  # the values that a sparse row leaves out

    def declare(self, line: str) -> bool:
        """Take in a line of the header, and say whether it was the last."""
        keyword, *rest = _tokens(line) or [""]
        keyword = keyword.lower()
        if keyword == "@attribute" and rest:
            name, kind = _unquoted(rest[0]), _type(rest[1:]) or _type(_literal(line)[2:])
            if not kind:
                raise _LineError("the type must be numeric, string, date or values in braces")
            if name in self.types:
                raise _LineError("an attribute's name is repeated")
            self.types[name] = kind
            self._omitted.append((getattr(kind, "levels", None) or "0")[0])
        elif (names := self.roles.get(keyword.removesuffix("s"))) is not None:
            names += map(_unquoted, rest)
            if strangers := [name for name in names if name not in self.types]:
                raise _LineError(f"there is no attribute {quoted(strangers[0])}")
        elif keyword != "@relation" and (keyword != "@data" or rest or not self.types):
            raise _LineError(_NOT_ARFF)
        return keyword == "@data"

    def row(self, line: str) -> list[str | None]:
        try:
            row = self._cells(_tokens(line))
        except _LineError:
            with suppress(_LineError):
                return self._cells(_literal(line))
            raise
        other = row
        if "%" in line:
            with suppress(_LineError):
                other = self._cells(_literal(line))
        if other[-1] == row[-1] or (kind := next(reversed(self.types.values()))) == "number":
            return row
        if isinstance(kind, Category):
            return other if other[-1] in (kind.levels or ()) else row
        if not str(other[-1]).endswith("%"):  # a share such as 5%
            raise _LineError(
                "% may start a comment or be part of the value; put a space before it, or put the "
                "value in quotes"
            )
        return other

    def _cells(self, tokens: list[str]) -> list[str | None]:
        width = len(self.types)
        if tokens[-3:-2] == ["{"] and tokens[-1] == "}":
            raise _LineError("row weights are not supported; remove the weight in braces")
        cells = [None if token in _MISSING else _unquoted(token) for token in tokens]
        if tokens[:1] != ["{"]:
            if len(cells) != width:
                raise _LineError(
                    f"the row does not have one value for each attribute ({len(cells):,} for "
                    f"{width:,}); a value with a space needs quotes, and a missing one is ?"
                )
            return cells
        indices = [int(token) for token in tokens[1:-1:2] if re.fullmatch("[0-9]{1,9}", token)]
        if tokens[2 * len(set(indices)) + 1 :] != ["}"] or max(indices, default=0) >= width:
            raise _LineError(
                "a sparse row must have pairs of an index and a value, with distinct indices from "
                f"0 to {width - 1}"
            )
        row = self._omitted.copy()
        for index, cell in zip(indices, cells[2::2], strict=True):
            row[index] = cell
        return row


def _type(tokens: list[str]) -> Declared | None:
    if tokens[:1] == ["{"] and tokens[-1] == "}":
        return Category(levels=tuple(dict.fromkeys(map(_unquoted, tokens[1:-1]))))
    return _TYPES.get("".join(tokens[:1]).lower().partition("[")[0])  # KEEL writes real[0, 1]


def _plain(table: Table, column: int) -> Cells:
    """With one spelling for each number, so that 0.50 and 0.5 are one value even as classes."""

    def shortest(text: str) -> str:
        with suppress(ValueError):
            return repr(float(text)).removesuffix(".0")
        if re.search(r"\d", text):  # the schema would read 1,500 or 5%, which ARFF does not have
            raise table.refusal(column, text, "is not a number such as 1500 or 1.5")
        return text  # it may mark a missing cell

    cells = table.columns[column]
    return cells.map(shortest) if table.declared[table.header[column]] == "number" else cells


def _tokens(line: str, pattern: re.Pattern[str] = _TOKEN) -> list[str]:
    tokens = list(filter(None, pattern.findall(line)))
    if "'" in tokens or '"' in tokens:
        raise _LineError("a quote is left open")
    return tokens


def _literal(line: str) -> list[str]:
    """The tokens of the literal reading, with ? for an empty cell."""
    pairs = pairwise([",", *_tokens(line, _LITERAL_TOKEN), ","])
    return ["?" if b == "," else b for a, b in pairs if b != "," or a == ","]


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return _ESCAPE.sub(_unescaped, token[1:-1]) if "\\" in token else token[1:-1]


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] not in "01234567" and len(code) == 1:
        return _CONTROLS.get(code, code)
    number = int(code[1:], 16) if code[0] == "u" else int(code, 8)
    if number == 0 or 0xD800 <= number <= 0xDFFF:
        raise _LineError(f"{escape[0]} is not a character of text")
    return chr(number)
