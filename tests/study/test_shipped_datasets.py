"""The data sets of a shipped config, named all together or singly."""

import pytest
from click.testing import CliRunner

from mqsrun import load_dataset
from mqsrun.cli import main
from mqsrun.errors import InputError
from mqsrun.experiment.planning import plan_study
from mqsrun.study.config import load_config


def entries(lab, *datasets, **picked):
    lab.configure("cart", datasets=list(datasets))
    return {entry.name: entry for entry in load_config(lab.config, **picked).datasets}


def dumped(found):
    return [entry.model_dump() for entry in found]


def test_a_config_stands_for_its_data_sets(lab):
    wide = load_config("wide").datasets
    assert dumped(entries(lab, "wide").values()) == dumped(wide)
    assert dumped(entries(lab, "zoo", datasets=["wide"]).values()) == dumped(wide)
    assert dumped(entries(lab, *(one.name.upper() for one in wide)).values()) == dumped(wide)
    assert list(entries(lab, "quick", "paper"))[:6] == ["bs", "car", "monk1", "ttt", "zoo", "bcw"]


def test_an_entry_of_its_own_adds_keys(lab):
    found = entries(lab, "wide", {"name": "sick", "drop": ["age"], "positive": "sick"})
    assert (len(found), found["sick"].drop, found["sick"].positive) == (31, ("TBG", "age"), "sick")


def test_a_file_of_the_same_name_comes_first(lab):
    lab.write("heart.c", "")
    assert dumped(entries(lab, "heart.c").values())[0]["path"] == "heart.c"


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("glas", "did you mean 'glass'"),
        ({"name": "wide", "target": "a"}, "`target` goes with one data set"),
        ({"name": "zoo", "params": {}}, "`params` goes with `generator`"),
        ({"generator": "a:b", "groups": "c"}, "`groups` goes with a file"),
        ("noise", "depend on its variable"),
    ],
)
def test_mistakes(lab, entry, message):
    with pytest.raises(InputError, match=f"line 2: datasets: .*{message}"):
        entries(lab, entry)


def test_the_advice_names_what_to_fetch():
    with pytest.raises(InputError, match=r"run `mqsrun fetch glass heart\.c`"):
        plan_study(load_config("quick", datasets=["glass", "heart.c"]))
    with pytest.raises(InputError, match="`mqsrun fetch glass` downloads it"):
        load_dataset("glass")
    with pytest.raises(InputError, match="did you mean 'glass'"):
        load_dataset("glas")


def test_one_is_fetched_listed_and_read_by_its_name(lab, fetched, tmp_path, monkeypatch):
    monkeypatch.setenv("MQSRUN_DATA", str(tmp_path / "data"))
    said = CliRunner().invoke(main, ["fetch", "heart.c", "splice", "--mirror", str(fetched)]).output
    assert "2 fetched" in said
    lines = CliRunner().invoke(main, ["list"]).output.splitlines()
    assert [line.split()[0] for line in lines if "  fetched" in line] == ["heart.c", "splice"]
    assert (load_dataset("heart.c").name, load_dataset("splice").X.shape) == ("heart.c", (3190, 60))
    ours = plan_study(load_config(lab.configure("c45", datasets=["heart.c"]).config))
    assert ours.data.keys() == plan_study(load_config("wide", datasets=["heart.c"])).data.keys()
