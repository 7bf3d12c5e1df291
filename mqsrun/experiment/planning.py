"""From a config to a checked plan, and what a dry run says of it."""

from collections.abc import Sequence
from pathlib import Path

from mqsrun.study.config import Config
from mqsrun.study.config.variable import naming_value
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.planning.datasets import Notices, PlannedDataset, load_datasets
from mqsrun.study.planning.levels import joined
from mqsrun.study.planning.methods import plan_methods
from mqsrun.study.planning.plan import Plan, make_plan
from mqsrun.study.results.store import FILE_NAME, reading
from mqsrun.study.running.todo import ToDo


def plan_study(config: Config, *, strict: bool = False, rerun: Sequence[str] | None = None) -> Plan:
    """Load and check everything. What is not fetched is a notice, or with `strict` an error."""
    notices = Notices(strict)
    known: dict[str, PlannedDataset] = {}

    def plan(level: Config) -> Plan:
        with naming_value(level.variable, level.value):
            datasets = load_datasets(level, notices, known)
            if _uses_paper(level):
                from mqsrun.replication.protocol import plan_replication

                return plan_replication(level, datasets, notices, rerun or ())
            return make_plan(level, datasets, plan_methods(level), notices, rerun or ())

    with temporary_imports():
        plans = [plan(level) for level in config.levels]
    return joined(config, plans) if config.variable else plans[0]


def _uses_paper(config: Config) -> bool:
    """Whether the study asks for the paper's values, its split or its query sets."""
    has_query_sets = any(method.queries for method in config.methods)
    return config.compare_with_paper or config.split.draw == "published" or has_query_sets


def describe_plan(plan: Plan, folder: Path) -> str:
    """Say what `run_plan` would do, and write nothing."""
    outline, missing = plan.outline, len(plan.share)
    if (folder / FILE_NAME).exists():
        with reading(folder) as store:
            missing = len(ToDo(plan, store).runs)
    levels = outline.variable.levels if outline.variable else [outline]
    splittings = dict.fromkeys(
        f"{dataset.splitting}, {'per-seed' if dataset.is_redrawn else 'the same for every seed'}"
        for level in levels
        for dataset in level.datasets
    )
    varied = []
    if variable := outline.variable:
        varied = [f"Variable: {variable.name} = {', '.join(map(str, variable.values))}"]
    return "\n".join(
        [
            f"Study: {outline.name}",
            f"Data sets: {', '.join(dataset.name for dataset in outline.datasets)}",
            f"Methods: {', '.join(method.name for method in outline.methods)}",
            f"Split: {'; '.join(splittings)}",
            *varied,
            f"Seeds: {len(outline.seeds)}",
            f"Runs: {len(plan.share)}, of which {missing} are still to do in {folder}",
        ]
    )


def has_other_runs(folder: Path, plan: Plan) -> bool:
    """Whether the plan's report would lack a run that the folder's has."""
    if not (folder / FILE_NAME).exists():
        return False
    with reading(folder) as store:
        stored = {run.place for run in store.planned_runs()}
    return bool(stored - {run.as_planned.place for run in plan.runs})
