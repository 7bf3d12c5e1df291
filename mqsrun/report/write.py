"""A study's report: its sections in order, its files, and the part that the terminal shows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mqsrun import progress
from mqsrun.evaluation.metrics import HEIGHT, NODES
from mqsrun.report import records
from mqsrun.report.document import Block, Bullets, Document, Section, Table, file_stem
from mqsrun.report.folder import files_of, replace_files
from mqsrun.report.formats.latex_text import paragraph_to_latex
from mqsrun.report.formats.terminal import to_text
from mqsrun.report.notices import notices, unfinished_section
from mqsrun.report.sections import protocol, query_sets, ranking, results, scores
from mqsrun.report.summary import Summary
from mqsrun.study.results import Results

_FINDINGS = "Findings"
_MAX_LINES = 150
# The terminal shows the first of these sets of tables that fits.
_PRINTED = (
    ("results", "quality", "cost", "measures-friedman"),
    ("results", "overview", "measures-friedman"),
    ("overview", "measures-friedman"),
)


@dataclass(frozen=True)
class Additions:
    """What a package that builds on the report adds to it."""

    opening: Sequence[Section] = ()  # first on the page, and last in the terminal
    sections: Sequence[Section] = ()  # after the statistical tests
    findings: Sequence[str] = ()
    quality_title: str = ""  # this and the next start the captions of those tables
    cost_title: str = ""
    printed: Sequence[str] = ()  # the tables for the terminal, in place of the usual ones
    files: Mapping[str, str] = field(default_factory=dict)


def write_report(
    study: Results,
    folder: Path,
    add: Callable[[Summary], Additions] | None = None,
    *,
    full: bool = False,
    predictions: bool = False,
) -> str:
    """Write every file of the report into the folder, and return the text for the terminal."""
    summary = Summary(study)
    added = add(summary) if add else Additions()
    document = compose(summary, added)
    files = files_of(document, "report") | dict(added.files)
    files["runs.csv"] = records.runs_csv(study, query_sets.RUN_COLUMNS)
    files["protocol.tex"] = paragraph_to_latex(protocol.paragraph(summary))
    if study.failures:
        files["failures.txt"] = records.failures_text(study)
    if predictions:
        progress.update("Writing the predictions")
        files["predictions.csv"] = records.predictions_csv(study)
        files["folds.csv"] = records.folds_csv(study)
    replace_files(folder, "report", files)
    return terminal_text(document, added, full)


def compose(summary: Summary, added: Additions) -> Document:
    metrics = (*summary.results.metrics, NODES, HEIGHT)
    analyses = {file_stem(metric.name): summary.analysis(metric) for metric in metrics}
    drawn = [file_stem(metric.name) for metric in (*scores.drawn_metrics(summary), NODES)]
    findings = [
        ranking.finding(summary.analysis(summary.lead)),
        *protocol.positive_classes(summary),
        *scores.findings(summary),
        *added.findings,
        *protocol.reconstructions(summary),
        *query_sets.findings(summary),
    ]
    sections = [
        *added.opening,
        Section(_FINDINGS, [protocol.outline(summary), Bullets(findings)]),
        results.section(summary),
        unfinished_section(summary),
        scores.quality_section(summary, added.quality_title),
        scores.cost_section(summary, added.cost_title),
        ranking.section(analyses, overview="measures", drawn=drawn),
        *added.sections,
        query_sets.section(summary),
        scores.importance_section(summary),
        protocol.section(summary),
    ]
    title = f"Study: {summary.results.name}"
    return Document(title, notices(summary), sections)


def terminal_text(document: Document, added: Additions, full: bool) -> str:
    """The tables come first, so that the notices and findings are on the screen at the end."""
    # The findings, and the opening sections before them, close the text in reverse order.
    start = [section.heading for section in document.sections].index(_FINDINGS) + 1
    closing, body = document.sections[:start][::-1], document.sections[start:]
    closing = [Section("", [f"Notice: {notice}" for notice in document.notices]), *closing]
    if full:
        return to_text(Document(document.title, [], [*body, *closing]))
    closing = [Section(section.heading, _prose(section.blocks)) for section in closing]
    for names in filter(None, [added.printed, *_PRINTED]):
        tables = [table for table in document.every(Table) if table.name in names]
        text = to_text(Document(document.title, [], [Section("", tables), *closing]))
        if text.count("\n") < _MAX_LINES:
            break
    return text


def _prose(blocks: Sequence[Block]) -> list[Block]:
    return [block for block in blocks if isinstance(block, str | Bullets)]
