"""`derive`, and the `Derivation` that users hold. SymPy is imported only when one of its expressions is asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from symbolic_nbdpd import search
from symbolic_nbdpd.arrangement.arrange import arranged
from symbolic_nbdpd.arrangement.layout import length
from symbolic_nbdpd.defaults import GAMMA, Z
from symbolic_nbdpd.errors import InputError, Undecided, suggestion
from symbolic_nbdpd.search.deciding import refute
from symbolic_nbdpd.syntax.arguments import Formulas, listed
from symbolic_nbdpd.syntax.formulas import assumptions
from symbolic_nbdpd.terms.derivative import derivative
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.tree import INFINITY, ZERO, Node, bare, relation, symbol, walk
from symbolic_nbdpd.theory.admissibility import admissibility
from symbolic_nbdpd.theory.algebra import Algebra
from symbolic_nbdpd.theory.arbitrary import with_functions
from symbolic_nbdpd.theory.bridge.arguments import given_as_text
from symbolic_nbdpd.theory.constructions import FAMILIES
from symbolic_nbdpd.theory.generators import POSITIVE_POWER, Generator, read_generator
from symbolic_nbdpd.theory.legend import letters
from symbolic_nbdpd.theory.settings import Settled, settled, tending
from symbolic_nbdpd.theory.working import LIMITS, LINES, Line, for_function, has_kink_at_one, requirements
from symbolic_nbdpd.typeset import sheet
from symbolic_nbdpd.typeset.latex import to_latex
from symbolic_nbdpd.typeset.sheet import Entry, Sheet
from symbolic_nbdpd.verdicts import witness_rows

if TYPE_CHECKING:
    import sympy

_REMARK_STEPS = 30_000  # of the prover, for the conditions of a family: nbdpd check can be asked to try harder


def derive(
    generator: object, assume: Formulas = (), family: str = "nb", *, functions: Formulas = (), symbols: Formulas = ()
) -> Derivation:
    """Everything that follows from a generator: a name, a formula in z, or a SymPy expression or `Lambda`.

    A text may use arbitrary `functions`, such as "phi(z)". Results are in the SymPy symbols that the arguments have,
    and in any further `symbols`, such as the caller's own p, q and gamma.

    An assumption such as `kappa == 2` sets a symbol. On the edge of a range, as `lambda2 == 0` and `gamma == 0` are,
    it is a limit. With the family "fdpd" or "holder", the formula is the v of (19) or the H of (22).

    >>> d = derive("z^kappa", assume=["kappa >= 1"])
    >>> d.text("cross_entropy")
    'kappa/gamma*norm(p, 1 + gamma)^kappa*(1 - 1/kappa - <q*p^gamma>/<p^(1 + gamma)>) + 1/gamma'
    """
    if family not in list(FAMILIES):
        raise InputError(f"there is no family {family!r}; use {', '.join(FAMILIES)}")
    given = given_as_text(generator, assume, functions=listed(functions), beside=listed(symbols))
    spec = with_functions(given.generator, given.functions, given.assume, family)
    return Derivation(settled(spec, given.assume, family), family, given.symbols)


def _expression(what: str, doc: str) -> Any:
    def expression(self: Derivation) -> sympy.Expr:
        return self.expression(what)

    return property(expression, doc=doc)


class Derivation:
    """The formulas of one generator, each derived when it is first asked for, and proved equal to its definition."""

    phi = _expression("generator", "The generator, as a SymPy expression in z.")
    cross_entropy = _expression("cross_entropy", "d(q, p), equation (10) with phi(1) as its constant.")
    divergence = _expression("divergence", "D(q, p) = d(q, p) - d(q, q), equation (12).")
    entropy = _expression("entropy", "d(q, q).")
    psi = _expression("psi", "The estimating function, with the sign and scale of Appendix E.")
    redescending_limit = _expression("redescending_limit", "psi where p^gamma and p^gamma*s have vanished.")

    def __init__(self, settings: Settled, family: str = "nb", symbols: Mapping[str, Any] | None = None) -> None:
        self.settings, self.family = settings, family
        self.symbols = dict(symbols or {})  # the caller's SymPy symbols and functions, by their names in the texts
        self._trees: dict[str, Node] = {}
        self._forms: dict[str, Node] = {}

    @property
    def _lines(self) -> dict[str, Line]:
        return {key: line for key, line in (LINES | LIMITS).items() if self.family == "nb" or not line.nb_only}

    @property
    def generator(self) -> Generator:
        return self.settings.generator

    @property
    def conditions(self) -> tuple[str, ...]:
        """The ranges of the parameters for which the formulas hold."""
        return tuple(map(sheet.plain, self.settings.ranges))

    def _require(self, what: str, *others: str) -> None:
        """Refuse a name that is no formula's. The advice draws on the `others` too."""
        if what not in list(self._lines):
            known = dict.fromkeys([*self._lines, *others])
            advice = suggestion(str(what), known) or f"; use {', '.join(known)}"
            where = "" if self.family == "nb" else f" in the family {self.family}"
            raise InputError(f"there is no formula called {what!r}{where}{advice}")

    def tree(self, what: str) -> Node:
        """A formula by its name: one of the attributes, a step, or a limit such as "divergence_limit"."""
        self._require(what)
        if what not in self._trees:
            self._trees[what] = self._derived(what)
        return self._trees[what]

    def expression(self, what: str) -> sympy.Expr:
        """A formula in SymPy, in the caller's symbols. A letter for which none was given is a plain symbol."""
        from symbolic_nbdpd.syntax.symbolic import to_sympy

        return to_sympy(self.tree(what), own=self.symbols)

    def text(self, what: str) -> str:
        """A formula in the plain notation."""
        return sheet.plain(self.tree(what))

    def latex(self, what: str) -> str:
        """A formula in LaTeX, as a paper would print it."""
        return to_latex(self.tree(what))

    def _derived(self, what: str) -> Node:
        gamma = self.settings.gamma
        if what not in LIMITS:
            form = self._form(what)
            return self._at_zero_power(form) if gamma is ZERO and what != "generator" else form
        if gamma not in (None, ZERO):
            raise InputError(f"gamma is set to {sheet.plain(gamma or ZERO)}, so it cannot tend to 0")
        quantity = what.removesuffix("_limit")
        form = self._form(quantity) if gamma else self.tree(quantity)
        return self._at_zero_power(form / GAMMA if quantity == "psi" else form)

    def _form(self, what: str) -> Node:
        """A formula for positive gamma."""
        if what not in self._forms:
            self._forms[what] = self._new_form(what)
        return self._forms[what]

    def _new_form(self, what: str) -> Node:
        settings, general = self.settings, self._lines[what].build(self.family)
        if what == "generator" and not settings.approached and not self.generator.fixed:
            return bare(self.generator.phi)
        ranges = (*settings.ranges, relation(Z, ">", 0)) if Z.value in general.symbols else settings.ranges

        def instance(generator: Generator, facts: tuple[Node, ...]) -> Node:
            phi = settings.with_power(generator.phi)
            return for_function(settings.with_power(general), phi, FAMILIES[self.family], facts)

        form = instance(self.generator, ranges)
        if settings.approached:
            before = instance(settings.source, (*map(settings.with_power, settings.source.ranges), *ranges))
            if not search.holds(relation(settings.limit_of(before), "==", form), ranges):
                raise Undecided(f"the limit of the {what} was not proved to be that of the generator's limit")
        return form

    def _at_zero_power(self, form: Node) -> Node:
        """The limit as gamma tends to 0. Where it is shorter so, the slope at 1 stands as a factor, as in (13)."""
        if has_kink_at_one(self.generator.phi):
            raise Undecided("the generator is not smooth at z = 1, so the limit in gamma is not taken")
        ranges = self.settings.ranges
        value = search.normal_form(tending(form, GAMMA.value, 0, ranges), ranges)
        if INFINITY in walk(value):
            return value
        slope = substitute(bare(derivative(self.generator.phi, Z)), {Z.value: 1, GAMMA.value: 0})
        forms = [arranged(value, ranges)]
        if "fn" in slope.ops and search.holds(relation(slope, "!=", 0), ranges):
            forms.append(arranged(slope * search.normal_form(value / slope, ranges), ranges))
        return min(forms, key=length)

    def steps(self) -> Sheet:
        """The derivation with its algebra, as `nbdpd derive --steps` prints it. It has `latex()` and `to_json()`."""
        return self._sheet(self.entries(steps=True), steps=True)

    @property
    def letters(self) -> dict[str, str]:
        """What each letter of the formulas means."""
        return {sheet.plain(each.sign): each.described(sheet.plain) for each in self._sheet(self.entries()).letters}

    def _sheet(self, entries: list[Entry], steps: bool = False, own: Sequence[Entry] = ()) -> Sheet:
        """Some of the formulas, then a model's `own`, and the letters of both."""
        if steps:
            entries = list(map(Algebra(self.settings, self.family, self._form).worked, entries))
        return Sheet([*entries, *own], letters([*entries, *own], self.settings, self.family))

    def entries(self, steps: bool = False, limits: bool = True) -> list[Entry]:
        """The formulas with their titles, in the order of the derivation; with `steps`, the working too."""
        wanted = [key for key, line in self._lines.items() if steps or not line.is_step]
        if self.settings.gamma is not None or not limits:
            wanted = [key for key in wanted if key not in LIMITS or (key, self.settings.gamma) == ("psi_limit", ZERO)]
        return [self.entry(key, steps) for key in wanted]

    def entry(self, what: str, steps: bool = False) -> Entry:
        """One formula with its title. A limit at gamma = 0 that was not asked for and is not found has only a note."""
        line: Line = self._lines.get(what, LINES["generator"])
        names = line.names(self.family, steps and self.settings.gamma is None)
        try:
            value = self.tree(what)
        except (Undecided, InputError) as error:
            if what not in LIMITS or what not in self._lines:
                raise
            return Entry(what, line.title, names, None, note=f"Not found: {error}.")
        if what != "generator":
            return Entry(what, line.title, names, value, note=line.note)
        valid, note = self._validity()
        fixed = [relation(symbol(name), "==", value) for name, value in self.generator.fixed]
        limits = [f"{name} tends to {sheet.plain(point)}" for name, point in self.settings.approached]
        if self.settings.gamma is ZERO:
            limits.append("gamma tends to 0")
        if limits:
            note += f" The formulas are limits as {', and then '.join(limits)}."
        return Entry(what, line.title, names, value, (*self.settings.ranges, *fixed), note, {"admissible": valid})

    def _validity(self) -> tuple[bool | None, str]:
        if self.generator.is_arbitrary:
            needs = "is strictly increasing and convex" if self.family == "nb" else "meets the conditions of its family"
            return None, f"The formulas hold for any such function, and give a divergence if it {needs}."
        if self.family == "nb":
            found = admissibility(self.generator)
            if found.proved:
                return True, "Proved strictly increasing and convex there."
            return None, f"Not proved to be strictly increasing and convex: {found.reason}."
        ranges = (*self.settings.ranges, relation(Z, ">", 0))
        for name, requirement in requirements(self.settings.with_power(self.generator.phi), self.family).items():
            if search.holds(claim := self.settings.with_power(requirement), ranges, _REMARK_STEPS):
                continue
            if witness := refute(claim, ranges).witness:
                where = "; ".join(row for _, row in witness_rows(witness))
                return False, f"This is no divergence on the whole range. It needs that {name}, which fails: {where}."
            return None, f"It is a divergence if {name}, which was not proved."
        return True, "Proved to meet the conditions of its family there."

    def _generator_for(self, purpose: str) -> Generator:
        if self.family != "nb":
            raise InputError(f"{purpose} needs a generator phi, not the family {self.family}")
        if self.generator.is_arbitrary:
            raise InputError(f"{purpose} needs a formula for the generator, not an arbitrary function")
        return self.generator

    def lambdify(self, what: str = "divergence", backend: str = "numpy") -> Callable[..., Any]:
        """A quantity as a function of arrays of masses, in "numpy" or "mpmath".

        >>> round(float(derive("dp").lambdify("divergence")([0.5, 0.5], [0.25, 0.75], gamma=1)), 12)
        0.125
        """
        from symbolic_nbdpd.codegen.numeric import lambdify

        return lambdify(self._generator_for("lambdify"), what, backend)

    def objective(self, model: Any, support: Any = None, assume: Formulas = ()) -> Any:
        """The function from data and parameters to the empirical cross-entropy, its gradient and its Hessian.

        The model is a name, or a density in x with its `support` and the ranges to `assume` of its parameters.
        """
        from symbolic_nbdpd.stats.objective import objective
        from symbolic_nbdpd.theory.models import resolve

        given = given_as_text(None, assume, model=model, support=support)
        return objective(self._generator_for("objective"), resolve(given.model, given.support, given.assume))

    def __str__(self) -> str:
        return repr(self._sheet(self.entries()))

    def __repr__(self) -> str:
        return f"<Derivation of {FAMILIES[self.family]}(z) = {self.text('generator')}>"

    def _repr_latex_(self) -> str:
        return sheet.as_notebook(self.entries())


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
    if model is None:
        derivation = derive(spec, assume, family)
    else:
        derivation, own = _with_model(spec, assume, family, model, support)
    if not what:
        return derivation._sheet(derivation.entries(steps, limits=not own), steps, own), ""
    what, head = what.replace("-", "_"), derivation.entry("generator")
    chosen = [entry for entry in own if entry.key == what or entry.key.startswith(f"{what}_")]
    if chosen:
        named = [entry for entry in own if entry.key.startswith("where_") and entry not in chosen]
        shown = derivation._sheet([], own=named + chosen)
    else:
        derivation._require(what, *(entry.key for entry in own))
        derivation.tree(what)
        before = takewhile(lambda entry: entry.key != what, derivation.entries(steps, limits=False) if steps else ())
        shown = derivation._sheet([*before, derivation.entry(what, steps)], steps)
    known = {POSITIVE_POWER, *assumptions(assume), *(read_generator(spec).ranges)}
    is_plain = head.facts["admissible"] and known.issuperset(head.conditions)
    return shown, "" if is_plain else f"For {', '.join(map(sheet.plain, head.conditions))}. {head.note}"


def _with_model(
    generator: object, assume: Sequence[str], family: str, name: str, support: str | None
) -> tuple[Derivation, list[Entry]]:
    from symbolic_nbdpd.stats.entries import model_entries
    from symbolic_nbdpd.theory.models import resolve

    parameters = set(resolve(name, support).parameters)
    relations = assumptions(assume)
    on_model = [bound for bound in relations if bound.symbols & parameters]
    derivation = derive(generator, [sheet.plain(bound) for bound in relations if bound not in on_model], family)
    if derivation.settings.gamma is ZERO:
        raise InputError("--model needs gamma > 0; at gamma = 0 every generator gives maximum likelihood")
    model = resolve(name, support, map(sheet.plain, on_model))
    return derivation, model_entries(derivation._generator_for("--model"), model, on_model)
