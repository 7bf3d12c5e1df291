"""The general report, with all that is added about the paper and about query sets."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mqsrun.phrases import listed
from mqsrun.replication.cells import replicate, replication_csv
from mqsrun.replication.sections import comparison, paper_tests, query_sets, verdict
from mqsrun.report.summary import Summary
from mqsrun.report.write import Additions, write
from mqsrun.study.results import Results

_TITLES = {"quality": "Our Table 2.", "cost": "Our Table 3."}
_PRINTED = ("quality", "cost", "measures-friedman", "paper-tests")


def write_report(
    results: Results,
    folder: Path,
    *,
    full: bool = False,
    predictions: bool = False,
    digits: int | None = None,
) -> str:
    """Write every file of the report into the folder, and return the text for the terminal."""
    summary = summary_of(results if digits is None else replace(results, digits=digits))
    return write(summary, additions(summary), folder, full=full, predictions=predictions)


def summary_of(results: Results) -> Summary:
    """A method that is given its query sets serves the verdict only, and is not ranked."""
    return Summary(results, unranked=[m.name for m in results.methods if m.given_queries])


def additions(summary: Summary) -> Additions:
    results, replication = summary.results, replicate(summary)
    tests = paper_tests.our_tests(summary) if results.compare_with_paper else []
    return Additions(
        opening=[verdict.section(summary, replication, tests)],
        sections=[
            comparison.section(replication),
            paper_tests.section(tests, results.alpha),
            query_sets.section(summary),
        ],
        findings=[
            *paper_tests.findings(tests),
            *_reconstructions(results),
            *query_sets.findings(summary),
        ],
        titles=_TITLES if results.compare_with_paper else {},
        printed=_PRINTED if results.compare_with_paper else (),
        columns=query_sets.RUN_COLUMNS,
        files={"replication.csv": replication_csv(cells)} if (cells := replication.judged) else {},
    )


def _reconstructions(results: Results) -> Iterator[str]:
    if methods := [
        method.name
        for method in results.methods
        if method.learner == "id3" and method.params.get("criterion") == "false-positives"
    ]:
        yield (
            f"The False-Positives criterion of {listed(methods)} is a reconstruction, because only "
            "a part of its authors' formula was available."
        )
