"""The paper's study as whole commands, from the first run to one that finds nothing to do."""

from collections.abc import Iterator

from benchmarks.measure import Figure, Program, Usage


def figures(program: Program) -> Iterator[Figure]:
    cache = {"NUMBA_CACHE_DIR": str(program.folder / "kernels")}  # empty at first
    cold = _paper(program, "cold", **cache)
    yield Figure("The paper's study", str(_paper(program, "warm", **cache)))
    yield Figure("The first time, with compiling", str(cold))
    yield Figure("With every run stored", str(_paper(program, "warm", **cache)))
    yield Figure("`mqsrun report` of that study", str(program.command("report", "warm")))
    yield Figure("`mqsrun --help`", str(program.command("--help")))


def _paper(program: Program, out: str, *options: str, **variables: str) -> Usage:
    options = ("--out", out, "--jobs", "2", "--strict", *options)
    return program.command("experiment", "paper", *options, **variables)
