"""A study's report: its sections in order, its files, and the part that the terminal shows."""

import stat
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from mqsrun import progress
from mqsrun.phrases import counted
from mqsrun.report import artefact, contents, records, varied
from mqsrun.report.contents import Additions
from mqsrun.report.document import Block, Bullets, Document, Section, Table
from mqsrun.report.folder import files_of, has_file, replace_files
from mqsrun.report.formats.latex_text import escape, paragraph_to_latex
from mqsrun.report.formats.terminal import to_text
from mqsrun.report.notices import notices
from mqsrun.report.sections import protocol, query_sets, ranking
from mqsrun.report.summary import Summary
from mqsrun.study.results import MethodInfo, Results

_FINDINGS = "Findings"
_MAX_LINES = 150


def write_report(
    study: Results,
    folder: Path,
    add: Callable[[Summary], Additions] | None = None,
    *,
    full: bool = False,
    predictions: bool = False,
    view: str | None = None,
    remark: str = "",
    warned: Sequence[str] = (),
) -> str:
    """Write every file of the report into the folder, and return the text for the terminal.

    `add` is for a study with no variable. The name of a view goes into its LaTeX labels.
    `remark` ends every caption. The terminal has already shown the notices in `warned`.
    """
    if variable := study.variable:
        at = {value: study.at(value) for value in variable.values}
        levels = {value: Summary(level) for value, level in at.items() if level.datasets}
        document = varied.compose(variable.name, levels)
        summary, paragraph = next(iter(levels.values())), varied.paragraph(variable.name, levels)
        added = Additions(
            printed=[
                table.name
                for table in document.every(Table)
                if table.name.endswith(("-curve", "speed-ups"))
            ]
        )
    else:
        summary = Summary(study)
        added = add(summary) if add else Additions()
        document, paragraph = compose(summary, added), protocol.paragraph(summary)
    if remark:
        document = document.with_captions_ending(remark)
    page = document if add else contents.page(document, summary)
    names = {method.name: _latex_name(method) for method in study.methods}
    files = files_of(document, "report", names, view, page) | dict(added.files)
    files["runs.csv"] = records.runs_csv(study, query_sets.RUN_COLUMNS)
    files["protocol.tex"] = paragraph_to_latex(paragraph, names)
    if not view:
        files |= artefact.files(study)
    if study.failures:
        files["failures.txt"] = records.failures_text(study)
    if predictions or has_file(folder, "predictions.csv"):  # once asked for, it is kept up to date
        progress.update("Writing the predictions")
        files["predictions.csv"] = records.predictions_csv(study)
        files["folds.csv"] = records.folds_csv(study)
    replace_files(folder, "report", files)
    for name, content in files.items():
        if name.startswith("artefact/") and content[:2] in ("#!", b"#!"):  # a learner starts it
            (folder / name).chmod((folder / name).stat().st_mode | stat.S_IXUSR)
    return terminal_text(_without_notices(document, warned), added, full)


def compose(summary: Summary, added: Additions) -> Document:
    findings = [
        ranking.finding(summary.analysis(summary.lead)),
        *ranking.short_findings(map(summary.analysis, summary.chosen[1:])),
        *contents.further_findings(summary, added.findings),
    ]
    body = contents.sections(summary, added)
    sections = [
        *added.opening,
        Section(_FINDINGS, [protocol.outline(summary), Bullets(findings)]),
        *(each for each in body if each.heading in added.leading),
        *(replace(each, folded=True) for each in body if each.heading not in added.leading),
    ]
    title = f"Study: {summary.results.name}"
    return Document(title, notices(summary), sections)


def terminal_text(document: Document, added: Additions, full: bool) -> str:
    """The tables come first, so that the notices and findings are on the screen at the end."""
    # The findings, and the opening sections before them, close the text in reverse order.
    start = [section.heading for section in document.sections].index(_FINDINGS) + 1
    closing, body = document.sections[:start][::-1], document.sections[start:]
    closing = [Section("", [f"Notice: {notice}" for notice in document.notices]), *closing]
    if full:
        return to_text(Document(document.title, [], [*body, *closing]))
    closing = [Section(section.heading, _prose(section.blocks)) for section in closing]
    shown = Document("", [], [section for section in body if not section.folded]).every(Table)
    leading = [table.name for table in shown if not table.detail and table.name != "overview"]
    choices = [added.printed, leading, leading[:1], ["overview"]]  # the first that fits
    for names in filter(None, choices):
        tables = [table for table in document.every(Table) if table.name in names]
        text = to_text(Document(document.title, [], [Section("", tables), *closing]))
        if text.count("\n") < _MAX_LINES:
            break
    return text


def _without_notices(document: Document, warned: Sequence[str]) -> Document:
    """A line points to them, because the tables may have pushed them off the screen."""
    if not warned:
        return document
    pointer = f"Mind the {counted(len(warned), 'warning')} above, from before the runs."
    others = [notice for notice in document.notices if notice not in warned]
    return replace(document, notices=[pointer, *others])


def _latex_name(method: MethodInfo) -> str:
    """The methods of a sweep share the name, so each keeps its setting after it."""
    if not method.latex:
        return ""
    setting = method.name.removeprefix(method.sweep.name) if method.sweep else ""
    return f"{method.latex}{{}}{escape(setting)}" if setting else method.latex


def _prose(blocks: Sequence[Block]) -> list[Block]:
    return [block for block in blocks if isinstance(block, str | Bullets)]
