"""Samples of known gluon fraction from the ensemble, and the errors that the fit would make.

The likelihood is taken to be Gaussian around the truth, so that thousands of fits take a second.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from curves import Window

from qg_root.models.calibrated import classes, weighted
from qg_root.models.calibrated.features import FeatureSet
from qg_root.models.calibrated.jets import SampleJets
from qg_root.models.calibrated.observed import OWN, Observed
from qg_root.models.calibrated.prior import Slice
from qg_root.models.histogram import Floats

JETS = 8000  # in a sample


def mixture(window: Window, features: FeatureSet, gluons: float) -> SampleJets:
    both = window.bin_jets().by_sample(features)
    weights = [
        own.weight * share / own.weight.sum()
        for own, share in zip(both, (1 - gluons, gluons), strict=True)
    ]
    return SampleJets(
        np.concatenate([own.radiation for own in both]),
        np.vstack([own.controls for own in both]),
        weighted.as_counts(np.concatenate(weights)),
    )


class Outcome(NamedTuple):
    bias: float
    stat: float  # the statistical variance
    stated: float  # the whole variance, as the fit states it


@dataclass(frozen=True)
class Trial:
    truth: Floats  # the classes' parameters
    ln_means: Floats  # of the sample's controls
    gluons: float
    information: Floats  # on those parameters and the gluon fraction, with the outliers left free

    @classmethod
    def of(cls, jets: SampleJets, truth: Floats, gluons: float, shape_jets: float) -> "Trial":
        observed = Observed.of(jets, truth)
        slopes = observed.slopes(np.append(truth, [gluons, 0, 0]))
        noise = observed.covariance * jets.weight.sum() / JETS
        noise += np.diag(observed.shape_variance(shape_jets))
        information = slopes.T @ np.linalg.solve(noise, slopes)
        kept = truth.size + OWN - 2
        cross = information[:kept, kept:]
        lost = cross @ np.linalg.solve(information[kept:, kept:], cross.T)
        ln_means = np.split(classes.rows(truth)[:, len(classes.SHAPE) :], 2, axis=1)[0]
        ln_means = np.log([1 - gluons, gluons] @ np.exp(ln_means))
        return cls(truth, ln_means, gluons, information[:kept, :kept] - lost)

    def outcome(self, ensemble: Slice) -> Outcome:
        prior, tails = ensemble.prior([ensemble.neighbours(self.ln_means)]), ensemble.tuning.tails
        precision = np.pad(np.linalg.inv(prior.covariance + prior.process), (0, 1))
        distance, widening2 = np.append(self.truth - prior.mean, 0), 1.0
        for _ in range(2):
            overlap2 = widening2 * prior.overlap**2 * (self.gluons**2 + (1 - self.gluons) ** 2)
            covariance = np.linalg.inv(self.information + precision / widening2)
            shrinkage = covariance @ precision / widening2
            noise = covariance - shrinkage @ covariance
            bias = -shrinkage @ distance
            chi2 = (distance + bias) @ precision @ (distance + bias) + np.sum(precision * noise)
            widening2 = (tails + chi2) / (tails + self.truth.size - np.trace(shrinkage))
        stat = noise[-1, -1]
        return Outcome(bias[-1], stat, covariance[-1, -1] + overlap2)
