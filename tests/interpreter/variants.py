"""Other ways to write a case, which must not change its verdict. Each gives None if it finds nothing to change."""

from dataclasses import replace

from interpreter.cases import Definition
from interpreter.derived import GENERATORS, QUANTITIES
from interpreter.models import MODELS, bound_names
from interpreter.numerics import FUNCTIONS
from interpreter.trees import CONSTANTS, OPERATORS, RANGING, RELATIONS, Tree, name, quantified, replaced, walk

LOADED = ("p", "q", "s", "x", "z", "theta", "gamma")  # the letters that have a meaning by default
LETTERS = (*LOADED, "y", "a", "b", "h", "t", "f", "g", "w", "c", "alpha", "kappa", "mu")


def _nodes(case):
    bodies = (body for _, body in case.define.values())
    return (node for tree in (case.claim, *case.assume, *bodies) for node in walk(tree))


def _words(case):
    """Every name that is written anywhere in a case."""
    written = {node.value.rstrip("'") for node in _nodes(case) if node.op in ("name", "call")}
    return written.union(*(parameters for parameters, _ in case.define.values()))


def _implied(case):
    """The names that mean something which the case does not spell out."""
    found = {*CONSTANTS, *(z for variables in case.functions.values() for z in variables)}
    if case.model:
        parameters = case.family.scores
        found |= {"x", "q", "theta", *bound_names(case.family), *parameters, *(f"d_{key}" for key in parameters)}
    if case.names & QUANTITIES.keys():
        found |= {"gamma", "z", "kappa", "lambda1", "lambda2", "t"}
    return found


def _with_names(tree, new):
    if tree.op == "name" and (word := tree.value.rstrip("'")) in new:
        return name(new[word] + tree.value[len(word) :])
    return tree.mapped(lambda arg: _with_names(arg, new))


def renamed(case, rng):
    """Every name changed at once, one to one, with the declarations to match."""
    fixed = {*_implied(case), *case.define, *case.functions, *FUNCTIONS, *QUANTITIES, *GENERATORS, *MODELS}
    fixed |= {"norm", "cases"}
    calls = [node for node in _nodes(case) if node.op == "call"]
    if any(node.value in QUANTITIES and len(node.args) == 1 for node in calls) or any(
        len(node.args) != len(case.define[node.value].parameters) for node in calls if node.value in case.define
    ):
        fixed |= {"p", "q", "s"}
    words = _words(case)
    scores = case.scores if words & {"theta", "psi", "redescending_limit", *case.scores} or "s" in fixed else {}
    if scores:
        fixed.add("theta")
    old = sorted((words | {*case.densities, *scores}) - fixed)
    pool = [word for word in dict.fromkeys((*LOADED, *old, *rng.sample(LETTERS, 3))) if word not in fixed]
    new = dict(zip(old, rng.sample(pool, len(old)), strict=True))

    def each(names):
        return tuple(new.get(word, word) for word in names)

    return replace(
        case,
        claim=_with_names(case.claim, new),
        assume=tuple(_with_names(fact, new) for fact in case.assume),
        define={key: Definition(each(own), _with_names(body, new)) for key, (own, body) in case.define.items()},
        scores=dict(map(each, scores.items())),
        **{sort: each(getattr(case, sort)) for sort in ("densities", "measures", "variables", "integers")},
    )


def _is_plain_real(case, word):
    """No assumption, declaration or convention bears on it."""
    special = {"theta", *_implied(case), *case.on_the_space, *case.integers, *case.define, *case.functions}
    return word not in special and not any(word in case.mentions(fact) for fact in case.facts)


def _with_bound_renamed(case, tree, rng, wanted, parameters=()):
    """The variable of each limit, substitution and quantifier takes a `wanted` name that its body does not use."""
    if tree.op == "call" and tree.value not in FUNCTIONS:
        return tree
    tree = tree.mapped(lambda arg: _with_bound_renamed(case, arg, rng, wanted, parameters))
    if tree.op not in ("lim", "subs", "forall", *RANGING):
        return tree
    old, body = (quantified(tree), tree) if tree.op == "forall" else (tree.args[1].value, tree.args[0])
    inside = case.mentions(body)
    free = [word for word in sorted({*wanted} - inside - {*parameters}) if _is_plain_real(case, word)]
    if not free or old not in case.mentions(body, operators=False) or inside & case.define.keys():
        return tree
    if old in parameters or not _is_plain_real(case, old):
        return tree
    new = {old: rng.choice(free)}
    changed = _with_names(tree, new)
    return changed if tree.op == "forall" else changed._replace(args=changed.args[:2] + tree.args[2:])


def shadowed(case, rng):
    """Bound variables named like symbols that are used elsewhere."""
    claim = _with_bound_renamed(case, case.claim, rng, (_words(case) & {*LETTERS}) | {"x", "y"})
    return replace(case, claim=claim) if claim != case.claim else None


def _parts(case, tree, path=(), moved=frozenset()):
    """Each formula within a tree, with the variables of the operators above it."""
    if tree.op not in (*RELATIONS, "and", "forall") and tree.value != "oo" and tree != Tree("neg", (name("oo"),)):
        yield path, tree, moved
    if tree.op in OPERATORS:
        yield from _parts(case, tree.args[0], (*path, 0), moved | {tree.args[1].value})
    elif tree.op == "forall":
        yield from _parts(case, tree.args[1], (*path, 1), moved)
    elif tree.op != "call" or tree.value.rstrip("'") not in (*case.define, *QUANTITIES):
        for place, arg in enumerate(tree.args):
            yield from _parts(case, arg, (*path, place), moved)


def _stays(case, tree, moved):
    """Whether operators on these variables leave the tree alone."""
    used = case.mentions(tree)
    by_default = (used & case.on_the_space and ("theta" in moved or case.model)) or used & _implied(case)
    return not moved or not (used & moved or used & case.fixed.keys() or by_default)


def _wrapping(case, part, rng):
    """The operator alone becomes the definition. It reaches into its argument, and may take its variable too."""
    inputs = [
        0,
        *rng.choice([(), (1,)]),
        *(k for k, arg in enumerate(part.args[2:], 2) if part.op != "diff" and "oo" not in case.mentions(arg)),
    ]
    own = rng.sample([word for word in LETTERS if word != part.args[1].value], len(inputs))
    body = part
    for place, word in zip(inputs, own, strict=True):
        body = body.having(place, name(word))
    return Definition(tuple(own), body), tuple(part.args[place] for place in inputs)


def _with_holes(case, part, rng):
    """Some formulas within the part become parameters, which are named like other symbols wherever that is allowed."""
    holes = [(path, tree) for path, tree, moved in _parts(case, part) if path and _stays(case, tree, moved)]
    chosen = []
    for path, tree in rng.sample(holes, min(len(holes), rng.choice([0, 1, 2, 2, 3]))):
        if not any(path[: len(other)] == other[: len(path)] for other, _ in chosen):
            chosen.append((path, tree))
    body = part
    for path, _ in chosen:
        body = replaced(body, path, name("oo"))
    passed = sorted(set().union(*(case.mentions(tree) for _, tree in chosen)) & {*LETTERS})
    taken = case.mentions(body) | ({"kappa", "t"} if case.mentions(body) & GENERATORS.keys() else set())
    if case.model and taken & {*case.on_the_space, *bound_names(case.family)}:  # such a parameter would move them
        taken |= {"x", *case.family.scores}
    pool = [word for word in dict.fromkeys((*passed, *rng.sample(LETTERS, 9))) if word not in taken]
    own = rng.sample(pool[: len(chosen) + 2], len(chosen)) if len(pool) >= len(chosen) else None
    if own is None:
        return Definition((), part), ()
    for (path, _), word in zip(chosen, own, strict=True):
        body = replaced(body, path, name(word))
    return Definition(tuple(own), _with_bound_renamed(case, body, rng, passed, own)), tuple(tree for _, tree in chosen)


def abstracted(case, rng):
    """Parts of the claim moved into definitions, so that the original is the variant with its definitions inlined."""
    for word in [word for word in "HKW" if word not in case.define][: rng.choice([1, 1, 2, 3])]:
        parts = [(path, part) for path, part, _ in _parts(case, case.claim) if part.args]
        if not parts:
            break
        path, part = rng.choices(parts, [4 if part.op in (*OPERATORS, "bracket") else 1 for _, part in parts])[0]
        make = _wrapping if part.op in OPERATORS and rng.random() < 0.4 else _with_holes
        definition, args = make(case, part, rng)
        use = Tree("call", args, word) if args else name(word)
        case = replace(case, claim=replaced(case.claim, path, use), define=case.define | {word: definition})
    return case
