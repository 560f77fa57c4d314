import pytest


@pytest.fixture(autouse=True)
def no_terminal(monkeypatch):
    """Output is wrapped to COLUMNS, which a terminal or a parallel run may have set."""
    monkeypatch.delenv("COLUMNS", raising=False)
