"""The docs' examples run as printed, and their links lead somewhere."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from mqsrun.learners.registry import METHODS, learner_class

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
# The pages whose shell commands are not run here. All other pages' commands are.
NOT_RUN = {
    "cluster.md": "they need a cluster",
    "mqs-plus.md": "they are long benchmarks",
    "performance.md": "they are long benchmarks",
    "tutorial.md": "test_tutorial.py runs them from a wheel",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def untimed(text):
    """Without the seconds, and without the lines of progress that a slow machine prints."""
    return re.sub(r"\d+\.\d+ s\)|^\[\d+:\d\d\] .*\n", "", text, flags=re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def pages_with(language):
    return [page.name for page in sorted(DOCS.glob("*.md")) if blocks(page.name, language)]


@pytest.mark.parametrize("page", [page for page in pages_with("sh") if page not in NOT_RUN])
def test_commands(page, tmp_path):
    check_commands(blocks(page, "sh"), blocks(page, "text"), tmp_path)


def test_the_readmes_examples(tmp_path):
    examples = [block for block in blocks("../README.md", "sh") if "mqsrun " in block]
    assert len(examples) == 3
    check_commands(examples, blocks("../README.md", "text"), tmp_path)


def check_commands(commands, outputs, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = subprocess.run(
        ["bash", "-e", "-c", "\n".join(commands)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert shell.returncode == 0, shell.stdout
    for shown in outputs:
        assert untimed(shown) in untimed(shell.stdout)


@pytest.mark.parametrize("page", pages_with("pycon"))
def test_python(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "\n".join(blocks(page, "pycon"))
    examples = doctest.DocTestParser().get_doctest(text, {"__name__": "__main__"}, page, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("name", METHODS)
def test_every_parameter_is_described(name):
    text = (DOCS / ("mqs-plus.md" if name == "mqs-plus" else "methods.md")).read_text("utf-8")
    own = set(learner_class(name)().get_params()) - {"prune", "random_state"}
    assert {parameter for parameter in own if f"`{parameter}`" not in text} == set()
