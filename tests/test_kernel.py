"""The proof search on its own. In a real check a witness is sought first, and would hide an unsound rule."""

from contextlib import suppress
from pathlib import Path

import pytest

import symbolic_nbdpd as nb
from symbolic_nbdpd.claims.setting import Setting
from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.search import deciding, inequalities, kernel
from symbolic_nbdpd.syntax.formulas import assumptions
from symbolic_nbdpd.terms.tree import Node
from symbolic_nbdpd.verdicts import Verdict

FILES = sorted((Path(__file__).parent / "claims").glob("*.toml"))


def false_claims():
    """The refuted relations; and the true inequalities, none of them an identity, as equations and turned round."""
    for claim in nb.load_claims(*FILES):
        if claim.expect == "refuted" or (claim.expect == "proved" and Path(claim.file).stem == "inequalities"):
            reading = Setting(claim).read(claim.statement)
            op, kind = reading.meaning.op, reading.meaning.value
            if op == "rel" and (claim.expect == "refuted" or kind != "=="):
                for wrong in [kind] if claim.expect == "refuted" else ["==", "<=" if kind[0] == ">" else ">="]:
                    yield pytest.param(
                        Node("rel", reading.meaning.args, wrong), reading.facts, id=f"{claim.id} {wrong}"
                    )


@pytest.fixture(autouse=True)
def blind(monkeypatch):
    monkeypatch.setattr(inequalities, "_seen_false", lambda *_: False)


def proved(claim, facts):
    domain = deciding.Problem(claim, facts).domain
    domain.ledger.allow(12_000)
    with suppress(Undecided):
        return isinstance(kernel.prove(deciding.outside(claim), domain, thorough=True), Verdict)
    return False


def test_the_search_can_succeed_blind():
    claim, *facts = assumptions(["cosh(x) >= 1 + x^2/2", "x > 0"])
    assert proved(claim, facts)


@pytest.mark.parametrize(("claim", "facts"), list(false_claims()))
def test_nothing_false_is_proved(claim, facts):
    assert not proved(claim, facts)
