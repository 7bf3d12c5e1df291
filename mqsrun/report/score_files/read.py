"""From a table in wide or long form to each method's mean score on each data set."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mqsrun.datasets.formats.read import read_cells
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.parsing.cells import MISSING, MISSING_AMONG_NUMBERS, Cells
from mqsrun.datasets.parsing.texts import gather
from mqsrun.errors import InputError, unknown
from mqsrun.phrases import counted, listed
from mqsrun.report.score_files import checks, names, repeats
from mqsrun.report.score_files.layout import (
    Layout,
    holds_words,
    is_numbering,
    name_columns,
    score_column,
)
from mqsrun.report.wording import span

MAX_METHODS = 200
MAX_DATASETS = 10_000
_LARGEST_SCORE = 1e100  # far from where sums and squares overflow

_GAPS = (*MISSING, *MISSING_AMONG_NUMBERS, "-", "–")
_MEAN = re.compile(r"[ _.-]+\(?mean\)?$")
_SPREAD = re.compile(r"(.+?)[ _.-]+\(?(?:sd|std|stdev)\)?")
# 0.81 ± 0.02, or 0.81 (2) with a deviation or a rank
_SCORE_AND_MORE = re.compile(r"([-+−]?[\d.,]+%?) *(?:(?:±|\+/?-) *[\d.,]+%?|\([\d.,]+%?\))")


class Scores(NamedTuple):
    name: str  # of what is measured
    means: pd.DataFrame  # data sets by methods, with NaN for a gap
    layout: str  # where the names and the scores were found, in a sentence
    notices: list[str]


def read_scores(path: Path, options: ReadOptions, layout: Layout) -> Scores:
    sheet = _Sheet(read_cells(path, options), _GAPS if options.missing is None else options.missing)
    layout = sheet.spelled(layout)
    sheet.select(layout.where)
    sheet.cut_spreads()
    unwanted = {*map(sheet.spelling, options.drop), *(column for column, _ in layout.where)}
    columns = [c for c in sheet.cells.header if c in layout.columns or c not in unwanted]
    source = sheet.cells.source

    dataset, method = name_columns(source, sheet.texts(columns), layout)
    keys = [column for column in (dataset, method) if column]
    sheet.drop_summary_rows(keys[0])
    table = sheet.texts(columns).assign(**{key: sheet.names(key) for key in keys})
    others = [c for c in columns if c not in keys and not _is_row_index(table, c, keys[0])]
    score = None
    if dataset and method:
        score = layout.score or score_column(
            source, [c for c in others if not holds_words(table[c])]
        )
        others = [column for column in others if column != score]
    numbering = repeats.repeat_columns(table, keys, others)
    others = [column for column in others if column not in numbering]
    sheet.notices += repeats.check(sheet.cells, table, keys, numbering, others)

    if score:
        records = pd.DataFrame(
            {"dataset": table[dataset], "method": table[method], "score": sheet.numbers(score)}
        )
    else:
        in_rows, in_header = ("dataset", "method") if dataset else ("method", "dataset")
        records = sheet.wide_records(table[keys[0]], table[others], in_rows, in_header)
    means, notices = checks.checked(_means(source, records, sheet.notices))
    roles: dict[str, Sequence[str | None]] = {
        "data sets": [dataset],
        "methods": [method],
        "scores": [score],
        "repeats": numbering,
    }
    found = (f"{role} from {listed(map(repr, c))}" for role, c in roles.items() if any(c))
    return Scores(score or "score", means, f"Read: {'; '.join(found)}.", sheet.notices + notices)


@dataclass
class _Sheet:
    """The file's cells, and notices of what has been taken out of them."""

    cells: Cells
    gaps: tuple[str, ...]
    notices: list[str] = field(default_factory=list)

    def spelling(self, column: str) -> str:
        return self.cells.header[self.cells.find(column)]

    def spelled(self, layout: Layout) -> Layout:
        """The layout with its columns named as in the header."""
        given = layout.dataset_column, layout.method_column, layout.score
        dataset, method, score = (column and self.spelling(column) for column in given)
        where = [(self.spelling(column), value) for column, value in layout.where]
        layout = Layout(dataset, method, score, where)
        if len(set(layout.columns)) < len(layout.columns):
            raise InputError("--dataset-column, --method-column and --score need different columns")
        return layout

    def text(self, column: str) -> list[str]:
        return self.cells.text(self.cells.find(column))

    def texts(self, columns: list[str]) -> pd.DataFrame:
        table = pd.DataFrame({column: self.text(column) for column in columns}, dtype=object)
        return table.mask(table.isin(self.gaps), "")

    def names(self, column: str) -> list[str]:
        found = self.text(column)
        if "" in found:
            place = self.cells.place(found.index(""), self.cells.find(column))
            raise InputError(f"{place}: the name is missing")
        return found

    def numbers(self, column: str) -> np.ndarray:
        index = self.cells.find(column)
        scores = self.cells.numbers(index, self.gaps)
        if (is_huge := abs(scores) > _LARGEST_SCORE).any():
            place = self.cells.place(int(is_huge.argmax()), index)
            raise InputError(f"{place}: the score is too large")
        return scores

    def select(self, where: Sequence[tuple[str, str]]) -> None:
        for column in dict(where):
            texts = self.text(column)
            known = dict.fromkeys(texts)
            wanted = {
                matching(value, known, f"{self.cells.source}: --where {column}", "value")
                for name, value in where
                if name == column
            }
            self.cells = self.cells.take(np.flatnonzero([text in wanted for text in texts]))

    def cut_spreads(self) -> None:
        """Keep the 0.81 of `0.81 ± 0.02`."""
        cells, table = self.cells, self.cells.frame()
        values = pd.unique(table.to_numpy().ravel())
        scores = {text: match[1] for text in values if (match := _SCORE_AND_MORE.fullmatch(text))}
        if not scores:
            return
        text, score = next(iter(scores.items()))
        self.notices.append(f"Only the first number of a cell counts: {score} in {text!r}.")
        rows = ([scores.get(text, text) for text in row] for row in table.to_numpy())
        numbered = zip(cells.lines.tolist(), rows, strict=True)
        self.cells = Cells(
            cells.source,
            cells.header,
            *gather(cells.source, numbered, len(cells.header)),
            line_word=cells.line_word,
            decimal=cells.decimal,
            usual_decimal=cells.usual_decimal,
        )

    def drop_summary_rows(self, column: str) -> None:
        """A table copied from a paper often ends in means, which would count as a data set."""
        texts = self.text(column)
        summaries = dict.fromkeys(filter(names.is_summary, dict.fromkeys(texts)))
        self.notices += [f"The row {n!r} is left out, as it sums up the others." for n in summaries]
        self.cells = self.cells.take(np.flatnonzero([text not in summaries for text in texts]))

    def wide_records(
        self, row_names: pd.Series, table: pd.DataFrame, in_rows: str, in_header: str
    ) -> pd.DataFrame:
        """A record for each score. The last two say what the rows' names and the header are."""
        remarks = [column for column in table if holds_words(table[column])]
        self.notices += [f"The column {column!r} is left out: it is text." for column in remarks]
        if spreads := _spread_columns(list(table)):
            self.notices.append(f"Standard deviations are left out: {listed(map(repr, spreads))}.")
        parts = [
            pd.DataFrame({in_rows: row_names, in_header: column, "score": self.numbers(column)})
            for column in table
            if column not in remarks + spreads
        ]
        return pd.concat(parts) if parts else pd.DataFrame({"score": []})


def matching(name: str, known: Collection[str], where: str, kind: str) -> str:
    """The known name that is meant: as written, or else in any letter case."""
    alike = [name] if name in known else [one for one in known if one.casefold() == name.casefold()]
    if len(alike) != 1:
        raise InputError(f"{where}: {unknown(kind, name, known)}")
    return alike[0]


def _spread_columns(columns: list[str]) -> list[str]:
    """Those such as `cart sd` beside `cart`, as mqsrun's own tables have them."""
    means = {_MEAN.sub("", column.casefold()) for column in columns}
    found = ((column, _SPREAD.fullmatch(column.casefold())) for column in columns)
    return [column for column, match in found if match and match[1] in means]


def _is_row_index(table: pd.DataFrame, column: str, first_key: str) -> bool:
    """Whether this is the index that pandas and R write ahead of a table."""
    if table.columns.get_loc(column) > table.columns.get_loc(first_key):
        return False
    counts = ([str(row + start) for row in range(len(table))] for start in (0, 1))
    return is_numbering(column) or table[column].tolist() in counts


def _means(source: str, records: pd.DataFrame, notices: list[str]) -> pd.DataFrame:
    if records["score"].isna().all():
        raise InputError(f"{source}: holds no scores")
    datasets, methods = records["dataset"].unique(), records["method"].unique()
    if len(methods) > MAX_METHODS or len(datasets) > MAX_DATASETS:
        raise InputError(
            f"{source}: has {counted(len(methods), 'method')} and "
            f"{counted(len(datasets), 'data set')}; the limits are {MAX_METHODS} and "
            f"{MAX_DATASETS:,}"
        )
    scores = records.dropna().groupby(["dataset", "method"])["score"]
    if scores.size().max() > 1:
        notices.append(f"Each score is the mean of {span(scores.size(), ',')} rows.")
    return scores.mean().unstack().reindex(index=datasets, columns=methods)
