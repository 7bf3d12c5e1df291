"""mqsrun replaces only what it wrote itself, and a write that fails is an error."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mqsrun import CARTClassifier, files, load_dataset, save_model
from mqsrun.errors import InputError
from mqsrun.files import Ledger, write_whole

RELEASES = Path(__file__).parents[1] / "release"
TABLE = "m1,m2,kind\nx,u,a\nx,v,b\ny,u,c\n"
MINE = "kind,m1,m2\nnew,x,u\n"  # as profiles look
SAVING = {
    "model": ["fit", "t.csv", "--method", "id3", "--out"],
    "key": ["panel", "t.csv", "--key"],
    "profiles": ["panel", "t.csv", "--profiles"],
}
STUDY = ["experiment", "study.yaml", "--jobs", "1", "--out", "out"]


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    (tmp_path / "study.yaml").write_text("datasets: [zoo]\nmethods: [id3]\nseeds: 1\n")
    (tmp_path / "scores.csv").write_text("dataset,a,b\nd,0.1,0.2\ne,0.3,0.5\n")


def put(name, text=MINE):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("kind", SAVING)
@pytest.mark.parametrize("text", [MINE, '{"format": "geojson"}'])
def test_another_file_stops_the_command_before_it_reads(mqsrun, kind, text):
    put("other.csv", text)
    Path("t.csv").unlink()
    assert "replaced" in mqsrun(*SAVING[kind], "other.csv", code=2).stderr
    assert Path("other.csv").read_text() == text


@pytest.mark.parametrize("kind", SAVING)
def test_an_empty_file_and_our_own_are_replaced(mqsrun, kind):
    put("saved", "")
    mqsrun(*SAVING[kind], "saved")
    put("t.csv", TABLE + "y,v,fourth\n")
    mqsrun(*SAVING[kind], "saved")
    assert "fourth" in Path("saved").read_text()


def test_profiles_that_were_extended_by_hand_stay(mqsrun):
    mqsrun(*SAVING["profiles"], "p.csv")
    put("p.csv", text := Path("p.csv").read_text() + "d,y,v\n")
    mqsrun(*SAVING["profiles"], "p.csv", code=2)
    assert Path("p.csv").read_text() == text


def test_python_saves_over_the_models_of_every_release_and_nothing_else(tmp_path):
    zoo = load_dataset("zoo")
    model = CARTClassifier().fit(zoo.X, zoo.y)
    with pytest.raises(InputError, match="is no model file"):
        save_model(model, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == TABLE
    for release in "0.1.0", "0.2.0", "0.3.0":
        path = shutil.copyfile(RELEASES / release / "cart.json", tmp_path / "m.json")
        save_model(model, path)
        assert f'"{release}"' not in path.read_text()


@pytest.mark.parametrize("name", ["report.md", "runs.csv", "protocol.tex", "tables/results.tex"])
def test_a_study_stops_before_its_runs(mqsrun, name):
    put(f"out/{name}")
    assert str(Path("out", name)) in mqsrun(*STUDY, code=2).stderr
    assert contents("out") == {Path("out", name): MINE.encode()}


@pytest.mark.slow
def test_a_report_keeps_the_users_files_and_edits(mqsrun):
    put("out/figures/architecture.pdf")
    mqsrun(*STUDY)
    put("out/tables/results-nodes.tex")
    before = contents("out")
    for command in STUDY, ["report", "out", "--digits", "5"]:
        assert "results-nodes.tex" in mqsrun(*command, code=2).stderr
        assert contents("out") == before
    Path("out/tables/results-nodes.tex").unlink()
    Path("out/.report-files").unlink()  # as in a copy without the hidden files
    mqsrun("report", "out")
    assert Path("out/figures/architecture.pdf").read_text() == MINE


def test_a_comparison_writes_nothing_over_the_users_page(mqsrun):
    put("out/comparison.md")
    mqsrun("compare", "scores.csv", "--out", "out", code=2)
    assert list(contents("out")) == [Path("out/comparison.md")]


def test_the_list_of_an_earlier_release_names_our_files(tmp_path):
    put(tmp_path / "out/.report-files", "report.md\ntables/old.csv\n../t.csv\n")
    put(tmp_path / "out/report.md")
    put(tmp_path / "out/tables/old.csv")
    Ledger(tmp_path / "out", "report").write({"report.md": "new"})
    assert {path.name for path in contents(tmp_path / "out")} == {".report-files", "report.md"}
    assert (tmp_path / "out/report.md").read_text() == "new"
    assert (tmp_path / "t.csv").exists()


def test_a_stale_file_stays_if_it_was_edited(tmp_path):
    Ledger(tmp_path, "job").write({"a": "1", "b": "2"})
    put(tmp_path / "a")
    Ledger(tmp_path, "job").write({})
    assert (tmp_path / "a").read_text() == MINE
    assert not (tmp_path / "b").exists()


def test_an_interrupted_writing_leaves_every_file_ours(tmp_path, monkeypatch):
    def interrupted(path, content):
        if path.name == "b":
            raise KeyboardInterrupt
        write_whole(path, content)

    Ledger(tmp_path, "job").write({"a": "1", "b": "1"})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "write_whole", interrupted)
        Ledger(tmp_path, "job").write({"a": "2", "b": "2"})
    Ledger(tmp_path, "job").write({"a": "3", "b": "3"})
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text() == "3"


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_link_stays_a_link_and_a_private_file_private(tmp_path):
    (file := tmp_path / "file").touch(0o600)
    (link := tmp_path / "link").symlink_to(file)
    write_whole(link, "new")
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


@pytest.mark.slow
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("command", ["--help", "predict m.json t.csv", "show m.json --format sql"])
def test_a_disk_that_fills_up_in_mid_write_is_an_error(mqsrun, command, unbuffered):
    resource = pytest.importorskip("resource")
    mqsrun(*SAVING["model"], "m.json")
    room = len(mqsrun(*command.split()).stdout) // 2
    with Path("output").open("w") as output:
        done = subprocess.run(
            [sys.executable, "-B", "-m", "mqsrun", *command.split()],
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )
    assert done.returncode == 2
    assert done.stderr.endswith("Error: the output cannot be written: File too large\n")
