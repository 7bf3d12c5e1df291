"""The data sets that shipped configs declare by their address. Each is known by its name too."""

from functools import cache
from typing import Any, NamedTuple

import yaml

from mqsrun.datasets.formats.file import stem
from mqsrun.datasets.sources.cache import File, name_in
from mqsrun.datasets.sources.catalogue import CATALOGUE
from mqsrun.shipped import CONFIGS


class Declared(NamedTuple):
    name: str
    config: str
    keys: dict[str, Any]  # of its entry: `url`, `sha256`, `credit` and any `drop`

    @property
    def title(self) -> str:
        return self.keys["credit"].partition(",")[0]

    @property
    def file(self) -> File:
        return File.at(self.keys["url"], self.keys["sha256"])


def config_names() -> list[str]:
    return sorted(path.stem for path in CONFIGS.glob("*.yaml"))


@cache
def declared_datasets() -> dict[str, Declared]:
    """By their names in lower case."""
    found = {}
    for config in config_names():
        content = (CONFIGS / f"{config}.yaml").read_bytes()
        for keys in yaml.safe_load(content)["datasets"] if b"url:" in content else ():
            if isinstance(keys, dict) and "url" in keys:
                name = keys.get("name") or stem(name_in(keys["url"]))
                found[name.casefold()] = Declared(name, config, keys)
    return found


def declared(name: str) -> Declared | None:
    return declared_datasets().get(name.casefold())


def dataset_names() -> list[str]:
    """The catalogue's and these."""
    return [*CATALOGUE, *(known.name for known in declared_datasets().values())]
