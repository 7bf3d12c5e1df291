import numpy as np
import pytest

from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.sources.cache import NotFetched
from mqsrun.datasets.sources.catalogue import CATALOGUE
from mqsrun.errors import InputError
from mqsrun.replication.authors import published_split
from tests.evaluation.test_splitters import parts


@pytest.mark.parametrize("name", [name for name, e in CATALOGUE.items() if e.split])
def test_the_published_split_has_the_authors_rows_in_their_order(name, fetched):
    coded = load_dataset(name, coding="paper")
    table = coded.X.astype(str).assign(y=coded.y).to_numpy()
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in table.T])
    found = parts(published_split(load_dataset(name)))
    assert sorted(np.concatenate(found)) == list(range(len(table)))
    for rows, file in zip(found, CATALOGUE[name].split, strict=True):
        assert np.array_equal(ranks[rows], np.loadtxt(file.path, delimiter=","))


def test_a_published_split_that_is_not_there(tmp_path):
    with pytest.raises(NotFetched, match="published split of zoo is not here"):
        published_split(load_dataset("zoo"))
    (tmp_path / "zoo.csv").write_text("a,b\nx,p\ny,q\n")
    with pytest.raises(InputError, match="zoo has no published split"):
        published_split(load_dataset(tmp_path / "zoo.csv"))
