"""Joining the stores of one study: its shards, or parts that were run apart."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from mqsrun.errors import InputError
from mqsrun.study.results.loading import outline_of
from mqsrun.study.results.records import Level, Outline
from mqsrun.study.results.store import FILE_NAME, PlannedRun, Store, reading, writing

Described = TypeVar("Described", Outline, Level)


class _Part(NamedTuple):
    folder: Path
    store: Store
    outline: Outline
    runs: list[PlannedRun]


def merge_stores(folders: Sequence[Path], out: Path) -> None:
    """Lock `out` first. A study that it already has is one more part."""
    with ExitStack() as stack:
        parts = []
        for folder in [*folders, *[out] * (out / FILE_NAME).exists()]:
            store = stack.enter_context(reading(folder))
            parts.append(_Part(folder, store, outline_of(store, folder), store.planned_runs()))
        parts.sort(key=lambda part: (-len(part.runs), part.folder))  # so that no order matters
        _check_agreement(parts)
        outline = _joined([part.outline for part in parts])
        runs = _in_order({run.place: run for part in parts for run in part.runs}.values(), outline)
        artefact = {
            name: text for part in parts[::-1] for name, text in part.store.artefact().items()
        }
    with writing(out) as merged:
        merged.set_study(outline, runs, artefact)
        for part in parts:
            if part.folder != out:
                with reading(part.folder) as store:
                    merged.copy_from(store)


def _check_agreement(parts: list[_Part]) -> None:
    seen: dict[Hashable, tuple[Any, Path]] = {}
    for part in parts:
        for words, where, fact in _facts(part):
            known, folder = seen.setdefault((words, where), (fact, part.folder))
            if fact != known:
                raise InputError(
                    f"{folder} and {part.folder} are not of one study: they differ in {words}"
                )


def _facts(part: _Part) -> Iterator[tuple[str, Hashable, Any]]:
    """What all parts of a study have alike: each thing's name, where it holds, and its value."""
    outline, used = part.outline, part.store.used()
    variable = outline.variable
    yield "`vary`", None, variable and variable.name
    for name in ("split", "draw", "coding", "metrics", "alpha", "time_limit", "compare_with_paper"):
        yield f"`{name}`", None, getattr(outline, name)
    for name, code in outline.metric_code.items():
        yield f"the code of the metric {name}", None, code
    for level in variable.levels if variable else [outline]:
        value = getattr(level, "value", None)
        for info in level.datasets:
            yield f"the data of {info.name}", value, info.digest
            yield f"the positive class of {info.name}", value, info.positive
        for one in level.methods:
            yield f"the code of {one.name}", value, (one.learner, one.revision)
            yield f"the parameters of {one.name}", value, (one.params, one.encoding, one.search)
    for run in part.runs:
        yield f"how {run.method} is run on {run.dataset}", run.place, run.key
        for item, state in used.get(run.key, {}).items():
            yield f"the {item} that {run.method} used", run.value, state


def _joined(outlines: list[Outline]) -> Outline:
    first = outlines[0]
    variable = first.variable
    if variable:
        levels = [level for one in outlines if one.variable for level in one.variable.levels]
        values = dict.fromkeys(level.value for level in levels)
        joined = (_united([one for one in levels if one.value == v], first) for v in values)
        variable = replace(variable, levels=tuple(joined))
    return replace(
        _united(outlines, first),
        variable=variable,
        seeds=max((one.seeds for one in outlines), key=len),
        control=next(filter(None, (one.control for one in outlines)), None),
        notices=tuple(dict.fromkeys(text for one in outlines for text in one.notices)),
    )


def _united(parts: list[Described], study: Outline) -> Described:
    """With the data sets and methods of all, in the config's order."""

    def united(key: str) -> tuple[Any, ...]:
        infos = {info.name: info for part in parts for info in getattr(part, key)}.values()
        listed = study.listed.get(key, [])
        places = {name: place for place, name in enumerate(listed)}
        return tuple(
            sorted(infos, key=lambda one: places.get(one.name.partition("[")[0], len(listed)))
        )

    return replace(parts[0], datasets=united("datasets"), methods=united("methods"))


def _in_order(runs: Iterable[PlannedRun], outline: Outline) -> list[PlannedRun]:
    values = outline.variable.values if outline.variable else (None,)
    datasets = {info.name: place for place, info in enumerate(outline.datasets)}
    methods = {info.name: place for place, info in enumerate(outline.methods)}
    return sorted(
        runs,
        key=lambda run: (
            values.index(run.value),
            datasets[run.dataset],
            methods[run.method],
            run.repetition,
            run.fold,
        ),
    )
