"""The Python twins of `nbdpd check`, `verify` and `identify`."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from os.path import abspath
from time import perf_counter

from symbolic_nbdpd.claims import DEFAULT_TIMEOUT, worker
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.files import load_files
from symbolic_nbdpd.claims.verification import Result, Verification
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.verdicts import Identification, Verdict

Texts = Iterable[str] | str


def check(
    claim: object,
    assume: Texts = (),
    define: Texts = (),
    *,
    functions: Texts = (),
    model: str | None = None,
    tex: str | PathLike[str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Verdict:
    """Decide a claim: text, a SymPy relation, or one from `load_claims`. Bad input raises `InputError`.

    >>> check("lim(divergence(z), gamma -> 0) == <q*log(q/p)>", assume=["gamma > 0"]).verdict
    'proved'
    """
    if not isinstance(claim, Claim):
        claim = Claim(
            _text(claim), _texts(assume), _texts(define), _texts(functions), model, abspath(tex) if tex else None
        )
    start = perf_counter()
    try:
        return worker.run("judge", claim, timeout)
    except Undecided as why:
        return Verdict(
            "undecided", reason=str(why), id=claim.id, read_as=claim.statement, seconds=perf_counter() - start
        )


def result_of(claim: Claim, timeout: float = DEFAULT_TIMEOUT) -> Result:
    """The outcome for a claim of a file. Bad input is recorded, so that the other claims are still decided."""
    try:
        return Result(claim, check(claim, timeout=timeout))
    except InputError as error:
        placed = InputError(f"{claim.file}: claim {claim.id}: {error.cause}", error.text, error.column)
        return Result(
            claim, Verdict("undecided", reason=f"bad input: {error}", id=claim.id, read_as=claim.statement), placed
        )


def verify(*files: str | PathLike[str], timeout: float = DEFAULT_TIMEOUT) -> Verification:
    """Decide every claim of these files, or else of the paper. Bad input raises `InputError`."""
    loaded, results = tuple(load_files(files)), []
    for claim in (claim for file in loaded for claim in file.claims):
        results.append(result_of(claim, timeout))
        if error := results[-1].error:
            raise error
    return Verification(loaded, tuple(results))


def identify(
    formula: object, assume: Texts = (), define: Texts = (), *, functions: Texts = (), timeout: float = DEFAULT_TIMEOUT
) -> Identification:
    """Whether a cross-entropy reduces to M-estimation, and a generator that gives an equivalent one.

    >>> identify("log(<p^(1+gamma)>) - (1+gamma)/gamma*log(<q*p^gamma>)").generator
    'z'
    """
    claim = Claim(_text(formula), _texts(assume), _texts(define), _texts(functions))
    try:
        return worker.run("identified", claim, timeout)
    except Undecided as why:
        return Identification(None, None, Verdict("undecided", reason=str(why), read_as=claim.statement))


def _texts(given: Texts | None) -> tuple[str, ...]:
    return tuple(
        map(
            _text,
            given if isinstance(given, Iterable) and not isinstance(given, str) else [given] * (given is not None),
        )
    )


def _text(given: object) -> str:
    if isinstance(given, str):
        return given
    from symbolic_nbdpd.calculus.symbolic import from_sympy
    from symbolic_nbdpd.notation.text import to_text

    return to_text(from_sympy(given))
