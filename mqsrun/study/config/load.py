"""Finding a config, reading it, and saying in its own terms what is wrong with it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from mqsrun.errors import InputError, alike, invalid, spelled, unknown
from mqsrun.shipped import CONFIGS
from mqsrun.study.config import schema
from mqsrun.study.config.document import Location, read_document
from mqsrun.study.config.schema import MAX_SEEDS, DatasetEntry, Entry, MethodEntry, Settings
from mqsrun.study.config.variable import naming_value, read_variable, with_value
from mqsrun.study.results.records import Value

Pickable = TypeVar("Pickable", DatasetEntry, MethodEntry)
_SECTIONS: dict[str, type[BaseModel]] = {
    "datasets": DatasetEntry,
    "methods": MethodEntry,
    "metrics": schema.MetricEntry,
    "split": schema.SplitSettings,
}
# Where pydantic speaks of Python's types, say it in YAML's terms.
_CAUSES = {
    "missing": "this key is required",
    "model_type": "must be a mapping of keys to values",
    "dict_type": "must be a mapping of keys to values",
    "tuple_type": "must be a list, such as [a, b]",
    "too_short": "must not be empty",
}


class Config(Settings):
    """The settings of a file. With a variable, they are those at one of its values."""

    top: Location
    listed: dict[str, Any]  # the file's name, and what it lists before any narrowing
    value: Value | None = None
    later: tuple["Config", ...] = ()  # `load_config` gives the first value's, with all the others

    @property
    def levels(self) -> tuple["Config", ...]:
        return self, *self.later

    @property
    def variable(self) -> str | None:
        return next(iter(self.vary), None)

    @property
    def path(self) -> Path:
        return self.top.path

    def entry_of(self, name: str) -> MethodEntry:
        return next(entry for entry in self.methods if entry.name == name)

    def error(self, cause: object, *keys: str) -> InputError:
        return self.top.at(*keys).error(cause)


def shipped_configs() -> dict[str, str]:
    """The names of the configs that come with mqsrun, each with its description."""
    paths = sorted(CONFIGS.glob("*.yaml"))
    return {path.stem: str(read_document(path)[0]["description"]) for path in paths}


def load_config(
    name_or_path: str | Path,
    *,
    datasets: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    seeds: int | None = None,
) -> Config:
    """Read a config. `datasets` and `methods` pick from its entries, or name others."""
    content, top = read_document(_find(name_or_path))
    if not isinstance(content, dict):
        raise top.error("a config is a mapping with the keys `datasets` and `methods`")
    if seeds is not None and not 1 <= seeds <= MAX_SEEDS:
        raise InputError(f"seeds must be from 1 to {MAX_SEEDS:,}, not {seeds:,}")
    if "vary" not in content:
        return _narrowed(_checked(content, top), datasets, methods, seeds)
    name, values = read_variable(content["vary"], top.at("vary"))
    levels = []
    for value, text in values.items():
        filled = with_value(content, name, text, top)
        with naming_value(name, value):
            levels.append(_checked(filled, top).model_copy(update={"value": value}))
    first, *later = (_narrowed(level, datasets, methods, seeds) for level in levels)
    return first.model_copy(update={"later": tuple(later)})


def _narrowed(
    config: Config, datasets: Sequence[str] | None, methods: Sequence[str] | None, seeds: int | None
) -> Config:
    changes: dict[str, Any] = {"seeds": seeds or config.seeds}
    if datasets is not None:
        picked = _picked(config.datasets, datasets, DatasetEntry, "data set")
        changes["datasets"] = _expanded(picked, config.path.parent)
    if methods is not None:
        changes["methods"] = _picked(config.methods, methods, MethodEntry, "method")
        left_out = [entry.name for entry in config.methods if entry not in changes["methods"]]
        # The control may be one value of a sweep, as in `small[max_leaves=4]`.
        if (name := config.control) and any(alike(n, left_out) for n in (name, name.split("[")[0])):
            changes["control"] = None
    return config.model_copy(update=changes)


def _find(name_or_path: str | Path) -> Path:
    path = Path(name_or_path)
    if path.is_file():
        return path
    if path.suffix or len(path.parts) != 1:
        raise InputError(f"{path}: no such config file")
    shipped = {file.stem: file for file in CONFIGS.glob("*.yaml")}
    return shipped[spelled("config", path.name, sorted(shipped))]


def _checked(content: dict[str, Any], top: Location) -> Config:
    try:
        given = Settings.model_validate({"name": top.path.stem} | content, context=top.path.parent)
    except ValidationError as error:
        raise _explained(error, top) from None
    for key in ("datasets", "methods", "metrics"):
        for number, entry in enumerate(getattr(given, key)):
            entry._location = top.at(key, number)
    if given.name in (".", "..") or set(given.name) & set("/\\\0"):
        raise top.at("name").error("must be fit to name a folder")
    for name in given.vary:
        if alike(name, [metric.name for metric in given.metrics]):
            raise top.at("vary", name).error("a metric has this name; choose another")
    if given.compare_with_paper and given.vary:
        raise top.at("vary").error("cannot go with `compare_with_paper`")
    if given.compare_with_paper and (given.split.max_rows or not given.split.holdout):
        raise top.at("split").error("`compare_with_paper` needs a holdout, and no `max_rows`")
    _check_names(given.methods)
    _check_names(given.metrics)
    datasets = _expanded(given.datasets, top.path.parent)
    listed = {
        "config": top.path.name,
        "datasets": [entry.name for entry in datasets],
        "methods": [entry.name for entry in given.methods],
        "seeds": given.seeds,
    }
    fields: dict[str, Any] = vars(given) | {"datasets": datasets, "top": top, "listed": listed}
    return Config.model_construct(**fields)


def _explained(error: ValidationError, top: Location) -> InputError:
    # A misspelt key also makes the right one go missing; the misspelling is the cause.
    for keys in (found["loc"] for found in error.errors() if found["type"] == "extra_forbidden"):
        section = _SECTIONS[str(keys[0])] if len(keys) > 1 else Settings
        return top.at(*keys).error(unknown("key", str(keys[-1]), section.model_fields))
    first = error.errors()[0]
    return top.at(*first["loc"]).error(_CAUSES.get(first["type"]) or invalid(error, ""))


def _expanded(entries: Sequence[DatasetEntry], folder: Path) -> tuple[DatasetEntry, ...]:
    """With an entry for each file of a pattern, and for each data set of a shipped config.

    One of the latter that is also listed on its own is taken from there.
    """
    expanded: list[DatasetEntry] = []
    names = {entry.name.casefold() for entry in entries if not entry.is_collection}
    for entry in entries:
        if entry.is_collection:
            members = [one for one in _members(entry) if one.name.casefold() not in names]
            names.update(member.name.casefold() for member in members)
            expanded += members
        else:
            expanded += entry.expanded(folder if entry.is_in_file else Path())
    _check_names(expanded)
    return tuple(expanded)


def _members(collection: DatasetEntry) -> tuple[DatasetEntry, ...]:
    shipped = load_config(CONFIGS / f"{collection.name.casefold()}.yaml")
    if any(level.datasets != shipped.datasets for level in shipped.levels):
        raise collection.error(f"the data sets of {shipped.name} depend on its variable")
    for member in shipped.datasets:
        member._location = collection._location
    return shipped.datasets


def _check_names(entries: Sequence[Entry]) -> None:
    seen = set()
    for entry in entries:
        if entry.name.casefold() in seen:
            raise entry.error(f"{entry.name!r} is listed twice; give each entry its own `name`")
        seen.add(entry.name.casefold())


def _picked(
    entries: Sequence[Pickable], names: Sequence[str], kind: type[Pickable], noun: str
) -> tuple[Pickable, ...]:
    listed = {entry.name.casefold(): entry for entry in entries}
    picked: dict[str, Pickable] = {}
    for name in [names] if isinstance(names, str) else names:
        try:
            entry = listed.get(name.casefold()) or kind.model_validate(name)
        except ValidationError as error:
            if kind is DatasetEntry and ":" in name:  # such as uci:iris, or an address
                raise InputError(invalid(error)) from None
            raise InputError(unknown(noun, name, (entry.name for entry in entries))) from None
        picked[entry.name.casefold()] = listed.get(entry.name.casefold(), entry)
    if not picked:
        raise InputError(f"a study needs at least one {noun}")
    return tuple(picked.values())
