"""Kernels under Ctrl-C, and with a cache that is damaged or full."""

import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mqsrun.compiled import kernel

SCRIPT = """
from mqsrun.compiled import kernel

@kernel
def add(x, y):
    return x + y

@kernel
def double(x):
    return add(x, x)

print(double(21), "cached" if double.dispatcher.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "script.py").write_text(SCRIPT)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))

    def run(**options):
        command = [sys.executable, tmp_path / "script.py"]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.stderr == ""
        return done.stdout.strip()

    return run


@pytest.mark.slow
def test_a_damaged_cache_is_written_again(run, tmp_path):
    assert run() == "42 compiled"
    for ending in ("nbi", "nbc"):  # the indexes, and the code
        for file in tmp_path.rglob(f"*.{ending}"):
            file.write_bytes(file.read_bytes()[:20])
        assert run() == "42 compiled"
    assert run() == "42 cached"


@pytest.mark.slow
def test_a_full_cache_is_done_without(run):
    def allow_no_file():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert run(preexec_fn=allow_no_file) == "42 compiled"


@pytest.mark.slow
def test_a_kernel_runs_if_no_folder_for_the_cache_can_be_made(run, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    assert run() == "42 compiled"
    assert not list(tmp_path.rglob("*.nbi"))


@kernel
def _spin(steps):
    total = 0.0
    for step in range(steps):
        total = np.sin(total + step)
    return np.full(1, total), steps


def test_ctrl_c_inside_a_kernel_is_a_keyboard_interrupt():
    _spin(1)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            _spin(10**7)
    finally:
        signal.signal(signal.SIGVTALRM, before)
