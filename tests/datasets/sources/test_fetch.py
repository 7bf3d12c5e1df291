"""Downloads, from a server on the loopback interface and from folders."""

import gzip
import hashlib
import io
import socket
import time
from dataclasses import replace
from email.utils import formatdate
from zipfile import ZipFile

import pytest
from click.testing import CliRunner

from mqsrun.cli import main
from mqsrun.datasets.sources import download
from mqsrun.datasets.sources import fetch as fetching
from mqsrun.datasets.sources.cache import KnownFile
from mqsrun.datasets.sources.catalogue import CATALOGUE
from mqsrun.datasets.sources.fetch import fetch
from mqsrun.errors import DownloadError, InputError

CONTENT = b"1,2,yes\n" * 50


def zipped(name, content=CONTENT):
    with ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.fixture
def server(server, monkeypatch):
    """With a catalogue in which any name has its zip and its legacy address there."""

    def find(name):
        addresses = (f"{server.url}/{name}.zip", f"{server.url}/{name}.data")
        file = KnownFile(f"{name}.data", sha256(CONTENT), addresses, 10_000)
        return replace(CATALOGUE["SHS"], file=file, split=())

    monkeypatch.setattr(fetching, "find", find)
    return server


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def outcomes(names, splits=False, **options):
    heard = {}
    fetch(names, splits=splits, on_file=heard.__setitem__, **options)
    return heard


def kept(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*")}


def test_the_zip_comes_first_and_a_file_is_fetched_once(server, folder):
    server.replies["/a.zip"] = [zipped("inner/a.data")]
    assert outcomes(["a"]) == {"a.data": "fetched"}
    assert outcomes(["a"]) == {"a.data": "already here"}
    assert kept(folder) == {"a.data": CONTENT} and server.asked == ["/a.zip"]
    assert outcomes(["a"], force=True) == {"a.data": "fetched"}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (404, "HTTP 404"),
        (b"<html>", "not a readable zip archive"),
        (zipped("a.data").replace(b"yes", b"yet", 1), "not a readable zip archive: Bad CRC"),
        (zipped("a.data.bak"), "the zip archive has no a.data"),
        (zipped("a.data", b"other"), "wrong SHA-256"),
    ],
    ids=["absent", "no zip", "damaged", "no member", "other content"],
)
def test_the_legacy_address_follows_a_bad_zip(server, folder, reply, cause):
    server.replies["/a.zip"] = [reply]
    with pytest.raises(DownloadError, match=f"a.zip: {cause}.*\n.*a.data: HTTP 404"):
        outcomes(["a"])
    server.replies["/a.data"] = [CONTENT]
    outcomes(["a"])
    assert kept(folder) == {"a.data": CONTENT}


@pytest.mark.parametrize(
    ("reply", "cause", "attempts"),
    [
        (404, "HTTP 404 Not Found", 1),
        (503, "HTTP 503", 3),
        (b"other", "wrong SHA-256", 1),
        (CONTENT * 30, "the download is larger than 10,000 bytes", 1),
        ("cut", "the download was cut short", 3),
        ("hang up", "the download was cut short", 3),
    ],
    ids=["absent", "busy", "other content", "too large", "cut", "hang up"],
)
def test_a_failure_names_address_and_cause(server, folder, reply, cause, attempts):
    server.replies["/a.data"] = [reply]
    with pytest.raises(DownloadError, match=f"{server.url}/a.data: {cause}"):
        outcomes(["a"], mirror=server.url)
    assert server.asked == ["/a.data"] * attempts and not kept(folder)


@pytest.mark.parametrize(
    ("reply", "limit", "cause"),
    [
        ("silent", "SILENT_SECONDS", "the server sent nothing"),
        ("stall", "SILENT_SECONDS", "the server sent nothing"),
        ("trickle", "TOTAL_SECONDS", "not finished"),
        ("trickle headers", "TOTAL_SECONDS", "not finished"),
    ],
)
def test_a_slow_server_is_not_waited_for(server, folder, monkeypatch, reply, limit, cause):
    monkeypatch.setattr(download, limit, 0.1)
    server.replies["/a.data"] = [reply]
    with pytest.raises(DownloadError, match=f"a.data: timed out: {cause}"):
        outcomes(["a"], mirror=server.url)
    assert not kept(folder)


def test_a_wrong_hash_is_told_even_if_files_may_be_missing(server):
    server.replies["/SHS.data"] = [b"other"]
    flags = ["fetch", "SHS", "mushroom", "--allow-missing", "--mirror", server.url]
    result = CliRunner().invoke(main, flags)
    assert result.exit_code == 0 and "2 not available" in result.stdout
    (told,) = result.stderr.splitlines()
    assert told.startswith(f"Not kept: {server.url}/SHS.data: wrong SHA-256")


def test_retries_and_redirects(server, folder):
    server.replies = {"/a.data": [503, "cut", "redirect"], "/moved": [CONTENT]}
    outcomes(["a"], mirror=f"{server.url}/")
    assert kept(folder) == {"a.data": CONTENT}


def test_a_failure_stops_no_other_file_and_spoils_no_good_copy(server, folder):
    server.replies["/b.data"] = [CONTENT, "cut"]
    for force in (False, True):
        with pytest.raises(DownloadError):
            outcomes(["a", "b"], force=force)
        assert kept(folder) == {"b.data": CONTENT}


def test_a_damaged_copy_is_replaced(server, folder):
    folder.mkdir()
    (folder / "a.data").write_bytes(CONTENT[:9])
    server.replies["/a.data"] = [CONTENT]
    outcomes(["a"])
    assert kept(folder) == {"a.data": CONTENT}


def test_a_host_that_keeps_failing_is_given_up(server):
    server.replies = {f"/{name}.data": [503] for name in "abcde"}
    with pytest.raises(DownloadError, match=r"not tried.*: d\.data, e\.data"):
        outcomes("abcde", mirror=server.url)
    assert len(server.asked) == 9


def test_an_unreachable_host_is_tried_once(folder):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(DownloadError) as caught:
            outcomes(["SHS"], splits=True, mirror=f"http://127.0.0.1:{closed.getsockname()[1]}")
    count, tried, untried = str(caught.value).splitlines()
    assert count == "could not fetch 4 files" and "not tried" in untried
    assert tried.endswith("2015.csv: cannot connect: Connection refused")


def test_a_folder_as_mirror_is_used_alone(server, folder, tmp_path, monkeypatch):
    (tmp_path / "a.data").write_bytes(CONTENT)
    monkeypatch.setenv("MQSRUN_MIRROR", str(tmp_path))
    with pytest.raises(DownloadError, match=r"b\.data: No such file"):
        outcomes(["a", "b"])
    assert kept(folder) == {"a.data": CONTENT} and not server.asked
    assert outcomes(["a"], force=True, mirror=tmp_path.as_uri()) == {"a.data": "fetched"}


def test_a_mirror_of_another_kind(server):
    with pytest.raises(InputError, match="must be a folder or an http"):
        outcomes(["a"], mirror=server.url.replace("http", "ftp"))


def test_the_whole_catalogue_from_the_mirror(fetched, folder):
    heard = outcomes(CATALOGUE, splits=True, mirror=str(fetched))
    assert heard["car.data"] == "shipped with mqsrun"
    assert len(kept(folder)) == 5 + 11 * 3
    assert all(entry.file.is_here() for entry in CATALOGUE.values())


@pytest.mark.parametrize(
    ("header", "pause"),
    [("7", 7), ("soon", 0), (lambda: formatdate(time.time() + 30, usegmt=True), 30)],
)
def test_retry_after_is_waited_for(server, monkeypatch, header, pause):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    busy = (429, {"Retry-After": header() if callable(header) else header}, b"")
    server.replies["/a.data"] = [busy, CONTENT]
    assert outcomes(["a"], mirror=server.url) == {"a.data": "fetched"}
    assert pauses == [pytest.approx(pause, abs=5)]


def test_a_server_that_asks_for_a_long_wait_is_left_alone(server):
    server.replies["/a.data"] = [(503, {"Retry-After": 3600}, b"")]
    with pytest.raises(DownloadError, match=r"asks to wait 3600 s\n.*not tried.*b\.data"):
        outcomes("ab", mirror=server.url)
    assert server.asked == ["/a.data"]


def test_two_addresses_that_end_alike_keep_their_own_files(server, folder, tmp_path, monkeypatch):
    server.replies = {"/1/my%20t.csv?raw=1": [b"one"], "/2/my%20t.csv": [b"two"]}
    files = [
        KnownFile.at(server.url + path, sha256(c).upper()) for path, (c,) in server.replies.items()
    ]
    outcomes(files)
    assert [file.path.read_bytes() for file in files] == [b"one", b"two"]

    server.asked.clear()
    monkeypatch.setenv("MQSRUN_DATA", str(tmp_path / "offline"))
    assert set(outcomes(files, mirror=str(folder)).values()) == {"fetched"}
    assert kept(tmp_path / "offline") == kept(folder) and not server.asked


def test_a_mirror_has_a_file_under_its_own_name(server):
    server.replies["/mirror/my%20t.csv"] = [CONTENT]
    outcomes(
        [KnownFile.at(f"{server.url}/my%20t.csv", sha256(CONTENT))], mirror=f"{server.url}/mirror"
    )
    assert server.asked == ["/mirror/my%20t.csv"]


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.zip"])
def test_the_hash_is_that_of_the_file_as_it_is_offered(server, name):
    content = {"t.csv": CONTENT, "t.csv.gz": gzip.compress(CONTENT), "t.zip": zipped("t.csv")}[name]
    sent = content if name.endswith(".gz") else gzip.compress(content)
    server.replies[f"/{name}"] = [(200, {"Content-Encoding": "gzip"}, sent)]
    outcomes([file := KnownFile.at(f"{server.url}/{name}", sha256(content))])
    assert file.path.read_bytes() == content


def test_no_address_names_a_file_outside_the_folder(server, folder):
    for path in ("/..%2F..%2Ft.csv", "/..%5C..%5Ct.csv", "/..", "/"):
        assert (
            KnownFile.at(server.url + path, sha256(CONTENT)).path.resolve().parent
            == folder.resolve()
        )
