"""`derive`, from Python and from the command line."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from symbolic_nbdpd.api.derivation import Derivation
from symbolic_nbdpd.api.divergences import ESTIMATOR, DivergenceDerivation
from symbolic_nbdpd.api.generators import GeneratorDerivation
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.arguments import Formulas, listed
from symbolic_nbdpd.syntax.formulas import assumptions
from symbolic_nbdpd.terms.tree import ZERO
from symbolic_nbdpd.theory.arbitrary import with_functions
from symbolic_nbdpd.theory.bridge.arguments import given_as_text
from symbolic_nbdpd.theory.constructions import FAMILIES
from symbolic_nbdpd.theory.divergences import read_divergence
from symbolic_nbdpd.theory.models import confined, parted, resolve
from symbolic_nbdpd.theory.settings import settled
from symbolic_nbdpd.typeset.sheet import Entry, Sheet


def derive(
    generator: object, assume: Formulas = (), family: str = "nb", *, functions: Formulas = (), symbols: Formulas = ()
) -> Derivation:
    """Everything that follows from a generator: a name, a formula in z, or a SymPy expression or `Lambda`.

    A text may use arbitrary `functions`, such as "phi(z)". Results are in the SymPy symbols that the arguments have,
    and in any further `symbols`, such as the caller's own p, q and gamma.

    An assumption such as `kappa == 2` sets a symbol. On the edge of a range, as `lambda2 == 0` and `gamma == 0` are,
    it is a limit. With the family "fdpd" or "holder", the formula is the v of (19) or the H of (22), and with
    "bregman" the G of <G(q) - G(p) - G'(p)*(q - p)>. A cross-entropy or divergence in brackets is taken as it is.

    >>> d = derive("z^kappa", assume=["kappa >= 1"])
    >>> d.text("cross_entropy")
    'kappa/gamma*norm(p, 1 + gamma)^kappa*(1 - 1/kappa - <q*p^gamma>/<p^(1 + gamma)>) + 1/gamma'
    """
    given = given_as_text(generator, assume, functions=listed(functions), beside=listed(symbols))
    spec = with_functions(given.generator, given.functions, given.assume, family)
    return _derivation(spec, given.assume, family, given.symbols)


def _derivation(
    spec: object, assume: Sequence[str], family: str, symbols: Mapping[str, Any] | None = None
) -> Derivation:
    """The paper's families have a derivation of their own."""
    if family not in list(FAMILIES.keys() - {"nb"}) and (divergence := read_divergence(spec, assume, family)):
        return DivergenceDerivation(divergence, symbols)
    return GeneratorDerivation(settled(spec, assume, family), family, symbols)


def requested(
    generator: str,
    assume: Sequence[str],
    family: str,
    what: str | None,
    steps: bool,
    model: str | None,
    support: str | None,
    functions: Sequence[str] = (),
    formula: str | None = None,
    parameter: str | None = None,
) -> tuple[Sheet, str]:
    """What `nbdpd derive` prints, and a remark on the generator if a formula printed alone would hide it."""
    spec, what = with_functions(generator, functions, assume, family), what and what.replace("-", "_")
    others, on_model = parted(assume, model, support)
    derivation = _derivation(spec, others, family)
    own = [] if model is None else _model_entries(derivation, model, support, on_model, formula, parameter)
    if not what:
        return derivation.sheet(derivation.entries(steps, limits=not own), steps, own), ""
    if chosen := [entry for entry in own if entry.key == what or entry.key.startswith(f"{what}_")]:
        named = [entry for entry in own if entry.key.startswith("where_") and entry not in chosen]
        return derivation.sheet([], own=named + chosen), derivation.remark(assume)
    derivation.require(what, *(entry.key for entry in own))
    if isinstance(derivation, GeneratorDerivation) and what in ESTIMATOR and (family, what) != ("nb", "psi"):
        derivation = derivation.estimator
    return derivation.alone(what, steps), derivation.remark(assume)


def _model_entries(
    derivation: Derivation,
    name: str,
    support: str | None,
    assume: list[str],
    formula: str | None,
    parameter: str | None,
) -> list[Entry]:
    from symbolic_nbdpd.stats.formulas.entries import model_entries
    from symbolic_nbdpd.stats.regression.entries import regression_entries
    from symbolic_nbdpd.theory.links import linked
    from symbolic_nbdpd.theory.predictors import read_formula

    if isinstance(derivation, GeneratorDerivation) and derivation.settings.gamma is ZERO and derivation.family == "nb":
        raise InputError("--model needs gamma > 0; at gamma = 0 every generator gives maximum likelihood")
    if formula is not None:
        link = linked(resolve(name, support, assume), parameter)
        return regression_entries(derivation.numeric("--model"), link, read_formula(formula))
    model, assumed = resolve(name, support), assumptions(assume)
    names = {*(model.parameters if model.typed else model.bounding)}  # a named model keeps its other letters
    held = [bound for bound in assumed if bound.symbols <= names]
    return model_entries(derivation.numeric("--model"), confined(model, held), assumed)
