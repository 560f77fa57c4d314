"""The Python twins of `nbdpd check`, `verify` and `identify`."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from os import PathLike
from time import perf_counter

from symbolic_nbdpd.claims import DEFAULT_TIMEOUT, worker
from symbolic_nbdpd.claims.claim import Claim
from symbolic_nbdpd.claims.files import Paths, load_files, path_of
from symbolic_nbdpd.claims.verification import Result, Verification
from symbolic_nbdpd.errors import InputError, Undecided
from symbolic_nbdpd.syntax.arguments import Texts, text_of, texts
from symbolic_nbdpd.verdicts import Identification, Verdict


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
    if not isinstance(model, str | None):
        raise InputError(f"a model is given by its name, not by {type(model).__name__}")
    own = claim if isinstance(claim, Claim) else Claim(text_of(claim))
    claim = replace(
        own,
        assume=own.assume + texts(assume),
        define=own.define + texts(define),
        functions=own.functions + texts(functions),
        model=model or own.model,
        tex=str(path_of(tex).absolute()) if tex else own.tex,
    )
    start = perf_counter()
    try:
        return worker.run("judge", claim, seconds(timeout))
    except Undecided as why:
        return Verdict(
            "undecided", reason=str(why), id=claim.id, read_as=claim.statement, seconds=perf_counter() - start
        )


def result_of(claim: Claim, timeout: float = DEFAULT_TIMEOUT, assume: Texts = ()) -> Result:
    """The outcome for a claim of a file. Bad input is recorded, so that the other claims are still decided."""
    try:
        return Result(claim, check(claim, assume, timeout=timeout))
    except InputError as error:
        placed = InputError(f"{claim.file}: claim {claim.id}: {error.cause}", error.text, error.column)
        return Result(
            claim, Verdict("undecided", reason=f"bad input: {error}", id=claim.id, read_as=claim.statement), placed
        )


def verify(*files: Paths, assume: Texts = (), timeout: float = DEFAULT_TIMEOUT) -> Verification:
    """Decide every claim of these files, or else of the paper. Bad input raises `InputError`."""
    loaded, results, assume, timeout = tuple(load_files(files)), [], texts(assume), seconds(timeout)
    for claim in (claim for file in loaded for claim in file.claims):
        results.append(result_of(claim, timeout, assume))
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
    claim = Claim(text_of(formula), texts(assume), texts(define), texts(functions))
    try:
        return worker.run("identified", claim, seconds(timeout))
    except Undecided as why:
        return Identification(None, None, Verdict("undecided", reason=str(why), read_as=claim.statement))


def seconds(timeout: object) -> float:
    """The time allowed for one claim."""
    if not isinstance(timeout, Real) or not 0 < float(timeout) <= 1e6:
        raise InputError(f"the timeout is a number of seconds above 0 and at most 1e6, not {timeout!r}")
    return float(timeout)
