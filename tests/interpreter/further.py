"""Templates for integrals, sums, extrema, cases, the circular functions, models and the harder inequalities."""

# An integrand in w that Decays on w > 0, or is bounded (W); a summand in k (K); an Angle; an f-divergence (Z); and, for
# guesses, a function of x (H) and a POLYnomial.
KINDS = {
    "D": "exp(-a*w) | exp(-w^2/b) | w*exp(-N*w) | w^a*exp(-w) | 1/(a + w)^2 | 1/(b + w^2) | exp(-abs(w - y))"
    " | D + D | Q*D | exp(-w)*min(w, a) | exp(-w)*log(w) | exp(-a*w)*cos(w) | 1/cosh(w) | erfc(w) | w/(1 + w)^(2 + a)",
    "W": "w | w^2 | Q | sin(w) | cos(N*w) | exp(w) | abs(w - Q) | max(w, Q) | min(w^2, a) | sign(w - Q) | erf(w)"
    " | cases(W, w > Q, W) | W + W | W*W | W - W | 1/(a + w^2) | atan(w)",
    "K": "k | k^2 | Q | a^k | 1/2^k | k/3^k | 1/(k + a) | 1/(k*(k + 1)) | 1/k^2 | (-1)^k/k | y^k/Gamma(k + 1) | K + K"
    " | K*K | K - K | (a/(1 + a))^k | min(k, N) | log(1 + 1/k)",
    "A": "x | y | x | a | pi/N | pi/4 | N*pi/6 | pi*n | A + A | A - A | N*A | A/2 | atan(x) | x*y",
    "Z": "<q*log(q/p)> | <p*log(p/q)> | <abs(p - q)> | <abs(p - q)>^2 | <(sqrt(p) - sqrt(q))^2> | <(p - q)^2/p>"
    " | <(p - q)^2/(p + q)> | <(p - q)*log(p/q)> | <p*log(2*p/(p + q))> | <p*log(2*p/(p + q)) + q*log(2*q/(p + q))>"
    " | 1 - <min(p, q)> | <max(q - 2*p, 0)> | -log(<sqrt(p*q)>) | log(<q^2/p>) | 1 - <p^(1/3)*q^(2/3)> | Z + Z"
    " | log(1 + Z) | sqrt(Z) | 1 - exp(-Z) | Z^2",
    "H": "x | x^2 | x^3/N | N | 1/N | sin(x) | cos(x) | tan(x) | exp(x) | exp(-x^2) | log(1 + x^2) | atan(x) | erf(x)"
    " | erfc(x) | asin(x/5) | acos(x/5) | Gamma(1 + x^2) | digamma(1 + x^2) | tanh(x) | max(H, H)"
    " | H + H | H - H | H*H",
    "POLY": "x | y | c | x | y | N | x*y | x^2 | y^2 | POLY + POLY | POLY - POLY | POLY*POLY | POLY^2 | N*POLY",
}

CIRCULAR = (
    "sin(A1 + A2) == sin(A1)*cos(A2) + cos(A1)*sin(A2)",
    "cos(2*A1) == 1 - 2*sin(A1)^2",
    "sin(3*A1) == 3*sin(A1) - 4*sin(A1)^3",
    "tan(A1)*cos(A1) == sin(A1)",
    "sin(A1 + pi*n) == (-1)^n*sin(A1)",
    "abs(sin(A1)) == sqrt(1 - cos(A1)^2)",
    "asin(1/(1 + V1)) + acos(1/(1 + V1)) == pi/2",
    "cos(asin(1/(1 + V1))) == sqrt(1 - 1/(1 + V1)^2)",
    "acos(-1/(1 + V1)) == pi - acos(1/(1 + V1))",
    "erf(R1) + erfc(R1) == 1",
    "erfc(-R1) == 1 + erf(R1)",
    "diff(erf(P1), x) == 2*exp(-P1^2)*diff(P1, x)/sqrt(pi)",
    "Beta(V1 + 1, V2) == Beta(V1, V2)*V1/(V1 + V2)",
    "Beta(1/(1 + V1), V1/(1 + V1)) == pi/sin(pi/(1 + V1))",
    "digamma(1 - 1/(1 + N1)) - digamma(1/(1 + N1)) == pi*cos(pi/(1 + N1))/sin(pi/(1 + N1))",
    "lim((Gamma(h*V1) - 1/(h*V1)), h -> 0+) == -EulerGamma",
    "lim(sin(h*P1)/tan(h*V1), h -> 0) == P1/V1",
    "lim(h*sin(V1/h) + P1, h -> 0) == P1",
    "min(R1, R2) + max(R1, R2) == R1 + R2",
    "max(R1, R2, R3) >= (R1 + R2 + R3)/3",
    "cases(R1, R1 > R2, R2) == max(R1, R2)",
    "cases(1, R1 > 0, -1, R1 < 0, 0) == sign(R1)",
    "cases(log(R1), R1 > 0, R1 - 1) <= R1 - 1",
    "subs(cases(P1, x >= y, P2), x -> y) == subs(P1, x -> y)",
    "lim(cases(P1, h > 0, P2), h -> 0+) == P1",
    "diff(max(x, 0)^2*V1, y) == max(x, 0)^2*diff(V1, y)",
    "<min(J1, J2)> == <J1 + J2 - abs(J1 - J2)>/2",
)
RANGING = (
    "integral(W1, w, Q1, Q2) == -integral(W1, w, Q2, Q1)",
    "integral(W1, w, 0, N1) + integral(W1, w, N1, Q1) == integral(W1, w, 0, Q1)",
    "integral(D1*P1, w, 0, oo) == P1*integral(D1, w, 0, oo)",
    "integral(subs(D1, w -> N1*w), w, 0, oo) == integral(D1, w, 0, oo)/N1",
    "integral(diff(P1, x), x, Q1, Q2) == subs(P1, x -> Q2) - subs(P1, x -> Q1)",
    "diff(integral(P1, x, 0, c), c) == subs(P1, x -> c)",
    "diff(integral(x*P1, x, 0, x), x) == x*P1",
    "diff(integral(P1, x, 0, N1), y) == integral(diff(P1, y), x, 0, N1)",
    "lim(integral(P1, x, 0, h)/h, h -> 0) == subs(P1, x -> 0)",
    "subs(integral(x*y + Q1, x, 0, 2), y -> x) == 2*x + 2*subs(Q1, y -> x)",
    "x + integral(x, x, 0, V1) == x + V1^2/2",
    "integral(w^(V1 - 1)*exp(-V2*w), w, 0, oo) == Gamma(V1)/V2^V1",
    "integral(w^V1*(1 - w)^N1, w, 0, 1) == Beta(V1 + 1, N1 + 1)",
    "F(Q1) == Q1*N1^2/2; F(c) = integral(c*w, w, 0, N1)",
    "F(x^2*Q1) == Q1/3; F(f) = integral(f, x, 0, 1)",
    "F(x + Q1) == (x + Q1)/2; F(f) = integral(f*x, x, 0, 1)",
    "F(x) + F(V1) == (x^3 + V1^3)/3; F(c) = integral(x^2, x, 0, c)",
    "<p*integral(w*Q1, w, 0, q/p)> == Q1*<q^2/p>/2",
    "sum(K1, k, 1, n + 1) == sum(K1, k, 1, n) + subs(K1, k -> n + 1); n >= 0",
    "sum(K1, k, 1, N1) == sum(subs(K1, k -> k - 1), k, 2, N1 + 1)",
    "sum(subs(K1, k -> k + 1) - K1, k, 1, n) == subs(K1, k -> n + 1) - subs(K1, k -> 1); n >= 1",
    "sum(k*(V1/(1 + V1))^k, k, 0, oo) == V1*(1 + V1)",
    "diff(sum(P1^k/Gamma(k + 1), k, 0, oo), x) == exp(P1)*diff(P1, x)",
    "subs(sum(k*c, k, 1, N1), c -> k) == k*N1*(N1 + 1)/2",
    "F(n) == Q1*n*(n + 1)/2; n >= 0; F(m) = sum(k*Q1, k, 1, m)",
    "sum(integral(w^k*Q1, w, 0, 1), k, 0, 2) == 11*Q1/6",
    "sup(P1*w - V1*w^2, w) == P1^2/(4*V1)",
    "inf(w + V1/w, w) == 2*sqrt(V1); w > 0",
    "sup(V1*w - exp(w), w) == V1*log(V1) - V1",
    "inf(abs(w - P1) + abs(w - P2), w) == abs(P1 - P2)",
    "sup(P1*w, w) == abs(P1); -1 <= w <= 1",
    "diff(sup(x*w - w^2*b, w), x) == x/(2*b)",
    "subs(sup(c*x - x^2, x), c -> x + Q1) == (x + Q1)^2/4",
    "lim(inf(w^2 - 2*h*w + Q1, w), h -> N1) == Q1 - N1^2",
    "F(x + Q1) == (x + Q1)^2/2; F(c) = sup(c*x - x^2/2, x)",
    "inf(<p*(I1 - c)^2>, c) == <p*I1^2> - <p*I1>^2",
    "sup(<q*Y> - N1*<p*exp(Y)>, Y) == <q*log(q/p)> - log(N1) - 1",
)
# Guesses. The repair of each gives the prover's own value, which is checked in turn.
CLOSED_FORMS = (
    "integral(D1, w, 0, oo) == 0",
    "integral(D1, w, V1, oo) == 1",
    "integral(W1, w, Q1, Q2) == 0",
    "integral(W1, w, -1, N1) == 1",
    "integral(W1*exp(-w^2), w, -oo, oo) == 0",
    "integral(W1/w^E1, w, 0, 1) == 0",
    "integral(subs(U1, x -> w), w, -N1, N2) == 0",
    "integral(subs(L1/L2, h -> w), w, 2, oo) == 0",
    "diff(integral(W1, w, 0, N1), y) == 0",
    "sum(K1, k, 1, oo) == 0",
    "sum(K1/2^k, k, N1, oo) == 0",
    "sum(K1, k, N1, n) == 0; n >= 4",
    "sup(W1 - w^2, w) == 0",
    "sup(W1, w) == 0; -1 < w <= N1",
    "inf(W1, w) == 0; w > Q1",
    "sup(D1, w) == 0; w > 0",
    "sup(y*w - subs(G1, z -> w), w) == 0; w > 0",
    "sin(A1) == cos(A2)",
    "asin(sin(A1)) == A1",
    "acos(cos(A1)) == abs(A1)",
    "atan(tan(A1)) == A1",
    "lim(H1/H2, x -> 0+) == 1",
    "lim(subs(W1, w -> 1/h)*S1, h -> 0) == 1",
    "lim(cases(P1, x > Q1, P2), x -> Q2) == 0",
    "diff(subs(W1, w -> x), x) == 0",
)
MEMBERS = {
    "normal": ("<normal(Q1, V1)*log(p)> == 0", "<p*max(x - Q1, 0)> == 0", "<sqrt(p*normal(y, b))> == 1"),
    "exponential": ("<p*min(x, V1)> == 0", "<p*log(exponential(a))> == 0", "<min(p, exponential(N1*rate))> == 0"),
    "poisson": ("<p*log(p/poisson(a))> == 0", "diff(<p*x^2>, mean) == 0", "<p*a^x> == 1"),
    "gamma": ("<gamma(a, b)*log(p)> == 0",),
}
MOMENTS = (
    "<p*x^N1> == 0",
    "<p*(x - Q1)^2> == 0",
    "<p*log(p)> == 0",
    "<p^2> == 1",
    "<p*s^2> == 0",
    "<p*exp(-a*x)> == 1",
)
TYPED = (  # a density and its support
    ("b*x^(b - 1)", "0 < x < 1"),
    ("exp(-abs(x)/b)/(2*b)", None),
    ("b/(1 + x)^(b + 1)", "x > 0"),
    ("b^(x - 1)/(1 + b)^x", "integer x >= 1"),
)
