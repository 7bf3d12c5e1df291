"""A study's report: which sections it has, in which order, and its files."""

from pathlib import Path

from mqsrun.evaluation.metrics import ACCURACY, HEIGHT, NODES, QUALITY
from mqsrun.evaluation.statistics import analyse
from mqsrun.report.document import Bullets, Document, Section
from mqsrun.report.folder import files_of, replace_files
from mqsrun.report.formats.terminal import to_text
from mqsrun.report.records import replication_csv, runs_csv
from mqsrun.report.replication import Replication, replicate
from mqsrun.report.sections import (
    importances,
    paper_tests,
    protocol,
    query_sets,
    ranking,
    scores,
    verdict,
)
from mqsrun.report.summary import Summary, summarise
from mqsrun.study.results import Results


def write_report(results: Results, out: Path) -> str:
    """Write every file of the report into the folder, and return the text for the terminal."""
    summary = summarise(results)
    replication = replicate(summary)
    document = compose(summary, replication)
    files = {"runs.csv": runs_csv(summary), **files_of(document, "report")}
    if replication.judged:
        files["replication.csv"] = replication_csv(replication.judged)
    replace_files(out, "report", files)
    return to_text(document)


def compose(summary: Summary, replication: Replication) -> Document:
    results = summary.results
    analyses = {
        measure.name: analyse(summary.means(measure), measure, results.alpha)
        for measure in (*QUALITY, NODES, HEIGHT)
    }
    accuracy, size = analyses[ACCURACY.name], analyses[NODES.name]
    rounds = paper_tests.our_rounds(summary) if results.compare_with_paper else []
    findings = [
        *verdict.findings(summary, replication),
        ranking.finding(accuracy),
        *([paper_tests.finding(rounds)] if rounds else []),
        *scores.findings(summary, size),
        *query_sets.findings(summary),
    ]
    sections = [
        Section("Findings", [protocol.outline(results), Bullets(findings)]),
        protocol.failures(results),
        verdict.section(summary, replication),
        scores.quality_section(summary),
        scores.cost_section(summary, size),
        ranking.section(analyses, overview="measures", drawn=(ACCURACY.name, NODES.name)),
        *([paper_tests.section(rounds, results.alpha)] if rounds else []),
        query_sets.section(summary),
        importances.section(summary),
        protocol.section(results),
    ]
    return Document(f"Study: {results.name}", summary.notices, sections)
