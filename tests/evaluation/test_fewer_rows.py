import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqsrun.errors import InputError
from mqsrun.evaluation.splitters import FewerRows, KFold, PredefinedFolds, ShuffleSplit

Y = np.repeat(["a", "b", "c"], [120, 60, 20]).astype(object)
GROUPS = np.random.default_rng(0).permutation(np.arange(200) // 4)
SPLITTERS = [
    KFold(3, stratify=True),
    ShuffleSplit((40, 30, 30)),
    ShuffleSplit((100, 0, 0)),
    PredefinedFolds(GROUPS % 3 - 1, "given"),
]


@given(st.sampled_from(SPLITTERS), st.booleans(), st.booleans(), st.integers(0, 99), st.data())
def test_smaller_sets_lie_within_larger_ones(splitter, stratify, has_groups, seed, data):
    groups, few = GROUPS if has_groups else None, data.draw(st.integers(8, 100))
    limits = few, data.draw(st.integers(few, 220))
    drawn = [FewerRows(splitter, limit, stratify).split(Y, groups, seed) for limit in limits]
    for small, large, whole in zip(*drawn, splitter.split(Y, groups, seed), strict=True):
        assert set(small.learning) <= set(large.learning) <= set(whole.learning)
        assert set(small.tune) <= set(large.tune) <= set(whole.tune)
        assert small.holdout.tolist() == large.holdout.tolist() == whole.holdout.tolist()
        assert len(small.learning) == (few - few % 4 if has_groups else few)
        assert small.train.size
        if has_groups:
            assert set(np.bincount(GROUPS[small.learning])) <= {0, 4}


@pytest.mark.parametrize("seed", range(5))
def test_classes_and_parts_keep_their_proportions(seed):
    for split in FewerRows(KFold(4, stratify=True), 50, stratify=True).split(Y, None, seed):
        assert np.unique(Y[split.learning], return_counts=True)[1] == pytest.approx(
            [30, 15, 5], abs=1
        )
    (split,) = FewerRows(ShuffleSplit((40, 30, 30)), 70).split(Y, None, seed)
    assert len(split.tune) == pytest.approx(30, abs=1)


def test_a_group_is_never_cut():
    with pytest.raises(InputError, match="max_rows is 3, but a group has 4 rows"):
        FewerRows(KFold(2), 3).split(Y, GROUPS, 0)
