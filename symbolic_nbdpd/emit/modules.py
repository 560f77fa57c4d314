"""Stand-alone modules for NumPy, JAX, PyTorch and R: the formulation, a generator's pieces, and a vocabulary."""

import textwrap
from collections.abc import Iterable, Sequence

from symbolic_nbdpd.terms.tree import Node
from symbolic_nbdpd.theory.generators import Generator
from symbolic_nbdpd.theory.settings import settled
from symbolic_nbdpd.emit import rlang, source
from symbolic_nbdpd.emit.model_code import model_code
from symbolic_nbdpd.emit.pieces import pieces
from symbolic_nbdpd.errors import InputError, suggestion
from symbolic_nbdpd.theory.models import Model, require_apart, resolve
from symbolic_nbdpd.syntax.formulas import assumptions, formula
from symbolic_nbdpd.terms.text import to_text

LANGUAGES = {"numpy": "NumPy", "jax": "JAX", "torch": "PyTorch", "r": "base R"}
_ARGUMENTS = {"weights", "logits", "labels", "average"}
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

_PUBLIC = '''\
def divergence(q, p, {values}, weights=1):
    """The divergence of the model p from the data q. On a grid, q and p are densities and `weights` the cells."""
    return _apply(_divergence, (q, p, weights), {packed})


def cross_entropy(q, p, {values}, weights=1):
    """The cross-entropy of the model p against the data q."""
    return _apply(_cross_entropy, (q, p, weights), {packed})


def loss_from_logits(logits, labels, {values}, average=True):
    """The cross-entropy of softmax(logits) against labels: classes from {first}, or masses shaped like logits."""
    _masses, _own = _scored(labels, logits)
    losses = _apply(_logit_loss, (_masses, _own, logits), {packed})
    return _average(losses) if average else losses'''

_PUBLIC_WITH_MODEL = '''\
def loss(x, {model}, {values}):
    """The cross-entropy against each observation. Its mean is what an estimate minimises."""
    return _apply(_loss, (), {packed}, (x, {model}))


def gradient(x, {model}, {values}):
    """The derivatives of each observation's loss in ({model}), {where}."""
    return _apply(_gradient, (), {packed}, (x, {model}))


def psi(x, {model}, {values}):
    """The estimating function: the gradient times gamma*N^(1+2*gamma). At gamma = 0 it is 0; use `gradient` there."""
    return _apply(_model_psi, (), {packed}, (x, {model}))'''


def emitted(
    spec: object, lang: str, model: str | None = None, support: str | None = None, assume: Sequence[str] = ()
) -> str:
    """The module for a generator and a model as users give them. An assumption goes to the one whose symbols it has."""
    if support and not model:
        raise InputError("a support belongs to a density: give --model too")
    found = resolve(model, support, assume) if model else None
    theirs = formula(model).symbols if found and model and found.typed else frozenset()
    own = [to_text(bound) for bound in assumptions(assume) if not (bound.symbols and bound.symbols <= theirs)]
    return module(settled(spec, own).generator, lang, found)


def module(generator: Generator, lang: str, model: Model | None = None) -> str:
    """The text of a module that needs only its own array library.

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
    printer, parts = source.Printer(reserved=barred), pieces(generator)
    own = ("x", *model.parameters) if model else ()
    if model:
        require_apart(parts.values, model)
    names = source.identifiers([*parts.values, *own], _ARGUMENTS | barred)
    public = _public(names, generator, model, lang)
    functions = parts.functions(printer)
    notes = _notes(names, parts.inexact)
    if model:
        code = model_code(model, printer)
        functions |= code.functions
        notes = [code.note, *notes]
    header = "\n\n".join([_header(generator, lang), *notes])
    functions |= source.definitions("formulation")
    return _r_module(header, public, functions) if lang == "r" else _python_module(header, public, functions, lang)


def _public(names: dict[str, str], generator: Generator, model: Model | None, lang: str) -> list[str]:
    """The functions that users call. A value that the user fixed for gamma is its default."""
    values = [names[name] for name in ("gamma", *generator.parameters)]
    fixed = dict(generator.fixed).get("gamma")
    signature = ", ".join(values)
    if fixed and not fixed.symbols:
        default = f"gamma={source.Printer().expression(fixed)}"
        signature = ", ".join([default, "*", *values[1:]]) if values[1:] else default
    text = (_PUBLIC + ("\n\n\n" + _PUBLIC_WITH_MODEL if model else "")).format(
        values=signature,
        packed=f"({', '.join(values)}{',' * (len(values) == 1)})",
        model=", ".join(names[name] for name in model.parameters) if model else "",
        first=int(lang == "r"),
        where="as columns" if lang == "r" else "on a new last axis",
    )
    return text.split("\n\n\n")


def _header(generator: Generator, lang: str) -> str:
    return _HEADER.format(
        library=LANGUAGES[lang],
        phi=to_text(generator.phi),
        ranges=", ".join(["gamma >= 0", *map(to_text, generator.ranges), *_fixings(generator.fixed)]),
        layout=_R_LAYOUT if lang == "r" else _LAYOUT,
    )


def _fixings(fixed: Iterable[tuple[str, Node]]) -> list[str]:
    return [f"{name} == {to_text(value)}" for name, value in fixed]


def _notes(names: dict[str, str], inexact: dict[str, tuple[Node, float]]) -> list[str]:
    notes = [f"The argument {new} is {old}, whose own name is taken." for old, new in names.items() if old != new]
    for name, (_, error) in inexact.items():
        notes.append(
            f"The {name[1:]} of phi loses digits: for some z and parameters its relative error is {error:.0e}."
        )
    return [textwrap.fill(" ".join(notes), source.WIDTH - 2)] if notes else []


def _python_module(header: str, public: list[str], functions: dict[str, str], lang: str) -> str:
    own = source.definitions(lang)
    functions = {name: text for name, text in functions.items() if name not in own} | own
    uses = {name: source.names_in(text) for name, text in functions.items()}
    chosen = source.needed((name for text in public for name in source.names_in(text)), uses)
    constants = [functions[name] for name in chosen if name.isupper()]
    imports = source.imports(lang, (name for owner in chosen for name in uses[owner]))
    head = "\n\n".join([f'"""{header}\n"""', imports, *constants])
    return "\n\n\n".join([head, *public, *(functions[name] for name in chosen if not name.isupper())]) + "\n"


def _r_module(header: str, public: list[str], functions: dict[str, str]) -> str:
    own = rlang.own_definitions()
    texts = {name: rlang.to_r(text) for name, text in functions.items() if name not in own} | own
    public = [rlang.to_r(text) for text in public]
    uses = {name: rlang.names_in(text) for name, text in texts.items()}
    chosen = source.needed((name for text in public for name in rlang.names_in(text)), uses)
    comment = "\n".join(f"# {line}".rstrip() for line in header.splitlines())
    return "\n\n".join([comment, *public, *(texts[name] for name in chosen)]) + "\n"
