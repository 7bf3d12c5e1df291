"""What the report on a study says, in order. With a variable, it is said at each value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isfinite

from mqsrun.evaluation.metrics import ACCURACY, HEIGHT, LEAVES, NODES, SECONDS
from mqsrun.phrases import listed
from mqsrun.report import notices
from mqsrun.report.document import Document, Section, Table, file_stem
from mqsrun.report.figures import scores
from mqsrun.report.sections import measures, protocol, query_sets, ranking, results
from mqsrun.report.summary import SIZES, Summary

FINDINGS = "Findings"


@dataclass(frozen=True)
class Additions:
    """What a package that builds on the report adds to it."""

    opening: Sequence[Section] = ()  # first on the page, and last in the terminal
    sections: Sequence[Section] = ()  # after the statistical tests
    titles: Mapping[str, str] = field(default_factory=dict)  # by table, the start of its caption
    leading: Sequence[str] = ("Results",)  # the headings of the sections that are not folded
    printed: Sequence[str] = ()  # the tables for the terminal, in place of the usual ones
    files: Mapping[str, str] = field(default_factory=dict)


def compose(summary: Summary, added: Additions) -> Document:
    findings = filter(None, [*rankings(summary), *further_findings(summary)])
    body = sections(summary, added.sections, draw=True)
    ordered = [
        *added.opening,
        Section(FINDINGS, [protocol.outline(summary), list(findings)]),
        *(each for each in body if each.heading in added.leading),
        *(replace(each, folded=True) for each in body if each.heading not in added.leading),
    ]
    return Document(f"Study: {summary.results.name}", notices.notices(summary), ordered)


def rankings(summary: Summary) -> list[str]:
    """The finding on each chosen metric, which may be empty."""
    first, *others = map(summary.analysis, summary.chosen)
    return [ranking.finding(first), *map(ranking.short_finding, others)]


def further_findings(summary: Summary) -> list[str]:
    size = summary.analysis(NODES)
    is_news = sum(map(isfinite, size.mean_scores)) > 1 and not {NODES, LEAVES} & {*summary.chosen}
    return [
        *protocol.positive_classes(summary),
        *([ranking.standing(size)] if is_news else []),
        *protocol.reconstructions(summary),
        *query_sets.findings(summary),
    ]


def sections(summary: Summary, added: Sequence[Section] = (), *, draw: bool) -> list[Section]:
    metrics = (*summary.results.metrics, NODES, HEIGHT)
    analyses = {file_stem(metric.name): summary.analysis(metric) for metric in metrics}
    chosen = [file_stem(metric.name) for metric in summary.chosen]
    more = [measures.speed_ups(summary)] if SECONDS in summary.chosen else []
    spreads, sizes, ranked = [], [], []
    if draw:
        for metric in summary.chosen:
            spreads += scores.box_plots(summary, metric)
        spreads += scores.runs_finished({"": summary}) if SECONDS in summary.chosen else []
        # Accuracy and nodes are always drawn, because users' papers may include their figures.
        for metric in dict.fromkeys(m for m in (summary.lead, ACCURACY) if m not in SIZES):
            drawn = scores.against_size(summary, metric)
            sizes += [replace(one, filed=metric not in summary.chosen) for one in drawn]
        ranked = [*chosen, ACCURACY.name, NODES.name]
    return [
        results.section(summary, [*more, *spreads]),
        *notices.sections(summary),
        Section("Quality", measures.quality(summary)),
        Section("Time and size", [measures.cost(summary), *sizes]),
        ranking.section(
            analyses, overview="measures", drawn=ranked, filed=analyses.keys() - chosen
        ),
        *added,
        query_sets.section(summary),
        Section("Attributes", [measures.importances(summary)]),
        protocol.section(summary),
    ]


def page(document: Document) -> Document:
    """What the config asked for, once. The other tables and figures are only files."""
    names = [table.name for table in document.every(Table) if table.filed]
    text = f"The folder tables/ has these too, as CSV and LaTeX: {listed(names, len(names))}."
    kept = [
        replace(one, blocks=[b for b in one.blocks if not getattr(b, "filed", False)])
        for one in document.sections
    ]
    return replace(document, sections=[*kept, Section("More tables", [text] if names else [])])
