"""Minimum query sets, decision trees, and experiments that compare tree learners."""

from importlib import import_module
from typing import Any

__version__ = "0.4.0"

# Each name is imported on first use: scikit-learn, numba and OR-Tools take seconds to load.
_HOMES = {
    "ACDTClassifier": "learners.acdt",
    "C45Classifier": "learners.c45",
    "CARTClassifier": "learners.cart",
    "CHAIDClassifier": "learners.chaid",
    "EvoTreeClassifier": "learners.evo_tree",
    "ID3Classifier": "learners.id3",
    "InputError": "errors",
    "InputWarning": "errors",
    "MQSClassifier": "learners.mqs.classifier",
    "MQSPlusClassifier": "learners.mqs_plus.classifier",
    "ReadOptions": "datasets.options",
    "export_python": "models.export",
    "export_rules": "models.export",
    "export_sql": "models.export",
    "export_text": "models.export",
    "identify": "panels.identify",
    "load_dataset": "datasets.load",
    "load_model": "models.export",
    "merge_studies": "experiment.reporting",
    "minimum_panel": "panels.panel",
    "minimum_query_set": "learners.mqs.query_set",
    "plot_tree": "models.export",
    "run_study": "experiment.running",
    "save_model": "models.export",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
