"""The report of a study with a variable, which treats the runs at each value as a study.

So the methods are ranked and tested at each value, and no mean is taken over values. What is said
at each value is then put together: tables are stacked, and sentences merged.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from mqsrun.evaluation.metrics import SECONDS, Metric, in_print
from mqsrun.phrases import counted, grouped, listed
from mqsrun.report import contents
from mqsrun.report.document import Block, Document, Number, Row, Section, Table, file_stem, joined
from mqsrun.report.figures.scores import curves, runs_finished
from mqsrun.report.notices import about_the_study, about_the_tables
from mqsrun.report.sections import protocol, results
from mqsrun.report.summary import Summary
from mqsrun.study.results.records import Results, Value

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z○])")
_WORD = re.compile(r"(-?\w(?:[\w.,-]*\w)?)")


class Levels:
    """The study at each value that has data sets."""

    def __init__(self, study: Results) -> None:
        self.study, self.variable = study, str(study.variable)
        self.at = {at.value: Summary(study.at(at.value)) for at in study.levels if at.datasets}
        self.first = next(iter(self.at.values()))

    def compose(self) -> Document:
        tables = self._tables()
        sections = [self._findings()]
        for metric in self.first.chosen:
            blocks = self._curves(metric)
            if metric == SECONDS:
                blocks += [tables.pop("speed-ups")[1]] if "speed-ups" in tables else []
                blocks += runs_finished({f"{self.variable} = {v}": s for v, s in self.at.items()})
            if found := tables.pop(results.table_name(self.first, metric), None):
                blocks.append(replace(found[1], detail=True))
            name = in_print(metric.name)
            sections.append(Section(f"{name[0].upper()}{name[1:]} against {self.variable}", blocks))
        others: dict[str, list[Block]] = {**grouped(tables.values())}
        prose = [self.paragraph(), protocol.credit(self.first)]
        others["Protocol"] = [*prose, *others.pop("Protocol")]
        for heading, blocks in others.items():
            sections.append(Section(heading.replace("Results", "Other results"), blocks, True))
        texts = {value: about_the_tables(level) for value, level in self.at.items()}
        said = merged(self.variable, texts, always=f"At each value of {self.variable}: ")
        notices = [*about_the_study(Summary(self.study)), *said]
        return Document(f"Study: {self.study.name}", notices, sections)

    def paragraph(self) -> str:
        said = {value: protocol.sentences(level) for value, level in self.at.items()}
        opening, *rest = generalised(self.variable, said)
        return joined(opening, self._repeated(rest), *rest)

    def _repeated(self, beside: list[str]) -> str:
        values, name = listed(map(str, self.at), len(self.at)), self.variable
        is_named = any(f"<{name}>" in sentence for sentence in beside)
        return joined(
            f"We ran, ranked and tested the methods separately at each value of {name}: {values}.",
            f"We write <{name}> for that value." if is_named else "",
        )

    def _findings(self) -> Section:
        """For each metric, the ranking at each value; and then any other findings."""
        at, bullets = self.at, []
        outline = generalised(self.variable, {v: [protocol.outline(at[v])] for v in at})
        for texts in zip(*map(contents.rankings, at.values()), strict=True):
            bullets += merged(self.variable, {v: [text] for v, text in zip(at, texts, strict=True)})
        bullets += merged(self.variable, {v: contents.further_findings(at[v]) for v in at})
        return Section(contents.FINDINGS, [joined(*outline, self._repeated(outline)), bullets])

    def _tables(self) -> dict[str, tuple[str, Table]]:
        """By name, each table of all values, with the heading of its section."""
        found = grouped(
            ((section.heading, block.name), (value, block))
            for value, level in self.at.items()
            for section in contents.sections(level, draw=False)
            for block in section.blocks
            if isinstance(block, Table) and block.rows
        )
        return {
            name: (heading, _stacked(self.variable, dict(own)))
            for (heading, name), own in found.items()
        }

    def _curves(self, metric: Metric) -> list[Block]:
        """The metric against the variable: over all data sets, and on each."""
        levels, methods = self.at.values(), list(self.first.methods)
        digits = max(results.digits_of(level, metric) for level in levels)

        def panel(names: list[str]) -> dict[Value, Row]:
            return {
                v: results.entries(level, names, metric, digits) for v, level in self.at.items()
            }

        each = {name: panel([name]) for level in levels for name in level.datasets}
        each = {name: own for name, own in each.items() if any(map(any, own.values()))}
        if not each:
            return []
        overall = panel(list(each))  # over the same data sets, so that the points compare
        said = {v: [s.without(metric), results.solver_time(s, metric)] for v, s in self.at.items()}
        notes = merged(self.variable, said)
        notes += dict.fromkeys(text for level in levels for text in protocol.short_of_rows(level))
        subject = f"The mean {results.directed(metric)} against {self.variable}"
        where, spread = f"on {min(each)}", "one standard deviation of the runs"
        name, on_each = f"{file_stem(metric.name)}-curve", []
        if len(each) > 1:
            caption = joined(f"{subject} on each data set, ± {spread}.", *notes)
            on_each = curves(f"{name}s", caption, each, methods, self.variable, metric)
            where = f"over {counted(len(each), 'data set')}"
            spread = "one standard deviation of that mean from run to run"
        rows = [[_key(value), *row] for value, row in overall.items() if any(row)]
        caption = joined(f"{subject}, {where}, ± {spread}.", *notes)
        mean = curves(name, caption, {"": overall}, methods, self.variable, metric) if rows else []
        if any(isinstance(entry, str) for row in overall.values() for entry in row):
            caption += " An entry “n of N” means that only n runs finished in time."
        table = Table(name, caption, [self.variable, *methods], rows, two_column=True)
        return [table, *mean, *on_each]


def merged(variable: str, texts: Mapping[Value, Iterable[str]], always: str = "") -> list[str]:
    """Each text once, after the values at which it holds, or after `always` if that is at all."""
    values = grouped((text, str(v)) for v in texts for text in dict.fromkeys(texts[v]) if text)

    def start(own: list[str]) -> str:
        return always if len(own) == len(texts) else f"With {variable} = {listed(own, len(own))}: "

    return [start(own) + text for text, own in values.items()]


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


def _is_value(word: str, value: Value) -> bool:
    forms = [value] if isinstance(value, str) else [str(value), f"{value:,}", f"{value:g}"]
    return word in forms or word == f"{value}.0"


def _stacked(variable: str, tables: Mapping[Value, Table]) -> Table:
    """One table, with the value in a first column. It has the columns of all of them."""
    first = next(iter(tables.values()))
    keys = first.keys  # kept apart, because a method may have the name of one
    header = dict.fromkeys(heading for table in tables.values() for heading in table.header[keys:])
    rows: list[Row] = []
    ruled: list[int] = []
    for value, table in tables.items():
        if table.ruled:  # then a line also parts one value's means from the next value
            ruled += [len(rows) + row for row in (0, *table.ruled) if rows or row]
        for row in table.rows:
            entries = dict(zip(table.header[keys:], row[keys:], strict=True))
            rows.append([_key(value), *row[:keys], *map(entries.get, header)])
    sentences = {value: _SENTENCE_END.split(table.caption) for value, table in tables.items()}
    caption = joined(*generalised(variable, sentences))
    headings = [variable, *first.header[:keys], *header]
    return replace(first, caption=caption, header=headings, rows=rows, keys=keys + 1, ruled=ruled)


def _key(value: Value) -> Number | str:
    return value if isinstance(value, str) else Number(value, str(value))
