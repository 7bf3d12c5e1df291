import re
from dataclasses import replace

from mqsrun.replication import published
from mqsrun.replication.additions import additions
from mqsrun.replication.claims import CLAIMS
from mqsrun.report.contents import compose
from mqsrun.report.document import Figure, Table
from mqsrun.report.summary import Summary
from mqsrun.report.write import write_report
from tests.report.studies import SOLVED, grid, method, run, study


def composed(results):
    summary = Summary(results)
    return compose(summary, additions(summary))


def paper_study(datasets=("car", "zoo"), methods=("mqs", "c45", "cart"), **changes):
    runs = [
        replace(each, details=SOLVED) if each.method.startswith("mqs") else each
        for each in grid(datasets, [*methods, "mqs-published"])
    ]
    infos = (*map(method, methods), method("mqs-published", "mqs", True))
    settings = {"methods": infos, "compare_with_paper": True, "draw": "published"}
    return study(runs, **settings | changes)


def test_the_papers_study_gets_every_file_and_a_page_that_stands_alone(tmp_path):
    text = write_report(paper_study(notices=("SHS is left out.",)), tmp_path, additions)

    assert text.index("Our Table 2") < text.index("SHS is left out.") < text.index("of 36 cells")
    figures = {path.name for path in (tmp_path / "figures").iterdir()}
    for name in ("box-plots", "accuracy-against-size", "accuracy-critical-difference"):
        assert {f"{name}.png", f"{name}.pdf"} <= figures
    assert "ours-against-published.png" in figures
    tables = list((tmp_path / "tables").glob("*.csv"))
    assert {"quality", "cost", "paper-table-4", "paper-table-5"} <= {path.stem for path in tables}
    assert all(path.with_suffix(".tex").is_file() for path in tables)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert set(re.findall(r'(?:src|href)="(#|data:|[^"]*)', page)) == {"#", "data:"}
    assert re.findall('href="#(.*?)"', page) == re.findall('<h2 id="(.*?)"', page)
    assert len((tmp_path / "replication.csv").read_text(encoding="utf-8").splitlines()) == 37


def test_the_whole_study_prints_its_tables_and_tests_in_150_lines(undrawn, tmp_path):
    printed = published.tables_2_and_3()
    results = paper_study(printed.index.unique("dataset"), printed.columns)
    text = write_report(results, tmp_path, additions)
    assert len(text.splitlines()) <= 150
    starts = ["Our Table 2", "Our Table 3", "chi-square", "Table 5", "Findings", "main caveat"]
    assert sorted(starts, key=text.index) == starts


def test_the_page_opens_with_the_answer_its_table_and_figure_and_the_caveats(undrawn):
    # On monk1 the paper prints 1 for MQS, and on zoo 0.88.
    errors = {"mqs": (0, 0), "evo-tree": (8, 0), "mqs-published": (0, 5)}
    runs = [run(d, m, errors=errors[m][d == "zoo"]) for d in ("monk1", "zoo") for m in errors]
    methods = (method("mqs"), method("evo-tree"), method("mqs-published", "mqs", True))
    results = study(runs, methods=methods, compare_with_paper=True, draw="published")
    opening, *others = composed(results).sections
    citation, numbers, table, strict, _, more, figure, caveat, tolerances = opening.blocks
    shown = [section.heading for section in others if not section.folded]
    assert shown == ["Findings", "Quality", "Time and size"]
    assert "mqsrun experiment claims" in more
    assert "our values are those of mqs-published" in table.caption
    assert "10.3390/e23121682" in citation
    assert "mostly do not reproduce" in numbers
    assert "±0.01" in strict
    assert (table.name, type(figure)) == ("verdict", Figure)
    assert "on only 1 of 2 data sets (on zoo, 1.000 against 0.880)" in caveat
    assert "prototype" in tolerances


def test_a_method_with_given_queries_enters_no_ranking_or_main_table(undrawn):
    mentions = {
        table.name
        for table in composed(paper_study()).every(Table)
        if "mqs-published" in str([table.header, table.rows])
    }
    assert mentions == {"query-sets", "given-queries", "methods"}


def test_other_splits_show_the_papers_values_without_a_verdict(undrawn, tmp_path):
    write_report(paper_study(draw="once"), tmp_path, additions)
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "| car | accuracy | 0.9210 |" in text
    assert "without a verdict" in text
    assert "reproduce" not in text
    assert not (tmp_path / "replication.csv").exists()


def test_the_whole_study_shows_every_claim_that_it_has_runs_for(undrawn):
    printed = published.tables_2_and_3()
    opening = composed(paper_study(printed.index.unique("dataset"), printed.columns)).sections[0]
    (claims,) = (block for block in opening.blocks if getattr(block, "name", "") == "claims")
    assert [row[0] for row in claims.rows] == [claim.text for claim in CLAIMS[1:]]


def test_cells_are_counted_under_a_strict_tolerance_and_with_the_wrong_method(undrawn):
    # On monk1 the paper prints 1 for MQS, and for CART 0.954 to 0.955. Ours are 0.975 and 0.95.
    runs = [run("monk1", "mqs-published", errors=1), run("monk1", "cart", errors=2)]
    methods = (method("mqs-published", "mqs", True), method("cart"))
    page = composed(study(runs, methods=methods, compare_with_paper=True, draw="published"))
    (table,) = (table for table in page.every(Table) if table.name == "strictness")
    assert table.rows == [["each method's own", "8 of 8", "4 of 8"], ["±0.01", "4 of 8", "0 of 8"]]
