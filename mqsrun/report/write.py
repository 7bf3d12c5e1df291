"""A study's report: which sections it has, in which order, and its files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mqsrun.evaluation.metrics import ACCURACY, HEIGHT, NODES, QUALITY
from mqsrun.evaluation.statistics import analyse
from mqsrun.report.document import Bullets, Document, Section
from mqsrun.report.folder import files_of, replace_files
from mqsrun.report.formats.spreadsheet import Field
from mqsrun.report.formats.terminal import to_text
from mqsrun.report.records import runs_csv
from mqsrun.report.sections import importances, protocol, ranking, scores
from mqsrun.report.summary import Summary, summarise
from mqsrun.study.results import Results, Run


@dataclass(frozen=True)
class Additions:
    """What a package that builds on the report adds to it."""

    opening: Sequence[Section] = ()  # before the scores
    sections: Sequence[Section] = ()  # after the statistical tests
    findings: Sequence[str] = ()
    titles: Mapping[str, str] = field(default_factory=dict)  # by table, to start its caption
    columns: Mapping[str, Callable[[Run], Field]] = field(default_factory=dict)  # of runs.csv
    files: Mapping[str, str] = field(default_factory=dict)


def write_report(results: Results, folder: Path) -> str:
    return write(summarise(results), Additions(), folder)


def write(summary: Summary, added: Additions, folder: Path) -> str:
    """Write every file of the report into the folder, and return the text for the terminal."""
    document = compose(summary, added)
    files = {"runs.csv": runs_csv(summary, added.columns), **added.files}
    replace_files(folder, "report", files | files_of(document, "report"))
    return to_text(document)


def compose(summary: Summary, added: Additions) -> Document:
    results = summary.results
    analyses = {
        metric.name: analyse(summary.means(metric), metric, results.alpha)
        for metric in (*QUALITY, NODES, HEIGHT)
    }
    accuracy, size = analyses[ACCURACY.name], analyses[NODES.name]
    findings = [ranking.finding(accuracy), *scores.findings(size), *added.findings]
    sections = [
        Section("Findings", [protocol.outline(summary), Bullets(findings)]),
        protocol.failures(results),
        *added.opening,
        scores.quality_section(summary),
        scores.cost_section(summary, size),
        ranking.section(analyses, overview="measures", drawn=(ACCURACY.name, NODES.name)),
        *added.sections,
        importances.section(summary),
        protocol.section(results),
    ]
    return Document(f"Study: {results.name}", summary.notices, sections).titled(added.titles)
