"""What the report on a study says, in order. With a variable, it is said at each value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mqsrun.evaluation.metrics import ACCURACY, HEIGHT, NODES, SECONDS, TRAIN_ACCURACY
from mqsrun.phrases import listed
from mqsrun.report.document import Block, Document, Section, Table, file_stem
from mqsrun.report.figures.scores import box_plots
from mqsrun.report.figures.time import runs_finished
from mqsrun.report.notices import unfinished_section, warnings_section
from mqsrun.report.sections import protocol, query_sets, ranking, results, scores
from mqsrun.report.sections.speed import speed_ups
from mqsrun.report.summary import SIZES, Summary


@dataclass(frozen=True)
class Additions:
    """What a package that builds on the report adds to it."""

    opening: Sequence[Section] = ()  # first on the page, and last in the terminal
    sections: Sequence[Section] = ()  # after the statistical tests
    findings: Sequence[str] = ()
    quality_title: str = ""  # this and the next start the captions of those tables
    cost_title: str = ""
    leading: Sequence[str] = ("Results",)  # the headings of the sections that are not folded
    printed: Sequence[str] = ()  # the tables for the terminal, in place of the usual ones
    files: Mapping[str, str] = field(default_factory=dict)


def further_findings(summary: Summary, added: Sequence[str] = ()) -> list[str]:
    """Those after the rankings."""
    return [
        *protocol.positive_classes(summary),
        *scores.findings(summary),
        *added,
        *protocol.reconstructions(summary),
        *query_sets.findings(summary),
    ]


def sections(summary: Summary, added: Additions, *, draw: bool = True) -> list[Section]:
    metrics = (*summary.results.metrics, NODES, HEIGHT)
    analyses = {file_stem(metric.name): summary.analysis(metric) for metric in metrics}
    chosen = summary.chosen if draw else []
    # Accuracy and nodes are always drawn, because users' papers may include their figures by name.
    ranked = [file_stem(metric.name) for metric in (*chosen, ACCURACY, NODES) if draw]
    by_size = [m for m in dict.fromkeys([summary.lead, ACCURACY]) if draw and m not in SIZES]
    more: list[Block] = [speed_ups(summary)] if SECONDS in summary.chosen else []
    more += [figure for metric in chosen for figure in box_plots(summary, metric)]
    more += runs_finished({"": summary}) if SECONDS in chosen else []
    return [
        results.section(summary, more),
        unfinished_section(summary),
        warnings_section(summary),
        scores.quality_section(summary, added.quality_title),
        scores.cost_section(summary, added.cost_title, by_size),
        ranking.section(analyses, overview="measures", drawn=ranked),
        *added.sections,
        query_sets.section(summary),
        scores.importance_section(summary),
        protocol.section(summary),
    ]


def page(document: Document, summary: Summary) -> Document:
    """What the config asked for, once. The other tables and figures are only files."""
    others = {"overview", "quality", "accuracy", "measures-ranks", "measures-friedman"}
    for metric in {*summary.results.metrics, TRAIN_ACCURACY, NODES, HEIGHT} - {*summary.chosen}:
        stem = file_stem(metric.name)
        others |= {f"results-{stem}", f"{stem}-pairs", f"{stem}-critical-difference"}
        others |= {f"{stem}-against-size", f"{stem}-sweeps"}
    kept = [
        replace(one, blocks=[b for b in one.blocks if getattr(b, "name", None) not in others])
        for one in document.sections
    ]
    names = [table.name for table in document.every(Table) if table.name in others]
    more = f"The folder tables/ has these too, as CSV and LaTeX: {listed(names, len(names))}."
    return replace(document, sections=[*kept, Section("More tables", [more] if names else [])])
