"""A run's key covers the user's code, wherever it lies."""

import shutil
import subprocess
import sys
import sysconfig
from importlib.machinery import PathFinder

import pytest
from click.testing import CliRunner

from mqsrun import run_study
from mqsrun.cli import main
from mqsrun.errors import InputError
from mqsrun.learners.registry import learner_class

LEARNER = """
{top}
class Mine:
    def __init__(self, part=None):
        self.part = part
    def fit(self, X, y):
        {inside}
        self.details_ = {{"size": SIZE}}
    def predict(self, X):
        return [0] * len(X)
"""
EXTENSION = """
#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_core", NULL, -1, NULL};
int size(void) { return SIZE; }
PyMODINIT_FUNC PyInit__core(void) {
    PyObject *made = PyModule_Create(&module);
    PyModule_AddIntConstant(made, "SIZE", SIZE);
    return made;
}
"""


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def learner(top="", inside="pass"):
    return LEARNER.format(top=top, inside=inside)


def build(path, size):
    if sys.platform != "linux" or not shutil.which("gcc"):
        pytest.skip("needs gcc on Linux")
    path.unlink(missing_ok=True)
    options = ["-shared", "-fPIC", f"-DSIZE={size}", f"-I{sysconfig.get_path('include')}"]
    subprocess.run(["gcc", *options, "-xc", "-", "-o", path], input=EXTENSION.encode(), check=True)


def size(lab, **how):
    results = lab.run(**how)
    assert results.failures == ()
    return results.runs[0].details["size"]


@pytest.fixture
def src(tmp_path, monkeypatch):
    """A folder on the path, as a .pth file or PYTHONPATH puts it there, with a package `kit`."""
    write(tmp_path / "src/kit/__init__.py")
    write(tmp_path / "src/kit.egg-info/top_level.txt", "kit\n")
    monkeypatch.syspath_prepend(tmp_path / "src")
    return tmp_path / "src"


@pytest.mark.parametrize(
    ("top", "inside", "edited"),
    [
        ("from .parts import SIZE", "pass", "kit/parts.py"),
        ("", "from kit.deep.er.parts import SIZE", "kit/deep/er/parts.py"),
        ("", "from other import SIZE", "other/__init__.py"),
        ("from lone import SIZE", "pass", "lone.py"),
        ("from .all import *", "SIZE = parts.SIZE", "kit/all/parts.py"),
        (
            "import importlib",
            "SIZE = importlib.import_module('kit.p' + 'arts').SIZE",
            "kit/parts.py",
        ),
        ("", "SIZE = __import__(self.part.split('.')[0]).SIZE", "named.py"),
        ("import pydoc", "SIZE = pydoc.locate(self.part[:5]).SIZE", "named.py"),
        ("import pickle", "SIZE = pickle.loads(b'ckit.parts\\nSIZE\\n.')", "kit/parts.py"),
        (
            "from pathlib import Path",
            "SIZE = int(Path(__file__).with_name('sizes.toml').read_text()[-1])",
            "kit/sizes.toml",
        ),
    ],
)
def test_an_edit_in_an_editable_package_repeats_its_runs(lab, src, top, inside, edited):
    write(src / "kit/all/__init__.py", "__all__ = ['parts']")
    write(src / "kit/model.py", learner(top, inside))
    write(src / edited, "SIZE = 1")
    method = {"estimator": "kit.model:Mine", "params": {"part": "named.Part"}}
    assert size(lab.configure(method, "id3", seeds=1)) == 1
    write(src / "unrelated.py")
    assert (size(lab), lab.done) == (1, [])
    write(src / edited, "SIZE = 2")  # as long as before, and maybe in the same second
    assert (size(lab), len(lab.done)) == (2, 1)


def test_a_module_that_is_not_imported_is_not_watched(lab, src):
    write(src / "kit/model.py", learner("SIZE = 1"))
    lab.configure("kit.model:Mine", seeds=1).run()
    write(src / "kit/plots.py", "broken(")
    assert (size(lab), lab.done) == (1, [])


def test_a_package_that_only_a_finder_knows(lab, tmp_path, monkeypatch):
    class Finder:
        def find_spec(self, name, path=None, target=None):
            return PathFinder.find_spec(name, [str(tmp_path / "far")]) if name == "kit" else None

    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, Finder()])
    write(tmp_path / "far/kit/__init__.py", learner(inside="from .parts import SIZE"))
    lab.write("kit/setup.py", "")  # a checkout of that name beside the config is not the package
    for number in 1, 2:
        write(tmp_path / "far/kit/parts.py", f"SIZE = {number}")
        assert size(lab.configure("kit:Mine", seeds=1)) == number


def test_a_folder_that_the_learner_puts_on_the_path(lab, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    top = f"import sys; sys.path.append({str(lab.folder / 'lib')!r}); from parts import SIZE"
    lab.write("mine.py", learner(top))
    for number in 1, 2:
        lab.write("lib/parts.py", f"SIZE = {number}")
        assert size(lab.configure("mine:Mine", seeds=1)) == number


@pytest.mark.parametrize("is_from_a_folder", [False, True])
def test_a_library_is_known_by_its_version(lab, src, is_from_a_folder):
    def install(version, number):
        write(src / "shelf.py", f"SIZE = {number}")
        write(src / "shelf-1.dist-info/METADATA", f"Name: shelf\nVersion: {version}\n")
        write(src / "shelf-1.dist-info/RECORD", "shelf.py,,\n")
        if is_from_a_folder:
            write(src / "shelf-1.dist-info/direct_url.json", '{"url": "file:///shelf"}')
        sys.modules.pop("shelf", None)

    lab.write("mine.py", learner(inside="from shelf import SIZE"))
    install("1.0", 1)
    assert size(lab.configure("mine:Mine", seeds=1)) == 1
    install("1.0", 22)
    assert size(lab) == (22 if is_from_a_folder else 1)
    install("1.1", 333)
    assert size(lab) == 333
    sys.modules.pop("shelf", None)


def test_a_metric_in_an_editable_package(lab, src):
    write(src / "kit/scores.py", "from .parts import SIZE\ndef own(y_true, y_pred): return SIZE")
    metric = {"name": "own", "function": "kit.scores:own"}
    searched = {"method": "cart", "search": {"max_depth": [1]}, "search_metric": metric}
    lab.configure(searched, "id3", seeds=1, metrics=[metric])
    for number in 1, 2:
        write(src / "kit/parts.py", f"SIZE = {number}")
        assert [run.scores["own"] for run in lab.run().runs] == [number] * 2
    assert [task.cell.method for task in lab.done] == ["cart"]


def test_our_learner_inside_fit_is_known_by_its_revision(lab, monkeypatch):
    lab.write("mine.py", learner("SIZE = 1", "from mqsrun import ID3Classifier"))
    assert lab.configure("mine:Mine").plan().runs[0].cell.spec.code.sources.keys() == {"mine"}
    key = lab.plan().runs[0].key
    monkeypatch.setattr(learner_class("id3"), "revision", 99)
    assert lab.plan().runs[0].key != key


@pytest.mark.slow
def test_compiled_code_loads_on_workers_and_is_watched(lab, src):
    lab.write("mine.py", learner("from _core import SIZE"))
    write(src / "kit/model.py", learner("import kit._core", "SIZE = kit._core.SIZE"))
    library = lab.folder / "libsize.so"
    lab.write("plain.py", learner("import ctypes", f"SIZE = ctypes.CDLL({str(library)!r}).size()"))
    names = "mine", "kit.model", "plain"
    lab.configure(*({"name": name, "estimator": f"{name}:Mine"} for name in names), seeds=1)
    for number in 1, 2:
        for file in lab.folder / "_core.so", src / "kit/_core.so", library:
            build(file, number)
        assert [run.details["size"] for run in lab.run(jobs=1).runs] == [number] * 3
    with pytest.raises(InputError, match="another build"):  # this process still has the first
        lab.run(lab.out / "debug", debug=True)


def test_rerun_repeats_a_method_with_its_sweep_and_its_preparation(lab):
    swept = lab.stunt(kind="Prepared") | {"sweep": {"after": [1, 2]}}
    lab.configure(swept, lab.stunt(name="other"), seeds=1).run()
    command = ["experiment", str(lab.config), "--out", str(lab.out), "--dry-run", "--rerun"]
    assert "3, of which 2 are" in CliRunner().invoke(main, [*command, "STUNT"]).output
    run_study(lab.config, lab.out, rerun="stunt", debug=True)
    assert (len(lab.logged("prepare")), len(lab.logged("fit"))) == (2, 5)
    with pytest.raises(InputError, match="did you mean 'other'"):
        run_study(lab.config, lab.out, rerun=["othr"])


@pytest.mark.parametrize("file", ["build/libcore.so", "build/lib/core.so.1", "src/libcore.so.2.1"])
def test_a_named_library_outside_the_package_is_watched(lab, src, file):
    write(src / "kit/model.py", learner(f"import ctypes; SIZE = 1; PARTS = {file.split('/')}"))
    write(src.parent / file, "one")
    lab.configure("kit.model:Mine", seeds=1).run()
    write(src.parent / "build/libother.so")
    assert (size(lab), lab.done) == (1, [])
    write(src.parent / file, "two")
    assert (size(lab), len(lab.done)) == (1, 1)


@pytest.mark.slow
def test_numbas_cache_does_not_outlive_an_edit_in_another_file(lab, src, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(src / "cache"))
    kernel = "import numba\nfrom .parts import N\n@numba.njit(cache=True)\ndef n(): return N"
    write(src / "kit/model.py", learner(kernel, "SIZE = n()"))
    for number in 1, 2:
        write(src / "kit/parts.py", f"N = {number}")
        assert size(lab.configure("kit.model:Mine", seeds=1)) == number


def test_a_wheel_is_known_by_its_hash_and_a_worker_needs_its_version(lab, src):
    write(src / "boxed.py")
    write(src / "boxed-1.dist-info/METADATA", "Name: boxed\nVersion: 1\n")
    write(src / "boxed-1.dist-info/RECORD", "boxed.py,,\n")
    write(src / "boxed-1.dist-info/direct_url.json", '{"archive_info": {"hash": "sha256=ab"}}')
    lab.write("mine.py", learner(inside="import boxed"))
    code = lab.configure("mine:Mine").plan().runs[0].cell.spec.code
    assert (list(code.sources), code.libraries) == (["mine"], {"boxed": "1 sha256=ab"})
    write(src / "boxed-1.dist-info/METADATA", "Name: boxed\nVersion: 2\n")
    with pytest.raises(InputError, match="the worker has boxed 2, but the study has 1"):
        code.check_libraries()
