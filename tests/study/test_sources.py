"""A run is repeated if a file that it used has changed, wherever that lies."""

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
from mqsrun.study.estimators import usage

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
        ("", "SIZE = int(open(__file__ + '.n', 'r+').read()[-1])", "kit/model.py.n"),
        ("", "SIZE = int(open(self.part).read()[-1])", "../lab/settings.json"),
        (
            "import os",
            "SIZE = int(os.popen(f'cat {self.part}').read()[-1])",
            "../lab/settings.json",
        ),
        (
            "import subprocess, os; here = os.path.dirname(__file__)",
            "SIZE = int(subprocess.check_output(['tail', '-c1', 'go.sh'], cwd=here))",
            "kit/go.sh",
        ),
        (
            "SIZE = int(open(__file__ + '.txt').read()[-1])",
            "pass",
            "kit/model.py.txt",
        ),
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
    part = str(src / edited) if "settings" in edited else "named.Part"
    method = {"estimator": "kit.model:Mine", "params": {"part": part}}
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
def test_a_library_is_known_by_its_version(lab, monkeypatch, is_from_a_folder):
    (src := lab.out / "site-packages").mkdir(parents=True)
    monkeypatch.syspath_prepend(src)

    def install(version, number):
        write(src / "shelf.py", f"SIZE = {number}")
        write(src / "shelf-1.dist-info/METADATA", f"Name: shelf\nVersion: {version}\n")
        write(src / "shelf-1.dist-info/RECORD", f"shelf.py,sha256={number},\n")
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


def test_our_learner_inside_fit_is_known_by_our_version(lab, monkeypatch):
    lab.write("mine.py", learner("SIZE = 1", "from mqsrun import ID3Classifier"))
    lab.configure("mine:Mine", seeds=1).run()
    monkeypatch.setattr("mqsrun.study.estimators.modules.__version__", "99")
    assert (size(lab), len(lab.done)) == (1, 1)


@pytest.mark.slow
def test_a_file_counts_for_each_learner_that_uses_it_in_one_worker_and_for_no_other(lab):
    lab.write(
        "parts.py",
        "from pathlib import Path\nSIZE = int(Path(__file__).with_name('n').read_text())",
    )
    for name in "ab":
        lab.write(f"{name}.py", learner("from parts import SIZE"))
    lab.write("c.py", learner("SIZE = 0"))
    lab.configure(*({"name": name, "estimator": f"{name}:Mine"} for name in "abc"), seeds=2)
    lab.write("n", "1")
    lab.run(jobs=1)
    lab.write("n", "2")
    assert [run.details["size"] for run in lab.run().runs] == [2, 2, 2, 2, 0, 0]
    assert {task.cell.method for task in lab.done} == {"a", "b"}


def test_a_file_that_was_sought_in_vain_counts(lab):
    top = "def read():\n try: return int(open(__file__ + '.n').read())\n except OSError: return 0"
    lab.write("mine.py", learner(top, "SIZE = read()"))
    assert size(lab.configure("mine:Mine", seeds=1)) == 0
    lab.write("mine.py.n", "1")
    assert size(lab) == 1


def test_what_a_learner_writes_is_no_input_and_its_folder_may_move(lab):
    steps = "open(out + '.log', 'a+').write('x'); os.system(f'sleep 0.02; date +%N > {out}'); "
    steps += "open(out).read()"
    lab.write(
        "mine.py",
        learner("import os; SIZE = 1; out = __file__ + '.out'; open(__file__ + '.in')", steps),
    )
    lab.write("mine.py.in", "")
    lab.configure("mine:Mine").run()
    lab.config = lab.folder.rename(lab.folder.with_name("moved")) / "s.yaml"
    assert (size(lab), lab.done) == (1, [])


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


@pytest.mark.slow
def test_a_library_that_compiled_code_loads_unseen_is_watched(lab, src):
    unseen = "libc.dlopen.restype = ctypes.c_void_p; handle = libc.dlopen(os.fsencode(path), 2)"
    library = src.parent / "libcore.so.1"
    top = f"import ctypes, os; libc = ctypes.CDLL(None); path = {str(library)!r}; {unseen}"
    write(src / "kit/model.py", learner(top, "SIZE = ctypes.CDLL(None, handle=handle).size()"))
    for number in 1, 2:
        build(library, number)
        assert size(lab.configure("kit.model:Mine", seeds=1), jobs=1) == number


@pytest.mark.slow
def test_numbas_cache_does_not_outlive_an_edit_in_another_file(lab, src, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(src / "cache"))
    kernel = "import numba\nfrom .parts import N\n@numba.njit(cache=True)\ndef n(): return N"
    write(src / "kit/model.py", learner(kernel, "SIZE = n()"))
    for number in 1, 2:
        write(src / "kit/parts.py", f"N = {number}")
        assert size(lab.configure("kit.model:Mine", seeds=1)) == number


def test_a_run_fails_if_its_worker_has_another_version_of_a_library(lab, monkeypatch):
    monkeypatch.setattr(usage.Present, "_looked_up", lambda self, item: "0.1")
    (failure,) = lab.configure("sklearn.tree:DecisionTreeClassifier", seeds=1).run().failures
    assert failure.message == "the worker has another version of the library sklearn than the study"


def test_a_file_that_is_edited_during_the_run_that_read_it_is_not_forgotten(lab):
    editor = "subprocess.run(f'echo 2 > {__file__}.n', shell=True, env={})"
    top = "import subprocess; SIZE = int(open(__file__ + '.n').read())"
    lab.write("mine.py", learner(top, f"SIZE > 1 or {editor}"))
    lab.write("mine.py.n", "1")
    assert [size(lab.configure("mine:Mine", seeds=2)) for _ in range(3)] == [1, 2, 2]
    assert lab.done == []
