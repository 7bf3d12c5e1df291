"""Finding a config, reading it, and saying in its own terms what is wrong with it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from mqsrun.errors import InputError, alike, invalid, spelled, unknown
from mqsrun.shipped import CONFIGS
from mqsrun.study.config.datasets import DatasetEntry
from mqsrun.study.config.document import Location, read_document
from mqsrun.study.config.entry import Entry
from mqsrun.study.config.methods import MethodEntry
from mqsrun.study.config.metrics import MetricEntry
from mqsrun.study.config.schema import MAX_SEEDS, Config, SplitSettings
from mqsrun.study.config.variable import naming_value, read_variable, with_value

Pickable = TypeVar("Pickable", DatasetEntry, MethodEntry)
_SECTIONS: dict[str, type[BaseModel]] = {
    "datasets": DatasetEntry,
    "methods": MethodEntry,
    "metrics": MetricEntry,
    "split": SplitSettings,
}
# Where pydantic speaks of Python's types, say it in YAML's terms.
_CAUSES = {
    "missing": "this key is required",
    "model_type": "must be a mapping of keys to values",
    "dict_type": "must be a mapping of keys to values",
    "tuple_type": "must be a list, such as [a, b]",
    "too_short": "must not be empty",
}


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
    if "vary" not in content:
        return _narrowed(_checked(content, top), datasets, methods, seeds)
    name, values = read_variable(content["vary"], top.at("vary"))
    levels = []
    for value, text in values.items():
        filled = with_value(content, name, text, top)
        with naming_value(name, value):
            level = _checked(filled, top)
        level._value = value
        levels.append(_narrowed(level, datasets, methods, seeds))
    config = levels[0].model_copy()
    config._levels = tuple(levels)
    return config


def _narrowed(
    config: Config, datasets: Sequence[str] | None, methods: Sequence[str] | None, seeds: int | None
) -> Config:
    config._listed = {
        "config": config.path.name,
        "datasets": [entry.name for entry in config.datasets],
        "methods": [entry.name for entry in config.methods],
        "seeds": config.seeds,
    }
    changes: dict[str, Any] = {}
    if datasets is not None:
        picked = _picked(config.datasets, datasets, DatasetEntry, "data set")
        changes["datasets"] = _expanded(picked, config)
    if methods is not None:
        changes["methods"] = _picked(config.methods, methods, MethodEntry, "method")
        if _is_left_out(config.control, config.methods, changes["methods"]):
            changes["control"] = None
    if seeds is not None:
        if not 1 <= seeds <= MAX_SEEDS:
            raise InputError(f"seeds must be from 1 to {MAX_SEEDS:,}, not {seeds:,}")
        changes["seeds"] = seeds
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
        config = Config.model_validate({"name": top.path.stem} | content, context=top.path.parent)
    except ValidationError as error:
        raise _explained(error, top) from None
    config._top = top
    if config.name in (".", "..") or set(config.name) & set("/\\\0"):
        raise config.error("must be fit to name a folder", "name")
    for key in ("datasets", "methods", "metrics"):
        for number, entry in enumerate(getattr(config, key)):
            entry._location = top.at(key, number)
    _check_names(config.methods)
    _check_names(config.metrics)
    if alike(config.variable or "", [metric.name for metric in config.metrics]):
        raise config.error("a metric has this name; choose another", "vary", str(config.variable))
    if config.compare_with_paper:
        _check_like_paper(config)
    return config.model_copy(update={"datasets": _expanded(config.datasets, config)})


def _check_like_paper(config: Config) -> None:
    cause = "cannot go with `compare_with_paper`"
    if config.vary:
        raise config.error(cause, "vary")
    if config.split.max_rows:
        raise config.error(cause, "split", "max_rows")
    if not config.split.holdout:
        raise config.error(f"a split with no holdout {cause}", "split")


def _explained(error: ValidationError, top: Location) -> InputError:
    # A misspelt key also makes the right one go missing; the misspelling is the cause.
    for keys in (found["loc"] for found in error.errors() if found["type"] == "extra_forbidden"):
        section = _SECTIONS[str(keys[0])] if len(keys) > 1 else Config
        return top.at(*keys).error(unknown("key", str(keys[-1]), section.model_fields))
    first = error.errors()[0]
    return top.at(*first["loc"]).error(_CAUSES.get(first["type"]) or invalid(error, ""))


def _expanded(entries: Sequence[DatasetEntry], config: Config) -> tuple[DatasetEntry, ...]:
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
            expanded += entry.expanded(config.path.parent if entry.is_in_file else Path())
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


def _is_left_out(
    control: str | None, listed: Sequence[MethodEntry], picked: Sequence[MethodEntry]
) -> bool:
    """A control may be one value of a sweep, as in `small[max_leaves=4]`."""
    names = {str(control).casefold(), str(control).partition("[")[0].casefold()}
    return any(entry.name.casefold() in names and entry not in picked for entry in listed)
