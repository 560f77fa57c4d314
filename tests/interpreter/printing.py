"""Trees as text: the plain spelling, and LaTeX and Unicode in a random choice of the forms that the manual lists."""

from interpreter.trees import RANGING, RELATIONS, links, name, number, walk

SUM, PRODUCT, POWER, ATOM = range(4)
_GREEK = dict(
    zip(("alpha", "beta", "gamma", "theta", "kappa", "lambda", "mu", "sigma", "phi"), "αβγθκλμσφ", strict=True)
)


class Plain:
    """Each method gives a text, and how tightly that holds together."""

    signs = RELATIONS

    def __init__(self, case=None, rng=None):
        self.case, self.rng = case, rng

    def __call__(self, tree, least=SUM):
        if tree.op in (*RELATIONS, "and"):
            rest = (f" {self.signs[RELATIONS.index(link.op)]} {self(link.args[1])}" for link in links(tree))
            return self(links(tree)[0].args[0]) + "".join(rest)
        method = {"+": "plus", "-": "plus", "*": "times", "/": "over", "^": "power"}.get(tree.op, tree.op)
        method = "ranging" if method in RANGING else method
        text, level = getattr(self, method)(tree, *tree.args)
        return text if level >= least else self.group(text)

    def group(self, text):
        return f"({text})"

    def num(self, tree):
        return str(tree.value), ATOM if tree.value.denominator == 1 else PRODUCT

    def name(self, tree):
        return tree.value, ATOM

    def plus(self, tree, left, right):
        return f"{self(left)} {tree.op} {self(right, PRODUCT)}", SUM

    def neg(self, _, operand):
        return f"-{self(operand, PRODUCT)}", SUM

    def times(self, _, left, right):
        return f"{self(left, PRODUCT)}*{self(right, POWER)}", PRODUCT

    def over(self, _, top, bottom):
        return f"{self(top, PRODUCT)}/{self(bottom, POWER)}", PRODUCT

    def power(self, _, base, exponent):
        return f"{self(base, ATOM)}^{self(exponent, POWER)}", POWER

    def bracket(self, _, integrand):
        return f"<{self(integrand)}>", ATOM

    def call(self, tree, *args):
        return f"{self(name(tree.value))}({', '.join(map(self, args))})", ATOM

    def ranging(self, tree, *args):
        return f"{tree.op}({', '.join(map(self, args))})", ATOM

    def forall(self, _, scope, claim):
        return f"forall({self(scope)}, {self(claim)})", ATOM

    def lim(self, tree, body, variable, end):
        return (
            f"{tree.op}({self(body)}, {self(variable)} -> {self(end, ATOM if tree.value else SUM)}{tree.value or ''})",
            ATOM,
        )

    subs = lim

    def diff(self, _, body, variable, order):
        return f"diff({self(body)}, {self(variable)}{'' if order.value == 1 else f', {order.value}'})", ATOM


class Unicode(Plain):
    signs = "=≠≤≥<>"

    def name(self, tree):
        word = tree.value.rstrip("'")
        primes = ("", "′", "″", "‴")[len(tree.value) - len(word)]
        typeset = {"pi": "π", "oo": "∞", "lambda1": "λ₁", "lambda2": "λ₂", "Gamma": "Γ", **_GREEK}
        if word.startswith("s_"):
            return "s_" + typeset.get(word[2:], word[2:]), ATOM
        return typeset.get(word, word) + primes, ATOM

    def plus(self, tree, left, right):
        return f"{self(left)} {'+' if tree.op == '+' else '−'} {self(right, PRODUCT)}", SUM

    def times(self, _, left, right):
        juxtaposed = {left.op, right.op} <= {"name", "bracket"} and self.rng.random() < 0.5
        first = self(left, ATOM if left.op == "/" else PRODUCT)
        return f"{first}{' ' if juxtaposed else '·'}{self(right, POWER)}", PRODUCT

    def power(self, _, base, exponent):
        raised = {number(2): "²", number(3): "³"}.get(exponent) or f"^({self(exponent)})"
        return (self.group(self(base)) if base.op == "call" else self(base, ATOM)) + raised, POWER

    def bracket(self, _, integrand):
        return f"⟨{self(integrand)}⟩", ATOM

    def call(self, tree, *args):
        return (f"√({self(args[0])})", POWER) if tree.value == "sqrt" else super().call(tree, *args)

    def forall(self, _, scope, claim):
        return f"∀ {self(scope)}: {self(claim)}", ATOM

    def lim(self, tree, body, variable, end):
        side = {"+": "⁺", "-": "⁻", None: ""}[tree.value]
        return f"{tree.op}({self(body)}, {self(variable)} → {self(end, ATOM if side else SUM)}{side})", ATOM

    subs = lim

    def diff(self, tree, body, variable, order):
        if order.value == 1 and self.rng.random() < 0.5:
            return f"∂({self(body)})/∂{self(variable)}", SUM
        return super().diff(tree, body, variable, order)


class Latex(Plain):
    signs = ("=", r"\neq", r"\leq", r"\geq", "<", ">")

    def __init__(self, case, rng):
        super().__init__(case, rng)
        has_points = not (case.model or case.define or case.names & {"x", "i"})
        self.style = rng.choice(["angle", "integral", "expectation", *(("points", "sum") if has_points else ())])
        self.suffix = ""  # of a function on the space

    def group(self, text):
        return self.rng.choice(["({})", r"\left({}\right)", r"\bigl({}\bigr)", r"\left[{}\right]"]).format(text)

    def name(self, tree):
        word = tree.value.rstrip("'")
        typeset = {"oo": r"\infty", "pi": r"\pi", "lambda1": r"\lambda_1", "lambda2": r"\lambda_2"}
        if word.startswith("s_"):
            return f"s_{{{self(name(word[2:]))}}}", ATOM
        text = typeset.get(word) or (rf"\{word}" if word in _GREEK else rf"\mathrm{{{word}}}" if word[1:] else word)
        return text + tree.value[len(word) :] + (self.suffix if word in self.case.on_the_space else ""), ATOM

    def times(self, _, left, right):
        first, second = self(left, PRODUCT), self(right, POWER)
        safe = right.op in ("name", "bracket") and second[0] != "(" and not second.startswith((r"\left", r"\bigl"))
        return first + self.rng.choice([" ", r"\,"] if safe else [r" \cdot ", r" \times "]) + second, PRODUCT

    def over(self, _, top, bottom):
        return self.rng.choice([r"\frac{{{}}}{{{}}}", r"\dfrac{{{}}}{{{}}}"]).format(self(top), self(bottom)), POWER

    def power(self, _, base, exponent):
        is_bare = base.op != "call" and not (base.op == "name" and base.value.endswith("'"))
        return f"{self(base, ATOM) if is_bare else self.group(self(base))}^{{{self(exponent)}}}", POWER

    def bracket(self, _, integrand):
        before, self.suffix = self.suffix, {"points": "(x)", "sum": "_i"}.get(self.style, "")
        try:
            if self.style == "sum":
                return rf"\sum_i {self(integrand, PRODUCT)}", SUM
            if self.style in ("integral", "points"):
                return rf"\int {self(integrand, PRODUCT)}\,dx", SUM
            if self.style == "expectation" and integrand.op == "*" and integrand.args[0].value in self.case.densities:
                return rf"\mathbb{{E}}_{{{self(integrand.args[0])}}}[{self(integrand.args[1])}]", POWER
            return rf"\langle {self(integrand)}\rangle", ATOM
        finally:
            self.suffix = before

    def call(self, tree, *args):
        forms = {
            "sqrt": [r"\sqrt{{{}}}"],
            "abs": [r"\lvert {}\rvert", r"\left|{}\right|"],
            "exp": [r"\exp({})", "e^{{{}}}"],
            "log": [r"\log({})", r"\ln\left({}\right)"],
            "atan": [r"\arctan({})"],
            "norm": [r"\lVert {}\rVert_{{{}}}"],
            **{word: [rf"\{word}({{}})"] for word in ("sinh", "cosh", "tanh", "Gamma", "sin", "cos", "tan")},
            **{f"a{word}": [rf"\arc{word}({{}})"] for word in ("sin", "cos")},
        }.get(tree.value)
        if tree.value == "cases":
            rows = [rf"{self(a)} & {self(b)} \\ " for a, b in zip(args[::2], args[1::2], strict=False)]
            return rf"\begin{{cases}} {''.join(rows)}{self(args[-1])} & \text{{otherwise}} \end{{cases}}", SUM
        return (self.rng.choice(forms).format(*map(self, args)), POWER) if forms else super().call(tree, *args)

    def ranging(self, tree, body, variable, *ends):
        inner, x = self(body, PRODUCT), self(variable)
        if not ends:
            return rf"\{tree.op}_{{{x}}} {self(body, ATOM)}", SUM
        low, high = map(self, ends)
        if tree.op == "sum":
            return rf"\sum_{{{x} = {low}}}^{{{high}}} {inner}", SUM
        return rf"\int_{{{low}}}^{{{high}}} {inner}\,d{x}", SUM

    def forall(self, _, scope, claim):
        return rf"\forall {self(scope)}: {self(claim)}", ATOM

    def lim(self, tree, body, variable, end):
        side = f"^{tree.value}" if tree.value else ""
        return rf"\lim_{{{self(variable)}\to {self(end, ATOM if side else SUM)}{side}}} {self(body, POWER)}", SUM

    def subs(self, _, body, variable, value):
        before, self.suffix = self.suffix, ""
        where = f"{self(variable)} = {self(value)}"
        self.suffix = before
        return rf"\left. {self(body, ATOM)} \right\rvert_{{{where}}}", SUM

    def diff(self, _, body, variable, order):
        d, n = self.rng.choice([r"\partial", "d"]), "" if order.value == 1 else f"^{order.value}"
        if self.rng.random() < 0.5 and not any(node.op == "/" for node in walk(body)):
            return rf"\frac{{{d}{n} {self.group(self(body))}}}{{{d} {self(variable)}{n}}}", SUM
        return rf"\frac{{{d}{n}}}{{{d} {self(variable)}{n}}} {self.group(self(body))}", SUM
