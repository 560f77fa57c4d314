"""What turns the module of a row's model into that of a regression: two functions of the design."""

import textwrap

from symbolic_nbdpd.terms.text import to_text
from symbolic_nbdpd.theory.links import Link
from symbolic_nbdpd.theory.predictors import INTERCEPT, Formula

_PYTHON = '''

{about}
def regression_loss(y, design, beta, *rest, offset=0, **values):
    """The mean of the rows' losses, which the estimate minimises. The rest is what `loss` takes after eta."""
    return loss(y, design @ beta + offset, *rest, **values).mean()


def estimating_equation(y, design, beta, *rest, offset=0, **values):
    """Its gradient in beta and then in the model's other parameters, which is 0 at the estimate."""
    slopes = gradient(y, design @ beta + offset, *rest, **values)
    return {library}.concatenate([slopes[:, 0] @ design / len(y), slopes[:, 1:].mean(0)])
'''
_R = """
{about}
# The mean of the rows' losses, which the estimate minimises. The dots are what `loss` takes after eta.
regression_loss <- local({{
  own <- loss
  function(y, design, beta, ..., offset = 0) mean(own(y, drop(design %*% beta) + offset, ...))
}})

# Its gradient in beta and then in the model's other parameters, which is 0 at the estimate.
estimating_equation <- local({{
  own <- gradient
  function(y, design, beta, ..., offset = 0) {{
    slopes <- matrix(own(y, drop(design %*% beta) + offset, ...), length(y))
    c(crossprod(design, slopes[, 1]) / length(y), colMeans(slopes)[-1])
  }}
}})
"""
_LIBRARIES = {"numpy": "np", "jax": "jnp", "torch": "torch"}


def regression_code(link: Link, formula: Formula, lang: str) -> str:
    """To follow a module that has the `loss` and `gradient` of the link's model."""
    columns = [INTERCEPT] * formula.intercept + [term.text for term in formula.terms]
    about = (
        f"The regression {formula.text!a}, in which {link.quantity} = {to_text(link.inverse)}. The design has a row "
        f"for each observation, and the columns {', '.join(map(ascii, columns))}; a factor has one for each indicator."
    )
    comment = textwrap.fill(about, 118, initial_indent="# ", subsequent_indent="# ")
    return _R.format(about=comment) if lang == "r" else _PYTHON.format(about=comment, library=_LIBRARIES[lang])
