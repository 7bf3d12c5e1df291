"""Each kind of column: what it accepts, and how it reads new cells."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from mqsrun.schema.cells import Cells
from mqsrun.schema.decide import Reading, decide
from mqsrun.schema.kind import Hints, Misfit
from mqsrun.schema.spelling import matcher

COMMAS = Hints(usual_decimal=".")


def shown(values):
    return [None if pd.isna(value) else value for value in pd.Series(values)]


def read(learned, new, hints=COMMAS):
    """New cells, by a kind that went through JSON."""
    kind, _ = decide(Cells.of(learned), hints)
    saved = TypeAdapter(Reading).validate_json(kind.model_dump_json())
    return shown(saved.read(Cells.of(new), COMMAS))


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-01-30",
        "2024/1/30",
        "30/01/2024",
        "1/30/24",
        "30.01.2024",
        "30-Jan-24",
        "30JAN2024",
        "30th January 2024",
        "Tuesday, January 30, 2024",
        "Jan. 30, 2024",
        "2024-01-30T01:00:00+01:00",
        "1/29/2024 7:00 PM -05:00",
    ],
)
def test_every_usual_spelling_gives_the_same_day(spelling):
    assert read([spelling], [spelling, "-"]) == [pd.Timestamp("2024-01-30"), None]
    assert read(["2020-05-06"], [spelling]) == [pd.Timestamp("2024-01-30")]


def test_day_and_month_are_told_apart_once():
    with pytest.raises(Misfit, match="'01/02/2024' is ambiguous"):
        decide(Cells.of(["01/02/2024", "03/03/2024"]), COMMAS)
    assert read(["13/01/2024"], ["01/02/2024"]) == [pd.Timestamp("2024-02-01")]
    assert read(["01/13/2024"], ["01/02/2024"]) == [pd.Timestamp("2024-01-02")]
    with pytest.raises(Misfit, match="ambiguous"):
        read(["2024-01-13"], ["01/02/2024"])


@pytest.mark.parametrize(
    ("learned", "new", "values"),
    [
        (["8:30", "17:00"], ["1:05 pm"], [pd.Timedelta("13:05:00")]),
        (["$5"], ["7", "$1,200"], [7, 1200]),
        (["85%"], ["12,5 %"], [0.125]),
        (["800", "32.000,5"], ["32.000"], [32000]),
        ([f"{n}.5 kg" for n in range(13)], ["7kg", "8"], [7, 8]),
        (["1 year", "2 year"], ["1 year"], ["1 year"]),
        (["EU", "NA"], ["NA"], ["NA"]),
    ],
)
def test_new_cells(learned, new, values):
    assert read(learned, new, Hints()) == values


@pytest.mark.parametrize(
    ("learned", "new"), [("85%", "12"), ("$5", "¥5"), ("85", "85%"), ("0.5", "1,234"), ("1", "x")]
)
def test_new_cells_that_contradict_the_kind(learned, new):
    with pytest.raises(Misfit):
        read([learned], [new])


@pytest.mark.parametrize(
    ("texts", "count"),
    [
        (["New York", "new  york", "NEW YORK."], 1),
        (["Aa", "aa", "AaBb", "aabb"], 4),
        (["No", "no", "maybe"], 2),
        (["f", "n", "y"], 3),
        (["2011-12", "2012-13"], 2),
    ],
)
def test_spellings_of_one_value(texts, count):
    assert len(decide(Cells.of(texts), COMMAS)[1].categories) == count


def test_a_text_matches_only_one_known_value():
    known = matcher(["foul", "Avon", "AVON", "1"])
    assert list(map(known, ["FOUL", "avon", "AVON", "1.0"])) == ["foul", "avon", "AVON", "1"]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False)), st.sampled_from(".,"))
def test_floats_survive_being_written(values, mark):
    written = Cells.of(repr(value).replace(".", mark) for value in values)
    assert list(decide(written, Hints(decimal=mark))[1]) == values


def test_new_dates_that_contradict_the_learned_order_change_no_other_date():
    assert read(["13/01/2024"], ["01/13/2024"]) == [pd.Timestamp("2024-01-13")]
    with pytest.raises(Misfit, match="'03/09/2024' is ambiguous"):
        read(["13/01/2024"], ["03/09/2024", "01/13/2024"])


@pytest.mark.parametrize(
    ("texts", "problem"),
    [
        (["13/01/45", "14/02/71", "15/03/99"], "'13/01/45' needs a year of four digits"),
        (["13-Jan-68", "14-Feb-69"], "'13-Jan-68' needs a year of four digits"),
        (["45:40", "59:10", "1:02:10"], "'45:40' may be hours or minutes"),
    ],
)
def test_dates_and_times_whose_order_is_not_clear_are_refused(texts, problem):
    with pytest.raises(Misfit, match=problem):
        decide(Cells.of(texts), COMMAS)
