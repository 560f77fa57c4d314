"""Whether a discrete regression has its minimum at infinity, since a plane parts the least responses from the rest."""

import numpy as np
from scipy.optimize import linprog

from symbolic_nbdpd.stats.descent import FitError
from symbolic_nbdpd.stats.quadrature import Index
from symbolic_nbdpd.stats.regression.losses import Rows
from symbolic_nbdpd.stats.regression.starts import sampled

_MARGIN, _ROWS = 1e-7, 300


def refuse_separation(rows: Rows, kept: Index, where: str = "") -> None:
    """Look for a direction that raises eta only where x is greatest, and lowers it only where x is least.

    A few rows are tried first. Those that their direction fails on are added, until none is or no direction is left.
    """
    density, design = rows.space.density, rows.design[:, kept]
    signs = ((rows.x == (rows.columns[0] if rows.columns else density.upper)) * 1.0 - (rows.x == density.lower))[kept]
    design = design / np.maximum(abs(design).max(axis=0), 1e-300)
    gain, chosen = design @ signs, sampled(np.ones(signs.size), _ROWS)
    while signs.any():
        ends, inner = chosen[signs[chosen] != 0], chosen[signs[chosen] == 0]
        bounds = -(design[:, ends] * signs[ends]).T
        found = linprog(-gain, bounds, np.zeros(ends.size), design[:, inner].T, np.zeros(inner.size), (-1, 1))
        if not found.success or -found.fun < 100 * _MARGIN:
            return
        moves = found.x @ design
        faults = np.where(signs, -signs * moves, abs(moves))
        if not (failing := np.setdiff1d(np.flatnonzero(faults > _MARGIN), chosen)).size:
            shares = abs(rows.space.basis @ found.x) * np.linalg.norm(np.linalg.inv(rows.space.basis), axis=0)
            names = [name for name, share in zip(rows.space.names, shares, strict=False) if share > 1e-6 * shares.max()]
            cause = f"{', '.join(names)} can predict some responses with certainty, so the estimates would be infinite"
            raise FitError(f"the data are separated{where}: {cause}")
        chosen = np.r_[chosen, failing[np.argsort(-faults[failing])[:_ROWS]]]
