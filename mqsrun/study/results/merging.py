"""Joining the stores of one study: its shards, or parts that were run apart."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mqsrun.errors import InputError
from mqsrun.phrases import grouped
from mqsrun.study.results.records import Level, Outline
from mqsrun.study.results.store import FILE_NAME, PlannedRun, Store, reading, writing


def merge_stores(folders: Sequence[Path], out: Path) -> None:
    """Lock `out` first. A study that it already has is one more part."""
    seen: dict[Hashable, tuple[Any, Path]] = {}
    runs: dict[Hashable, PlannedRun] = {}
    outlines, sizes = {}, {}
    for folder in [*folders, out] if (out / FILE_NAME).exists() else folders:
        with reading(folder) as store:
            outlines[folder], planned = store.outline(), store.planned_runs()
            for words, where, fact in _facts(outlines[folder], planned, store):
                known, other = seen.setdefault((words, where), (fact, folder))
                if fact != known:
                    cause = f"are not of one study: they differ in {words}"
                    raise InputError(f"{other} and {folder} {cause}")
        runs |= {run.place: run for run in planned}
        sizes[folder] = len(planned)
    parts = sorted(outlines, key=lambda part: (-sizes[part], part))  # so that no order matters
    outline = _joined([outlines[part] for part in parts])
    with writing(out) as merged:
        merged.set_study(outline, _in_order(list(runs.values()), outline))
        for part in parts:
            if part != out:
                with reading(part) as store:
                    merged.copy_from(store)


def _facts(
    outline: Outline, runs: list[PlannedRun], store: Store
) -> Iterator[tuple[str, Any, Any]]:
    """What all parts of a study have alike: each thing's name, where it holds, and its value."""
    yield "`vary`", None, outline.variable
    for name in ("split", "draw", "coding", "metrics", "alpha", "compare_with_paper"):
        yield f"`{name}`", None, getattr(outline, name)
    for name, code in outline.metric_code.items():
        yield f"the code of the metric {name}", None, code
    for level in outline.levels:
        yield "`time_limit`", level.value, level.time_limit
        for info in level.datasets:
            yield f"the data of {info.name}", level.value, info.digest
            yield f"the positive class of {info.name}", level.value, info.positive
        for one in level.methods:
            yield f"the code of {one.name}", level.value, (one.learner, one.revision)
            settings = one.params, one.encoding, one.search
            yield f"the parameters of {one.name}", level.value, settings
    used = store.column("used")
    for run in runs:
        yield f"how {run.method} is run on {run.dataset}", run.place, run.key
        for item, state in used.get(run.key, {}).items():
            yield f"the {item} that {run.method} used", run.value, state


def _joined(outlines: list[Outline]) -> Outline:
    first = outlines[0]
    by_value = grouped((level.value, level) for outline in outlines for level in outline.levels)
    levels = tuple(_united(parts, first.listed) for parts in by_value.values())
    if len({tuple(info.name for info in level.methods) for level in levels}) > 1:
        raise InputError(f"the parts must have the same methods at every value of {first.variable}")
    return replace(
        first,
        levels=levels,
        seeds=max((one.seeds for one in outlines), key=len),
        control=next(filter(None, (one.control for one in outlines)), None),
        notices=tuple(dict.fromkeys(text for one in outlines for text in one.notices)),
        artefact={name: text for one in outlines[::-1] for name, text in one.artefact.items()},
    )


def _united(parts: list[Level], listed: dict[str, Any]) -> Level:
    """With the data sets and methods of all, in the config's order."""

    def united(key: str) -> tuple[Any, ...]:
        infos = {info.name: info for part in parts for info in getattr(part, key)}.values()
        places = {name: place for place, name in enumerate(listed.get(key, []))}
        entry_of = {info.name: info.name.partition("[")[0] for info in infos}
        return tuple(sorted(infos, key=lambda one: places.get(entry_of[one.name], len(places))))

    return replace(parts[0], datasets=united("datasets"), methods=united("methods"))


def _in_order(runs: list[PlannedRun], outline: Outline) -> list[PlannedRun]:
    values = {level.value: place for place, level in enumerate(outline.levels)}
    datasets = {info.name: place for place, info in enumerate(outline.datasets)}
    methods = {info.name: place for place, info in enumerate(outline.methods)}
    runs.sort(key=lambda run: (run.repetition, run.fold))
    return sorted(
        runs, key=lambda run: (values[run.value], datasets[run.dataset], methods[run.method])
    )
