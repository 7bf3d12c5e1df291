"""Many columns: the result is that of each column alone."""

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mqsrun.datasets import arrow, limits
from mqsrun.datasets.formats import delimited
from mqsrun.errors import InputError
from mqsrun.schema.cells import Cells
from mqsrun.schema.decide import decide
from mqsrun.schema.kind import Hints

CELLS = ["0", "1", " 2", "-1.5", "1.234", "1e3", "01", "", "NA", "nan", "inf", "-", "x", "1" * 17]


def table(*columns, copies=1):
    columns = [*columns * copies, ["pq"[row % 2] for row in range(len(columns[0]))]]
    names = [f"c{index}" for index in range(len(columns))]
    return "\n".join(map(",".join, [names, *zip(*columns, strict=True)]))


def test_batches_change_nothing(load, monkeypatch):
    columns = ["1.5", "?", " 1.5", "7"], ["b" * 30, "a ", "", "a"], ["01", "1", "1", "01"]
    whole = load(table(*columns, copies=9))
    assert whole.X["c25"].cat.codes.tolist() == [1, 0, -1, 0]
    monkeypatch.setattr(arrow, "BATCH", 3)
    assert load(table(*columns, copies=9)).digest == whole.digest


@pytest.mark.parametrize("count", [254, 255, 256, 257])
def test_codes_at_the_edge_of_a_byte(load, count):
    values = [row + 0.5 for row in range(count - 2)]
    assert load(table(list(map(str, values)))).X["c0"].tolist() == values


@pytest.mark.parametrize("widest", [1, 500])
@pytest.mark.parametrize("transpose", [False, True])
@given(st.lists(st.sampled_from(CELLS), min_size=2, max_size=4), st.sampled_from([3, 1000]))
@settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40, deadline=None
)
def test_the_short_cuts_read_a_column_as_the_plain_way_does(
    load, monkeypatch, widest, transpose, cells, batch
):
    monkeypatch.setattr(arrow, "BATCH", batch)
    monkeypatch.setattr(delimited, "_WIDEST", widest)
    content = table([f"{row}.25" for row in range(len(cells))], cells)
    if transpose:
        content = "\n".join(
            map(",".join, zip(*(line.split(",") for line in content.split("\n")), strict=True))
        )
    _, plain = decide(Cells.of(map(str.strip, cells)), Hints(usual_decimal="."))
    assert load(content, transpose=transpose).X["c1"].equals(pd.Series(plain))


def test_the_account_of_many_columns_is_short(load):
    assert len(load(table(["foul", "Foul"], ["NA", "1"], copies=500)).describe()) < 700


def test_more_than_ten_thousand_columns(load):
    assert load(table(["1", "2"], copies=10_001)).X.shape == (2, 10_001)


@pytest.mark.parametrize(("limit", "transpose"), [("ROWS", False), ("COLUMNS", True)])
def test_a_long_file_is_refused_before_its_end_is_read(load, monkeypatch, limit, transpose):
    monkeypatch.setattr(arrow, "BATCH", 10)
    monkeypatch.setattr(limits, limit, 200)
    with pytest.raises(InputError, match=f"the limit is 200 {limit.lower()}"):
        load(table(["a"] * 300) + "\nragged", transpose=transpose)
