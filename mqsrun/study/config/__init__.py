"""What a config may say, and how one is found and checked."""

from mqsrun.study.config.datasets import DatasetEntry
from mqsrun.study.config.load import load_config, shipped_configs
from mqsrun.study.config.methods import Encoding, MethodEntry
from mqsrun.study.config.metrics import MetricEntry
from mqsrun.study.config.split import SplitSettings
from mqsrun.study.config.study import Config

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
