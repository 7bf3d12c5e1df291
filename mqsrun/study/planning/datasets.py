"""A study's data sets: finding, loading and describing each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mqsrun import progress
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.sources.cache import KnownFile, NotFetched, data_folder
from mqsrun.errors import InputError, alike, unknown
from mqsrun.evaluation.metrics import Metric, positives_of
from mqsrun.evaluation.splitters import FewerRows, Splitter
from mqsrun.masking import masked
from mqsrun.schema.spelling import matcher
from mqsrun.shipped import CONFIGS
from mqsrun.study.config import Config
from mqsrun.study.config.schema import DatasetEntry
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.estimators.modules import Reference, file_hash
from mqsrun.study.planning import splits
from mqsrun.study.planning.generated import generate
from mqsrun.study.planning.tasks import PlannedSplit
from mqsrun.study.results.records import DatasetInfo


@dataclass
class Notices:
    """What a study leaves out or replaces. It is said in a warning and in the report."""

    strict: bool = False
    sentences: list[str] = field(default_factory=list)

    def add(self, sentence: str) -> None:
        if sentence not in self.sentences:
            self.sentences.append(sentence)

    def not_downloaded(self, what: str, remedy: str) -> None:
        """Something is not downloaded. A strict study stops here."""
        if self.strict:
            raise InputError(what)
        self.add(f"{what} and {remedy}.")


@dataclass(frozen=True)
class PlannedDataset:
    entry: DatasetEntry
    tables: Sequence[Dataset]  # one, or a generator's for each repetition
    splitter: Splitter | None = None  # if splits come with the data, in place of the config's
    copied_rows: int = 0  # of a holdout file
    files: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each of the user's
    generator: Reference | None = None
    params: dict[str, Any] = field(default_factory=dict)  # the generator's
    positive: str | None = None  # the class that the entry names, or else the rarer of two

    @property
    def dataset(self) -> Dataset:
        return self.tables[0]

    @cached_property
    def classes(self) -> list[str]:
        return sorted(self.dataset.y.unique())

    def split(
        self, config: Config, metrics: Sequence[Metric]
    ) -> tuple[DatasetInfo, list[StudyData], list[list[PlannedSplit]]]:
        """What a report says of it, what workers get, and each repetition's splits."""
        entry, dataset, max_rows = self.entry, self.dataset, config.split.max_rows
        whole = self.splitter or config.split.splitter
        splitter = FewerRows(whole, max_rows, config.split.stratify) if max_rows else whole
        is_redrawn = config.split.draw == "per-seed" and not self.splitter
        tables = [splits.study_data(table, entry, config.coding) for table in self.tables]
        try:
            planned = splits.plan_splits(tables, splitter, is_redrawn, config)
        except InputError as error:
            raise entry.error(f"{entry.name}: {error}") from error
        uncut = whole.split(dataset.y.factorize()[0], tables[0].groups, 0) if max_rows else []
        most = max((len(split.learning) for split in uncut), default=0)
        kinds = [_kind(dtype) for dtype in dataset.X.dtypes]
        info = DatasetInfo(
            entry.name,
            rows=dataset.X.shape[0],
            attributes=dataset.X.shape[1],
            classes=len(self.classes),
            catalogued=dataset.catalogued,
            folds=splitter.folds,
            splitting=splitter.describe(),
            is_redrawn=is_redrawn,
            groups=entry.groups,
            credit=entry.credit or dataset.credit,
            digest=dataset.digest,
            files=self.files,
            left_out_rows=dataset.left_out_rows,
            copied_rows=self.copied_rows,
            positive=self.positive,
            is_positive_named=bool(entry.positive),
            positives=positives_of(metrics, self.classes, self.positive),
            kinds=dict(Counter(kinds)),
            gaps=dict(Counter(compress(kinds, dataset.X.isna().any()))),
            has_holdout=self.has_holdout(config),
            short_rows=most if most < (max_rows or 0) else None,
            generator=entry.generator,
            params=masked(self.params),
        )
        return info, tables, planned

    def has_holdout(self, config: Config) -> bool:
        return bool(config.split.holdout or self.splitter)


def _kind(dtype: Any) -> str:
    if dtype.kind in "Ob":
        return "ordered" if getattr(dtype, "ordered", False) else "nominal"
    return "date" if dtype.kind in "Mm" else "numeric"


def load_datasets(
    config: Config, notices: Notices, known: dict[str, PlannedDataset]
) -> list[PlannedDataset]:
    """`known` keeps what is loaded, for the other values of a variable."""
    loaded, absent = [], []
    for entry in config.datasets:
        progress.update(f"Reading {entry.name}")
        key = f"{entry.model_dump_json()} {entry.generator and config.split.seed}"
        try:
            if key not in known:
                planned = _load(entry, config, notices, known.values())
                known[key] = replace(planned, positive=_positive(planned, known.values()))
            loaded.append(known[key])
        except NotFetched:
            absent.append(entry)
    if absent:
        names = ", ".join(entry.name for entry in absent)
        verb = "is" if len(absent) == 1 else "are"
        commands = [fetch_command(config)] * any(entry.is_in_file for entry in absent)
        if added := [entry.name for entry in absent if not entry.is_in_file]:
            commands.append(f"mqsrun fetch {' '.join(added)}")
        lack = f"{names} {verb} not downloaded (run `{'; '.join(commands)}`)"
        if not loaded:
            raise InputError(lack)
        notices.not_downloaded(lack, f"{verb} left out")
    return loaded


def fetch_command(config: Config) -> str:
    return f"mqsrun fetch {config.path.stem if _is_shipped(config) else config.path}"


def _load(
    entry: DatasetEntry, config: Config, notices: Notices, earlier: Iterable[PlannedDataset]
) -> PlannedDataset:
    if entry.generator:
        cells = sum(table.X.size for one in earlier if one.generator for table in one.tables)
        tables, generator, params = generate(entry, config, cells, notices.add)
        return PlannedDataset(entry, tables, generator=generator, params=params)
    source = _source(entry, config)
    holdout = _find_file(entry, "holdout", config) if entry.holdout else None
    paths = filter(None, [entry.path and source, holdout])
    files = {Path(path).name: file_hash(str(path)) for path in paths}
    aside = tuple(name for name in (entry.groups, entry.folds) if name)
    try:
        dataset = load_dataset(
            source, entry.options, coding=config.coding, aside=aside, holdout=holdout
        )
        splitter = splits.given_splitter(entry, dataset)
    except NotFetched:
        raise
    except InputError as error:
        raise entry.error(error) from error
    if entry.url:
        url = urlsplit(entry.url)  # a password or a query's token must not reach a report
        public = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
        dataset = replace(dataset, name=entry.name, credit=f"Downloaded from {public}")
    if entry.path and dataset.notes:
        notices.add(f"In {entry.name}: {'. '.join(dataset.notes)}.")
    return PlannedDataset(entry, [dataset], splitter, _copied(entry, dataset, notices), files)


def _copied(entry: DatasetEntry, dataset: Dataset, notices: Notices) -> int:
    copied, held = splits.copied_rows(dataset), dataset.holdout_rows
    if 2 * copied > held:
        raise entry.error(
            f"{copied:,} of its {held:,} rows are copies of learning rows, so they cannot test "
            "a method. Give a file of other rows, or leave out `holdout` to draw a split",
            "holdout",
        )
    if copied:
        notices.add(
            f"In {entry.name}, {copied:,} of the {held:,} holdout rows "
            f"({100 * copied / held:.3g}%) equal a learning row, which is more than chance "
            f"explains. The scores may be too high; check {entry.holdout}."
        )
    return copied


def _positive(planned: PlannedDataset, earlier: Iterable[PlannedDataset]) -> str | None:
    entry, classes = planned.entry, planned.classes
    if named := entry.positive:
        if len(found := alike(matcher(classes)(named), classes)) != 1:
            raise entry.error(unknown("class", named, classes), "positive")
        return found[0]
    for other in earlier:  # a curve is about one class, even if its share changes on the way
        if other.entry.name == entry.name:
            return other.positive
    counts = planned.dataset.y.value_counts()
    return min(reversed(classes), key=counts.__getitem__) if len(classes) == 2 else None


def _source(entry: DatasetEntry, config: Config) -> str | Path:
    """A file's path, or a data set's name."""
    download = entry.download
    if download is None:
        return _find_file(entry, "path", config)
    if isinstance(download, KnownFile):
        return download.verified(f"the data set {entry.name}", fetch_command(config))
    if Path(download).is_file():
        raise entry.error(f"the file {Path(download).resolve()} hides the data set; rename it")
    entry.check_pin()
    return download


def _find_file(entry: DatasetEntry, key: str, config: Config) -> Path:
    """Look beside the user's config. If there is none, look here and in the data folder."""
    folders = [config.path.parent]
    if not entry.is_in_file or _is_shipped(config):
        folders = [Path(), data_folder()]
    given = getattr(entry, key)
    path = Path(given).expanduser()
    for folder in folders:
        if (folder / path).is_file():
            return folder / path
    where = " or in ".join(str(folder.resolve()) for folder in folders)
    cause = f"no file {given!r}" + ("" if path.is_absolute() else f"; put it in {where}")
    raise entry.error(cause, key)


def _is_shipped(config: Config) -> bool:
    return config.path.resolve().parent == CONFIGS.resolve()
