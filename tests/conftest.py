import pytest

from symbolic_nbdpd import clock


@pytest.fixture(autouse=True)
def no_terminal(monkeypatch):
    """Output is wrapped to COLUMNS, which a terminal or a parallel run may have set."""
    monkeypatch.delenv("COLUMNS", raising=False)


@pytest.fixture(autouse=True)
def no_progress(monkeypatch):
    """What a command prints must not depend on the speed of the machine."""
    monkeypatch.setattr(clock, "PATIENCE", 1e6)
