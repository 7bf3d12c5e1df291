"""Tables as CSV, with numbers that a program can read."""

from collections.abc import Iterable, Mapping, Sequence

from mqsrun.files import csv_text
from mqsrun.report.document import BETTER, WORSE, Entry, Number, Table

Field = float | str | None

_MARKS = {BETTER: "better", WORSE: "worse"}


def to_csv(table: Table) -> str:
    """A column of means is followed by their standard deviations, and by any marks in words."""
    columns: list[list[str]] = []
    for heading, *entries in zip(table.header, *table.rows, strict=True):
        columns.append([heading, *(_field(_value(entry)) for entry in entries)])
        spreads = [entry.sd if isinstance(entry, Number) else None for entry in entries]
        if any(spread is not None for spread in spreads):
            columns.append([f"{heading} sd", *map(_field, spreads)])
        marks = [entry.mark if isinstance(entry, Number) else "" for entry in entries]
        if any(marks):
            columns.append([f"{heading} mark", *(_MARKS.get(mark, "") for mark in marks)])
    return csv_text(zip(*columns, strict=True))


def records_csv(columns: Sequence[str], records: Iterable[Mapping[str, Field]]) -> str:
    rows = ([_field(record.get(column)) for column in columns] for record in records)
    return csv_text([columns, *rows])


def _field(value: Field) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.12g}"
    return str(value)


def _value(entry: Entry) -> Field:
    return entry.value if isinstance(entry, Number) else entry
