"""What the user asked for: the measure, the mixtures, and the values of their symbols."""

from collections.abc import Iterable, Mapping

from symbolic_nbdpd.defaults import GAMMA, P, Q, Z
from symbolic_nbdpd.errors import InputError, pointing_into, suggestion
from symbolic_nbdpd.mixtures.exact import Real, as_tree, constant, holds
from symbolic_nbdpd.mixtures.measures import Measure, alpha_divergence, entropy, kl
from symbolic_nbdpd.mixtures.mixture import Mixture, read_mixture
from symbolic_nbdpd.syntax.formulas import assumptions, formula
from symbolic_nbdpd.syntax.hypotheses import fixing
from symbolic_nbdpd.syntax.reading import read
from symbolic_nbdpd.terms.substitution import substitute
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node
from symbolic_nbdpd.theory.generators import NAMED, POSITIVE_POWER, Generator, read_generator

_PARAMETERS: dict[str, set[str]] = {"kl": set(), "alpha": {"alpha"}, "entropy": set()}


def read_number(given: object, name: str) -> Real:
    with pointing_into(str(given)):
        return constant(formula(str(given)), name)


def read_measure(spec: object, q: str, p: str | None, given: Mapping[str, object], assume: Iterable[str]) -> Measure:
    values, conditions = _values(given, assume)
    name = spec.strip() if isinstance(spec, str) and spec.strip() in _PARAMETERS else None
    generator = None if name else _generator(spec)
    needed = {GAMMA.value, *generator.parameters} if generator else _PARAMETERS[str(name)]
    trees = {symbol: as_tree(value) for symbol, value in values.items()}
    data = _mixture(Q.value, q, trees)
    model = data if p is None and name == "entropy" else _mixture(P.value, p, trees)
    if data.family is not model.family:
        families = f"q has {data.family.model.name} components and p has {model.family.model.name}"
        raise InputError(f"q and p must be of one family; {families}")
    _check_names(values, needed, data.symbols | model.symbols)
    for condition in (*conditions, *((POSITIVE_POWER, *generator.ranges) if generator else ())):
        _check_names(values, condition.symbols, values.keys())
        if not holds(condition, values):
            advice = "; the limit at gamma = 0 is a multiple of kl" if condition is POSITIVE_POWER else ""
            raise InputError(f"the values given do not meet {to_text(condition)}{advice}")
    if generator:
        from symbolic_nbdpd.mixtures.generated import Generated

        return Generated(generator, {symbol: values[symbol] for symbol in needed}, data, model)
    if name == "alpha":
        return alpha_divergence(data, model, values["alpha"])
    return kl(data, model) if name == "kl" else entropy(data)


def _generator(spec: object) -> Generator:
    if isinstance(spec, str) and spec.strip().isalpha() and spec.strip() not in (Z.value, *NAMED) and spec.isascii():
        known = [*_PARAMETERS, *NAMED]
        advice = suggestion(spec.strip(), known) or f"; use a formula in z, or one of {', '.join(known)}"
        raise InputError(f"there is no measure {spec.strip()!r}{advice}")
    return read_generator(to_text(spec.formula) if hasattr(spec, "formula") else spec)  # a divergence is refused


def _mixture(role: str, text: str | None, values: Mapping[str, Node]) -> Mixture:
    if text is None:
        raise InputError(f"give the mixture {role}")
    try:
        return read_mixture(text, values)
    except InputError as error:
        raise InputError(f"in {role}: {error.cause}", error.text, error.column) from None


def _values(given: Mapping[str, object], assume: Iterable[str]) -> tuple[dict[str, Real], list[Node]]:
    """The values of symbols, which may refer to each other, and the assumptions that fix none."""
    fixed: dict[str, Node] = {}
    for name, value in given.items():
        symbol = read(name)
        if symbol.op != "sym" or symbol.value in fixed:
            raise InputError(f"{name} is not a symbol that can be set, or is set twice")
        fixed[symbol.value] = formula(str(value))
    conditions = []
    for assumption in assumptions(assume):
        if (pair := fixing(assumption)) and pair[0] not in fixed:
            fixed[pair[0]] = pair[1]
        else:
            conditions.append(assumption)
    values: dict[str, Real] = {}
    while fixed:
        name = min(fixed, key=lambda name: len(fixed[name].symbols - values.keys()))
        values[name] = constant(substitute(fixed.pop(name), {k: as_tree(v) for k, v in values.items()}), name)
    return values, conditions


def _check_names(values: Mapping[str, Real], needed: Iterable[str], allowed: Iterable[str]) -> None:
    known = {*needed, *allowed}
    for name in sorted(values.keys() - known):
        raise InputError(f"{name} is given a value, but nothing here depends on it{suggestion(name, known)}")
    for name in sorted(set(needed) - values.keys()):
        raise InputError(f"{name} needs a value: --set {name}=VALUE, or the keyword {name} in Python")
