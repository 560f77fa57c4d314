from pathlib import Path

import pytest

import symbolic_nbdpd as nb

CLAIMS = nb.load_claims(*sorted((Path(__file__).parent / "claims").glob("*.toml")))


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: f"{Path(claim.file).stem}/{claim.id}")
def test_verdict(claim):
    verdict = nb.check(claim)
    assert claim.accepts(verdict), str(verdict)
    assert "internal error" not in (verdict.reason or "")
    assert (verdict.witness is not None) == (verdict.verdict == "refuted")
