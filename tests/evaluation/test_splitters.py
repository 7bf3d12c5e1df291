from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqsrun.errors import InputError
from mqsrun.evaluation.splitters import KFold, PredefinedFolds, ShuffleSplit

PAPER = (40, 30, 30)


def draw_split(y, shares, seed, stratify):
    (split,) = ShuffleSplit(shares, stratify).split(np.array(y), None, seed)
    return split


def parts(split):
    return [split.train.tolist(), split.tune.tolist(), split.holdout.tolist()]


@given(st.lists(st.sampled_from("abcd"), min_size=3), st.integers(0, 2**32), st.booleans())
def test_every_row_is_in_one_part_and_the_seed_decides(y, seed, stratify):
    drawn = parts(draw_split(y, PAPER, seed, stratify))
    assert all(drawn) and sorted(np.concatenate(drawn)) == list(range(len(y)))
    assert drawn == parts(draw_split(y, PAPER, seed, stratify))


@pytest.mark.parametrize("stratify", [False, True])
def test_seeds_differ(stratify):
    holdouts = {frozenset(draw_split([0, 1] * 30, PAPER, s, stratify).holdout) for s in range(9)}
    assert len(holdouts) == 9


@pytest.mark.parametrize(
    ("rows", "shares", "sizes"),
    [
        (625, PAPER, [250, 187, 188]),
        (768, (75, 0, 25), [576, 0, 192]),
        (30, (0.6, 0.3, 0.1), [18, 9, 3]),
    ],
)
def test_sizes(rows, shares, sizes):
    assert list(map(len, parts(draw_split(np.zeros(rows), shares, 0, False)))) == sizes


@given(st.integers(0, 1000))
def test_stratified_parts_keep_the_proportions_and_train_has_every_class(seed):
    y = np.repeat(["a", "b", "c", "single"], [120, 59, 20, 1])
    split = draw_split(y, PAPER, seed, True)
    assert set(y[split.train]) == set(y)
    for rows in parts(split):
        found = Counter(y[rows])
        assert all(abs(found[c] - n * len(rows) / 200) < 2 for c, n in Counter(y).items())


def test_impossible_splits():
    with pytest.raises(InputError, match="too few rows to split 40/30/30: 2 rows"):
        draw_split(["a", "b"], PAPER, 0, False)
    y = np.array(list("abab"))
    with pytest.raises(InputError, match="4 rows cannot be split into 5 folds"):
        KFold(5).split(y, None, 0)
    with pytest.raises(InputError, match="2 groups cannot fill 3 parts"):
        KFold(3).split(y, np.array(list("ppqq")), 0)
    with pytest.raises(InputError, match="the group 'q' is on both sides of my folds"):
        PredefinedFolds(np.array([0, 0, 0, 1]), "my folds").split(y, np.array(list("ppqq")), 0)


def test_two_groups_make_two_folds():
    splits = KFold(2).split(np.array(list("abab")), np.array(list("ppqq")), 0)
    assert sorted(sorted(split.train) for split in splits) == [[0, 1], [2, 3]]


LABELS = st.lists(st.sampled_from("abcd"), min_size=10, max_size=60).map(np.array)


@given(LABELS, st.integers(2, 10), st.booleans(), st.integers(0, 99))
def test_every_row_is_held_out_once_and_learned_from_otherwise(y, folds, stratify, seed):
    splits = KFold(folds, stratify).split(y, None, seed)
    assert sorted(np.concatenate([split.holdout for split in splits])) == list(range(len(y)))
    assert np.ptp([len(split.holdout) for split in splits]) <= 1
    for split in splits:
        assert sorted([*split.learning, *split.holdout]) == list(range(len(y)))
        assert set(y[split.train]) == set(y[split.learning])
    for label in "abcd" if stratify else "":
        assert np.ptp([np.sum(y[split.holdout] == label) for split in splits]) <= 1


@given(LABELS, st.data(), st.booleans(), st.integers(0, 99))
def test_no_splitter_cuts_a_group(y, data, stratify, seed):
    more = data.draw(st.lists(st.integers(0, 11), min_size=len(y) - 8, max_size=len(y) - 8))
    groups = np.array([*range(8), *more])
    for splitter in (
        KFold(3, stratify),
        ShuffleSplit(PAPER, stratify),
        ShuffleSplit((95, 0, 5), stratify),
        PredefinedFolds(groups % 3 - 1, "given folds"),
    ):
        for split in splitter.split(y, groups, seed):
            assert all(parts(split))
            assert sorted(np.concatenate(parts(split))) == list(range(len(y)))
            assert sum(len(set(groups[part])) for part in parts(split)) == len(set(groups))


@pytest.mark.parametrize("seed", range(5))
def test_groups_are_dealt_in_proportion_and_anew_for_each_seed(seed):
    groups = np.repeat(np.arange(200), np.arange(200) % 7 + 1)
    y = groups % 10 == 0
    split, other = (ShuffleSplit(PAPER, True).split(y, groups, s)[0] for s in (seed, seed + 1))
    assert set(split.holdout) != set(other.holdout)
    for rows, share in zip(parts(split), PAPER, strict=True):
        assert len(rows) / len(y) == pytest.approx(share / 100, abs=0.015)
        assert y[rows].mean() == pytest.approx(y.mean(), abs=0.02)
