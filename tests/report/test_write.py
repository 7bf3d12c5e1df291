import csv
import re

import pytest

from mqsrun.errors import InputError
from mqsrun.replication.write import additions, summary_of, write_report
from mqsrun.report.document import Table
from mqsrun.report.formats.markdown import to_markdown
from mqsrun.report.write import compose
from mqsrun.study.results import Failure
from tests.report.studies import ODD_NAMES, grid, method, run, study

NO_TREE = {"nodes": None, "leaves": None, "height": None}
SOLVED = {"queries": ["a = 1", "b = 2"], "optimal": True, "solver_seconds": 1.5, "tune_errors": 3}


@pytest.fixture
def undrawn(monkeypatch):
    """Saving figures is most of a report's time, and most tests read only its words."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *args, **kwargs: None)


def composed(results):
    summary = summary_of(results)
    return compose(summary, additions(summary))


def markdown(results):
    return to_markdown(composed(results))


def rows_of(document, name):
    (table,) = [table for table in document.every(Table) if table.name == name]
    return [[entry and str(entry) for entry in row] for row in table.rows]


def paper_study(**changes):
    runs = grid(["car", "zoo"], ["mqs", "c45", "cart", "mqs-published"], details=SOLVED)
    methods = (*map(method, ["mqs", "c45", "cart"]), method("mqs-published", "mqs", True))
    settings = {"methods": methods, "compare_with_paper": True, "draw": "published"}
    return study(runs, **settings | changes)


def test_the_papers_study_gets_every_file_and_a_page_that_stands_alone(tmp_path):
    text = write_report(paper_study(notices=("SHS is left out.",)), tmp_path)

    assert text.index("SHS is left out.") < text.index("of 36 cells") < text.index("Our Table 2")
    figures = {path.name for path in (tmp_path / "figures").iterdir()}
    for name in ("box-plots", "accuracy-against-size", "accuracy-critical-difference"):
        assert {f"{name}.png", f"{name}.pdf"} <= figures
    assert "ours-against-published.png" in figures
    tables = list((tmp_path / "tables").glob("*.csv"))
    assert {"quality", "cost", "paper-table-4", "paper-table-5"} <= {path.stem for path in tables}
    assert all(path.with_suffix(".tex").is_file() for path in tables)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert set(re.findall(r'(?:src|href)="(#|data:|[^"]*)', page)) == {"#", "data:"}
    assert len((tmp_path / "replication.csv").read_text(encoding="utf-8").splitlines()) == 37


def test_a_method_with_given_queries_enters_no_ranking_or_main_table(undrawn):
    mentions = {
        table.name
        for table in composed(paper_study()).every(Table)
        if "mqs-published" in str([table.header, table.rows])
    }
    assert mentions == {"query-sets", "given-queries", "methods"}


def test_other_splits_show_the_papers_values_without_a_verdict(undrawn, tmp_path):
    write_report(paper_study(draw="once"), tmp_path)
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "| car | accuracy | 0.9210 |" in text
    assert "without a verdict" in text
    assert "reproduce" not in text
    assert not (tmp_path / "replication.csv").exists()


def test_runs_csv(undrawn, tmp_path):
    runs = [run("=d", "mqs", errors=4, details=SOLVED), run("=d", "forest", **NO_TREE)]
    write_report(study(runs), tmp_path)
    assert (tmp_path / "runs.csv").read_text(encoding="utf-8").splitlines() == [
        "dataset,method,seed,accuracy,precision,recall,f1,nodes,height,holdout_rows,seconds,"
        "queries,optimal,solver_seconds,tune_errors",
        "'=d,mqs,0,0.9,0.9,0.9,0.9,7,2,40,0.25,2,true,1.5,3",
        "'=d,forest,0,1,1,1,1,,,40,0.25,,,,",
    ]


FAILED = {"runs": (), "failures": (Failure("d", "m", 0, "boom"),)}
AWKWARD = {
    "one run": (study([run()]), "On d, m averages 1.0000 for accuracy."),
    "one method": (study(grid("de", "m")), "Over 2 data sets, m averages"),
    "one data set": (study(grid("d", "mno")), "One data set allows no test"),
    "two methods": (study(grid("def", "mn")), "Wilcoxon's test finds no difference"),
    "all ties": (study([run(d, m) for d in "de" for m in "mno"]), "all 3 methods rank equal"),
    "p of 0": (
        study([run(f"d{d}", m, errors=e) for d in range(40) for e, m in enumerate("mno")]),
        "finds a difference at α = 0.05 (p < 0.0001)",
    ),
    "no trees": (study(grid("de", "mn", **NO_TREE)), "| d | time |"),
    "some trees": (study([run(), run(method="n", **NO_TREE)]), "| d | nodes | 7.0 | – |"),
    "all failed": (study([run()], **FAILED), "1 of 1 run failed. The first was m on d: boom"),
    "nothing run": (study([run()], runs=()), "unfinished, with 1 of 1 run still to do"),
}


@pytest.mark.parametrize(("results", "sentence"), AWKWARD.values(), ids=AWKWARD)
def test_an_awkward_study_gets_plain_sentences_and_no_word_of_the_paper(undrawn, results, sentence):
    text = markdown(results)
    assert sentence in text
    assert not re.search(r"\b(nan|inf|none|paper|printed|table \d)\b", text, re.IGNORECASE)


def test_a_pair_that_lacks_a_seed_is_left_out_and_named(undrawn, tmp_path):
    whole = study(grid("def", "mn"))
    partial = study(whole.runs[:-1], failures=(Failure("f", "n", 1, "boom"),))
    document = composed(partial)
    assert "not every seed finished: n on f." in document.notices[-1]
    assert rows_of(document, "accuracy")[2][2] is None
    assert "Over 2 data sets" in to_markdown(document)
    write_report(partial, tmp_path)
    assert len((tmp_path / "runs.csv").read_text(encoding="utf-8").splitlines()) == 1 + 11


def test_doubts_about_a_result_are_among_the_findings(undrawn):
    details = SOLVED | {"optimal": False, "lower_bound": 1, "stopped_by": "budget"}
    details |= {"search_capped": True, "overruled_rows": 4}
    methods = (method("m", "mqs"), method("fp", "id3", criterion="false-positives"))
    text = markdown(study([run(details=details), run(method="fp")], methods=methods))
    findings = text[: text.index("## Quality")]
    assert "not proved minimum for m on d. The solver was stopped by its budget." in findings
    assert "capped before its end for m on d" in findings
    assert "4 in d" in findings
    assert "criterion of fp is a reconstruction" in findings
    assert "no; at least 1" in text


@pytest.mark.parametrize("draw", ["once", "per-seed"])
def test_sets_that_differ_between_seeds_are_counted_not_listed(undrawn, draw):
    runs = [
        run(seed=seed, errors=4 * seed, details=SOLVED | {"queries": queries})
        for seed, queries in enumerate([["a = 1", "b = 2"], ["b = 2", "a = 1"], ["c = 3", "a = 1"]])
    ]
    document = composed(study(runs, draw=draw))
    spread = ["m", "d", "2", "0.9000 ± 0.1000", "0.8000", "1.0000"]
    assert rows_of(document, "query-set-spread") == [spread]
    assert "c = 3" not in to_markdown(document)
    # With a split for each seed, the spread is not the sets' doing.
    assert ("0.800 to 1.000, over 2 sets" in to_markdown(document)) == (draw == "once")


def test_importances_are_averaged_with_0_for_an_attribute_not_used(undrawn):
    runs = [run(importances={"age": 0.5, "bmi": 0.5}), run(seed=1, importances={"bmi": 1.0})]
    assert rows_of(composed(study(runs)), "importances") == [
        ["d", "bmi", "0.750 ± 0.354"],
        ["d", "age", "0.250 ± 0.354"],
    ]


def test_the_same_results_give_the_same_bytes_whatever_the_names(tmp_path):
    results = study(grid(ODD_NAMES[:1], ODD_NAMES[:5]))
    written = []
    for folder in (tmp_path / "first", tmp_path / "second"):
        write_report(results, folder)
        written.append({path.name: path.read_bytes() for path in folder.rglob("*.*")})
    assert written[0] == written[1]
    header = next(csv.reader(written[0]["accuracy.csv"].decode().splitlines()))
    assert header[1::2] == ['<b>&_%"', "'=1+1", "a|b", "$x$", "Żółć café"]


def test_an_earlier_reports_files_go_and_all_others_stay(undrawn, tmp_path):
    out, fresh = tmp_path / "out", tmp_path / "fresh"
    write_report(paper_study(), out)
    mine = [out / "notes.md", out / "tables" / "mine.csv", tmp_path / "outside.csv"]
    for path in mine:
        path.write_text("mine")
    with (out / ".report-files").open("a") as record:
        record.write("../outside.csv\n")

    for folder in (out, fresh):
        write_report(study([run()]), folder)

    assert all(path.read_text() == "mine" for path in mine)
    left = {path.relative_to(out) for path in out.rglob("*.*") if path not in mine}
    assert left == {path.relative_to(fresh) for path in fresh.rglob("*.*")}


def test_a_folder_that_cannot_be_written_is_named(undrawn, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"file.*cannot be written"):
        write_report(study([run()]), tmp_path / "file" / "out")
