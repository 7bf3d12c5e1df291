from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.sources.catalogue import CATALOGUE, NotFetched
from mqsrun.datasets.split import draw_split, published_split
from mqsrun.errors import InputError

PAPER = (40, 30, 30)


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
    with pytest.raises(InputError, match="only tune may be 0"):
        draw_split(["a", "b"] * 9, (70, 30, 0), 0, False)


@pytest.mark.parametrize("name", [name for name, e in CATALOGUE.items() if e.has_published_split])
def test_the_published_split_has_the_authors_rows_in_their_order(name, fetched):
    coded = load_dataset(name, coding="paper")
    table = coded.X.astype(str).assign(y=coded.y).to_numpy()
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in table.T])
    found = parts(published_split(load_dataset(name)))
    assert sorted(np.concatenate(found)) == list(range(len(table)))
    for rows, file in zip(found, CATALOGUE[name].split, strict=True):
        assert np.array_equal(ranks[rows], np.loadtxt(file.path, delimiter=","))


def test_a_published_split_that_is_not_there(load):
    with pytest.raises(NotFetched, match="published split of zoo is not here"):
        published_split(load_dataset("zoo"))
    with pytest.raises(InputError, match="zoo has no published split"):
        published_split(load("a,b\nx,p\ny,q\n", "zoo.csv"))
