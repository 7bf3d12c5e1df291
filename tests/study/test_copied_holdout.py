"""A holdout file whose rows were also learned from."""

import numpy as np
import pytest

from mqsrun.errors import InputError, InputWarning
from mqsrun.report.sections.protocol import paragraph
from mqsrun.report.summary import Summary


def rows(values, seed):
    cells = np.random.default_rng(seed).integers(values, size=(100, 2))
    return [f"{a},{b},c{a % 2}\n" for a, b in cells]


def configure(lab, learning, holdout):
    lab.write("train.csv", "a,b,class\n" + "".join(learning))
    lab.write("test.csv", "a,b,class\n" + "".join(holdout))
    return lab.configure("cart", datasets=[{"path": "train.csv", "holdout": "test.csv"}], seeds=1)


@pytest.mark.parametrize(("values", "copied"), [(1000, 50), (1000, 15)])
def test_copied_rows_get_a_notice_and_are_in_the_protocol(lab, values, copied):
    learning = rows(values, 0)
    configure(lab, learning, learning[:copied][::-1] + rows(values, 1)[copied:])
    with pytest.warns(InputWarning):
        results = lab.run()
    assert f"{copied} of the 100 holdout rows ({copied}%) equal" in results.notices[0]
    protocol = paragraph(Summary(results))
    assert f"{copied} of the holdout rows of train equal a learning row" in protocol
    assert "no holdout row was used" not in protocol


@pytest.mark.parametrize("values", [2, 5, 10, 30, 1000])
def test_rows_that_are_equal_by_chance_get_none(lab, values):
    assert configure(lab, rows(values, 0), rows(values, 1)).plan().outline.notices == ()


@pytest.mark.parametrize(
    ("values", "copied", "new"), [(1000, 100, 0), (2, 100, 0), (1000, 30, 0), (1000, 60, 40)]
)
def test_a_holdout_that_is_mostly_a_copy_is_refused(lab, values, copied, new):
    learning = rows(values, 0)
    configure(lab, learning, learning[:copied][::-1] + rows(values, 1)[:new])
    with pytest.raises(
        InputError, match=f"holdout: {copied} of its {copied + new} rows are copies"
    ):
        lab.plan()
