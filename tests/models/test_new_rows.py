"""A model reads new rows as `fit` read its file, and stops where they contradict it."""

import csv
import io
import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqsrun import (
    CARTClassifier,
    InputError,
    InputWarning,
    ReadOptions,
    load_dataset,
    load_model,
    save_model,
)
from mqsrun.files import csv_text
from mqsrun.models.predictions import csv_pieces

MODEL_V1 = Path(__file__).parents[1] / "cli" / "model-v1.json"


def write(name, header, rows):
    Path(name).write_text("\n".join([header, *rows, ""]), "utf-8")
    return name


def fit(mqsrun, low, high, *options):
    rows = [f"{cell};low" for cell in low] + [f"{cell};high" for cell in high]
    mqsrun("fit", write("t.csv", "x;y", rows * 3), "--method=cart", "--out=m.json", *options)


def predict(mqsrun, cells, *options, code=0, model="m.json"):
    new = write("new.csv", "id,x", [f'a,"{cell}"' for cell in cells])
    result = mqsrun("predict", model, new, *options, code=code)
    predicted = [row["prediction"] for row in csv.DictReader(result.stdout.splitlines())]
    return result.stderr if code else predicted


@pytest.mark.parametrize(
    ("low", "high", "options", "new"),
    [
        (["2024-01-03"], ["2024-02-27"], [], ["2023-12-20", "5 Mar 2024"]),
        (["01/03/2024"], ["02/27/2024"], [], ["01/02/2024", "03/01/2024"]),
        (["03/01/2024"], ["27/02/2024"], [], ["02/01/2024", "01/03/2024"]),
        (["8:15"], ["17:40"], [], ["09:00:00", "5:00 PM"]),
        (["800", "950"], ["32.000"], ["--decimal", ","], ["800", "32.000"]),
        (["10%"], ["85%"], [], ["12%", "90 %"]),
        (["$80"], ["$950"], [], ["12", "$900"]),
        (["80,50 €"], ["950,00 €"], [], ["0.00 EUR", "EUR 900.50"]),
        ([f"{n} EUR" for n in range(13)], ["950 EUR"], [], ["€12", "900 €"]),
        (["2024-01-03"], ["2024-02-27"], [], ["20231220", "20240305"]),
        (["none"], ["foul"], [], ["None", "FOUL"]),
        (["no"], ["yes"], [], ["FALSE", "1"]),
        (["Bree"], ["Avon", "old"], ["--rename", "x", "old", "Avon"], ["bree", "old"]),
        (["1", "2"], ["-999", "9"], ["--missing", "-999"], ["1.5", "-999"]),
    ],
)
def test_new_cells_are_read_alike_by_command_and_in_python(mqsrun, low, high, options, new):
    fit(mqsrun, low, high, *options)
    assert predict(mqsrun, new) == ["low", "high"]
    assert load_model("m.json").predict(pd.DataFrame({"x": new})).tolist() == ["low", "high"]


@pytest.mark.parametrize(
    ("low", "high", "new", "cause"),
    [
        ("10%", "85%", "12", "use one unit"),
        ("10", "85", "12%", "use one unit"),
        ("$80", "$950", "¥900", "use one unit"),
        ("$80", "$950", "900 EUR", "use one unit"),
        ("2024-01-03", "2024-02-27", "20122024", "is not a date, such as"),
        ("2024-01-03", "2024-02-27", "01/02/2024", "the day or the month"),
        ("2024-01-03", "2024-02-27", "45300", "is not a date"),
        ("1", "2", "2024-01-03", "is not a number"),
    ],
)
def test_a_cell_that_contradicts_the_model_stops(mqsrun, low, high, new, cause):
    fit(mqsrun, [low], [high])
    assert cause in predict(mqsrun, [new], code=2)
    assert cause in mqsrun("show", "m.json", "--data", "new.csv", code=2).stderr
    with pytest.raises(InputError, match=cause):
        load_model("m.json").predict(pd.DataFrame({"x": [new]}))


def test_the_order_of_day_and_month_can_be_given_for_new_rows(mqsrun):
    fit(mqsrun, ["2024-01-03"], ["2024-01-27"])
    assert predict(mqsrun, ["01/02/2024"], "--date-order", "dmy") == ["high"]
    assert predict(mqsrun, ["01/02/2024"], "--date-order", "mdy") == ["low"]


def test_an_empty_row_keeps_its_place(mqsrun):
    fit(mqsrun, ["1"], ["9"])
    lines = mqsrun("predict", "m.json", write("new.csv", "x", ["9", '""', "1"])).stdout.splitlines()
    assert [lines[1], lines[2][0], lines[3]] == ["9,high", ",", "1,low"]


def test_a_loaded_model_takes_columns_that_are_already_typed(mqsrun):
    swap = "--rename", "x", "a", "b", "--rename", "x", "b", "a"
    fit(mqsrun, ["a"], ["b"], *swap)
    data = load_dataset("t.csv", ReadOptions(rename={"x": {"a": "b", "b": "a"}}))
    assert load_model("m.json").score(data.X, data.y) == 1
    fit(mqsrun, ["1.5", "2"], ["-999", "9"], "--missing", "-999")
    table = pd.read_csv("t.csv", sep=";")
    assert load_model("m.json").score(table, table.y) == 1


def test_the_dates_of_a_dataframe_are_dates_in_a_file(mqsrun):
    X = pd.DataFrame({"x": pd.to_datetime(["2024-01-03", "2024-02-27"])})
    save_model(CARTClassifier().fit(X, ["low", "high"]), "m.json")
    assert predict(mqsrun, ["20.12.2023", "2024-03-05"]) == ["low", "high"]


def test_a_model_of_an_earlier_format_matches_spellings_as_it_did(mqsrun):
    rows = pd.DataFrame({"size": ["large"], "colour": ["RED"], "weight": [1]})
    save_model(load_model(MODEL_V1), "again.json")
    with pytest.warns(InputWarning, match="never saw: 'RED'"):
        leaf = load_model(MODEL_V1).apply(rows)
    again = load_model("again.json")
    assert again.apply(rows) == leaf != again.apply(rows.assign(colour="red"))


def test_the_facts_of_an_earlier_format_become_its_schema(mqsrun):
    fit(mqsrun, ["1"], ["9"])
    document = json.loads(Path("m.json").read_text())
    document["tree"]["columns"] = [{"name": "x", "kind": "numeric"}]
    facts = {"format_version": 2, "decimal": ",", "rename": {"X": {"many": "9"}}}
    Path("m.json").write_text(json.dumps(document | facts))
    assert predict(mqsrun, ["1,500", "many"]) == ["low", "high"]
    assert predict(mqsrun, ["100%", "900%"]) == ["low", "high"]


@given(
    st.lists(st.tuples(*[st.text("a1.,\"\n'=+-@\t $%é", max_size=4)] * 2), min_size=1),
    st.booleans(),
)
def test_the_fast_writer_agrees_with_the_plain_one(rows, verbatim):
    header, *body = rows
    columns = [pa.array([row[place] for row in body], pa.string()) for place in range(2)]
    written = "".join(csv_pieces(pa.table(columns, names=list(header)), verbatim=verbatim))
    assert written == csv_text(rows, verbatim=verbatim)


def test_a_per_cent_is_the_same_in_a_workbook_and_in_a_csv_file(mqsrun):
    shares, y = [0.0671, 0.1, 0.85, 1] * 5, ["low", "low", "high", "high"] * 5
    pd.DataFrame({"x": ["6.71%", "10%", "85%", "100%"] * 5, "y": y}).to_csv("t.csv", index=False)
    with pd.ExcelWriter("t.xlsx", engine="openpyxl") as book:
        pd.DataFrame({"x": shares, "y": y}).to_excel(book, index=False)
        for cell, form in zip(book.sheets["Sheet1"]["A"][1:], ["0%", "0.0 %"] * 10, strict=True):
            cell.number_format = form
    for learned, new in ("t.csv", "t.xlsx"), ("t.xlsx", "t.csv"):
        mqsrun("fit", learned, "--method=cart", "--out=m.json")
        found = pd.read_csv(io.StringIO(mqsrun("predict", "m.json", new).stdout))
        assert found["prediction"].tolist() == y
    assert load_dataset("t.xlsx").X.x.tolist() == shares
    exec(mqsrun("show", "m.json", "--format=python").stdout, names := {})
    assert [names["predict"]({"x": share}) for share in shares] == y
