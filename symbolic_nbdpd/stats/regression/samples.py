"""A regression, or a sample with case weights, made ready for fits at any gamma."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import chdtri

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.stats import starts
from symbolic_nbdpd.stats.densities import BLOCK, Density, Point
from symbolic_nbdpd.stats.descent import FitError, descend
from symbolic_nbdpd.stats.estimates import estimate
from symbolic_nbdpd.stats.frames import Frame
from symbolic_nbdpd.stats.influence import MEstimator
from symbolic_nbdpd.stats.losses import LOW_WEIGHT
from symbolic_nbdpd.stats.quadrature import Array
from symbolic_nbdpd.stats.regression.design import Design
from symbolic_nbdpd.stats.regression.losses import Coefficients, Rows, RowsLoss
from symbolic_nbdpd.stats.regression.results import Regression
from symbolic_nbdpd.stats.regression.row_losses import cross_entropy
from symbolic_nbdpd.stats.regression.separation import refuse_separation
from symbolic_nbdpd.stats.regression.starts import core_rows, regression_start, sampled, subset
from symbolic_nbdpd.stats.results import Fit
from symbolic_nbdpd.stats.samples import Phi, Sample
from symbolic_nbdpd.theory.links import Link
from symbolic_nbdpd.theory.models import Model

_CLEAR, _FAR = 2.0, 0.05  # a squared distance: against what chance gives, and for a sample of one
_CERTAIN = -1e-3  # a mean of log p above this leaves a row's response in no doubt


@dataclass(frozen=True, eq=False)
class WeightedSample(Sample):
    rows: Rows

    def start(self, given: Any, *, robust: bool) -> Point:
        drawn = self.x[sampled(self.x.size, self.rows.counts)]
        return starts.start(self.density, drawn, robust=robust) if given is None else self.density.point(given)

    def estimate(self, phi: Phi, gamma: float | None, values: Mapping[str, float], start: Point) -> Fit:
        return estimate(RowsLoss(cross_entropy(phi, gamma, values), self.rows), start)

    def of(self, density: Density, x: Array) -> Sample:
        space = Coefficients(self.rows.space.names[: self.rows.space.count], self.rows.space.basis, density)
        return replace(self, density=density, x=x, rows=replace(self.rows, model=density.model, space=space, x=x))


def weighted_sample(density: Density, x: Array, counts: Array) -> Sample:
    space = Coefficients((), np.empty((0, 0)), density)
    return WeightedSample(density, x, Rows(density.model, space, x, np.empty((0, x.size)), counts=counts))


@dataclass(frozen=True, eq=False)
class RegressionSample(WeightedSample):
    design: Design
    link: Link
    core: Array  # the rows on which the start is found
    cells: list[Array]

    @cached_property
    def _robust_start(self) -> Point:
        return regression_start(self.rows, self.link, self.core, self.cells, robust=True)

    def start(self, given: Any, *, robust: bool) -> Point:
        if given is None:
            return self._robust_start if robust else regression_start(self.rows, self.link, self.core, (), robust=False)
        space, theta = self.rows.space, self.rows.space.point(given)
        return (*np.linalg.solve(space.basis, theta[: space.count]).tolist(), *theta[space.count :])

    def estimate(self, phi: Phi, gamma: float | None, values: Mapping[str, float], start: Point) -> Fit:
        """Where the data are separated the loss flattens out, and a descent may well seem to converge."""
        if not self.density.model.discrete:
            return super().estimate(phi, gamma, values, start)
        counted = np.full(self.x.size, True) if self.rows.counts is None else self.rows.counts > 0
        try:
            found = super().estimate(phi, gamma, values, start)
        except FitError:
            refuse_separation(self.rows, counted)
            raise
        if np.max(self.rows.row_model.expected(self.rows.point(found.theta))[0]) > _CERTAIN:
            refuse_separation(self.rows, counted)
            if not (kept := found.loss.log_weights(found.theta) >= np.log(LOW_WEIGHT))[counted].all():
                refuse_separation(
                    self.rows, counted & kept, f" without the rows that the fit rejects{found.loss.where}"
                )
        return found

    def central(self, theta: Point) -> Point:
        eta, *rest = self.rows.point(theta, self.core)
        return float(np.median(eta)), *rest[: self.density.size - 1]

    def covariance_at_model(self, found: Fit, estimator: MEstimator) -> Array:
        """That of maximum likelihood, with each parameter's efficiency at the central row."""
        losses = np.r_[np.full(self.rows.space.count - 1, estimator.efficiency[0]), estimator.efficiency] ** -0.5
        return np.linalg.inv(found.loss.around(found.theta).information) * np.outer(losses, losses)

    def _leverage(self, found: Fit) -> Iterator[str]:
        """No weight sees that a row is wrong if the fit has come to it; but the rows of low leverage then disagree."""
        assert isinstance(found.loss, RowsLoss)
        if found.gamma == 0 or np.unique(self.core).size == self.x.size:
            return
        loss, count = RowsLoss(found.loss.cross_entropy, subset(self.rows, self.core)), self.rows.space.count
        with suppress(InputError):
            theta = descend(loss, self._robust_start)
            gap = np.subtract(theta, found.theta)[:count]
            distance = gap @ loss.around(theta).information[:count, :count] @ gap
            if distance > max(_CLEAR * chdtri(count, 1e-3) / min(self.core.size, found.loss.total), _FAR):
                yield f"rows of high leverage may have moved this fit: without them it has {loss.space.at(theta)}"

    def reported(self, found: Fit) -> Fit:
        space, change = self.rows.space, np.eye(self.rows.space.size)
        change[: space.count, : space.count] = space.basis
        covariance = change @ found.covariance @ change.T if np.isfinite(found.covariance).all() else found.covariance
        params = dict(zip(space.names, space.reported(found.theta), strict=True))
        notes = (*found.notes, *self.design.notes, *self._leverage(found))
        fields = vars(found) | {"params": params, "covariance": covariance, "notes": notes}
        return Regression(**fields, design=self.design, link=self.link)


def regression_sample(
    design: Design,
    frame: Frame,
    link: Link,
    model: Model,
    density: Density,
    x: Array,
    counts: Array | None,
    *columns: Array,
) -> Sample:
    """The design is made orthonormal on its rows of low leverage, so that nothing depends on how terms are scaled."""
    for name in sorted({name for name in design.names if [*design.names, *density.names[1:]].count(name) > 1}):
        raise InputError(f"{name} would name two parameters; write the term as ({name})")
    matrix, offset, cells = design.matrix(frame)
    core, basis = core_rows(matrix, counts, design.names)
    for start in range(0, x.size, BLOCK):
        matrix[:, start : start + BLOCK] = basis.T @ matrix[:, start : start + BLOCK]
    rows = Rows(model, Coefficients(design.names, basis, density), x, matrix, offset, counts, columns)
    return RegressionSample(density, x, rows, design, link, core, cells)
