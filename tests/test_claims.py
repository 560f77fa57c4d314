from pathlib import Path

import pytest

import symbolic_nbdpd as nb

FOLDER = Path(__file__).parent / "claims"
CLAIMS = nb.load_claims(*sorted(FOLDER.glob("*.toml")))
REFUSALS = (
    "can be read as",
    "may be a score",
    "contradict each other",
    "is an integer, so",
    "arithmetic on oo",
    "move one of its parameters",
    "in brackets of q alone|goes in define|cannot be defined",
)


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: f"{Path(claim.file).stem}/{claim.id}")
def test_verdict(claim):
    verdict = nb.check(claim)
    assert claim.accepts(verdict), str(verdict)
    assert "internal error" not in (verdict.reason or "")
    assert (verdict.witness is not None) == (verdict.verdict == "refuted")


@pytest.mark.parametrize("claim", nb.load_claims(FOLDER / "declined/once-wrong.toml"), ids=lambda claim: claim.id)
def test_what_is_declined_is_not_decided_wrongly(claim):
    if claim.note == "refused":
        with pytest.raises(nb.InputError, match="|".join(REFUSALS)):
            nb.check(claim)
    else:
        verdict = nb.check(claim)
        assert verdict.verdict == "undecided" or verdict.verdict == claim.expect == "proved"
        assert "internal error" not in (verdict.reason or "")
