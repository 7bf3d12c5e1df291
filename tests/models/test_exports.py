"""On the training file as a database or Python loads it, an export answers as `predict` does."""

import csv
import sqlite3
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from mqsrun import load_model
from mqsrun.cli import main
from mqsrun.schema.cells import Cells
from mqsrun.schema.kind import Hints, Misfit
from mqsrun.trees.python import python
from mqsrun.trees.questions import Multiway
from mqsrun.trees.sql import sql
from mqsrun.trees.tree import Node, Tree


class Kind(NamedTuple):
    cells: list[str]
    options: tuple[str, ...] = ()
    may_fail: str = ""  # loudly, if the column is "typed", or "always"


def moments(form, step=timedelta(days=4)):
    found = (datetime(2023, 12, 9, 8) + step * index for index in range(12))
    return [form.format(moment) for moment in found]


HOURS = timedelta(hours=17, minutes=7)
KINDS = {
    "whole numbers": Kind(["-3", "0", "7", "12", "250", ""]),
    "gaps": Kind(["1.5", "2.25", "-0.1", "30", "4e2", "NA", "?", "NaN", "-", " 7 ", "\xa08"]),
    "all digits": Kind([repr(number) for number in np.random.default_rng(0).random(9).tolist()]),
    "a number for a gap": Kind(["1", "2.5", "-999", "-999.0", "4"], ("--missing", "-999")),
    "per cent": Kind(["85%", "7%", "12.5%", "0.7 %", "100%", ""]),
    "money": Kind(["$80", "$1,200.50", "$950", "-$3", "12", "n/a"]),
    "a word for a unit": Kind(["5 metres", "1.5e2 metres", "72.5 metres", "80metres", ""]),
    "decimal commas": Kind(["1,5", "0,25", "-3", "1 200,5", "12"]),
    "whole numbers with a comma": Kind(["129,0", "0,0", "-3,0", "1250,0", ""]),
    "euros": Kind(["729,53 €", "1.250,00 €", "80,10\xa0€", "-3,00 €", "12.500,75 €"]),
    "points for thousands": Kind(["800", "950", "32.000", "1.250"], ("--decimal", ","), "typed"),
    "a renamed number": Kind(["1", "2", "3", "none"], ("--rename", "x", "none", "0")),
    "an idle renaming": Kind(["1", "2", "3"], ("--rename", "x", "none", "nothing")),
    "dates": Kind([*moments("{:%Y-%m-%d}"), ""]),
    "day first": Kind([*moments("{:%d/%m/%Y}"), "NA"]),
    "month first": Kind(moments("{0.month}/{0.day}/{0.year}")),
    "dates with points": Kind(moments("{:%d.%m.%Y}")),
    "either first": Kind(
        ["01/02/2024", "02/01/2024", "03/01/2024"], ("--date-order=mdy",), "typed"
    ),
    "short years": Kind(moments("{:%d/%m/%y}"), may_fail="always"),
    "named months": Kind(moments("{:%d %b %Y}"), may_fail="always"),
    "moments": Kind(moments("{:%Y-%m-%dT%H:%M:%S}.25", HOURS)),
    "moments in UTC": Kind(moments("{:%Y-%m-%dT%H:%M:%S}Z", HOURS), may_fail="typed"),
    "moments in a zone": Kind(moments("{:%Y-%m-%d %H:%M:%S}+02:00", HOURS), may_fail="always"),
    "local moments": Kind(moments("{0:%d.%m.%Y} {0.hour}:{0:%M}", HOURS)),
    "times": Kind(moments("{0.hour}:{0:%M}", HOURS)),
    "yes and no": Kind(["yes", "no", "Yes", "NO", ""]),
    "letters for truths": Kind(["T", "F"]),
    "ticked": Kind(["yes", ""]),
    "renamed truths": Kind(["yes", "no"], ("--rename", "x", "yes", "smoker"), "typed"),
    "words": Kind(
        ["Avon", "avon", " AVON\t", "Bree", "it's", "a\\b", 'a "b"', "a  b", "A b.", "?"]
    ),
    "accents": Kind(["Łódź", "ŁÓDŹ", "łÓDź", "Lodz", "e\u0301te\u0301", "Straße", "STRASSE", "NA"]),
    "short codes": Kind(["AA", "Aa", "aa", "b", "B", "x"]),
    "renamed": Kind(["a", "b", "old"], ("--rename", "x", "a", "b", "--rename", "x", "b", "a")),
    "numbers as names": Kind(["1", "2", "2.5", "10", ""], ("--nominal", "x")),
    "versions": Kind(["1.1", "1.10", "2"], ("--nominal", "x"), "typed"),
    "padded codes": Kind(["01", "1", "007"], may_fail="typed"),
    "levels": Kind(["low", "mid", "High", "high", ""], ("--ordered", "x=low,mid,high")),
}


def command(*args):
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def text_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def in_sqlite(frame, code):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("t", database)
        return [value for (value,) in database.execute(f"SELECT {code} FROM t ORDER BY rowid")]


def in_duckdb(source, code):
    with closing(pytest.importorskip("duckdb").connect(config={"threads": 1})) as database:
        found = database.execute(f"SELECT {code} FROM {source} ORDER BY place::INT")
        return [value for (value,) in found.fetchall()]


def in_python(rows, code):
    names: dict[str, Any] = {}
    exec(code, names)
    return list(map(names["predict"], rows))


# By the export's format, and whether the loader gives a column a type.
LOADERS = [
    ("sql", "text", lambda path, code: in_sqlite(pd.DataFrame(text_rows(path)), code)),
    ("sql", "typed", lambda path, code: in_sqlite(pd.read_csv(path), code)),
    ("sql", "typed", lambda path, code: in_duckdb(f"'{path}'", code)),
    ("sql", "text", lambda path, code: in_duckdb(f"read_csv('{path}', all_varchar=true)", code)),
    ("python", "text", lambda path, code: in_python(text_rows(path), code)),
    ("python", "typed", lambda path, code: in_python(pd.read_csv(path).to_dict("records"), code)),
]


def trained(folder, kind, method, seed):
    """A file, its model and its predictions. The class depends on `x` and on `town`."""
    rng, table, model = np.random.default_rng(seed), Path(folder, "t.csv"), Path(folder, "m.json")
    rows = rng.permutation(np.arange(8 * len(kind.cells)))
    cells, towns = rows // 8, rows % 2
    classes = np.where(towns, rng.integers(2, size=len(kind.cells))[cells], cells % 3)
    pd.DataFrame(
        {
            "place": range(len(rows)),
            "x": np.array(kind.cells)[cells],
            "town": np.array(["Ayr", "Rye"])[towns],
            "y": np.array(["a", "b's", "c\\"])[classes],
        }
    ).to_csv(table, index=False)
    command("fit", table, "--drop=place", f"--method={method}", *kind.options, "--out", model)
    predicted = csv.DictReader(command("predict", model, table).splitlines())
    return table, model, [row["prediction"] for row in predicted]


def check(kind, loaders, table, model, expected, *options):
    for form, types, run in loaders:
        code = command("show", model, "--format", form, *options)
        try:
            found = run(table, code)
        except Exception:
            if kind.may_fail not in (types, "always"):
                raise
        else:
            assert found == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", KINDS)
@settings(max_examples=2, deadline=None)
@given(st.sampled_from(["cart", "c45", "id3", "chaid"]), st.integers(0, 2**32 - 1))
def test_every_kind_of_column(name, method, seed):
    with TemporaryDirectory() as folder:
        check(KINDS[name], LOADERS, *trained(folder, KINDS[name], method, seed))


NUMBERS = (
    "729.53|€729.53|729,53|1,234.5|1.234,5|0.123|0,123|1.234|1234.567|12,34,567|.500|1 2|1 200|1€50"
    "|5 €|$5|$5$|5 EUR|5%|5%3|%5|5 metres|5 metresmetres|5 km|1_000|1.2.3|2024-01-03|1-2|5e|-1e-2"
    "|01.234|001,234|1,000,000|10.000|####"
)
DATES = "12/25/2023|25/12/2023|2023-25-12|1/2/2024|12.25.2023|32.12.2023|ab/cd/efgh|20231225"
DATES += "|30/02/2024|2/29/2023|31.04.2024"
OTHER_SPELLINGS = {
    **dict.fromkeys(["gaps", "per cent", "money", "euros", "a word for a unit"], NUMBERS),
    **dict.fromkeys(["decimal commas", "points for thousands"], NUMBERS),
    **dict.fromkeys(["dates", "day first", "month first", "dates with points"], DATES),
    "yes and no": "yEs|Y|no.|TRUE|1,0|0.0|maybe",
    "words": "aVoN|Avon.|'Bree'|BREE|A   B|Cork",
    "accents": "ŁóDŹ|łÓdŹ|ÉTÉ|Été.|strasse|Kraków",
    "short codes": "aA|X|x.|bb",
    "numbers as names": "1,0|2.00|10.|25",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", OTHER_SPELLINGS)
def test_a_cell_in_another_spelling_is_read_as_predict_reads_it_or_not_at_all(name, tmp_path):
    """The tree asks for the value that mqsrun reads, so any other reading shows."""
    _, model, _ = trained(tmp_path, KINDS[name], "cart", 0)
    column = next(column for column in load_model(model).tree_.schema if column.name == "x")
    answered = 0
    for cell in (*KINDS[name].cells[:2], *OTHER_SPELLINGS[name].split("|")):
        code = None
        for cells in [cell], [cell, KINDS[name].cells[0]]:  # a neighbour may settle a doubt
            with suppress(Misfit):
                code = column.encode(pd.Series(column.reading.read(Cells.of(cells), Hints())))[0]
        for found in exported_answers(column, code, cell):
            assert code is not None, cell
            assert found == ("same" if np.isfinite(code) else "other"), cell
            answered += 1
    assert answered >= 4


def exported_answers(column, code, cell):
    codes = [code] if code is not None and np.isfinite(code) else range(len(column.values) or 1)
    question = Multiway(0, (tuple(map(float, codes)),))
    nodes = [(Node(np.array([1, 2]), question, 1), [1]), (Node(np.array([1, 0]), None, 0), [])]
    tree = Tree.build((column,), ("same", "other"), 0, nodes.__getitem__, False)
    with suppress(ValueError):
        yield from in_python([{"x": cell}], "\n".join(python(tree)))
    with suppress(sqlite3.OperationalError):
        yield from in_sqlite(pd.DataFrame({"x": [cell]}), "\n".join(sql(tree)))


@pytest.mark.slow
def test_the_tree_of_a_study_reads_and_prints_cells_alike(mqsrun):
    days = moments("{:%d/%m/%Y}") * 4
    classes = (["early"] * 6 + ["late"] * 6) * 4
    pd.DataFrame({"day": days, "y": classes}).to_csv("t.csv", index=False)
    Path("s.yaml").write_text("datasets: [t.csv]\nmethods: [cart]\nseeds: 1\n")
    mqsrun("experiment", "s.yaml", "--jobs=1", "--out=out")
    show = "show", "out", "--dataset=t", "--method=cart"
    assert "day <= 2023-12-31 " in mqsrun(*show).stdout
    assert in_sqlite(pd.DataFrame({"day": days}), mqsrun(*show, "--format=sql").stdout) == classes


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_among_decimal_commas_three_decimals_are_read_only_in_a_typed_column(engine, tmp_path):
    kind = Kind(["-1,234", "0,075", "2,5", "22,075", "1234,567"])
    table, model, expected = trained(tmp_path, kind, "cart", 0)
    code, typed = command("show", model, "--format", "sql"), pd.read_csv(table, decimal=",")

    def answers(frame):
        if engine == "sqlite":
            return in_sqlite(frame, code)
        frame.to_parquet(tmp_path / "t.parquet")
        return in_duckdb(f"'{tmp_path / 't.parquet'}'", code)

    assert answers(typed) == expected
    for text in "22.075", "-1.234", "+1.234", " -1.234":
        with pytest.raises(Exception, match=r"overflow|cannot read"):
            answers(typed.assign(x=text))
