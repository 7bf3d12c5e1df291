import sys
from dataclasses import replace

import pytest

from mqsrun import run_study
from mqsrun.report.document import Table
from mqsrun.report.formats import to_markdown
from mqsrun.report.write import write_report
from tests.report.studies import NO_TREE, SEED, SOLVED, method, rows_of, run, study
from tests.report.test_write import composed


def test_any_study_has_the_query_set_columns_and_ignores_other_meanings(undrawn, tmp_path):
    other = {"queries": 12, "optimal": "very", "tune_errors": float("nan")}
    runs = [run(errors=4, details=SOLVED), run(method="forest", details=other, **NO_TREE)]
    write_report(replace(study(runs), digits=1), tmp_path)
    assert (tmp_path / "runs.csv").read_text(encoding="utf-8").splitlines() == [
        "dataset,method,seed,accuracy,precision,recall,f1,nodes,height,holdout_rows,seconds,"
        "queries,optimal,solver_seconds,tune_errors,fold,train_accuracy,chosen,leaves,"
        "cpu_seconds,machine,random_state",
        f"d,m,0,0.9,0.9,0.9,0.9,7,2,40,0.25,2,true,1.5,3,0,,,4,,,{SEED}",
        f"d,forest,0,1,1,1,1,,,40,0.25,,,,,0,,,,,,{SEED}",
    ]
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "| m | d | a = 1; b = 2 |" in text
    assert "| d | 0.9 | **1.0** |" in text
    assert "paper" not in text


@pytest.mark.parametrize("recorded", [{"proved_by": "cp-sat"}, {}])
def test_the_solver_of_a_proof_is_named_only_if_the_run_recorded_it(undrawn, recorded):
    methods = (method("m", "mqs", solver="cp-sat"),)
    page = composed(study([run(details=SOLVED | recorded)], methods=methods))
    table = next(table for table in page.every(Table) if table.name == "query-sets")
    assert table.rows[0][-1] == recorded.get("proved_by", "not recorded")
    assert ("size, by the solver cp-sat." in to_markdown(page)) == bool(recorded)


def test_doubts_about_a_result_are_among_the_findings(undrawn):
    details = SOLVED | {"optimal": False, "lower_bound": 1, "stopped_by": "budget"}
    details |= {"search_capped": True, "overruled_rows": 4}
    methods = (method("m", "mqs"), method("fp", "id3", criterion="false-positives"))
    text = to_markdown(composed(study([run(details=details), run(method="fp")], methods=methods)))
    findings = text[: text.index("## Results")]
    assert "not proved to be minimum for m on d. The solver was stopped by its budget." in findings
    assert "capped before its end for m on d" in findings
    assert "4 in d" in findings
    assert "criterion of fp is a reconstruction" in findings
    assert "no; at least 1" in text


@pytest.mark.parametrize("is_redrawn", [False, True])
def test_sets_that_differ_between_seeds_are_counted_not_listed(undrawn, is_redrawn):
    runs = [
        run(seed=seed, errors=4 * seed, details=SOLVED | {"queries": queries})
        for seed, queries in enumerate([["a = 1", "b = 2"], ["b = 2", "a = 1"], ["c = 3", "a = 1"]])
    ]
    document = composed(study(runs, is_redrawn=is_redrawn))
    spread = ["m", "d", "2", "0.9000 ± 0.1000", "0.8000", "1.0000"]
    assert rows_of(document, "query-set-spread") == [spread]
    assert "c = 3" not in to_markdown(document)
    # With a new split for each seed, the sets are not the only cause of the spread.
    assert ("most on d (0.800 to 1.000)" in to_markdown(document)) != is_redrawn


def test_a_study_that_is_not_the_papers_needs_no_replication(undrawn, tmp_path, monkeypatch):
    loaded = [name for name in sys.modules if name.startswith("mqsrun.replication.")]
    for name in ["mqsrun.replication", *loaded]:
        monkeypatch.setitem(sys.modules, name, None)  # so that importing it fails
    config, text = tmp_path / "mine.yaml", "datasets: [zoo]\nmethods: [mqs]\nseeds: 1\n"
    config.write_text(text)
    done = run_study(config, tmp_path / "out", debug=True)
    assert done.runs["optimal"].tolist() == [True]
    assert (done.folder / "tables" / "query-sets.csv").is_file()

    config.write_text(text + "compare_with_paper: true\n")
    with pytest.raises(ImportError, match="replication"):
        run_study(config, dry_run=True)
