"""Kernels under Ctrl-C, and with a cache that is damaged or full."""

import os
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
def double(x):
    return 2 * x

print(double(21), "cached" if double.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    paths = {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(Path(__file__).parents[1])}

    def run(**options):
        command = [sys.executable, tmp_path / "script.py"]
        done = subprocess.run(
            command, env=os.environ | paths, capture_output=True, text=True, **options
        )
        assert done.stderr == ""
        return done.stdout.strip()

    return run


def test_a_damaged_cache_is_written_again(run, tmp_path):
    assert run() == "42 compiled"
    (index,), (code,) = tmp_path.rglob("*.nbi"), tmp_path.rglob("*.nbc")
    index.write_bytes(index.read_bytes()[:20])
    assert run() == "42 compiled"
    content = code.read_bytes()
    code.write_bytes(content[:600] + bytes(200) + content[800:])
    assert run() == "42 compiled"
    assert run() == "42 cached"


def test_a_full_cache_is_done_without(run):
    def allow_no_file():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert run(preexec_fn=allow_no_file) == "42 compiled"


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
