"""Dates, times and numbers of single precision are ordered, and shown as the user writes them."""

import datetime
import re

import numpy as np
import pandas as pd
import pytest

from mqsrun import CARTClassifier, InputError, export_text, load_model, save_model
from mqsrun.learners.registry import METHODS, learner_class
from tests.learners.test_battery import QUICK

DAYS = pd.Series(pd.date_range("2024-01-01", periods=60))
Y = np.where(DAYS <= "2024-01-30", "no", "yes")


def fitted(cells):
    return CARTClassifier().fit(pd.DataFrame({"visit": cells}), Y)


@pytest.mark.parametrize("name", METHODS)
def test_every_learner_orders_dates_and_prints_them(name, tmp_path):
    model = learner_class(name)(random_state=0, **QUICK.get(name, {}))
    model.fit(pd.DataFrame({"visit": DAYS.repeat(3)}), Y.repeat(3))
    save_model(model, tmp_path / "m.json")
    new = pd.DataFrame({"visit": pd.to_datetime(["2023-12-20", "2024-03-05"])})
    for each in (model, load_model(tmp_path / "m.json")):
        assert re.search(r"visit <= 2024-0[12]-\d\d ", export_text(each))
        assert each.predict(new).tolist() == ["no", "yes"]
    assert not re.search(r"\d{5}", str(model.details_.get("queries")))


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        (DAYS, "2024-01-30"),
        (DAYS.astype("datetime64[s]").mask(DAYS.index == 3), "2024-01-30"),
        (DAYS.dt.date, "2024-01-30"),
        (DAYS.dt.strftime("%Y-%m-%d").mask(DAYS.index == 0), "2024-01-30"),
        (DAYS.dt.to_period("D"), "2024-01-30"),
        (DAYS + pd.Timedelta(hours=1), "2024-01-30 13:00:00"),
        (DAYS.dt.tz_localize("Europe/Warsaw"), "2024-01-30 11:00:00"),
        ([datetime.time(9, minute) for minute in range(60)], "09:29:30"),
        (pd.to_timedelta(range(60), unit="h"), "29:30:00"),
        (np.repeat([0.1, 0.7], 30).astype(np.float32), "0.39999998"),
    ],
)
def test_each_form_of_a_column(cells, shown):
    model = fitted(cells)
    assert f"visit <= {shown} " in export_text(model)
    assert model.score(pd.DataFrame({"visit": cells}), Y) == 1


def test_a_day_lasts_until_midnight():
    new = pd.DataFrame({"visit": ["2024-01-30T23:59:59", "2024-01-31"]})
    assert fitted(DAYS).predict(new).tolist() == ["no", "yes"]


@pytest.mark.parametrize(
    ("learned", "new", "cause"),
    [
        (DAYS, ["01/02/2024"], "must hold dates: '01/02/2024'"),
        (DAYS, [19_000], "must hold dates: it has numbers"),
        (range(60), DAYS, "must hold numbers: it has dates"),
    ],
)
def test_another_kind_of_cell_stops(learned, new, cause):
    with pytest.raises(InputError, match=cause):
        fitted(learned).predict(pd.DataFrame({"visit": new}))
