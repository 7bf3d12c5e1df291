import subprocess
import sys

import pytest

from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.cache import NotFetched
from mqsrun.datasets.sources.catalogue import CATALOGUE, find
from mqsrun.errors import InputError

# rows, attributes, classes, missing cells
SHIPPED = {
    "bs": (625, 4, 3, 0),
    "bcw": (699, 9, 2, 16),
    "car": (1728, 6, 4, 0),
    "derm": (366, 34, 6, 8),
    "hv84": (435, 16, 2, 0),
    "lymp": (148, 18, 4, 0),
    "monk1": (432, 6, 2, 0),
    "soy-l": (307, 35, 19, 712),
    "ttt": (958, 9, 2, 0),
    "zoo": (101, 16, 7, 0),
}
FETCHED = {
    "SHS": (143, 6, 2, 0),
    "monk2": (432, 6, 2, 0),
    "monk3": (432, 6, 2, 0),
    "mushroom": (8124, 22, 2, 2480),
    "promoters": (106, 57, 2, 0),
}


def shape(dataset):
    return (*dataset.X.shape, dataset.y.nunique(), dataset.X.isna().sum().sum())


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_sets_load_with_nothing_fetched(name):
    assert CATALOGUE[name].file.is_shipped and CATALOGUE[name].file.is_here()
    assert shape(load_dataset(name)) == SHIPPED[name]


@pytest.mark.parametrize("name", FETCHED)
def test_fetched_sets_load(name, fetched):
    assert shape(load_dataset(name)) == FETCHED[name]


def test_contradictory_rows_are_counted(fetched):
    assert "18 contradictory rows" in load_dataset("SHS").describe()


def test_an_absent_or_damaged_set_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("MQSRUN_DATA", str(tmp_path))
    with pytest.raises(NotFetched, match=r"SHS is not here.*mqsrun fetch SHS"):
        load_dataset("SHS")
    CATALOGUE["SHS"].file.path.write_text("D,X1\n0,1\n")
    assert not CATALOGUE["SHS"].file.is_here()
    with pytest.raises(NotFetched, match="wrong SHA-256"):
        load_dataset("SHS")


@pytest.mark.parametrize(
    ("given", "name"),
    [("shs", "SHS"), ("Balance Scale", "bs"), ("soybean-large", "soy-l"), ("MONKS-1", "monk1")],
)
def test_names_match_loosely(given, name):
    assert find(given).name == name


def test_every_name_leads_to_its_own_entry():
    for entry in CATALOGUE.values():
        assert all(find(name) is entry for name in (entry.name, entry.title, *entry.aliases))


def test_a_file_goes_before_a_name_but_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "car").write_text("a,b\nx,p\ny,q\n")
    (tmp_path / "zoo").mkdir()
    assert not load_dataset("car").catalogued and load_dataset("zoo").catalogued
    with pytest.raises(InputError, match=r"no such file.*did you mean 'mushroom'"):
        load_dataset("mushrom")
    with pytest.raises(InputError, match=r"car\.csv: cannot be read: No such file"):
        load_dataset("car.csv")


def test_addresses():
    assert CATALOGUE["SHS"].file.addresses == (
        "https://archive.ics.uci.edu/static/public/479/somerville+happiness+survey.zip",
        "https://archive.ics.uci.edu/ml/machine-learning-databases/00479/"
        "SomervilleHappinessSurvey2015.csv",
    )


def test_natural_types():
    safety = load_dataset("car").X["safety"]
    assert safety.cat.ordered and list(safety.cat.categories) == ["low", "med", "high"]
    zoo = load_dataset("zoo").X
    assert zoo["legs"].max() == 8.0 and not zoo["hair"].cat.ordered
    assert list(load_dataset("hv84").X["crime"].cat.categories) == ["?", "n", "y"]


def test_the_papers_coding_sorts_as_text_and_keeps_question_marks():
    nuclei = load_dataset("bcw", coding="paper").X["bare-nuclei"]
    assert list(nuclei.cat.categories) == ["1", "10", *"23456789?"]
    assert not nuclei.cat.ordered and nuclei.notna().all()


def test_options_go_before_the_catalogue():
    car = load_dataset("car", ReadOptions(target="SAFETY", drop=["maint"], nominal=["Doors"]))
    assert list(car.X) == ["buying", "doors", "persons", "lug_boot", "class"]
    assert car.X["buying"].cat.ordered and not car.X["doors"].cat.ordered
    with pytest.raises(InputError, match="`separator` applies to files"):
        load_dataset("car", ReadOptions(separator=";"))


def test_listing_and_fetching_need_no_pandas():
    code = "import sys, mqsrun.datasets.sources.fetch; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
