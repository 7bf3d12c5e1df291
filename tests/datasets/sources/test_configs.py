"""Sources as a config declares them, from `fetch` to the plan of a study."""

import gzip
import hashlib

import pytest
import yaml
from click.testing import CliRunner

from mqsrun.cli import main
from mqsrun.errors import InputError
from mqsrun.experiment.planning import plan_study
from mqsrun.study.config import load_config
from tests.datasets.sources.test_repositories import CSV, offer_uci

TABLE = "x,class\n" + "a,p\nb,q\n" * 10
HASH = "0" * 64


@pytest.fixture
def config(tmp_path):
    def write(*datasets):
        path = tmp_path / "study.yaml"
        path.write_text(yaml.safe_dump({"datasets": datasets, "methods": ["c45"], "seeds": 1}))
        return path

    return write


def fetch(path):
    return CliRunner().invoke(main, ["fetch", str(path)])


def planned(path, **options):
    return {one.name: one for one in plan_study(load_config(path, **options)).outline.datasets}


def test_every_kind_of_source_is_fetched_read_and_credited(server, config):
    offer_uci(server)
    server.replies["/t.csv.gz?token=secret"] = [packed := gzip.compress(TABLE.encode())]
    address = {
        "url": f"{server.url}/t.csv.gz?token=secret",
        "sha256": hashlib.sha256(packed).hexdigest(),
    }
    renamed = {"name": "shapes", "uci": 7, "sha256": hashlib.sha256(CSV).hexdigest()}
    path = config("uci:7", renamed, address, address | {"name": "zoo", "credit": "Us"})
    with pytest.raises(InputError, match=r"uci:7, shapes, t, zoo are not downloaded.*mqsrun fetch"):
        planned(path)
    assert not server.asked

    assert "2 fetched" in fetch(path).output
    found = planned(path)
    assert [one.rows for one in found.values()] == [12, 12, 20, 20]
    assert not any(one.catalogued for one in found.values())
    assert found["shapes"].credit.startswith("Shapes, A. Maker")
    assert (found["t"].credit, found["zoo"].credit) == (
        f"Downloaded from {server.url}/t.csv.gz",
        "Us",
    )

    picked = planned(config("zoo"), datasets=["UCI:7", "car"])
    assert list(picked) == ["uci:7", "car"] and "M. Bohanec" in picked["car"].credit


def test_a_config_can_hold_a_repository_to_a_hash(server, config):
    offer_uci(server)
    path = config({"name": "uci:7", "sha256": HASH})
    result = fetch(path)
    assert result.exit_code and hashlib.sha256(CSV).hexdigest() in result.output
    with pytest.raises(InputError, match="was fetched with the SHA-256"):
        planned(path)


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("tables/*.csv", ["a", "b[1]"]),
        ("tables/b[1].csv", ["b[1]"]),
        ("tables/*", ["a", "b[1]", "c"]),
        ("tables/**/*.csv", ["a.csv", "b[1].csv", "more-a.csv"]),
        ("{folder}/tables/?.tsv", ["c"]),
    ],
)
def test_a_pattern_gives_a_data_set_for_each_file(config, tmp_path, pattern, names):
    (tmp_path / "tables/more").mkdir(parents=True)
    for name in ("b[1].csv", "a.csv", "c.tsv", "more/a.csv", "._a.csv", "~$a.csv"):
        (tmp_path / "tables" / name).write_text(TABLE.replace(",", ",k,"))
    path = config({"path": pattern.format(folder=tmp_path), "drop": ["k"]})
    found = planned(path)
    assert list(found) == names and {one.attributes for one in found.values()} == {1}
    assert list(planned(path, datasets=names[-1:])) == names[-1:]


def test_a_pattern_on_the_command_line_starts_at_the_current_folder(config, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    (tmp_path / "here/t.csv").write_text(TABLE)
    monkeypatch.chdir(tmp_path / "here")
    assert list(planned(config("zoo"), datasets=["*.csv"])) == ["t"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("absent/*.csv", "no file matches"),
        ({"name": "all", "path": "*.yaml"}, "can have no `name`"),
        ("http://127.0.0.1/t.csv", "needs a `sha256`"),
        ({"path": "http://127.0.0.1/t.csv"}, "give an address as `url`"),
        ({"url": "t.csv", "sha256": HASH}, "for a file, use `path`"),
        ({"url": "http://127.0.0.1/t.csv", "sha256": "abc"}, "64 hexadecimal digits"),
        ({"path": "t.csv", "sha256": HASH}, "`sha256` goes with"),
        ({"uci": 1, "openml": 2}, "either `uci` or `openml`"),
        ("uci:iris", "as in uci:53"),
    ],
)
def test_a_faulty_entry_is_refused_with_its_line(config, entry, message):
    with pytest.raises(InputError, match=rf"line \d.*{message}"):
        load_config(config(entry))


def test_the_wide_suite_is_in_the_mirror(fetched, folder, monkeypatch):
    monkeypatch.setenv("MQSRUN_MIRROR", str(fetched))
    assert "31 fetched" in fetch("wide").output
    assert all(entry.credit for entry in load_config("wide").datasets)
