"""LaTeX and Unicode give the trees of the plain spelling, and what has two readings is refused."""

import subprocess
import sys

import pytest

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.syntax.plain import read_plain
from symbolic_nbdpd.syntax.reading import MAX_LENGTH, read

NAMES = {"phi": 2, "v": 1, "dDP": 1, "dBDP": 3, "KL": 0, "DKL": 0, "Renyi": 1, "D": 1, "phi0": 1}
NAMES |= {"divergence": 1, "cross_entropy": 1, "psi": 1, "dp": 0, "ps": 0, "bh": 0, "bridge": 0}


def table(text):
    return [tuple(map(str.strip, line.split(" :: "))) for line in text.strip().splitlines()]


SAME = r"""
⟨qp^γ⟩ :: <q*p^gamma>
⟨q p^γ s⟩ :: <q*p^gamma*s>
2 p + q log q :: 2*p + q*log(q)
λ₂ ≥ 0 :: lambda2 >= 0
λ1 ≠ λ_2 :: lambda1 != lambda2
‖p‖_{1+γ} :: norm(p, 1+gamma)
‖p‖₂² :: norm(p, 2)^2
||p||_2 - ||q||_(1+γ) :: norm(p, 2) - norm(q, 1+gamma)
x² − y⁻¹ + p¹⁺ᵞ :: x^2 - y^(-1) + p^(1+gamma)
x^10 ≥ 2^3^2 :: x^10 >= 2^3^2
z^λ₁ :: z^lambda1
𝑥𝑦 + 𝑥 + 𝑦·𝛾 + µ :: x*y + x + y*gamma + mu
½x + √x + √(x+1) :: 1/2*x + sqrt(x) + sqrt(x+1)
tz^{1+γ}+(1−t)z :: t*z^(1+gamma) + (1-t)*z
tz^(1+γ)+(1−t)z :: t*z^(1+gamma) + (1-t)*z
lim(divergence(z), γ → 0) = ⟨q log(q/p)⟩ :: lim(divergence(z), gamma -> 0) == <q*log(q/p)>
lim(1/x, x → 0⁺) = ∞ :: lim(1/x, x -> 0+) == oo
subs(x², x → 1 − y) :: subs(x^2, x -> 1 - y)
cross_entropy(bridge) == \frac{a}{b} :: cross_entropy(bridge) == a/b
divergence(ps) ≥ ⟨ps⟩ :: divergence(ps) >= <p*s>
\mathrm{cross\_entropy}(dp) :: cross_entropy(dp)
divergence(v) − divergence(v_\gamma) − psi(\phi_\gamma) :: divergence(v) - divergence(v) - psi(phi(z, gamma))
<p*s>==0·γ :: <p*s> == 0*gamma
rate*exp(−rate*x) :: rate*exp(-rate*x)
1e-30 ≤ 2.5e3 :: 1e-30 <= 2.5e3
(a+b+c)^3 ≥ 27abc :: (a+b+c)^3 >= 27*a*b*c
\frac12 + \frac1\gamma + \frac ab + \frac\pi2 + \tfrac{1}2 + {a \over b} :: 1/2 + 1/gamma + a/b + pi/2 + 1/2 + a/b
2\frac{x}{3} :: 2*(x/3)
q^ap^{1-a} + x^2y + p^\gamma q :: q^a*p^(1-a) + x^2*y + p^gamma*q
\lambda^2_1 + \lambda_1^2 + \lambda_1p :: lambda1^2 + lambda1^2 + lambda1*p
x_1 + x_{1} + x₁ + x_{o} + \sigma_p + x_{\max} + x_{\rm max} :: x_1 + x_1 + x_1 + x_o + sigma_p + x_max + x_max
c1 + c_{1} + lambda_1 + \lambda_1 :: c1 + c1 + lambda_1 + lambda_1
\hat\theta + \bar{x} + \varepsilon :: thetahat + xbar + epsilon
e^{-x} + \mathrm{e}^x + e^-x + x^(1+\gamma) + x^0.5 :: e^(-x) + e^x + e^-x + x^(1+gamma) + x^0.5
\sqrt{x}y + \sqrt2 + \sqrt[3]{x} :: sqrt(x)*y + sqrt(2) + x^(1/3)
t(1-t) + \lambda_{1}(1+\gamma) + p(1-p) + g(1+g) :: t*(1-t) + lambda1*(1+gamma) + p*(1-p) + g*(1+g)
a[b + c]\{d - 1\} :: a*(b+c)*(d-1)
x!\,y :: Gamma(x+1)*y
q\log q - q\ln p :: q*log(q) - q*log(p)
\log x\log y + \log x\cdot y + \log(x)y + \log(x)/y :: log(x)*log(y) + log(x)*y + log(x)*y + log(x)/y
\log x^2 + \log^2 x + \log(x)^2 + \log{\left(x + 1\right)}^{2} :: log(x^2) + log(x)^2 + log(x)^2 + log(x+1)^2
\log_2 x + \log\log x + \exp\{-x\} + \log|x| :: log(x)/log(2) + log(log(x)) + exp(-x) + log(abs(x))
\log\langle p^2\rangle^\gamma :: log(<p^2>^gamma)
{\rm sign}(x)\operatorname{sgn}(y)\arctan x :: sign(x)*sign(y)*atan(x)
\Gamma(x+1)^2 :: Gamma(x+1)^2
|x| + a|b| + ||x| - |y|| + \bigl|a - 2|b|\bigr| :: abs(x) + a*abs(b) + abs(abs(x) - abs(y)) + abs(a - 2*abs(b))
\lvert x\rvert^2 \le \lVert p\rVert_2 :: abs(x)^2 <= norm(p, 2)
\|p\|^{\gamma}_{1+\gamma}\|q\|_2 :: norm(p, 1+gamma)^gamma*norm(q, 2)
\left<p\right> < \big\langle q \big\rangle :: <p> < <q>
p_\theta(x)^\gamma s_\theta(x) + p_\theta^\gamma(x) + p^\gamma_\theta + s_\mu :: p^gamma*s + p^gamma + p^gamma + s_mu
p(x;\theta) + p(x \mid \theta) + s_\theta' :: p + p + s'
\int q(x)\log\frac{q(x)}{p(x)}\,dx :: <q*log(q/p)>
\int p^2 - qp\,d\nu(x) + 1 :: <p^2 - q*p> + 1
\int_{\mathcal X} q\log p\,\mathrm{d}\mu - \int_{-\infty}^{\infty} p^2dx :: <q*log(p)> - <p^2>
\int p^2 - 2\int qp + 1 :: <p^2> - 2*<q*p> + 1
∫ q/p dx :: <q/p>
\log\int qp\,dx :: log(<q*p>)
\mathbb{E}_q[\log p] :: <q*log(p)>
\lim_{\lambda_2\to 0^+} x\lambda_2 + 1 :: lim(x*lambda2, lambda2 -> 0+) + 1
\lim\limits_{x \downarrow 0} x - \lim_{x\to0^{-}} x :: lim(x, x -> 0+) - lim(x, x -> 0-)
\lim_{x\to-\infty}\left(e^x + 1\right) + x :: lim(e^x + 1, x -> -oo) + x
\frac{d}{dx}x^2 + \frac{\mathrm{d}^2 x^3}{\mathrm{d}x^2} :: diff(x^2, x) + diff(x^3, x, 2)
\frac{\partial^2}{\partial x\,\partial y}(xy) :: diff(diff(x*y, y), x)
\partial\log p_\theta(x)/\partial\theta + \partial_\theta p :: diff(log(p), theta) + diff(p, theta)
\left.\frac{\partial v(\gamma)}{\partial\gamma}\right|_{\gamma=0} :: subs(diff(v(gamma), gamma), gamma -> 0)
1 + \frac{d}{dx}x^2\Big|_{x=1} :: 1 + subs(diff(x^2, x), x -> 1)
\phi_\gamma'(N) + \phi^{\prime\prime}_{\gamma}(N) + \phi_1(1) :: phi'(N, gamma) + phi''(N, gamma) + phi(1, 1)
\phi_0(1) + v_\gamma(z) + v^{(3)}(z) + v^2(z) + v′(z) :: phi0(1) + v(z) + v'''(z) + v(z)^2 + v'(z)
d_{\gamma}^{\rm DP}(q,p) + d^{\text{DP}}_{2\gamma} + d^{DP}_1(q\|p) :: dDP(gamma) + dDP(2*gamma) + dDP(1)
d_{\bm{\lambda},\gamma}^{\rm BDP}(q,p) :: dBDP(lambda1, lambda2, gamma)
D_\gamma(q, q) + D_{1/2} :: subs(D(gamma), p -> q) + D(1/2)
\mathrm{KL}(q\,\|\,p) + D_{\rm KL}(q||p) + KL(1-t) :: KL + DKL + KL*(1-t)
\mathrm{KL}(p\|q) :: subs(subs(subs(KL, q -> q__), p -> q), q__ -> p)
d_\gamma^{\rm New}(q,p) = x :: dNew(gamma) == x
w_\gamma(z) := z :: w(z, gamma) == z
t \in (0, 1] :: 0 < t <= 1
γ ∈ [0, ∞) :: 0 <= gamma
a \overset{(i)}{\leq} b \stackrel{\rm def}{=} c \not= d :: a <= b == c != d
eq("eq:a_b") \geqslant 0 :: eq("eq:a_b") >= 0
\boxed{\sigma(1-\sigma) = w\,(1+x).} :: sigma*(1-sigma) == w*(1+x)
$$ a = {}-b. $$ (4) :: a == -b
\[ a \;=\; b\,, \label{eq:a} \tag{3} \] :: a == b
\begin{split} a &= b \\[2pt] &\quad - c \\ &\times d \\ &= x \text{.} \end{split} :: a == b - c*d == x
\begin{aligned} a ={}& \left( b \right. \\ & \left. + c \right) \nonumber \end{aligned} :: a == (b + c)
\begin{aligned}[t] \smash[b]{x} \displaybreak[0] \\ + y \end{aligned} :: x + y
\begin{eqnarray*} a & = & b \end{eqnarray*} :: a == b
"""

REFUSED = r"""
a/b\,c :: a/(b*c) or as a/b*c
1/2γ :: 1/(2*gamma) or as 1/2*gamma
\log p\,q :: log(p*q) or as log(p)*q
\log 2\pi :: log(2*pi) or as log(2)*pi
\log x/y :: log(x/y) or as log(x)/y
√2π :: sqrt(2*pi) or as sqrt(2)*pi
\log(x+1)^2 :: log(x + 1)^2 or as log((x + 1)^2)
\alpha^23 :: ^{23} or as ^{2}*3
\lambda_12 :: _{12} or as _{1}*2
e^λx :: a factor of the exponent
\alpha e^-2x :: a factor of the exponent
x^\lambda_1 :: subscript of the base
x^{(2)} :: an index or a derivative
x^{a}^{b} :: second exponent
\gamma2^x :: gamma*2
2e-1 + \gamma :: 2*10^(-1) or 2*e - 1
2\frac12 :: 2*1/2 or as 2 + 1/2
2½ :: 2 + 1/2
2\,000 :: an operator is due
(a+\gamma)2 :: an operator is due
{1+\gamma}^2 :: without them
2{1+\gamma} :: without them
1-{1+\gamma} :: without them
\gamma f(x) :: the product f*(...) or as a function
\xi(1+z) :: the product xi*(...) or as a function
2\gamma(x) :: the product gamma*(...)
1 + w(a, \beta) :: none is declared
eps ≥ 0 :: \mathrm{eps}, or as the product e*p*s
sd ≥ 0 :: product s*d
gama ≥ 0 :: did you mean gamma?
\gama :: did you mean \gamma?
\sin x :: sin is not a function
sin x ≥ 0 :: sin is not a function
x = 1 \text{ if } y = 2 :: prose
x ≥ 0 for x :: prose
x^2 = 1, \gamma > 0 :: one formula or claim at a time
a = b \quad c = d :: a new formula may begin
a &= b \\ -c &= d :: a new formula may begin
a &= b & c &= d \\ :: a new formula may begin
\alpha \\ (b + c) :: a new formula may begin
\alpha - \\ - b :: a new formula may begin
\\frac{1}{2} :: one backslash
\gamma = 5% + 1 :: '%' is not
\gamma + ... :: is due
\gamma... :: out of place
\gamma<p^2> - 1 = 0 :: less than
\langle p, q\rangle :: inner product
\langle p :: a '⟩' is due
\|p\| :: needs its order
\|p\|_\infty :: finite
\|p\|_{L^2} :: finite
\|x\|_2 :: absolute value
\frac{}{2}3 :: a formula is due
\begin{cases} a \end{cases} :: each case
\sum_i x_i :: a sum
a \pm b :: two formulas
\phi + 1 :: takes 2 argument
\epsilon + \varepsilon :: both spell epsilon
\langle p_1\rangle :: only densities
\langle\hat q\rangle :: only densities
q_\theta :: only densities
p^{*} :: star
p(x) - p(y)\gamma :: both x and y
p(x-\mu) :: another point
\int_0^1 p\,dx :: whole sample space
\int x\,p(x)\,dx :: unless a model is set
\langle x\,p(x)\rangle :: unless a model is set
\int p(y)\,dx :: both x and y
\int p\,d\theta :: ends in dx
\int p - q :: (∫ a) - b or as ∫ (a - b)
\lim_{x\to\infty} p(x) :: only if a model is set
\lim_{x\to0} x + x^2 :: (lim a) + b or as lim (a + b)
\lim_{\gamma\to0} D_\gamma - KL :: (lim a) - b
\lim_{\gamma\to0}\kappa_\gamma :: does not move
\frac{\partial v_\gamma(1)}{\partial\gamma} :: v must depend on gamma
\frac{dy}{dx} :: depends on nothing
\frac{d}{dx} x e^x :: diff(x*e^x, x) or as diff(x, x)*e^x
\frac{d^2}{dx} x :: orders
x + x^2|_{x=1} :: how far back
v_a(z) - v_b(z)\gamma :: two different subscripts
v_{0}(1) :: declare v0
v^{-1}(z) :: inverse function
D_\gamma(q) :: not clear
1 + d_\gamma^{\rm PS}(q,p) :: dPS is not defined
\ln_{1-\zeta}(x) :: no such subscript
\operatorname{erf}(x+1) :: as a function
\mathrm{Var}(x+y) :: as a function
2\sigma(x+1) :: as a function
2\pi(x) :: as a function
\mathrm{KL}(tq+(1-t)p) :: as a function
3x10^5 ≥ 0 :: 'times 10'
\int g\log(g/f)\,dx :: f would be a constant
\int g^2 :: g would be a constant
⟨p1+γ⟩ :: p1 would be a constant
\frac{\partial p}{\partial\mu} :: does not move with mu
\frac{dq}{dp} :: does not move with p
x ⊕ y :: circled plus
"""


@pytest.mark.parametrize(("typeset", "plain"), table(SAME))
def test_same_tree_as_the_plain_spelling(typeset, plain):
    assert read(typeset, NAMES) is read_plain(plain)


@pytest.mark.parametrize(("text", "complaint"), table(REFUSED))
def test_refused_with_cause_and_place(text, complaint):
    with pytest.raises(InputError) as caught:
        read(text, NAMES)
    assert complaint in caught.value.cause
    assert 1 <= caught.value.column <= len(text) + 1


def test_generators_read_without_names():
    assert read(r"\frac{z^{\kappa}-1}{\kappa}") is read("(z^kappa - 1)/kappa")


def test_symbols_of_other_texts_lend_their_spelling():
    assert read(r"c_{1} + \lambda_1 + tol + \varphi", {}, {"c1", "lambda_1", "tol", "varphi"}) is read(
        "c1 + lambda_1 + tol + varphi"
    )
    with pytest.raises(InputError, match=r"product x\*y"):
        read(r"\sqrt{xy} \le x + y", {}, {"xy"})


def test_a_model_names_the_point():
    model = {"p": 0, "s": 0, "s_mu": 0}
    assert read(r"\int (x-\mu)s_\mu(x)p(x)\,dx", model) is read("<(x-mu)*s_mu*p>")
    with pytest.raises(InputError, match="called x"):
        read(r"\int y\,p(y)\,dy", model)


def test_a_comment_ends_with_its_line():
    assert read("\\alpha % + b\n + c") is read("alpha + c")


@pytest.mark.parametrize("text", ["\frac{1}{2}", "1 + \beta", "2*\tau", "x + \nu", "⟨p\rangle", "\alpha", "x \ne y"])
def test_a_command_eaten_by_double_quotes_is_named(text):
    with pytest.raises(InputError, match=r"control character.*single quotes"):
        read(text)


def test_line_breaks_and_tabs_are_white_space():
    assert read("x +\r\ny +\tz +\ne^x") is read("x + y + z + e^x")


@pytest.mark.parametrize("shape", [r"\frac{1}{%s}", r"\left(%s\right)", r"x^{%s}", r"\log %s", r"v(%s)", "⟨%s⟩"])
def test_nesting_is_read_up_to_the_limit_and_refused_past_it(shape):
    text = "γ"
    for depth in range(1, 400):
        text = shape % text
        if depth == 95:
            assert read(text, NAMES).symbols >= {"gamma"}
    with pytest.raises(InputError, match="nested 100 deep"):
        read(text, NAMES)


def test_length_is_limited():
    assert len(read("+".join(["γ"] * (MAX_LENGTH // 2))).args) == MAX_LENGTH // 2
    with pytest.raises(InputError, match="characters long"):
        read("γ+" * MAX_LENGTH)


def test_plain_text_does_not_load_the_typeset_reader():
    code = "import sys, symbolic_nbdpd.syntax.reading as r; r.read('x'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "symbolic_nbdpd.syntax.plain" in loaded
    assert "symbolic_nbdpd.syntax.latex" not in loaded
