from tests.cli.conftest import mqsrun  # noqa: F401
