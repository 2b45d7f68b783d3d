"""From a bin's fitted classes and its score to the tables that tag jets."""

from dataclasses import dataclass

import numpy as np

from qg_root.models.calibrated import classes
from qg_root.models.calibrated.likelihood import Likelihood
from qg_root.models.calibrated.score import Score
from qg_root.models.histogram import Floats
from qg_root.schema.tagger import WorkingPoint

QUARK_EFFICIENCIES = np.array([0.5, 0.6, 0.7, 0.8])
NUISANCES = (*classes.SHAPE, "separation", "width_ratio", "skew_gap", "tails_gap")

_KNOTS = 61


@dataclass(frozen=True)
class Shapes:
    """The posterior of the NUISANCES, which give the classes' distributions of radiation."""

    mean: Floats
    covariance: Floats
    per_fraction: Floats  # (nuisance, sample): how they go with the fractions

    @classmethod
    def of(cls, found: Likelihood, fraction_covariance: Floats) -> "Shapes":
        """`fraction_covariance` holds what other bins and known fractions have added."""
        own = np.add.outer([0, found.common.size // 2], range(len(classes.SHAPE))).ravel()
        covariance, fractions = found.covariance, found.fractions
        alone = covariance[fractions, fractions]
        slopes = np.asarray(np.linalg.solve(alone, covariance[fractions, own]).T, float)
        change = slopes @ (fraction_covariance - alone) @ slopes.T
        return cls(found.common[own], covariance[np.ix_(own, own)] + change, slopes)

    @property
    def named(self) -> dict[str, tuple[float, float]]:
        pairs = zip(self.mean.tolist(), np.sqrt(self.covariance.diagonal()).tolist(), strict=True)
        return dict(zip(NUISANCES, pairs, strict=True))

    @property
    def variations(self) -> Floats:
        """The mean, moved by one σ along each principal axis."""
        variances, axes = np.linalg.eigh(self.covariance)
        return np.asarray(self.mean + (axes * np.sqrt(variances.clip(0))).T)


@dataclass(frozen=True)
class Tables:
    """The score as if it were radiation: learning moves the classes apart, and widens them."""

    shapes: Shapes
    score: Score
    gluons: float  # their share of the fitted jets

    def _classes(self, nuisances: Floats) -> Floats:
        rows, unit = classes.rows(nuisances), self.score.unit / self.score.slope
        centre = np.exp(rows[..., 0])
        width = np.hypot(centre * np.exp(rows[..., 1]), unit * np.sqrt(self.score.gain))
        centre += unit * self.score.gain * (np.array([0, 1]) - self.gluons)
        rows[..., 0], rows[..., 1] = np.log(centre), np.log(width / centre)
        return rows

    @property
    def _radiation(self) -> Floats:
        ends = [
            classes.quantiles(row, np.array([5e-4, 1 - 5e-4]))
            for row in self._classes(self.shapes.mean)
        ]
        return np.linspace(np.max(ends), np.min(ends), _KNOTS)

    @property
    def knots(self) -> Floats:
        return (self.score.centre - self._radiation) / self.score.unit

    @property
    def densities(self) -> Floats:
        return classes.densities(self._radiation, self._classes(self.shapes.mean)) * self.score.unit

    def llr(self, fraction_shifts: Floats) -> Floats:
        """At the knots, were each sample's fraction so much larger."""
        nuisances = self.shapes.mean + self.shapes.per_fraction @ fraction_shifts
        return classes.llr(self._radiation, self._classes(nuisances))

    def working_points(self) -> list[WorkingPoint]:
        nominal = self._classes(self.shapes.mean)
        cuts = classes.quantiles(nominal[0], QUARK_EFFICIENCIES)
        rates = classes.share_below(cuts, nominal)
        varied = classes.share_below(cuts, self._classes(self.shapes.variations))
        errors = np.linalg.norm(varied - rates, axis=0)
        llr = np.interp(-cuts, -self._radiation, classes.llr(self._radiation, nominal))
        columns = np.transpose([QUARK_EFFICIENCIES, llr, rates[1], *errors])
        return [
            WorkingPoint(**dict(zip(WorkingPoint.model_fields, row, strict=True)))
            for row in columns
        ]
