"""A study's data sets: finding and loading each."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from mqsrun import progress
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.sources.cache import KnownFile, NotFetched, data_folder
from mqsrun.errors import InputError, unknown
from mqsrun.evaluation.splitters import Groups, Splitter
from mqsrun.shipped import CONFIGS
from mqsrun.study.config.entry import DatasetEntry
from mqsrun.study.config.schema import Config
from mqsrun.study.estimators.modules import file_hash
from mqsrun.study.planning.generated import Generated, generate
from mqsrun.study.planning.given_splits import copied_rows, given_splitter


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
    dataset: Dataset  # if it is generated, that of the first repetition
    splitter: Splitter
    is_redrawn: bool  # whether each repetition has new splits
    groups: Groups = None
    copied_rows: int = 0  # of a holdout file
    generated: Generated | None = None
    files: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each of the user's
    positive: str | None = None  # the class that the entry names, or else the rarer of two

    @cached_property
    def classes(self) -> list[str]:
        return sorted(self.dataset.y.unique())


def load_datasets(
    config: Config, notices: Notices, known: dict[str, PlannedDataset]
) -> list[PlannedDataset]:
    """`known` keeps what is loaded, for the other values of a variable."""
    loaded, absent = [], []
    for entry in config.datasets:
        progress.update(f"Reading {entry.name}")
        key = entry.model_dump_json() + config.split.model_dump_json(exclude={"max_rows"})
        try:
            if key not in known:
                planned = _load(entry, config, known.values())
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
    for planned in loaded:
        _check(planned, notices)
    return loaded


def _positive(planned: PlannedDataset, earlier: Iterable[PlannedDataset]) -> str | None:
    entry, classes = planned.entry, planned.classes
    if named := entry.positive:
        spellings = named.casefold(), f"{named}.0"  # `true` names True too, and `1` names 1.0
        found = [named] if named in classes else [c for c in classes if c.casefold() in spellings]
        if len(found) != 1:
            raise entry.error(unknown("class", named, classes), "positive")
        return found[0]
    for other in earlier:  # a curve is about one class, even if its share changes on the way
        if other.entry.name == entry.name:
            return other.positive
    counts = planned.dataset.y.value_counts()
    return min(reversed(classes), key=counts.__getitem__) if len(classes) == 2 else None


def _check(planned: PlannedDataset, notices: Notices) -> None:
    entry, generated = planned.entry, planned.generated
    if entry.path and planned.dataset.notes:
        notices.add(f"In {entry.name}: {'. '.join(planned.dataset.notes)}.")
    if copied := planned.copied_rows:
        held = planned.dataset.holdout_rows
        if 2 * copied > held:
            raise entry.error(
                f"{copied:,} of its {held:,} rows are copies of learning rows, so they cannot test "
                "a method. Give a file of other rows, or leave out `holdout` to draw a split",
                "holdout",
            )
        notices.add(
            f"In {entry.name}, {copied:,} of the {held:,} holdout rows "
            f"({100 * copied / held:.3g}%) equal a learning row, which is more than chance "
            f"explains. The scores may be too high; check {entry.holdout}."
        )
    if generated and not generated.is_repeatable:
        notices.add(
            f"The generator of {entry.name} gave other rows for the same seed, so its runs cannot "
            "be repeated or used again. Give it a parameter `random_state`, and draw from that."
        )
    if generated and generated.is_constant:
        notices.add(f"The generator of {entry.name} gave the same rows for every seed.")


def fetch_command(config: Config) -> str:
    return f"mqsrun fetch {config.path.stem if _is_shipped(config) else config.path}"


def _load(entry: DatasetEntry, config: Config, known: Iterable[PlannedDataset]) -> PlannedDataset:
    if entry.generator:
        return _generated(entry, config, sum(one.generated.cells for one in known if one.generated))
    source = _source(entry, config)
    holdout = _find_file(entry, "holdout", config) if entry.holdout else None
    try:
        paths = filter(None, [entry.path and source, holdout])
        files = {Path(path).name: file_hash(str(path)) for path in paths}
        return replace(_read(entry, source, holdout, config), files=files)
    except NotFetched:
        raise
    except InputError as error:
        raise entry.error(error) from error


def _generated(entry: DatasetEntry, config: Config, cells_before: int) -> PlannedDataset:
    made, is_redrawn = generate(entry, config, cells_before), config.split.draw == "per-seed"
    return PlannedDataset(entry, made.tables[0], config.split.splitter, is_redrawn, generated=made)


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


def _read(
    entry: DatasetEntry, source: str | Path, holdout: Path | None, config: Config
) -> PlannedDataset:
    aside = tuple(name for name in (entry.groups, entry.folds) if name)
    dataset = load_dataset(
        source, entry.options, coding=config.coding, aside=aside, holdout=holdout
    )
    if entry.url:
        credit = entry.credit or f"Downloaded from {_public_part(entry.url)}"
        dataset = replace(dataset, name=entry.name, credit=credit)
    elif entry.credit:
        dataset = replace(dataset, credit=entry.credit)
    groups = dataset.aside[entry.groups] if entry.groups else None
    if given := given_splitter(entry, dataset):
        return PlannedDataset(entry, dataset, given, False, groups, copied_rows(dataset))
    is_redrawn = config.split.draw == "per-seed"
    return PlannedDataset(entry, dataset, config.split.splitter, is_redrawn, groups)


def _public_part(url: str) -> str:
    """A password or a query's token must not reach a report."""
    address = urlsplit(url)
    return f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"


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
