"""`derive`, from Python and from the command line."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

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
from symbolic_nbdpd.theory.divergences import Divergence, read_divergence
from symbolic_nbdpd.theory.generators import POSITIVE_POWER, read_generator
from symbolic_nbdpd.theory.settings import settled
from symbolic_nbdpd.typeset import sheet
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
    if divergence := _divergence(spec, given.assume, family):
        return DivergenceDerivation(divergence, given.symbols)
    return GeneratorDerivation(settled(spec, given.assume, family), family, given.symbols)


def _divergence(spec: object, assume: Sequence[str], family: str) -> Divergence | None:
    """The paper's families have a derivation of their own."""
    return None if family in list(FAMILIES.keys() - {"nb"}) else read_divergence(spec, assume, family)


def requested(
    generator: str,
    assume: Sequence[str],
    family: str,
    what: str | None,
    steps: bool,
    model: str | None,
    support: str | None,
    functions: Sequence[str] = (),
) -> tuple[Sheet, str]:
    """What `nbdpd derive` prints, and a remark on the generator if a formula printed alone would hide it."""
    own: list[Entry] = []
    spec = with_functions(generator, functions, assume, family)
    what = what and what.replace("-", "_")
    if divergence := _divergence(spec, assume if model is None else (), family):
        if model is not None:
            raise InputError("--model needs a generator phi; nbdpd efficiency takes any divergence")
        return DivergenceDerivation(divergence).requested(what)
    if model is None:
        derivation = GeneratorDerivation(settled(spec, assume, family), family)
        if what in ESTIMATOR and family != "nb":
            return derivation.estimator.requested(what)
    else:
        derivation, own = _with_model(spec, assume, family, model, support)
    if not what:
        return derivation.sheet(derivation.entries(steps, limits=not own), steps, own), ""
    head = derivation.entry("generator")
    chosen = [entry for entry in own if entry.key == what or entry.key.startswith(f"{what}_")]
    if chosen:
        named = [entry for entry in own if entry.key.startswith("where_") and entry not in chosen]
        shown = derivation.sheet([], own=named + chosen)
    else:
        derivation.require(what, *(entry.key for entry in own))
        derivation.tree(what)
        before = takewhile(lambda entry: entry.key != what, derivation.entries(steps, limits=False) if steps else ())
        shown = derivation.sheet([*before, derivation.entry(what, steps)], steps)
    known = {POSITIVE_POWER, *assumptions(assume), *(read_generator(spec).ranges)}
    is_plain = head.facts["admissible"] and known.issuperset(head.conditions)
    return shown, "" if is_plain else f"For {', '.join(map(sheet.plain, head.conditions))}. {head.note}"


def _with_model(
    generator: object, assume: Sequence[str], family: str, name: str, support: str | None
) -> tuple[GeneratorDerivation, list[Entry]]:
    from symbolic_nbdpd.stats.entries import model_entries
    from symbolic_nbdpd.theory.models import resolve

    parameters = set(resolve(name, support).parameters)
    relations = assumptions(assume)
    on_model = [bound for bound in relations if bound.symbols & parameters]
    others = [sheet.plain(bound) for bound in relations if bound not in on_model]
    derivation = GeneratorDerivation(settled(generator, others, family), family)
    if derivation.settings.gamma is ZERO:
        raise InputError("--model needs gamma > 0; at gamma = 0 every generator gives maximum likelihood")
    model = resolve(name, support, map(sheet.plain, on_model))
    return derivation, model_entries(derivation.generator_for("--model"), model, on_model)
