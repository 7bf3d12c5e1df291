import os
import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given

from mqsrun import load_dataset, minimum_panel
from mqsrun.panels.key import identification_key, printed_key
from tests.panels import plain_panel as plain
from tests.panels.tables import DIFFERENCE, frame, small_tables


def parsed(lines):
    """Each couplet's leads, as column, relation, values and target."""
    key = {}
    for line in filter(None, lines[:-1]):
        if lead := re.fullmatch(r"  (\S+) (=|<=|>) (.*) \.{3,} (.*)", line):
            key[len(key)].append(lead.groups())
        else:
            assert int(line.split()[0]) == len(key) + 1
            key[len(key) + 1] = []
    return key


def ends(key, sample, every_state, number=1):
    """The names at the end for every reading of the sample. No reading may get stuck."""
    leads = key[number]
    cell = sample[leads[0][0]]
    if leads[0][1] == "<=":
        taken = leads if cell is None else [leads[cell > float(leads[0][2])]]
    else:
        states = every_state[leads[0][0]] if cell is None else str(cell).split("/")
        taken = [
            lead for state in states for lead in leads if state in re.split(", | or ", lead[2])
        ]
        assert len(taken) == len(states)
    for *_, target in taken:
        if target.startswith("go to "):
            assert int(target[6:]) > number
            yield from ends(key, sample, every_state, int(target[6:]))
        else:
            yield set(target.split(" or "))


def follow_with_every_sample(lines, X, y):
    rows = X.astype(object).where(X.notna(), None).to_numpy().tolist()
    pairs, key = plain.separating(rows, y, DIFFERENCE), parsed(lines)
    every_state = {name: set("/".join(map(str, X[name].dropna())).split("/")) for name in X}
    for row, cells in enumerate(rows):
        alike = {str(y[r]) for pair, c in pairs.items() if row in pair and not c for r in pair}
        for names in ends(key, dict(zip(X, cells, strict=True)), every_state):
            assert str(y[row]) in names <= {str(y[row]), *alike}


@given(small_tables)
def test_every_reading_of_a_sample_ends_at_its_name_and_at_none_that_differs(table):
    rows, y = table
    X = frame(rows)
    measured = {name for name in X if any(isinstance(cell, float) for cell in X[name])}
    tree = identification_key(X, pd.Series(y), "/", dict.fromkeys(measured, DIFFERENCE))
    lines = list(printed_key(tree, "/"))
    if any(plain.separating(rows, y, DIFFERENCE).values()):
        follow_with_every_sample(lines, X, y)
    else:
        assert set(lines[0].removeprefix("Always ").split(" or ")) == set(map(str, y))


@pytest.mark.filterwarnings("ignore::mqsrun.InputWarning")
def test_the_key_to_the_ants_fits_on_a_few_pages():
    if "MQSRUN_PANELS" not in os.environ:
        pytest.skip("needs the marker tables: set MQSRUN_PANELS to a folder that holds them")
    ants = load_dataset(Path(os.environ["MQSRUN_PANELS"], "ants.csv"), coding="states")
    X = ants.X[list(minimum_panel(ants.X, either="/").columns)]
    lines = list(printed_key(identification_key(X, ants.y, "/", {}), "/"))
    assert len(lines) <= 4 * 60
    X = X.astype(object).map(lambda cell: str(cell).removesuffix(".0"), na_action="ignore")
    follow_with_every_sample(lines, X, ants.y.tolist())
