import csv
import html
import io
import re
import shutil
import subprocess
import warnings

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mqsrun.report.document import (
    Document,
    Section,
    Table,
    best_marked,
    mean_of,
    number,
    text_of,
)
from mqsrun.report.figures.canvas import figures, label
from mqsrun.report.formats import to_csv, to_html, to_markdown, to_text
from mqsrun.report.latex import escape, to_latex
from tests.report.studies import ODD_NAMES

MARKUP = st.text(alphabet="<>&;_*`[]()|\\$~#!-+=.:/\"'1aé决 \n", min_size=1, max_size=8)


def saying(text):
    """A document with the text in each of the eight places where a name can stand."""
    table = Table("t", text, [text], [[text]])
    return Document(text, [text], [Section(text, [text, [text], table])])


def tags_and_text(page):
    return re.findall(r"</?\w+", page), html.unescape(re.sub("<[^>]*>", "", page))


@given(MARKUP.filter(str.strip))
@example("1. a")
@example("a #")
@example("<b>&amp;")
@example("[a](b)")
@example("_a_ b__c")
@example("---")
def test_any_text_stays_text_in_markdown_and_html(text):
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for render in (lambda document: markdown.render(to_markdown(document)), to_html):
        tags, shown = tags_and_text(render(saying(text)))
        assert tags == tags_and_text(render(saying("plain")))[0]
        assert " ".join(shown.split()).count(text_of(text)) >= 8


def test_csv_has_plain_numbers_a_column_for_the_spread_and_no_formula():
    rows = [["=1+1", mean_of(np.array([1.0, 2.0, 3.0]), 1), number(-2)], ["b", None, None]]
    written = to_csv(Table("t", "", ["name", "@m", "n"], rows))
    assert list(csv.reader(io.StringIO(written))) == [
        ["name", "'@m", "'@m sd", "n"],
        ["'=1+1", "2", "1", "-2"],
        ["b", "", "", ""],
    ]


def test_all_that_look_best_are_bold():
    entries = [number(0.91234, 4), number(0.91231, 4), number(0.5, 4), None]
    table = Table("t", "", list("abcd"), [best_marked(entries, lower_is_better=False)])
    document = Document("", [], [Section("s", [table])])
    assert "| **0.9123** | **0.9123** | 0.5000 | – |" in to_markdown(document)
    assert to_latex(table).count(r"\textbf{0.9123}") == 2
    assert to_html(document).count("<strong>0.9123</strong>") == 2
    assert to_text(document).count("0.9123*") == 2
    assert best_marked(entries, lower_is_better=True)[2].best


def test_the_spread_is_shown_only_where_runs_vary():
    assert str(mean_of(np.array([0.1] * 30), 2)) == "0.10"
    assert str(mean_of(np.array([0.1]), 2)) == "0.10"
    assert str(mean_of(np.array([0.1, 0.3]), 2)) == "0.20 ± 0.14"


def test_no_control_sequence_reaches_the_terminal():
    assert "\x1b" not in to_text(saying("\x1b[2J"))


def test_latex_spells_accents_and_greek_and_keeps_other_scripts():
    assert escape("é_α决") == r"\'{e}\_$\alpha$\unicodechar{决}{51B3}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_whatever_the_names_and_fits_the_page(tmp_path):
    every = [chr(code) for code in [*range(0x250), *range(0x370, 0x460), 0x2028, 0x1EC7, 0x1F600]]
    names = [*ODD_NAMES, *every]
    odd = Table("odd", " ".join(ODD_NAMES), ["name", "n"], [[name, number(-1)] for name in names])
    spread = mean_of(np.array([0.5, 0.6]), 4)._replace(best=True)
    rows = [[f"data-{row // 4}", "precision", *[spread] * 12] for row in range(60)]
    large = Table("large", "Large.", ["dataset", "measure", *"abcdefghijkl"], rows, keys=2)
    (tmp_path / "all.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        + to_latex(odd)
        + to_latex(large)
        + r"\end{document}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
    assert "too large" not in done.stdout
    assert to_latex(large).count(r"\textbf{0.5500}") == 60 * 12


def test_figures_draw_any_name_without_a_missing_glyph():
    def draw(axes, _):
        for name in [*ODD_NAMES, r"$\nonsense{$", "\U00013000"]:
            axes.text(0, 0, label(name))
        return {}

    with warnings.catch_warnings(action="error"):
        assert figures("f", "", [""], draw)[0].pdf.startswith(b"%PDF")
    assert label("αβ $x$ \U00013000") == "αβ $x$ [U+13000]"
