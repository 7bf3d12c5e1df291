"""What is said at each value of a variable, put together: tables are stacked, and text merged."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from mqsrun.phrases import grouped, listed
from mqsrun.report.document import Entry, Number, Table
from mqsrun.study.results.records import Value

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z○])")
_WORD = re.compile(r"(-?\w(?:[\w.,-]*\w)?)")


def key_of(value: Value) -> Entry:
    return value if isinstance(value, str) else Number(value, str(value))


def merged(variable: str, texts: Mapping[Value, Iterable[str]]) -> list[str]:
    """Each text once. One that does not hold at every value starts with those at which it does."""
    values = grouped((text, str(value)) for value in texts for text in dict.fromkeys(texts[value]))
    return [
        text if len(own) == len(texts) else f"With {variable} = {listed(own, len(own))}: {text}"
        for text, own in values.items()
    ]


def generalised(variable: str, texts: Mapping[Value, Sequence[str]]) -> list[str]:
    """As `merged`, but texts that differ only in the value become one, with the variable's name."""
    if len(set(map(len, texts.values()))) > 1:
        return merged(variable, texts)
    general = []
    for versions in zip(*texts.values(), strict=True):
        words = [_WORD.split(text) for text in versions]
        places = list(zip(*words, strict=False))
        if len(set(map(len, words))) == 1 and all(
            len(set(place)) == 1 or all(map(_is_value, place, texts)) for place in places
        ):
            general.append("".join(p[0] if len(set(p)) == 1 else f"<{variable}>" for p in places))
        else:
            general += merged(variable, {v: [t] for v, t in zip(texts, versions, strict=True)})
    return general


def stacked(variable: str, tables: Mapping[Value, Table]) -> Table:
    """One table, with the value in a first column. It has the columns of all of them."""
    columns = {value: _columns(table) for value, table in tables.items()}
    header = list(dict.fromkeys(column for own in columns.values() for column in own))
    rows: list[list[Entry]] = []
    ruled: list[int] = []
    for value, table in tables.items():
        if table.ruled:  # then a line also parts one value's means from the next value
            ruled += [len(rows) + row for row in (0, *table.ruled) if rows or row]
        for row in table.rows:
            entries = dict(zip(columns[value], row, strict=True))
            rows.append([key_of(value), *map(entries.get, header)])
    sentences = {value: _SENTENCE_END.split(table.caption) for value, table in tables.items()}
    first = next(iter(tables.values()))
    return replace(
        first,
        caption=" ".join(generalised(variable, sentences)),
        header=[variable, *(heading for heading, _ in header)],
        rows=rows,
        keys=first.keys + 1,
        ruled=ruled,
    )


def _columns(table: Table) -> list[tuple[str, int]]:
    """Each heading with its count so far, because a method may have the name of a key."""
    seen: Counter[str] = Counter()
    columns = []
    for heading in table.header:
        seen[heading] += 1
        columns.append((heading, seen[heading]))
    return columns


def _is_value(word: str, value: Value) -> bool:
    forms = [value] if isinstance(value, str) else [str(value), f"{value:,}", f"{value:g}"]
    return word in forms or word == f"{value}.0"
