"""The tests on a file of scores, as a document and as JSON."""

from collections.abc import Sequence
from math import floor, isnan, log10
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from mqsrun import progress
from mqsrun.comparison.checks import checked_direction
from mqsrun.comparison.layout import Layout
from mqsrun.comparison.scores import read_scores
from mqsrun.comparison.table import opened
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, spelled
from mqsrun.evaluation.metrics import Metric
from mqsrun.evaluation.statistics import Analysis, analyse
from mqsrun.files import Ledger
from mqsrun.phrases import counted, listed
from mqsrun.report.document import Document, Entry, Section, Table, best_marked, number
from mqsrun.report.formats import files_of, to_text
from mqsrun.report.sections import ranking

# The files have names of their own, so that they can share a folder with a study's report.
_STEM = "comparison"
_SIGNIFICANT_DIGITS = 4
_MAX_ROWS_SHOWN = 50
_MAX_NAMES_SHOWN = 200
_DIRECTIONS = {
    True: " Lower is better.",
    False: " Higher is better.",
    None: " Higher is taken to be better; --lower-is-better turns that round.",
}


class Comparison(NamedTuple):
    text: str
    analysis: Analysis
    notices: list[str]
    read: str  # what each column was taken for

    def as_json(self) -> dict[str, Any]:
        """What cannot be computed is None, never NaN."""
        analysis, test = self.analysis, self.analysis.friedman
        return {
            "test": "friedman" if test else "wilcoxon" if analysis.pairs else None,
            "chi_square": test and test.chi_square,
            "p_value": analysis.p_value,
            "iman_davenport_f": test and test.f,
            "iman_davenport_p": test and test.f_p,
            "critical_difference": analysis.critical_difference,
            "mean_ranks": dict(zip(analysis.methods, analysis.mean_ranks, strict=True)),
            "cliques": [list(clique) for clique in analysis.cliques],
            "post_hoc": analysis.post_hoc,
            "groups": [list(group) for group in analysis.groups],
            "pairs": [
                {
                    "method": pair.better,
                    "against": pair.worse,
                    "wins": pair.wins,
                    "ties": pair.ties,
                    "losses": pair.losses,
                    "wilcoxon_p": pair.wilcoxon_p,
                    "holm_p": pair.holm_p,
                    "nemenyi_p": pair.nemenyi_p if test else None,
                }
                for pair in analysis.pairs
            ],
            "control": analysis.control,
            "lower_is_better": analysis.metric.lower_is_better,
            "methods": list(analysis.methods),
            "datasets": list(analysis.datasets),
            "read": self.read,
            "notices": self.notices,
        }


def compare_scores(
    path: Path,
    options: ReadOptions | None = None,
    *,
    dataset_column: str | None = None,
    method_column: str | None = None,
    score: str | None = None,
    where: Sequence[tuple[str, str]] = (),
    keep: Sequence[str] = (),
    control: str | None = None,
    lower_is_better: bool | None = None,
    alpha: float = 0.05,
    out: Path | None = None,
) -> Comparison:
    """Rank and test the methods in a file. The arguments are those of `mqsrun compare`."""
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, not {alpha:g}")
    layout = Layout(dataset_column, method_column, score)
    with opened(path, options or ReadOptions(), where) as file:
        names, hints, means, account = read_scores(file, layout, keep)
        if lower_is_better is None:
            lower_is_better = checked_direction(names, hints, means)
    account += _DIRECTIONS[lower_is_better]
    metric = Metric(listed(names) or "score", _decimals(means), bool(lower_is_better))
    if control is not None:
        control = spelled("method", control, list(means.columns), "--control")
    progress.update(f"Testing {counted(len(means.columns), 'method')}")
    analysis = analyse(means, metric, alpha, control)
    if control != analysis.control:
        raise InputError(f"{path}: the control {control!r} has too few scores to be compared")
    if left_out := analysis.methods_left_out + analysis.datasets_left_out:
        cause = "Left out of the ranks and tests because scores are missing"
        file.notices.append(f"{cause}: {listed(left_out)}.")
    finding = ranking.finding(analysis)
    if lower_is_better is None and len(analysis.methods) > 1:
        finding = f"The table names no score, so this holds only if higher is better. {finding}"
    sections = [
        Section("What was compared", [account, *_taken(analysis)]),
        Section("Findings", [finding]),
        Section("Scores", [_table(means, analysis.metric)]),
        ranking.section({_STEM: analysis}, overview=_STEM, drawn=[_STEM] if out else []),
    ]
    document = Document(f"Comparison: {path.stem}", file.notices, sections)
    if out is not None:
        progress.update(f"Writing {out}")
        files = files_of(document, _STEM)
        if path.resolve() in ((out / name).resolve() for name in files):
            raise InputError(f"{path}: would be overwritten; choose another --out")
        Ledger(out, _STEM).write(files)
    return Comparison(to_text(document), analysis, file.notices, account)


def _taken(analysis: Analysis) -> list[str]:
    methods, datasets = sorted(analysis.methods), analysis.datasets
    return [
        f"{counted(len(found), kind)}: {listed(found, _MAX_NAMES_SHOWN) or 'none'}."
        for kind, found in (("method", methods), ("data set", datasets))
    ]


def _decimals(means: pd.DataFrame) -> int:
    """Enough to show a few digits of the data set whose scores are smallest."""
    sizes = means.abs().max(axis="columns")
    smallest = sizes[sizes > 0].min() if (sizes > 0).any() else 1
    return min(max(_SIGNIFICANT_DIGITS - 1 - floor(log10(smallest)), 1), 12)


def _table(means: pd.DataFrame, metric: Metric) -> Table:
    rows: list[list[Entry]] = []
    for dataset, *scores in means.itertuples():
        entries = [None if isnan(score) else number(score, metric.digits) for score in scores]
        rows.append([dataset, *best_marked(entries, metric.lower_is_better)])
    caption = f"The {metric.name} of each method on each data set."
    header, is_long = ["dataset", *means.columns], len(rows) > _MAX_ROWS_SHOWN
    return Table(f"{_STEM}-scores", caption, header, rows, detail=is_long)
