"""The benchmarks are too slow to run here, but they must keep up with the code that they use."""

import sys
from importlib import import_module
from pkgutil import walk_packages

import pytest

import benchmarks
from benchmarks.measure import CHECKOUT, Program, compared


@pytest.mark.slow
def test_the_benchmarks_load_and_can_time_a_command(tmp_path):
    names = [module.name for module in walk_packages(benchmarks.__path__, "benchmarks.")]
    assert "benchmarks.plus.run" in names
    for name in names:
        import_module(name)

    program = Program(sys.executable, tmp_path, python_path=str(CHECKOUT))
    usage = program.command("--version")
    assert usage.output.startswith(b"mqsrun, version")
    assert compared("start", usage, usage._replace(seconds=2 * usage.seconds)).ratio == "0.5"
