"""The report of a study with a variable, which treats the runs at each value as a study.

So the methods are ranked and tested at each value, and no mean is taken over values.
"""

from collections.abc import Mapping
from dataclasses import replace

from mqsrun.evaluation.metrics import SECONDS, in_print
from mqsrun.phrases import grouped, listed
from mqsrun.report import contents
from mqsrun.report.document import Block, Bullets, Document, Section, Table
from mqsrun.report.figures.time import runs_finished
from mqsrun.report.notices import notices
from mqsrun.report.sections import curves, protocol, ranking
from mqsrun.report.sections.results import table_name
from mqsrun.report.stacking import generalised, merged, stacked
from mqsrun.report.summary import Summary
from mqsrun.study.results.records import Value


def compose(variable: str, levels: Mapping[Value, Summary]) -> Document:
    first = next(iter(levels.values()))
    tables = _tables(variable, levels)
    sections = [_findings(variable, levels)]
    for metric in first.chosen:
        blocks = curves.blocks(variable, levels, metric)
        if metric == SECONDS:
            blocks += [tables.pop("speed-ups")[1]] if "speed-ups" in tables else []
            blocks += runs_finished({f"{variable} = {v}": level for v, level in levels.items()})
        if found := tables.pop(table_name(first, metric), None):
            blocks.append(replace(found[1], detail=True))
        name = in_print(metric.name)
        sections.append(Section(f"{name[0].upper()}{name[1:]} against {variable}", blocks))
    others: dict[str, list[Block]] = {**grouped(tables.values())}
    others["Protocol"] = [
        paragraph(variable, levels),
        protocol.credit(first),
        *others.pop("Protocol"),
    ]
    for heading, blocks in others.items():
        sections.append(Section("Other results" if heading == "Results" else heading, blocks, True))
    said = merged(variable, {value: notices(level) for value, level in levels.items()})
    return Document(f"Study: {first.results.name}", said, sections)


def paragraph(variable: str, levels: Mapping[Value, Summary]) -> str:
    said = {value: protocol.sentences(level) for value, level in levels.items()}
    opening, *rest = generalised(variable, said)
    return " ".join([opening, _repeated(variable, levels, rest), *rest])


def _repeated(variable: str, levels: Mapping[Value, Summary], beside: list[str]) -> str:
    values = listed(map(str, levels), len(levels))
    text = (
        f"We ran, ranked and tested the methods separately at each value of {variable}: {values}."
    )
    is_named = any(f"<{variable}>" in sentence for sentence in beside)
    return f"{text} We write <{variable}> for that value." if is_named else text


def _findings(variable: str, levels: Mapping[Value, Summary]) -> Section:
    """The ranking at each value, and then any other findings."""
    outlines = generalised(variable, {v: [protocol.outline(level)] for v, level in levels.items()})
    leading = {v: [ranking.finding(level.analysis(level.lead))] for v, level in levels.items()}
    by_metric = [
        {v: list(ranking.short_findings([level.analysis(metric)])) for v, level in levels.items()}
        for metric in next(iter(levels.values())).chosen[1:]
    ]
    others = {value: contents.further_findings(level) for value, level in levels.items()}
    bullets = Bullets(
        [text for texts in (leading, *by_metric, others) for text in merged(variable, texts)]
    )
    return Section(
        "Findings", [" ".join([*outlines, _repeated(variable, levels, outlines)]), bullets]
    )


def _tables(variable: str, levels: Mapping[Value, Summary]) -> dict[str, tuple[str, Table]]:
    """By name, each table of all values, with the heading of its section."""
    found = grouped(
        ((section.heading, block.name), (value, block))
        for value, level in levels.items()
        for section in contents.sections(level, contents.Additions(), draw=False)
        for block in section.blocks
        if isinstance(block, Table) and block.rows
    )
    return {name: (heading, stacked(variable, dict(own))) for (heading, name), own in found.items()}
