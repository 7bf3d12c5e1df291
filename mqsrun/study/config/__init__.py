"""What a config may say, and how one is found and checked."""

from mqsrun.study.config.load import load_config, shipped_configs
from mqsrun.study.config.schema import (
    Config,
    DatasetEntry,
    Encoding,
    MethodEntry,
    MetricEntry,
    SplitSettings,
)

__all__ = [
    "Config",
    "DatasetEntry",
    "Encoding",
    "MethodEntry",
    "MetricEntry",
    "SplitSettings",
    "load_config",
    "shipped_configs",
]
