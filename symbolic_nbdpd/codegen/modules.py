"""Stand-alone modules for NumPy, JAX, PyTorch and R: the formulation, a generator's pieces, and a vocabulary."""

import textwrap
from collections.abc import Collection, Iterable, Sequence

from symbolic_nbdpd.codegen import rlang, source
from symbolic_nbdpd.codegen.exact_printer import identifiers
from symbolic_nbdpd.codegen.model_code import model_code
from symbolic_nbdpd.codegen.pieces import Pieces, pieces
from symbolic_nbdpd.codegen.printer import Printer
from symbolic_nbdpd.codegen.specialising import class_loss, is_curved
from symbolic_nbdpd.defaults import GAMMA, X
from symbolic_nbdpd.errors import InputError, Undecided, suggestion
from symbolic_nbdpd.syntax.formulas import assumptions, formula
from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.terms.tree import Node
from symbolic_nbdpd.theory.bridge.arguments import given_as_text
from symbolic_nbdpd.theory.generators import Generator
from symbolic_nbdpd.theory.models import Model, require_apart, resolve
from symbolic_nbdpd.theory.settings import settled

LANGUAGES = {"numpy": "NumPy", "jax": "JAX", "torch": "PyTorch", "r": "base R"}
_DIFFERENTIATING = {"jax", "torch"}
_ARGUMENTS = {"weights", "logits", "labels", "average", "axis", "ignore_index", "class_weights"}
# Each piece of phi, and the relative error at which a module is refused. A chord is at its worst between close ends,
# where the formulation does without it.
_PIECES = {"_slope": ("first derivative", 1e-11), "_curvature": ("second derivative", 1e-11), "_chord": ("chord", 1e-9)}
_R_BARRED = {*rlang.KEYWORDS, *rlang.RENAMED}

_HEADER = """\
The norm-based Bregman density-power divergence for {library}. Written by `nbdpd emit`.

    phi(z) = {phi}
    for {ranges}

With <f> the sum of weights*f, A = <p^(1+gamma)>, B = <q*p^gamma>, N = A^(1/(1+gamma)), and M the same norm of q:

    cross_entropy = -(phi(N) - phi(1))/gamma - phi'(N)*(B - A)/(gamma*N^gamma)
    divergence    = cross_entropy + (phi(M) - phi(1))/gamma

The code computes these in a form that keeps its digits as gamma -> 0 and q -> p, and gives the limit at gamma = 0.
{layout}
Masses are scaled to sum to 1; they, and the ranges above, are not checked."""
_LAYOUT = "A distribution lies on the last axis, and all else broadcasts."
_R_LAYOUT = "A distribution is a vector, or a row of a matrix."

_PUBLIC = {
    "divergence": '''\
def divergence(q, p, {values}, weights=1):
    """The divergence of the model p from the data q. On a grid, q and p are densities and `weights` the cells."""
    return _of_masses(_divergence, q, p, weights, {packed})''',
    "cross_entropy": '''\
def cross_entropy(q, p, {values}, weights=1):
    """The cross-entropy of the model p against the data q."""
    return _of_masses(_cross_entropy, q, p, weights, {packed})''',
    "loss_from_logits": '''\
def loss_from_logits(logits, labels, {values}, average=True, axis=-1, ignore_index=-100, class_weights=None):
    """The cross-entropy of softmax(logits) against labels: classes from {first}, or masses shaped like logits.

    The classes lie on `axis`. The mean leaves out labels equal to `ignore_index`, and is weighted by `class_weights`.
    """
    return _of_logits(logits, labels, {packed}, average, axis, ignore_index, class_weights)''',
    "binary_loss_from_logits": '''\
def binary_loss_from_logits(logits, labels, {values}, average=True, ignore_index=-100, class_weights=None):
    """The cross-entropy of sigmoid(logits) against labels of the same shape: 0, 1, or the probability of 1."""
    return _of_binary_logits(logits, labels, {packed}, average, ignore_index, class_weights)''',
}
_PUBLIC_WITH_MODEL = {
    "loss": '''\
def loss(x, {model}, {values}):
    """The cross-entropy against each observation. Its mean is what an estimate minimises."""
    return _squeezed(_of_points(_loss, (x, {model}), {packed}))''',
    "gradient": '''\
def gradient(x, {model}, {values}):
    """The derivatives of each observation's loss in ({model}), {where}."""
    return _of_points(_gradient, (x, {model}), {packed})''',
    "psi": '''\
def psi(x, {model}, {values}):
    """The estimating function: the gradient times gamma*N^(1+2*gamma). At gamma = 0 it is 0; use `gradient` there."""
    return _of_points(_model_psi, (x, {model}), {packed})''',
}


def emitted(
    spec: object,
    lang: str,
    model: str | None = None,
    support: str | None = None,
    assume: Sequence[str] = (),
    only: Sequence[str] = (),
) -> str:
    """The module for a generator and a model as users give them. An assumption goes to the one whose symbols it has."""
    spec, assume, model, support, *_ = given_as_text(spec, assume, model=model, support=support)
    if support and not model:
        raise InputError("a support belongs to a density: give --model too")
    found = resolve(model, support, assume) if model else None
    theirs = formula(model).symbols if found and model and found.typed else frozenset()
    own = [to_text(bound) for bound in assumptions(assume) if not (bound.symbols and bound.symbols <= theirs)]
    return module(settled(spec, own).generator, lang, found, only)


def module(generator: Generator, lang: str, model: Model | None = None, only: Sequence[str] = ()) -> str:
    """The text of a module that needs only its own array library. With `only`, just those functions and their helpers.

    >>> from symbolic_nbdpd.theory.generators import read_generator
    >>> namespace = {}
    >>> exec(module(read_generator("dp"), "numpy"), namespace)
    >>> round(float(namespace["divergence"]([1, 0], [0.5, 0.5], gamma=1)), 12)
    0.5
    """
    if lang not in LANGUAGES:
        advice = suggestion(str(lang), LANGUAGES) or f"; use {', '.join(LANGUAGES)}"
        raise InputError(f"there is no language {lang!r}{advice}")
    barred = _R_BARRED if lang == "r" else set()
    printer, parts = Printer(reserved=barred), pieces(generator)
    own = (X.value, *model.parameters) if model else ()
    if model:
        require_apart(parts.values, model)
    names = identifiers([*parts.values, *own], _ARGUMENTS | barred)
    public = _public(names, generator, model, lang, _wanted(only, model))
    functions, notes = parts.functions(printer), _renamings(names)
    if model and not public.keys().isdisjoint(_PUBLIC_WITH_MODEL):
        code = model_code(model, printer)
        functions |= code.functions
        notes = [code.note, *notes]
    header = "\n\n".join([_header(generator, lang), *notes])
    functions |= source.definitions("formulation")
    special = class_loss(generator) if lang in _DIFFERENTIATING and "loss_from_logits" in public else None
    if special:
        functions |= source.definitions("classes") | {"_specialised": special.function(printer, parts.values)}
    switches = {
        "_CURVED": is_curved(generator),
        "_SPECIALISED": special is not None,
        "_EAGER": special is not None and lang == "torch",  # each operation costs, however small its arrays
    }
    helpers = (
        _r_helpers(public, functions, switches) if lang == "r" else _python_helpers(public, functions, switches, lang)
    )
    _require_digits(parts, helpers)
    return _r_module(header, public, helpers) if lang == "r" else _python_module(header, public, helpers, lang)


def _wanted(only: Sequence[str], model: Model | None) -> dict[str, str]:
    offered = _PUBLIC | _PUBLIC_WITH_MODEL if model else _PUBLIC
    for name in only:
        if name in _PUBLIC_WITH_MODEL and not model:
            raise InputError(f"{name} is a function of a model: give --model too")
        if name not in offered:
            raise InputError(
                f"there is no function {name!r}{suggestion(name, offered) or '; use ' + ', '.join(offered)}"
            )
    return {name: text for name, text in offered.items() if name in only or not only}


def _require_digits(parts: Pieces, used: Collection[str]) -> None:
    """A stand-alone module has no higher precision to fall back on."""
    for name, (_, error) in parts.inexact.items():
        piece, tolerated = _PIECES[name]
        if name in used and error > tolerated:
            raise Undecided(
                f"the module would lose its digits: in every form that was tried, the {piece} of phi has a "
                f"relative error of {error:.0e} for some z and parameters. Keep the parameters away from where phi "
                "cancels, with --assume or --set, or use lambdify, which takes that piece from mpmath"
            )


def _public(
    names: dict[str, str], generator: Generator, model: Model | None, lang: str, texts: dict[str, str]
) -> dict[str, str]:
    """The functions that users call. A value that the user fixed for gamma is its default."""
    values = [names[name] for name in (GAMMA.value, *generator.parameters)]
    fixed = dict(generator.fixed).get(GAMMA.value)
    signature = ", ".join(values)
    if fixed and not fixed.symbols:
        default = f"gamma={Printer().expression(fixed)}"
        signature = ", ".join([default, "*", *values[1:]]) if values[1:] else default
    fields = {
        "values": signature,
        "packed": f"({', '.join(values)})" if values[1:] else f"({values[0]},)",
        "model": ", ".join(names[name] for name in model.parameters) if model else "",
        "first": 1 if lang == "r" else 0,
        "where": "as columns" if lang == "r" else "on a new last axis",
    }
    return {name: text.format(**fields) for name, text in texts.items()}


def _header(generator: Generator, lang: str) -> str:
    return _HEADER.format(
        library=LANGUAGES[lang],
        phi=to_text(generator.phi),
        ranges=", ".join(["gamma >= 0", *map(to_text, generator.ranges), *_fixings(generator.fixed)]),
        layout=_R_LAYOUT if lang == "r" else _LAYOUT,
    )


def _fixings(fixed: Iterable[tuple[str, Node]]) -> list[str]:
    return [f"{name} == {to_text(value)}" for name, value in fixed]


def _renamings(names: dict[str, str]) -> list[str]:
    notes = [f"The argument {new} is {old}, whose own name is taken." for old, new in names.items() if old != new]
    return [textwrap.fill(" ".join(notes), source.WIDTH - 2)] if notes else []


def _python_helpers(
    public: dict[str, str], functions: dict[str, str], switches: dict[str, bool], lang: str
) -> dict[str, str]:
    own = source.definitions(lang)
    texts = source.definitions("arguments") | {name: text for name, text in functions.items() if name not in own} | own
    texts = {name: source.decided(text, switches) for name, text in texts.items()}
    return source.needed(public.values(), texts, source.names_in)


def _r_helpers(public: dict[str, str], functions: dict[str, str], switches: dict[str, bool]) -> dict[str, str]:
    own = rlang.own_definitions()
    texts = {
        name: rlang.to_r(source.decided(text, switches)) for name, text in functions.items() if name not in own
    } | own
    return source.needed(map(rlang.to_r, public.values()), texts, rlang.names_in)


def _python_module(header: str, public: dict[str, str], helpers: dict[str, str], lang: str) -> str:
    constants = [text for name, text in helpers.items() if name.isupper()]
    preamble = source.preamble(lang, (name for text in helpers.values() for name in source.names_in(text)))
    head = "\n\n".join([f'"""{header}\n"""', preamble, *constants])
    return (
        "\n\n\n".join([head, *public.values(), *(text for name, text in helpers.items() if not name.isupper())]) + "\n"
    )


def _r_module(header: str, public: dict[str, str], helpers: dict[str, str]) -> str:
    comment = "\n".join(f"# {line}".rstrip() for line in header.splitlines())
    return f"{comment}\n\n{rlang.enclosed([*map(rlang.to_r, public.values()), *helpers.values()], public)}\n"
