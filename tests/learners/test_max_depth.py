import numpy as np
import pytest

from mqsrun import C45Classifier, ID3Classifier, export_text, load_dataset


@pytest.mark.parametrize("depth", [1, 2, 3, 50])
def test_id3_gives_the_top_of_the_full_tree(depth):
    car = load_dataset("car")
    full = ID3Classifier().fit(car.X, car.y)
    full.tree_ = full.tree_.cut(set(np.flatnonzero(full.tree_.depths == depth)))
    assert export_text(ID3Classifier(max_depth=depth).fit(car.X, car.y)) == export_text(full)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_c45_stops_at_the_depth(depth):
    soy = load_dataset("soy-l")
    full, short = (C45Classifier(max_depth=most).fit(soy.X, soy.y).tree_ for most in (None, depth))
    assert short.height == depth < full.height
    assert short.counts[0].sum() == len(soy.y)
