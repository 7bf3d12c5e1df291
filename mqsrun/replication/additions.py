"""What the comparison with the paper adds to the general report."""

from mqsrun.replication import comparison, verdict
from mqsrun.replication.cells import replicate, replication_csv
from mqsrun.report.summary import Summary
from mqsrun.report.write import Additions


def additions(summary: Summary) -> Additions:
    replication, tests = replicate(summary), comparison.our_tests(summary)
    return Additions(
        opening=[verdict.section(summary, replication)],
        sections=[
            comparison.cells_section(replication),
            comparison.tests_section(tests, summary.results.alpha),
        ],
        findings=list(comparison.findings(tests)),
        quality_title="Our Table 2. ",
        cost_title="Our Table 3. ",
        leading=("Quality", "Time and size"),
        printed=("quality", "cost", "measures-friedman", "paper-tests"),
        files={"replication.csv": replication_csv(cells)} if (cells := replication.judged) else {},
    )
