"""uci:ID and openml:ID, from a server that answers as their own clients expect."""

import gzip
import json
from pathlib import Path

import pytest
import sklearn.datasets
from click.testing import CliRunner

from mqsrun.cli import main
from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.cache import NotFetched
from mqsrun.datasets.sources.fetch import fetch
from mqsrun.errors import DownloadError, InputError, InputWarning

RECORDED = Path(sklearn.datasets.__file__).parent / "tests/data/openml"
API, DATA = "/api/dataset?id=7", "/static/public/7/data.csv"
CSV = b"id,kind,shape,width,remark\n" + b"1,a,1,0.5,x\n2,b,2,NaN,y\n3,a,?,1.5,x\n4,b,2,2.5,y\n" * 3
VARIABLES = {
    "id": ("ID", "Integer"),
    "kind": ("Target", "Categorical"),
    "shape": ("Feature", "Categorical"),
    "width": ("Feature", "Continuous"),
    "remark": ("Other", "Categorical"),
}


def offer_uci(server, variables=VARIABLES, **changes):
    description = {
        "uci_id": 7,
        "name": "Shapes",
        "data_url": server.url + DATA,
        "creators": ["A. Maker", "B. Maker"],
        "year_of_dataset_creation": 1999,
        "dataset_doi": "10.0000/shapes",
        "missing_values_symbol": "NaN",
        "variables": [{"name": n, "role": r, "type": t} for n, (r, t) in variables.items()],
    }
    reply = json.dumps({"status": 200, "data": description | changes}).encode()
    server.replies |= {API: [reply], DATA: [CSV]}


def offer_openml(server, number, **changes):
    """The replies that scikit-learn recorded for its tests, with the download moved here."""
    folder = RECORDED / f"id_{number}"
    if not folder.is_dir():
        pytest.skip("this scikit-learn was installed without its tests")
    about = json.loads(gzip.decompress((folder / f"api-v1-jd-{number}.json.gz").read_bytes()))
    about["data_set_description"] |= {"url": f"{server.url}/download", **changes}

    def packed(pattern):
        return [(200, {"Content-Encoding": "gzip"}, next(folder.glob(pattern)).read_bytes())]

    server.replies |= {
        f"/api/v1/json/data/{number}": [json.dumps(about).encode()],
        f"/api/v1/json/data/features/{number}": packed("api-v1-jdf-*"),
        "/download": packed("data-*"),
    }


def fetched_set(name, **options):
    fetch([name], splits=False)
    return load_dataset(name, ReadOptions(**options))


def test_uci_says_what_the_columns_are(server):
    offer_uci(server)
    dataset = fetched_set("UCI:7")
    assert (dataset.name, dataset.y.name, list(dataset.X)) == ("uci:7", "kind", ["shape", "width"])
    assert list(dataset.X["shape"].cat.categories) == ["1", "2"]
    assert dataset.X.isna().sum().tolist() == [3, 3] and dataset.X["width"].max() == 2.5
    assert dataset.credit == (
        "Shapes, A. Maker and B. Maker (1999), UCI Machine Learning Repository, doi:10.0000/shapes"
    )


def test_options_go_before_the_description(server):
    offer_uci(server)
    dataset = fetched_set("uci:7", nominal=["remark"], numeric=["shape"], drop=["width"])
    assert list(dataset.X) == ["shape", "remark"] and dataset.X["shape"].dtype == float


def test_of_several_targets_one_is_chosen_and_the_others_are_left_out(server):
    offer_uci(server, VARIABLES | {"remark": ("Target", "Binary")})
    with pytest.raises(InputError, match="names 'kind' and 'remark'"):
        fetched_set("uci:7")
    assert list(fetched_set("uci:7", target="remark").X) == ["shape", "width"]


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        (API, b'{"status": 404, "message": "Not found"}', "UCI has no such data set: Not found"),
        (API, 500, "HTTP 500"),
        (API, b"", "the reply is empty"),
        (API, b"<html>", "not have the expected form .*Invalid JSON"),
        (
            API,
            b'{"status": 200, "data": {"name": "x"}}',
            "expected form .'data.data_url' is missing",
        ),
        (DATA, 404, "HTTP 404"),
        (DATA, b"", "the reply is empty"),
        (DATA, b"<html>\n</html>", "lacks columns that UCI describes"),
        (DATA, CSV.splitlines()[0], "has no rows"),
        (DATA, "cut", "cut short"),
    ],
)
def test_a_bad_reply_is_named_and_pins_nothing(server, folder, path, reply, cause):
    offer_uci(server)
    server.replies[path] = [reply]
    with pytest.raises(DownloadError, match=cause) as caught:
        fetch(["uci:7"], splits=False)
    assert f"{server.url}{path}: " in str(caught.value)
    assert not list(folder.glob("*"))


def test_a_set_that_uci_offers_no_table_of(server, tmp_path):
    offer_uci(server, data_url=None)
    with pytest.raises(DownloadError, match="no CSV file of 'Shapes'"):
        fetch(["uci:7"], splits=False)
    (tmp_path / "own.csv").write_bytes(CSV)
    offer_uci(server, data_url=str(tmp_path / "own.csv"))
    with pytest.raises(DownloadError, match="not an http or https address"):
        fetch(["uci:7"], splits=False)


def test_what_was_first_fetched_stays(server, folder):
    offer_uci(server)
    digest = fetched_set("uci:7").digest
    offer_uci(server, VARIABLES | {"id": ("Feature", "Integer")})
    fetch(["uci:7"], splits=False, force=True)
    server.replies[DATA] = [CSV + b"5,a,1,1,x\n"]
    with pytest.raises(DownloadError, match=r"wrong SHA-256.* delete .*uci-7\.json"):
        fetch(["uci:7"], splits=False, force=True)
    assert load_dataset("uci:7").digest == digest

    (folder / "uci-7.csv").write_bytes(CSV[:-9])
    with pytest.raises(NotFetched, match="damaged"):
        load_dataset("uci:7")
    (folder / "uci-7.json").write_text("{")
    with pytest.raises(InputError, match="is damaged; delete it"):
        load_dataset("uci:7")
    (folder / "uci-7.json").unlink()
    offer_uci(server)
    assert fetched_set("uci:7").digest == digest


def test_only_fetch_uses_the_network(server):
    with pytest.raises(NotFetched, match="`mqsrun fetch openml:31` downloads it"):
        load_dataset("openml:31")
    with pytest.raises(InputError, match="only `mqsrun fetch` uses the network"):
        load_dataset(f"{server.url}/t.csv")
    with pytest.raises(InputError, match="as in uci:53"):
        load_dataset("uci:iris")
    assert not server.asked


def test_a_filled_folder_is_a_mirror_that_replaces_every_address(server, folder, monkeypatch):
    offer_uci(server)
    first = fetched_set("uci:7")
    server.asked.clear()
    monkeypatch.setenv("MQSRUN_MIRROR", str(folder))
    monkeypatch.setenv("MQSRUN_DATA", str(folder.parent / "offline"))
    second = fetched_set("uci:7")
    assert (second.digest, second.credit) == (first.digest, first.credit)
    with pytest.raises(DownloadError, match=r"openml-1\.json: No such file"):
        fetch(["openml:1"], splits=False)
    assert not server.asked


def test_openml_says_what_the_columns_are(server):
    offer_openml(server, 61)
    iris = fetched_set("openml:61")
    assert (iris.X.shape, iris.y.name, iris.y.nunique()) == ((150, 4), "class", 3)
    assert iris.credit == "iris (version 1), R.A. Fisher, OpenML data set 61, licence: Public"
    offer_openml(server, 62)
    zoo = fetched_set("openml:62")
    assert (zoo.X.shape, zoo.y.name) == ((101, 16), "type") and "animal" not in zoo.X


@pytest.mark.filterwarnings("ignore::mqsrun.errors.InputWarning")
@pytest.mark.parametrize(("number", "doubt"), [(40675, "deactivated"), (561, "'class' numeric")])
def test_openmls_doubts_are_passed_on(server, number, doubt):
    offer_openml(server, number)
    with pytest.warns(InputWarning, match=doubt):
        fetched_set(f"openml:{number}")


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        ("/api/v1/json/data/61", 412, "OpenML has no such data set"),
        ("/api/v1/json/data/features/61", b"{}", "expected form .'data_features"),
        ("/download", b"@relation changed", "wrong MD5"),
    ],
)
def test_a_bad_reply_from_openml_pins_nothing(server, folder, path, reply, cause):
    offer_openml(server, 61)
    server.replies[path] = [reply]
    with pytest.raises(DownloadError, match=f"{path}: .*{cause}"):
        fetch(["openml:61"], splits=False)
    assert not list(folder.glob("*"))


def offer_table(server, content, *variables):
    offer_uci(server, variables={})
    reply = json.loads(server.replies[API][0])
    keys = ("name", "role", "type")
    reply["data"]["variables"] = [dict(zip(keys, one.split("/"), strict=True)) for one in variables]
    server.replies |= {API: [json.dumps(reply).encode()], DATA: [content]}


def test_repeated_names_are_told_apart_and_keep_their_roles(server, folder):
    variables = "x/ID/", "x/Feature/Integer", "x/Feature/Binary", "y/Target/"
    offer_table(server, b"x,x,x,y\n1,5,0,p\n2,6,1,q\n", *variables)
    assert fetched_set("uci:7").X.to_dict("list") == {"x#2": [5, 6], "x#3": ["0", "1"]}
    pin = json.loads((folder / "uci-7.json").read_text())
    repeating = pin | {"features": ["x"] * 3, "nominal": [], "numeric": ["x"] * 3}
    (folder / "uci-7.json").write_text(json.dumps(repeating))
    assert list(load_dataset("uci:7").X) == ["x", "x#2", "x#3"]


def test_ucis_unnamed_markers_are_missing(server):
    variables = "a/Feature/Categorical", "n/Feature/Integer", "y/Target/"
    offer_table(server, b"a,n,y\nNA,1,p\nNaNN,NaNN,q\nx,NA,p\n", *variables)
    assert fetched_set("uci:7").X.isna().sum().tolist() == [1, 2]


@pytest.mark.parametrize("target", ["Class ", "class"])
def test_the_declared_target_never_gives_way_silently(server, folder, target):
    offer_table(server, b"Class ,a,b\ny,1,m\nn,2,f\n", "Class /Target/", "a/Feature/", "b/Feature/")
    fetch(["uci:7"], splits=False)
    pin = json.loads((folder / "uci-7.json").read_text())
    (folder / "uci-7.json").write_text(json.dumps(pin | {"targets": [target]}))
    assert load_dataset("uci:7").y.name == "Class"
    with pytest.raises(InputError, match="the declared target 'Class' is left out"):
        load_dataset("uci:7", ReadOptions(drop=["class"]))
    (folder / "uci-7.json").write_text(json.dumps(pin | {"targets": ["kind"]}))
    with pytest.raises(InputError, match=r"one column of the file.* names 'kind'"):
        load_dataset("uci:7")
    assert load_dataset("uci:7", ReadOptions(target="class")).y.name == "Class"


@pytest.mark.parametrize(
    "changes",
    [
        {"ignore_attribute": ["sepallength", "sepalwidth"]},
        {"ignore_attribute": '"sepallength", "SepalWidth"'},
        {"ignore_attribute": "sepallength", "row_id_attribute": "sepalwidth"},
    ],
)
def test_what_openmls_description_excludes_is_left_out(server, changes):
    offer_openml(server, 61, **changes)
    assert list(fetched_set("openml:61").X) == ["petallength", "petalwidth"]


@pytest.mark.parametrize(
    ("changes", "doubt", "target"),
    [
        ({"default_target_attribute": "petalwidth"}, "flags 'class'", "petalwidth"),
        ({"default_target_attribute": "kind"}, "'kind' as the target, but there is no", "class"),
        ({"ignore_attribute": "id"}, "'id' as a column to leave out, but there is no", "class"),
    ],
)
def test_openmls_replies_never_disagree_silently(server, changes, doubt, target):
    offer_openml(server, 61, **changes)
    with pytest.warns(InputWarning) as caught:
        dataset = fetched_set("openml:61")
    assert doubt in str(caught[0].message)
    assert dataset.y.name == target and "class" not in dataset.X


def openml_error(code):
    return 412, {}, json.dumps({"error": {"code": str(code), "message": "Its words"}}).encode()


@pytest.mark.parametrize(
    ("code", "cause", "attempts"),
    [
        (107, "busy", 3),
        (111, "no such data set", 1),
        (112, "private", 1),
        (273, "not yet processed", 1),
        (274, "'Its words' .HTTP 412, code 274", 1),
    ],
)
def test_openmls_code_tells_the_cause(server, code, cause, attempts):
    server.replies["/api/v1/json/data/61"] = [openml_error(code)]
    with pytest.raises(DownloadError, match=cause):
        fetch(["openml:61"], splits=False)
    assert len(server.asked) == attempts


def test_a_busy_openml_is_asked_again(server):
    offer_openml(server, 61)
    for replies in server.replies.values():
        replies.insert(0, openml_error(107))
    assert len(fetched_set("openml:61").y) == 150


def test_the_commands_take_these_names(server, tmp_path):
    offer_uci(server)
    model = tmp_path / "model.json"
    for command, shown in [
        (["fetch", "uci:7"], "1 fetched"),
        (["list"], "Shapes"),
        (["queries", "uci:7", "--solver", "bitset"], "uci:7: 12 rows"),
        (["fit", "uci:7", "--method", "c45", "--out", model], "uci:7: 12 rows"),
        (["predict", model, "uci:7"], "Accuracy"),
    ]:
        result = CliRunner().invoke(main, list(map(str, command)))
        assert (result.exit_code, shown in result.output) == (0, True), result.output


def test_an_old_openml_pin_is_refused_until_a_fetch_renews_it(server, folder):
    offer_openml(server, 61)
    fetched_set("openml:61")
    pin = json.loads((folder / "openml-61.json").read_text())
    del pin["format"]
    (folder / "openml-61.json").write_text(json.dumps(pin))
    with pytest.raises(InputError, match="is too old"):
        load_dataset("openml:61")
    offer_openml(server, 61, ignore_attribute="sepalwidth")
    assert fetched_set("openml:61").X.shape == (150, 3)
