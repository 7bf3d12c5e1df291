"""One plan from the plans at each value of a variable.

A key does not hold the value, only what the value changed. So a run that does not depend on the
variable has one key at all values, and is done once.
"""

from dataclasses import replace

from mqsrun.study.config.schema import Config
from mqsrun.study.planning.plan import Plan
from mqsrun.study.results.records import Level, Outline, Variable


def joined(config: Config, plans: list[Plan]) -> Plan:
    """`plans` has one for each of `config.levels`."""
    first, last = plans[0], plans[-1]
    for plan in plans:
        _check_alike(config, first.outline, plan.outline)
    values = [level.value for level in config.levels if level.value is not None]
    levels = tuple(
        Level(value, plan.outline.datasets, plan.outline.methods, plan.outline.time_limit)
        for value, plan in zip(values, plans, strict=True)
    )
    outline = replace(
        first.outline,
        variable=Variable(str(config.variable), levels),
        notices=last.outline.notices,  # they add up from value to value
    )
    return replace(
        first,
        outline=outline,
        runs=tuple(run for plan in plans for run in plan.runs),
        data={key: data for plan in plans for key, data in plan.data.items()},
        readings=tuple(dict.fromkeys(text for plan in plans for text in plan.readings)),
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
