import warnings

import pytest

from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputWarning


@pytest.fixture(autouse=True)
def _no_unexpected_doubts():
    with warnings.catch_warnings():
        warnings.simplefilter("error", InputWarning)
        yield


@pytest.fixture
def load(tmp_path):
    """Load a file with this content."""

    def load(content, name="table.csv", coding="natural", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_dataset(path, ReadOptions(**options), coding=coding)

    return load
