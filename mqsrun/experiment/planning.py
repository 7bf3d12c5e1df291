"""From a config to a checked plan, and what a dry run says of it."""

from collections.abc import Sequence
from pathlib import Path

from mqsrun.study.config import Config
from mqsrun.study.config.variable import naming_value
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.planning.datasets import Notices, PlannedDataset, load_datasets
from mqsrun.study.planning.methods import plan_methods
from mqsrun.study.planning.plan import Plan, Setup, make_plan
from mqsrun.study.results.store import FILE_NAME, reading
from mqsrun.study.running.todo import ToDo


def plan_study(config: Config, *, strict: bool = False, rerun: Sequence[str] = ()) -> Plan:
    """Load and check everything. What is not fetched is a notice, or with `strict` an error."""
    notices = Notices(strict)
    known: dict[str, PlannedDataset] = {}

    def set_up(level: Config) -> Setup:
        with naming_value(level.variable, level.value):
            datasets = load_datasets(level, notices, known)
            has_queries = any(method.queries for method in level.methods)
            if level.compare_with_paper or level.split.draw == "published" or has_queries:
                from mqsrun.replication.protocol import set_up_replication  # slow to import

                return set_up_replication(level, datasets, notices)
            return Setup(level, datasets, plan_methods(level))

    with temporary_imports():
        return make_plan(list(map(set_up, config.levels)), notices, rerun)


def describe_plan(plan: Plan, folder: Path) -> str:
    """Say what `run_plan` would do, and write nothing."""
    outline, missing = plan.outline, len(plan.share)
    if (folder / FILE_NAME).exists():
        with reading(folder) as store:
            missing = len(ToDo(plan, store).runs)
    splittings = dict.fromkeys(
        f"{dataset.splitting}, {'per-seed' if dataset.is_redrawn else 'the same for every seed'}"
        for level in outline.levels
        for dataset in level.datasets
    )
    values = ", ".join(map(str, outline.values))
    lines = {
        "Study": outline.name,
        "Data sets": ", ".join(dataset.name for dataset in outline.datasets),
        "Methods": ", ".join(method.name for method in outline.methods),
        "Split": "; ".join(splittings),
        "Variable": outline.variable and f"{outline.variable} = {values}",
        "Seeds": len(outline.seeds),
        "Runs": f"{len(plan.share)}, of which {missing} are still to do in {folder}",
    }
    return "\n".join(f"{label}: {text}" for label, text in lines.items() if text)


def has_other_runs(folder: Path, plan: Plan) -> bool:
    """Whether the plan's report would lack a run that the folder's has."""
    if not (folder / FILE_NAME).exists():
        return False
    with reading(folder) as store:
        stored = {run.place for run in store.planned_runs()}
    return bool(stored - {run.as_planned.place for run in plan.runs})
