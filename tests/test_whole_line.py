"""A claim about integrals over the line is refuted only by a witness that carries over to the line."""

import pytest

from symbolic_nbdpd.claims.checking import claim_of
from symbolic_nbdpd.claims.setting import Setting
from symbolic_nbdpd.search.deciding import Decision, posed
from symbolic_nbdpd.syntax.whole_line import on_the_line


def verdict(text, space, assume=()):
    text = text.replace("∫", rf"\int{space} ")
    setting = Setting(claim_of(text, assume, (), (), None, None, {}))
    statement = on_the_line(setting.read(setting.parse(text)).statement, setting.scope.sources)
    return Decision(posed(statement)).verdict.verdict


@pytest.mark.parametrize("space", [r"_{\mathbb R}", r"_{-\infty}^{\infty}", r"_{\mathbb R^d}"])
@pytest.mark.parametrize(
    ("text", "assume"),
    [
        (r"∫ 1\,dx = \infty", []),
        (r"∫ (1 + p)\,dx \geq 100", []),
        (r"∫ p^{-1}\,dx = \infty", []),
        (r"∫ \log p\,dx = -\infty", []),
        (r"∫ p^3\,dx > (∫ p^2\,dx)^2", []),
        (r"∫ p^a\,dx = \infty", ["a <= 0"]),
        (r"∫ p^2\,dx \neq 1", ["<p^3> == <p^2>^2"]),
    ],
)
def test_what_fails_only_on_a_finite_space_is_not_refuted(text, assume, space):
    assert verdict(text, space, assume) != "refuted"
    assert assume or verdict(text, "", assume) == "refuted"


@pytest.mark.parametrize(
    ("text", "assume", "expected"),
    [
        (r"∫ q\log\frac qp\,dx > 0", [], "refuted"),
        (r"∫ q\log\frac qp\,dx = ∫ p\log\frac pq\,dx", [], "refuted"),
        (r"∫ p\log p\,dx \leq 0", [], "refuted"),
        (r"∫ (p - q)^2\,dx = ∫ p^2\,dx - ∫ q^2\,dx", [], "refuted"),
        (r"∫ p^{1+\gamma}\,dx = ∫ q\,p^\gamma\,dx", ["gamma > 0"], "refuted"),
        (r"∫ p\,s^2\,dx = 0", [], "refuted"),
        (r"∫ p^2\,dx > 0", [], "proved"),
        (r"∫ (1 + p)\,dx = 1 + ∫ 1\,dx", [], "proved"),
    ],
)
def test_other_verdicts_are_kept(text, assume, expected):
    assert verdict(text, r"_{\mathbb R}", assume) == expected
