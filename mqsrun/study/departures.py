"""Where a study that is judged against the paper does not do what the paper did."""

from collections.abc import Iterable, Iterator

from mqsrun.phrases import listed
from mqsrun.shipped import CONFIGS
from mqsrun.study.config import Config, MethodEntry, load_config
from mqsrun.study.recipes import Recipe, make_recipe


def departure_notices(config: Config, methods: Iterable[tuple[MethodEntry, Recipe]]) -> list[str]:
    if departures := list(_departures(config, methods)):
        return [
            "This is not the paper's protocol, so a miss may be due to the change: "
            f"{listed(departures)}."
        ]
    return []


def _departures(config: Config, methods: Iterable[tuple[MethodEntry, Recipe]]) -> Iterator[str]:
    if config.coding != "paper":
        yield f"the coding is {config.coding}"
    for dataset in config.datasets:
        if dataset.options.model_dump(exclude_defaults=True):
            yield f"{dataset.name} is read with options"
    papers = {_role(entry): entry for entry in load_config(CONFIGS / "paper.yaml").methods}
    for entry, recipe in methods:
        if original := papers.get(_role(entry)):
            for key, value in make_recipe(original, CONFIGS, "paper").params.items():
                if recipe.params[key] != value:
                    yield f"{entry.name} has {key}={recipe.params[key]} (the paper: {value})"


def _role(entry: MethodEntry) -> tuple[str | None, bool] | None:
    """Reports set a method beside the paper's if it bears its name or is given query sets."""
    if entry.queries or entry.name == entry.method:
        return entry.method, bool(entry.queries)
    return None
