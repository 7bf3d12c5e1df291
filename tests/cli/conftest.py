import pytest
from click.testing import CliRunner

from mqsrun.cli import main


@pytest.fixture
def mqsrun(tmp_path, monkeypatch):
    """Run a command in an empty folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*args, code=0):
        result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
