"""The general report, with all that is added about the paper."""

from dataclasses import replace
from pathlib import Path

from mqsrun.replication import comparison, verdict
from mqsrun.replication.cells import replicate, replication_csv
from mqsrun.report.summary import Summary
from mqsrun.report.write import Additions, write
from mqsrun.study.results import Results


def write_report(
    results: Results,
    folder: Path,
    *,
    full: bool = False,
    predictions: bool = False,
    digits: int | None = None,
) -> str:
    """Write every file of the report into the folder, and return the text for the terminal."""
    summary = Summary(results if digits is None else replace(results, digits=digits))
    added = additions(summary) if results.compare_with_paper else Additions()
    return write(summary, added, folder, full=full, predictions=predictions)


def additions(summary: Summary) -> Additions:
    replication, tests = replicate(summary), comparison.our_tests(summary)
    return Additions(
        opening=[verdict.section(summary, replication, tests)],
        sections=[
            comparison.cells_section(replication),
            comparison.tests_section(tests, summary.results.alpha),
        ],
        findings=list(comparison.findings(tests)),
        titles={"quality": "Our Table 2.", "cost": "Our Table 3."},
        printed=("quality", "cost", "measures-friedman", "paper-tests"),
        files={"replication.csv": replication_csv(cells)} if (cells := replication.judged) else {},
    )
