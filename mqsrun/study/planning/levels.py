"""One plan from the plans at each value of a variable.

A key does not hold the value, only what the value changed. So a run that does not depend on the
variable has one key at all values, and is done once.
"""

from collections.abc import Iterator
from dataclasses import replace

from mqsrun.phrases import grouped, listed
from mqsrun.study.config.schema import Config
from mqsrun.study.planning.plan import Plan
from mqsrun.study.results.records import Level, Outline, Variable


def joined(config: Config, plans: list[Plan]) -> Plan:
    """`plans` has one for each of `config.levels`."""
    first = plans[0]
    for plan in plans:
        _check_alike(config, first.outline, plan.outline)
    levels = [
        Level(level.value, plan.outline.datasets, plan.outline.methods, plan.outline.time_limit)
        for level, plan in zip(config.levels, plans, strict=True)
        if level.value is not None
    ]
    notices = list(plans[-1].outline.notices)  # they add up from value to value
    if len({level.split.max_rows for level in config.levels}) > 1:
        notices += _beyond_the_data(config, levels)
        levels = _within_the_data(config, levels)
    kept = {(level.value, info.name) for level in levels for info in level.datasets}
    infos = {info.name: info for level in reversed(levels) for info in level.datasets}
    outline = replace(
        first.outline,
        datasets=tuple(infos[one.name] for one in first.outline.datasets if one.name in infos),
        variable=Variable(str(config.variable), tuple(levels)),
        notices=tuple(notices),
        artefact={name: text for plan in plans for name, text in plan.outline.artefact.items()},
    )
    runs = (run for plan in plans for run in plan.runs)
    return replace(
        first,
        outline=outline,
        runs=tuple(run for run in runs if (run.cell.value, run.cell.dataset) in kept),
        config=config,
        references=[one for plan in plans for one in plan.references],
        data={key: data for plan in plans for key, data in plan.data.items()},
        readings=tuple(dict.fromkeys(text for plan in plans for text in plan.readings)),
    )


def _within_the_data(config: Config, levels: list[Level]) -> list[Level]:
    """A learning curve has no point at a size that the data set does not reach."""
    cut = (
        replace(level, datasets=tuple(info for info in level.datasets if not info.short_rows))
        for level in levels
    )
    if not (kept := [level for level in cut if level.datasets]):
        most = max(info.short_rows or 0 for info in levels[0].datasets)
        cause = f"every value is above the {most:,} learning rows that there are; add smaller ones"
        raise config.error(cause, "vary")
    return kept


def _beyond_the_data(config: Config, levels: list[Level]) -> Iterator[str]:
    short = grouped(
        ((info.name, info.short_rows), str(level.value))
        for level in levels
        for info in level.datasets
        if info.short_rows
    )
    for (name, rows), values in short.items():
        yield (
            f"{name} has only {rows:,} learning rows, so it is left out at {config.variable} = "
            f"{listed(values)}."
        )


def _check_alike(config: Config, first: Outline, other: Outline) -> None:
    """What the values share, so that their results can stand in one table."""
    same = f"must be the same at every value of ${config.variable}"
    for key in ("datasets", "methods"):
        names = [[info.name for info in getattr(outline, key)] for outline in (first, other)]
        if names[0] != names[1]:
            advice = "give the entry a `name` without it, and keep it out of `sweep`"
            raise config.error(f"their names {same}; {advice}", key)
    for one, another in zip(first.datasets, other.datasets, strict=True):
        if (one.positive, one.has_holdout) != (another.positive, another.has_holdout):
            cause = f"the positive class of {one.name}, and whether it has a holdout, {same}"
            raise config.error(cause, "datasets")
    if first.seeds != other.seeds:
        raise config.error(f"the number of repetitions {same}; give `seeds`", "split")
