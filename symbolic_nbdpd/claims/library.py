"""The theorems that come with the package. Each is proved when a claim first needs it."""

from functools import cache

from symbolic_nbdpd.claims.attempts import Attempt
from symbolic_nbdpd.claims.claim import Theorem
from symbolic_nbdpd.claims.files import Citations, load_files, paper_files
from symbolic_nbdpd.deduction.criteria import Criteria
from symbolic_nbdpd.deduction.following import Failure
from symbolic_nbdpd.deduction.lemmas import Lemma
from symbolic_nbdpd.errors import Undecided

MAX_KEPT = 200
_kept: dict[Theorem, Lemma] = {}


def keep(theorem: Theorem, lemma: Lemma) -> None:
    """Spare this process a proof of a theorem that it, or another of the same run, has proved."""
    if len(_kept) < MAX_KEPT:
        _kept[theorem] = lemma


@cache
def _citations() -> Citations:
    return Citations(load_files([path for path in paper_files() if path.name.startswith("theorems")]))


def proved(name: str) -> Lemma:
    theorem = _citations().resolve(name, "")
    assert isinstance(theorem, Theorem)
    if theorem not in _kept:
        attempt = Attempt(theorem, {cited: proved(cited) for cited in _citations().cited_by(theorem)})
        attempt.prepare()
        try:
            _kept[theorem] = Lemma(attempt.proof(attempt.conclusion, theorem.proof), attempt.read.functions)
        except Failure as failure:
            raise Undecided(f"the theorem {name} was not proved: {failure.reason}") from None
    return _kept[theorem]


CRITERIA = Criteria(proved)
