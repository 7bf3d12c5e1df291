"""What a config may say, and how one is found and checked."""

from mqsrun.study.config.load import Config, load_config, shipped_configs
from mqsrun.study.config.schema import MethodEntry

__all__ = ["Config", "MethodEntry", "load_config", "shipped_configs"]
