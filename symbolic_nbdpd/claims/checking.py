"""The Python twins of `nbdpd check`, `verify` and `identify`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike

from symbolic_nbdpd.claims import DEFAULT_TIMEOUT, worker
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.files import ClaimFile, Paths, load_files, path_of
from symbolic_nbdpd.claims.outcomes import Result, TheoremResult
from symbolic_nbdpd.claims.running import outcomes_of, verdict_on
from symbolic_nbdpd.claims.slips import refuse_slips
from symbolic_nbdpd.claims.verification import Verification
from symbolic_nbdpd.errors import InputError, Undecided, suggestion
from symbolic_nbdpd.syntax.arguments import Texts, text_of, texts
from symbolic_nbdpd.syntax.declarations import SORTS, Declarations
from symbolic_nbdpd.verdicts import Identification, Verdict


def check(
    claim: object,
    assume: Texts = (),
    define: Texts = (),
    *,
    functions: Texts = (),
    model: str | None = None,
    tex: str | PathLike[str] | None = None,
    densities: Texts | None = None,
    scores: Mapping[str, str] | None = None,
    measures: Texts | None = None,
    variables: Texts | None = None,
    reals: Texts | None = None,
    integers: Texts | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    explain: bool = False,
) -> Verdict:
    """Decide a claim: text, a SymPy relation, or one from `load_claims`. Bad input raises `InputError`.

    With `explain`, the verdict has an `explanation`: the proof, the witness, or where the proof stopped.

    >>> check("lim(divergence(z), gamma -> 0) == <q*log(q/p)>", assume=["gamma > 0"]).verdict
    'proved'
    """
    sorts = dict(zip(SORTS, (densities, scores, measures, variables, reals, integers), strict=True))
    claim = claim_of(claim, assume, define, functions, model, tex, sorts)
    verdict = verdict_on(claim, seconds(timeout))
    return replace(verdict, explanation=verdict.explain()) if explain else verdict


def claim_of(
    claim: object,
    assume: Texts = (),
    define: Texts = (),
    functions: Texts = (),
    model: str | None = None,
    tex: str | PathLike[str] | None = None,
    sorts: Mapping[str, object] | None = None,
) -> Claim:
    """The claim that the arguments of `check` describe."""
    if not isinstance(model, str | None):
        raise InputError(f"a model is given by its name, not by {type(model).__name__}")
    for key in sorted((sorts or {}).keys() - SORTS.keys()):
        raise InputError(f"there is no keyword {key}{suggestion(key, SORTS)}")
    own = claim if isinstance(claim, Claim) else Claim(text_of(claim))
    return replace(
        own,
        assume=own.assume + texts(assume),
        define=own.define + texts(define),
        functions=own.functions + texts(functions),
        model=model or own.model,
        tex=str(path_of(tex).absolute()) if tex else own.tex,
        declared=own.declared + Declarations.of(sorts or {}),
    )


def results_of(
    files: Sequence[ClaimFile], assume: Texts, timeout: float, others: Iterable[str] = ()
) -> Iterator[Result | TheoremResult]:
    """The outcome for each claim and theorem. Each assumption must bear on a claim, or on the `others`."""
    assume, timeout = texts(assume), seconds(timeout)
    if assume and not (claims := [claim for file in files for claim in file.claims]) and not others:
        raise InputError("a further assumption is for claims, and there are none; a theorem has its own, under given")
    refuse_slips(claims if assume else (), assume, timeout, others)
    return outcomes_of(files, assume, timeout)


def verify(*files: Paths, assume: Texts = (), timeout: float = DEFAULT_TIMEOUT) -> Verification:
    """Decide every claim and theorem of these files, or else of the paper. Bad input raises `InputError`."""
    return verified(load_files(files), assume, timeout)


def verified(files: Sequence[ClaimFile], assume: Texts, timeout: float, others: Iterable[str] = ()) -> Verification:
    """All of `results_of`. The first bad input in the files is raised."""
    found = Verification.of(files, results_of(files, assume, timeout, others))
    for error in found.errors:
        raise error
    return found


def identify(
    formula: object,
    assume: Texts = (),
    define: Texts = (),
    *,
    functions: Texts = (),
    timeout: float = DEFAULT_TIMEOUT,
    **sorts: object,
) -> Identification:
    """Whether a cross-entropy reduces to M-estimation, and a generator that gives an equivalent one.

    The further keywords are the declarations of `check`. Of two declared densities, the first is the data's.

    >>> identify("log(<p^(1+gamma)>) - (1+gamma)/gamma*log(<q*p^gamma>)").generator
    'z'
    """
    claim = claim_of(formula, assume, define, functions, sorts=sorts)
    try:
        return worker.run("judging.identified", claim, timeout=seconds(timeout))
    except Undecided as why:
        return Identification(None, None, Verdict("undecided", reason=str(why), read_as=claim.statement))


def seconds(timeout: object) -> float:
    """The time allowed for one claim."""
    if not isinstance(timeout, Real) or not 0 < float(timeout) <= 1e6:
        raise InputError(f"the timeout is a number of seconds above 0 and at most 1e6, not {timeout!r}")
    return float(timeout)
