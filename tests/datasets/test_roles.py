import numpy as np
import pandas as pd
import pytest

from mqsrun import load_dataset
from mqsrun.errors import InputError


def visits(tmp_path, name, is_ill):
    """Six rows for each of 150 numbers."""
    numbers = np.random.default_rng(0).choice(10_000, 150, replace=False)
    table = pd.DataFrame({name: numbers, "x": numbers % 2, "ill": is_ill(numbers)})
    table.loc[table.index.repeat(6)].to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def test_numbers_of_patients_under_any_name_must_be_groups(tmp_path):
    path = visits(tmp_path, "mrn", lambda numbers: np.random.default_rng(1).random(150) < 0.5)
    with pytest.raises(InputError, match="'mrn' looks like an ID, and has 150 values in 900 rows"):
        load_dataset(path)
    assert list(load_dataset(path, aside=["mrn"]).X) == ["x"]


@pytest.mark.parametrize("name", ["count", "patient_neutrophils"])
def test_a_measurement_that_decides_the_class_stays(tmp_path, name):
    assert name in load_dataset(visits(tmp_path, name, lambda numbers: numbers > 4_000)).X


@pytest.mark.parametrize("form", ["{}/{}", "{} / {} mmHg", "{}.5x{}", "{}'{}"])
def test_pairs_of_measurements_are_no_id(load, form):
    rows = (f"{form.format(100 + n, 60 + n % 31)},{n % 3},{'pq'[n > 30]}\n" for n in range(60))
    content = f"bp,a,y\n{''.join(rows)}"
    with pytest.raises(InputError, match=r"'bp' has two numbers in a cell.*`drop: .*`nominal: "):
        load(content)
    assert list(load(content, drop=["bp"]).X) == ["a"]
    assert list(load(content, nominal=["bp"]).X) == ["bp", "a"]
    assert list(load(content.replace("bp", "plot id")).X) == ["a"]


def test_numbers_of_invoices_are_no_pairs(load):
    rows = (f"2024/{n:03},{n % 3},{'pq'[n > 30]}\n" for n in range(60))
    assert list(load(f"invoice,a,y\n{''.join(rows)}").X) == ["a"]
