"""One plan from the plans at each value of a variable.

A key does not hold the value, only what the value changed. So a run that does not depend on the
variable has one key at all values, and is done once.
"""

from dataclasses import replace

from mqsrun.study.config.schema import Config
from mqsrun.study.planning.plan import Plan
from mqsrun.study.results.records import Level, Variable


def joined(config: Config, plans: list[Plan]) -> Plan:
    """`plans` has one for each of `config.levels`."""
    first, last = plans[0], plans[-1]
    for plan in plans:
        for key in ("datasets", "methods"):
            names = [[info.name for info in getattr(one.outline, key)] for one in (first, plan)]
            if names[0] != names[1]:
                raise config.error(
                    f"their names must be the same at every value of ${config.variable}; give the "
                    "entry a `name` without it, and keep it out of `sweep`",
                    key,
                )
    values = [level.value for level in config.levels if level.value is not None]
    levels = tuple(
        Level(value, plan.outline.datasets, plan.outline.methods, plan.outline.time_limit)
        for value, plan in zip(values, plans, strict=True)
    )
    outline = replace(
        first.outline,
        variable=Variable(str(config.variable), levels),
        notices=last.outline.notices,  # they add up from value to value
        metrics=max((plan.outline.metrics for plan in plans), key=len),
    )
    return replace(
        first,
        outline=outline,
        runs=tuple(run for plan in plans for run in plan.runs),
        data={key: data for plan in plans for key, data in plan.data.items()},
        readings=tuple(dict.fromkeys(text for plan in plans for text in plan.readings)),
    )
