"""A value on the edge of a range is a limit, alike for a generator and for a divergence."""

import pytest

import symbolic_nbdpd as nb

SHARMA_MITTAL = "(<q^a*p^(1-a)>^((1-b)/(1-a)) - 1)/(b - 1)"


@pytest.mark.parametrize(
    ("spec", "assume", "what", "expected"),
    [
        ("(1 + z/a)^a", ["a > 1", "a == oo"], "generator", "exp(z)"),
        ("z^2 + z/a", ["a > 0", "a == oo"], "generator", "z^2"),
        ("a*z^2 + b*z", ["a > b", "b > 0", "a == 1", "b == 1"], "generator", "z^2 + z"),
        ("(1 + 1/a)*<(q - p)^2>", ["a > 0", "a == oo"], "divergence", "<(q - p)^2>"),
        ("<(q - p)^2> + a*<q*log(q/p)>", ["a > 0", "a == 0"], "divergence", "<(q - p)^2>"),
        (SHARMA_MITTAL, ["a == 1", "b == 1"], "divergence", "<q*log(q/p)>"),
    ],
)
def test_an_edge_is_a_limit(spec, assume, what, expected):
    assert nb.check(f"{nb.derive(spec, assume).text(what)} == {expected}", assume=["z > 0"] * (what == "generator"))


@pytest.mark.parametrize(
    ("spec", "assume", "message"),
    [
        ("bridge", ["lambda2 == -1"], "outside the range lambda2 > 0"),
        ("bridge", ["lambda2 == 0", "lambda1 == 0"], "tends to oo"),
        ("dp", ["gamma == oo"], "must be finite"),
        ("z^2/(1 - gamma)^2", ["gamma == 1"], "denominator"),
        ("a*<(q - p)^2>", ["a > 0", "a == -1"], "outside the range a > 0"),
        ("a*<(q - p)^2>", ["a > 0", "a == 0"], "vanishes as a tends to 0"),
    ],
)
def test_a_value_with_no_limit_is_refused(spec, assume, message):
    with pytest.raises(nb.InputError, match=message):
        nb.derive(spec, assume).text("cross_entropy")


@pytest.mark.parametrize("spec", ["z^2 + z/a", "(1 + 1/a)*<(q - p)^2>"])
def test_an_infinity_that_the_range_does_not_reach_is_refused(spec):
    with pytest.raises((nb.InputError, nb.Undecided)):
        nb.derive(spec, ["a > 0", "a == -oo"])
