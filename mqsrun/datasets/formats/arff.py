"""Weka's ARFF files, dense or sparse, and KEEL's dialect of them.

The tokens are Weka's: commas and blanks are alike, braces stand alone, and outside quotes % starts
a comment. liac-arff and SciPy each refuse or misread files that Weka reads.

Other programs write an empty cell for a missing value, and 5% without quotes. So a line has a
second, *literal* reading, in which every comma counts and a comment starts only after a blank.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from mqsrun.datasets.arrow import gather
from mqsrun.datasets.formats.file import File
from mqsrun.datasets.messages import quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Declared, Table
from mqsrun.errors import InputError
from mqsrun.schema.category import Category
from mqsrun.schema.kind import Hints

_IN_QUOTES = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""[^\0- ,{{}}%'"]++|{_IN_QUOTES}|%.*|[{{}}'"]""")
_LITERAL_TOKEN = re.compile(rf"""(?<![^\s}}])%.*|([^\0- ,{{}}'"]++|{_IN_QUOTES}|[{{}},'"])""")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|u[0-9a-fA-F]{4}|.)")
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_MISSING = ("?", "<null>")  # the second is KEEL's
_NUMERIC = ("numeric", "real", "integer")
_NOT_ARFF = "not valid ARFF, which has @relation, @attribute lines, @data and then the rows"


class _LineError(Exception):
    """What is wrong with the line that is being read."""


@dataclass(frozen=True)
class _Attribute:
    name: str
    numeric: bool = False
    levels: tuple[str, ...] | None = None
    is_date: bool = False

    @property
    def declared(self) -> Declared:
        return (
            "number" if self.numeric else "text" if self.is_date else Category(levels=self.levels)
        )

    def cell(self, token: str) -> str | None:
        if token in _MISSING:
            return None
        text = _unquoted(token)
        if self.numeric:
            try:
                return repr(float(text)).removesuffix(".0")
            except ValueError:
                raise _LineError(f"{quoted(text)} in {self.name!r} is not a number") from None
        if self.levels is not None and text not in self._known:
            raise _LineError(f"{quoted(text)} is not among the values declared for {self.name!r}")
        return text

    @cached_property
    def omitted(self) -> str:
        """The value that a sparse row leaves out."""
        return self.levels[0] if self.levels else "0"

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.levels or ())


class _Lines:
    """The tokens of each line that has any. It remembers the current line, for messages."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._numbered = enumerate(lines, 1)
        self.number, self.text = 0, ""

    def __iter__(self) -> Iterator[list[str]]:
        for number, text in self._numbered:
            self.number, self.text = number, text
            tokens = _TOKEN.findall(unicodedata.normalize("NFC", text))
            if tokens and tokens[-1].startswith("%"):
                tokens.pop()
            if tokens:
                yield _closed(tokens)

    def literal(self) -> list[str]:
        """The tokens of the current line's literal reading, with ? for an empty cell."""
        found = filter(None, _LITERAL_TOKEN.findall(unicodedata.normalize("NFC", self.text)))
        pairs = pairwise([",", *found, ","])
        return _closed(["?" if b == "," else b for a, b in pairs if b != "," or a == ","])


def _closed(tokens: list[str]) -> list[str]:
    if "'" in tokens or '"' in tokens:
        raise _LineError("a quote is left open")
    return tokens


def has_header(file: File) -> bool:
    first = next((line.strip() for line in file.lines() if line.strip()[:1] not in "%"), "")
    return first.lower().startswith(("@relation", "@attribute"))


def read_arff(file: File, options: ReadOptions) -> Table:
    source, lines = file.source, _Lines(file.lines())
    try:
        attributes, inputs, outputs = _header(lines)
        rows = _rows(lines, attributes)
        gathered = gather(source, rows, len(attributes), exact=True)
    except _LineError as error:
        line = quoted(lines.text.strip())
        raise InputError(f"{source}, line {lines.number}: {error}: {line}") from None
    names = tuple(attribute.name for attribute in attributes)
    return Table(
        source,
        names,
        *gathered,
        hints=Hints(exact=True, decimal="."),
        declared={attribute.name: attribute.declared for attribute in attributes},
        targets=tuple(outputs),
        ignored=frozenset(names).difference(inputs or names, outputs or names[-1:]),
    )


def _header(lines: _Lines) -> tuple[list[_Attribute], list[str], list[str]]:
    """The attributes, and the names after KEEL's @inputs and @outputs."""
    attributes: dict[str, _Attribute] = {}
    roles: dict[str, list[str]] = {"@input": [], "@output": []}
    for keyword, *rest in lines:
        keyword = keyword.lower()
        if keyword == "@attribute" and rest:
            try:
                attribute = _attribute(*rest)
            except _LineError:
                attribute = _attribute(*lines.literal()[1:])
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise _LineError("an attribute's name is repeated")
        elif (names := roles.get(keyword.removesuffix("s"))) is not None:
            names += map(_unquoted, rest)
            if strangers := [name for name in names if name not in attributes]:
                raise _LineError(f"there is no attribute {quoted(strangers[0])}")
        elif keyword == "@data" and attributes and not rest:
            return list(attributes.values()), roles["@input"], roles["@output"]
        elif keyword != "@relation":
            break
    raise _LineError(_NOT_ARFF)


def _attribute(token: str, *kind: str) -> _Attribute:
    name = _unquoted(token)
    if kind[:1] == ("{",) and kind[-1] == "}":
        return _Attribute(name, levels=tuple(dict.fromkeys(map(_unquoted, kind[1:-1]))))
    word = "".join(kind[:1]).lower().partition("[")[0]  # KEEL adds a range: real[0, 1]
    if word not in (*_NUMERIC, "string", "date"):
        raise _LineError("the type must be numeric, string, date or a list of values in braces")
    return _Attribute(name, numeric=word in _NUMERIC, is_date=word == "date")


def _rows(lines: _Lines, attributes: list[_Attribute]) -> Iterator[tuple[int, list[str | None]]]:
    for tokens in lines:
        try:
            row = _row(tokens, attributes)
        except _LineError:
            if (literal := _literal_row(lines, attributes)) is None:
                raise
            row = literal
        else:
            if "%" in lines.text and (other := _literal_row(lines, attributes) or row) != row:
                if not (attributes[-1].levels or (other[-1] or "").endswith("%")):
                    raise _LineError(
                        "% may start a comment or be part of the value; put a space before it, "
                        "or put the value in quotes"
                    )
                row = other  # the value is a declared one, or a share such as 5%
        yield lines.number, row


def _literal_row(lines: _Lines, attributes: list[_Attribute]) -> list[str | None] | None:
    with suppress(_LineError):
        return _row(lines.literal(), attributes)
    return None


def _row(tokens: list[str], attributes: list[_Attribute]) -> list[str | None]:
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        raise _LineError("row weights are not supported; remove the weight in braces")
    if tokens[0] == "{" and tokens[-1] == "}":
        return _sparse_row(tokens[1:-1], attributes)
    if len(tokens) != len(attributes):
        raise _LineError(
            f"the row does not have one value for each attribute ({len(tokens):,} for "
            f"{len(attributes):,}); a value with a space needs quotes, and a missing one is ?"
        )
    return list(map(_Attribute.cell, attributes, tokens))


def _sparse_row(tokens: list[str], attributes: list[_Attribute]) -> list[str | None]:
    indices = [int(token) for token in tokens[::2] if re.fullmatch("[0-9]{1,9}", token)]
    if 2 * len(set(indices)) != len(tokens) or max(indices, default=0) >= len(attributes):
        raise _LineError(
            "a sparse row must have pairs of an index and a value, with distinct indices from 0 "
            f"to {len(attributes) - 1}"
        )
    cells: list[str | None] = [attribute.omitted for attribute in attributes]
    for index, token in zip(indices, tokens[1::2], strict=True):
        cells[index] = attributes[index].cell(token)
    return cells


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
