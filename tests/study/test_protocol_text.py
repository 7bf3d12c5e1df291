"""The protocol says what each learner really got."""

import pytest

from mqsrun.report.sections.protocol import paragraph
from mqsrun.report.summary import Summary

TREE = {"name": "tree", "estimator": "sklearn.tree:DecisionTreeClassifier"}


def said(lab, *methods, **keys):
    results = lab.configure(*methods, seeds=1, **keys).run()
    return paragraph(Summary(results)), results


def test_ordered_attributes_are_not_called_one_hot(lab):
    text, results = said(lab, lab.stunt(kind="Spy") | {"params": {}}, "cart", datasets=["car"])
    assert len(results.runs[0].details["X"][0]) == 6
    assert "We gave stunt and cart the ordered attributes as their ranks." in text
    assert "one-hot" not in text


def test_each_kind_is_named_with_its_data_sets_and_each_gap_with_its_fate(lab):
    lab.write("t.csv", "x,c,y\n" + "1.5,u,a\n,v,b\n2.5,,a\n3,v,\n" * 10)
    linear = {"name": "linear", "estimator": "sklearn.linear_model:RidgeClassifier"}
    text, _ = said(lab, TREE, linear, "c45", datasets=["car", "t.csv"])
    form = (
        "the nominal attributes (in t) one-hot encoded (“missing” being one more value), the "
        "ordered attributes (in car) as their ranks and the numbers (in t) unscaled; a missing "
        "number or rank"
    )
    assert f"We gave tree {form} stayed missing." in text
    assert f"We gave linear {form} became the median of the learning rows." in text
    assert "We gave c45 the attributes without any encoding." in text
    assert "We left out 10 rows of t with no class." in text


@pytest.mark.parametrize(
    ("method", "uses_tune"),
    [
        ("cart", False),
        ({"name": "cart", "params": {"prune": "reduced-error"}}, True),
        ({"name": "cart", "search": {"prune": [None, "reduced-error"]}}, True),
    ],
)
def test_tune_rows_are_named_only_for_a_method_that_sets_them_apart(lab, method, uses_tune):
    text, _ = said(lab, method, TREE, split={"folds": 2})
    assert ("For cart, a part of the learning rows (tune)" in text) == uses_tune
    assert ("tune" in text) == uses_tune


def test_a_method_that_failed_is_not_passed_over(lab):
    assert "leave out stunt on monk1" in said(lab, "cart", lab.stunt("raise"))[0]
