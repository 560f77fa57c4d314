"""A fitted model, as users hold it and see it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.stats.coordinates import Coordinates
from symbolic_nbdpd.stats.densities import Density, Point
from symbolic_nbdpd.stats.losses import LOW_WEIGHT, Loss
from symbolic_nbdpd.stats.quadrature import Array

_LONGEST_REACH = 100  # on a logarithm; beyond it an interval is the whole range


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model. A standard error is `inf` where the estimator has no finite variance at the fitted model."""

    params: dict[str, float]
    covariance: Array  # of the estimates, in the order of `params`
    loss: Loss = field(repr=False)
    rejected: int = 0  # observations with under LOW_WEIGHT of the weight that is typical at the fitted model
    notes: tuple[str, ...] = ()  # what to know before trusting it

    @property
    def gamma(self) -> float | None:
        """None for a divergence that has no parameter of that name."""
        return self.loss.gamma

    @property
    def data(self) -> Array:
        return self.loss.x

    @property
    def density(self) -> Density:
        return self.loss.density

    @property
    def n(self) -> int:
        return self.data.size

    @property
    def theta(self) -> Point:
        return tuple(self.params.values())

    @property
    def stderr(self) -> dict[str, float]:
        return dict(zip(self.params, np.sqrt(np.diag(self.covariance)).tolist(), strict=True))

    def conf_int(self, level: float = 0.95) -> dict[str, tuple[float, float]]:
        """Wald intervals that keep within each parameter's range: that of a scale is taken on its logarithm."""
        if not 0 < level < 1:
            raise InputError(f"the level lies between 0 and 1, such as 0.95, not {level}")
        coordinates = Coordinates(self.density)
        centre = coordinates.free(self.theta)
        reach = ndtri((1 + level) / 2) * np.sqrt(np.diag(self.covariance)) / coordinates.bound(centre)[1]
        ended = np.isfinite(coordinates.ends).any(axis=1)
        unbounded = ended & (reach > _LONGEST_REACH)
        low, high = (coordinates.bound(centre + side * np.where(unbounded, 0, reach))[0] for side in (-1, 1))
        return {name: coordinates.ends[i] if unbounded[i] else (low[i], high[i]) for i, name in enumerate(self.params)}

    @cached_property
    def weights(self) -> Array:
        """The weight of each observation's score, over the largest. For a generator it is p^gamma."""
        logs = self.loss.log_weights(self.theta)
        return np.exp(logs - logs.max())

    def __str__(self) -> str:
        width = max(len("parameter"), *map(len, self.params))
        rows = (f"{name:<{width}}  {estimate:>12}  {error:>12}" for name, estimate, error in self._cells())
        return "\n".join([self._title(), *rows, *(f"note: {note}" for note in self.notes)])

    def _repr_markdown_(self) -> str:
        head, *rows = (f"| `{name}` | {estimate} | {error} |" for name, estimate, error in self._cells())
        notes = (f"\nNote: `{note}`" for note in self.notes)
        return "\n".join([f"`{self._title()}`", "", head.replace("`", ""), "|---|--:|--:|", *rows, *notes])

    def _title(self) -> str:
        low = int((self.weights < LOW_WEIGHT).sum())
        size = f"n = {self.n} ({low} with weight under {LOW_WEIGHT})"
        return ", ".join(filter(None, (self.density.model.name, self.loss.setting, size)))

    def _cells(self) -> list[tuple[str, str, str]]:
        """An estimate has six digits, or more if its standard error needs them."""
        cells = [("parameter", "estimate", "std. error")]
        for (name, value), error in zip(self.params.items(), self.stderr.values(), strict=True):
            digits = int(np.clip(np.log10(abs(value) / error) + 3, 6, 17)) if value and 0 < error < np.inf else 6
            cells.append((name, f"{value:#.{digits}g}".rstrip("."), f"{error:#.4g}".rstrip(".")))
        return cells
