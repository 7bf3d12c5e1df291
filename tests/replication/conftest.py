from tests.report.conftest import undrawn  # noqa: F401
