"""What a config may say, and how one is found and checked."""

from mqsrun.study.config.entry import MethodEntry
from mqsrun.study.config.load import load_config, shipped_configs
from mqsrun.study.config.schema import Config

__all__ = ["Config", "MethodEntry", "load_config", "shipped_configs"]
