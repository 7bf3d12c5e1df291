"""Many columns: the result is that of each column alone, and the warnings stay few."""

import pytest

from mqsrun.datasets import limits, vocabulary
from mqsrun.errors import InputError, InputWarning


def table(*columns, copies=1, named=True):
    columns = [*columns * copies, ["pq"[row % 2] for row in range(len(columns[0]))]]
    names = [f"c{index}" if named or index % 3 else "" for index in range(len(columns))]
    return "\n".join(map(",".join, [names, *zip(*columns, strict=True)]))


@pytest.mark.parametrize("merged", [0, 1000])
def test_batches_change_nothing(load, monkeypatch, merged):
    columns = ["1.5", "?", " 1.5", "7"], ["b" * 30, "a ", "", "a"], ["01", "1", "1", "01"]
    whole = load(table(*columns, copies=9))
    assert whole.X["c25"].cat.codes.tolist() == [1, 0, -1, 0]
    monkeypatch.setattr(vocabulary, "_MAX_MERGED", merged)
    monkeypatch.setattr(vocabulary, "BATCH", 3)
    assert load(table(*columns, copies=9)).digest == whole.digest


@pytest.mark.parametrize("count", [254, 255, 256, 257])
def test_codes_at_the_edge_of_a_byte(load, count):
    values = [row + 0.5 for row in range(count - 2)]
    assert load(table(list(map(str, values)))).X["c0"].tolist() == values


@pytest.mark.parametrize(
    ("content", "last"),
    [
        (table(list("1212x"), copies=50), "47 more columns are mostly numbers"),
        (table(list(map(str, range(12))), copies=50), "47 more columns look like IDs"),
        (table(["a", "A"], copies=50), "47 more columns have values that differ only"),
        (table(["a", "b"], copies=51, named=False), "14 more columns have no name"),
    ],
    ids=["words", "ids", "case", "names"],
)
def test_warnings_that_repeat_are_capped(load, content, last):
    with pytest.warns(InputWarning) as heard:
        load(content)
    assert len(heard) == 4 and last in str(heard[-1].message)


def test_more_than_ten_thousand_columns(load):
    assert load(table(["1", "2"], copies=10_001)).X.shape == (2, 10_001)


@pytest.mark.parametrize(("limit", "transpose"), [("ROWS", False), ("COLUMNS", True)])
def test_a_long_file_is_refused_before_its_end_is_read(load, monkeypatch, limit, transpose):
    monkeypatch.setattr(vocabulary, "BATCH", 10)
    monkeypatch.setattr(limits, limit, 200)
    with pytest.raises(InputError, match=f"the limit is 200 {limit.lower()}"):
        load(table(["a"] * 150) + "\nragged" * 150, transpose=transpose)
