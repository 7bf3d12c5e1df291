import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mqsrun.errors import InputError
from mqsrun.study.results import load_results, load_tree, store
from mqsrun.study.results.packing import pack, unpack
from tests.study.conftest import found


def execute(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.fixture
def path(lab):
    lab.configure("cart").run()
    return lab.out / "runs.sqlite"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("not a database " * 20), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:10_000]), "damaged"),
        (lambda path: execute(path, "DROP TABLE runs"), "damaged"),
        (lambda path: execute(path, "UPDATE runs SET record = x'00'"), "damaged"),
        (lambda path: execute(path, "PRAGMA user_version = 99"), "newer mqsrun"),
        (lambda path: execute(path, "PRAGMA application_id = 0"), "not a store of mqsrun's"),
    ],
)
def test_a_store_that_cannot_be_trusted_is_refused_and_kept(lab, path, spoil, message):
    spoil(path)
    spoilt = path.read_bytes()
    with pytest.raises(InputError, match=f"runs.sqlite: .*{message}"):
        load_results(lab.out)
    assert path.read_bytes() == spoilt
    with pytest.raises(InputError, match=f"runs.sqlite: .*{message}"):
        lab.run()


@pytest.mark.slow
def test_no_damaged_byte_gives_other_results_or_a_traceback(lab, path):
    whole, results, refused = path.read_bytes(), load_results(lab.out), 0
    in_use = [place for place, byte in enumerate(whole) if byte]
    for place in [*range(110), *random.Random(0).sample(in_use, 400)]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xA5]) + whole[place + 1 :])
        try:
            assert load_results(lab.out) == results
        except InputError:
            refused += 1
    assert refused > 100


def test_an_older_store_is_read_as_it_is_and_migrated_when_written(lab, path, monkeypatch):
    results, old = load_results(lab.out), path.read_bytes()
    monkeypatch.setattr(
        store,
        "MIGRATIONS",
        [*store.MIGRATIONS, lambda db: db.execute("ALTER TABLE runs ADD x TEXT;")],
    )
    assert load_results(lab.out) == results
    assert path.read_bytes() == old
    assert (lab.run(), lab.done) == (results, [])
    execute(path, "SELECT x FROM runs")


@pytest.mark.slow
def test_a_study_killed_at_any_statement_resumes(lab, tmp_path, monkeypatch):
    """A kill leaves the files as they are at that moment, so copy them at every moment."""
    moments, connect = {}, store._connect

    def copy_folder(statement):
        files = {file.name: file.read_bytes() for file in lab.out.glob("runs.sqlite*")}
        if (state := tuple(sorted(files.items()))) not in moments:
            moments[state] = shutil.copytree(lab.out, tmp_path / f"moment{len(moments)}")

    def watched(*args):
        connection = connect(*args)
        connection.execute("PRAGMA cache_size = 1")  # so that half a transaction reaches the file
        connection.set_trace_callback(copy_folder)
        return connection

    lab.configure(lab.stunt(kind="Prepared"), "cart", seeds=2)
    with monkeypatch.context() as patch:
        patch.setattr(store, "_connect", watched)
        whole = found(lab.run())
    assert any((folder / "runs.sqlite-journal").exists() for folder in moments.values())
    kept = []
    for folder in moments.values():
        assert found(lab.run(folder)) == whole
        kept.append(len(whole) - sum(task.is_run for task in lab.done))
    assert (kept[0], kept[-1], kept) == (0, 4, sorted(kept))


@pytest.mark.parametrize("obstacle", ["file", "file/below", "folder"])
def test_a_folder_that_cannot_be_written_is_refused_before_any_work(lab, tmp_path, obstacle):
    (tmp_path / "file").write_text("mine")
    (tmp_path / "folder/runs.sqlite").mkdir(parents=True)
    with pytest.raises(InputError, match="cannot be written"):
        lab.configure("cart").run(tmp_path / obstacle)
    assert (lab.done, (tmp_path / "file").read_text()) == ([], "mine")


def test_a_disk_that_fills_up_keeps_what_was_stored(lab, path, monkeypatch):
    connect = store._connect
    execute(path, "VACUUM")  # so that the file has no spare room

    def cramped(*args):
        connection = connect(*args)
        connection.execute(f"PRAGMA max_page_count = {path.stat().st_size // 4096 + 2}")
        return connection

    lab.configure(
        "cart", "c45", "id3", "acdt", {"name": "x", "method": "cart", "params": {"cv": 2}}
    )
    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"written: .* is full"):
        patch.setattr(store, "_connect", cramped)
        lab.run()
    kept = len(load_results(lab.out).runs)
    assert 3 <= kept < 15
    assert (len(lab.run().runs), len(lab.done)) == (15, 15 - kept)


def test_a_store_of_the_first_format_still_opens(tmp_path):
    """The file was written by release 0.1.0. Never write it again: add a migration."""
    shutil.copy(Path(__file__).with_name("format-1.sqlite"), tmp_path / "runs.sqlite")
    results = load_results(tmp_path)
    (run,), (failure,) = results.runs, results.failures
    assert (run.dataset, run.method, failure.method) == ("parity", "c45", "broken")
    assert run.predictions == run.holdout.truth
    assert load_tree(tmp_path, "parity", "c45", 0).n_nodes == run.nodes == 3


def test_format_2_keeps_its_time_outs_failures_and_users_scores(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "release/0.3.0/runs.sqlite", tmp_path)
    with closing(sqlite3.connect(tmp_path / "runs.sqlite")) as old, old:
        outline, runs = map(unpack, old.execute("SELECT * FROM study").fetchone())
        late, failed, scored = (run[3] for run in runs[:3])
        outline["time_limit"] = 500
        outline["metrics"].append(["mine", 4, False, None, False])
        old.execute("UPDATE study SET outline = ?", [pack(outline)])
        old.execute("DELETE FROM runs WHERE key IN (?, ?)", [late, failed])
        old.execute("INSERT INTO timeouts VALUES (?, ?)", [late, pack(500)])
        old.execute("INSERT INTO failures VALUES (?, 'no luck', 'line 1')", [failed])
        old.execute("INSERT INTO own_scores VALUES (?, ?)", [scored, pack({"mine": 7})])
    late, failed, scored, other, *_ = load_results(tmp_path).planned
    assert (late.status, failed.message, failed.traceback) == ("timed out", "no luck", "line 1")
    assert (scored.scores["mine"], list(other.gaps)) == (7, ["mine"])


def test_no_store_keeps_a_word_that_old_sqlite_cannot_parse(lab, path, tmp_path):
    shutil.copy(Path(__file__).with_name("format-1.sqlite"), tmp_path / "runs.sqlite")
    lab.run(tmp_path)
    for file in (path, tmp_path / "runs.sqlite"):
        with closing(sqlite3.connect(file)) as connection:
            schema = connection.execute("SELECT group_concat(sql) FROM sqlite_master").fetchone()
        assert "STRICT" not in schema[0]


def test_a_feature_that_sqlite_lacks_is_not_called_damage(lab, path, monkeypatch):
    monkeypatch.setattr(
        store,
        "MIGRATIONS",
        [*store.MIGRATIONS, lambda db: db.execute("VACUUM NEWFANGLED WAY")],
    )
    with pytest.raises(InputError, match=r"cannot be read: .*syntax error \(SQLite 3\."):
        load_results(lab.out)


def test_sqlite_gets_its_timeout_by_name_as_python_3_15_demands(lab, monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **named: connect(path, **named))
    assert len(lab.configure("cart").run().runs) == 3
