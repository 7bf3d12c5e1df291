"""Weka's ARFF files, dense or sparse."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import arff

from mqsrun.datasets.parsing.cells import Cells, quoted, tidy
from mqsrun.datasets.parsing.texts import Row, gather
from mqsrun.errors import InputError

_ATTRIBUTE = re.compile(r"""(@attribute\s+(?:'.*?'|".*?"|\S+)\s+)(integer|date)\b.*""", re.I)
_COMMENTED = re.compile(r"""((?:'(?:\\.|[^'])*+'|"(?:\\.|[^"])*+"|[^'"%])*+)(?<=[\s}])%.*""")
# liac-arff cuts the fraction off an "integer", which Weka does not, and it knows no dates.
_READ_AS = {"integer": "numeric", "date": "string"}
_CAUSES = {
    arff.BadAttributeName: "an attribute's name is repeated",
    arff.BadAttributeType: "the type must be numeric, string, date or a list of values in braces",
    arff.BadDataFormat: "the row does not have one value for each attribute",
    arff.BadNominalValue: "a value is not among those declared for its attribute",
    arff.BadNumericalValue: "a numeric attribute's value is not a number",
}


class _Lines:
    """A file's lines for liac-arff, which does not say where a row came from."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.lines = lines
        self.number, self.text = 0, ""

    def __iter__(self) -> Iterator[str]:
        for number, line in enumerate(self.lines, 1):
            self.number, self.text = number, line.strip()
            # It takes comments only on lines of their own.
            commented = "%" in self.text and _COMMENTED.fullmatch(self.text)
            text = commented[1].rstrip() if commented else self.text
            yield _declaration(text) if text.startswith("@") else text


def _declaration(line: str) -> str:
    line = re.sub(r"^(@\w+)\s+", r"\1 ", line)
    match = _ATTRIBUTE.fullmatch(line)
    return match[1] + _READ_AS[match[2].lower()] if match else line


def read_arff(source: str, text: Iterable[str]) -> Cells:
    lines = _Lines(text)
    try:
        document = arff.load(iter(lines), return_type=arff.DENSE_GEN)
        types = {tidy(name): kind for name, kind in document["attributes"]}
        if len(types) < len(document["attributes"]) or not types:
            raise InputError(f"{source}: the attributes need distinct names")
        columns, numbers = gather(source, _rows(document["data"], lines), len(types))
    except InputError:
        raise
    except (arff.ArffException, ValueError, IndexError) as error:  # the last for "{}"
        cause = _CAUSES.get(
            type(error), "not valid ARFF (@relation, @attribute lines, @data, rows)"
        )
        raise InputError(f"{source}, line {lines.number}: {cause}: {quoted(lines.text)}") from error
    numeric = frozenset(name for name, kind in types.items() if kind in ("NUMERIC", "REAL"))
    nominal = frozenset(types) - numeric
    return Cells(
        source, tuple(types), columns, numbers, decimal=".", nominal=nominal, numeric=numeric
    )


def _rows(data: Iterable[list[Any]], lines: _Lines) -> Iterator[Row]:
    for values in data:
        yield lines.number, [_text(value) for value in values]


def _text(value: str | float | None) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return (value or "").replace("\0", "")  # written as an escape
