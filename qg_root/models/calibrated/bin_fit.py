"""Fits one bin: first each sample alone, which also judges it, and then all of them together."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from qg_root.models.calibrated import classes, weighted
from qg_root.models.calibrated.features import FeatureSet
from qg_root.models.calibrated.jets import BinJets, SampleJets
from qg_root.models.calibrated.likelihood import Likelihood
from qg_root.models.calibrated.observed import OWN, Observed
from qg_root.models.calibrated.prior import Ensemble, Neighbours, Slice
from qg_root.models.calibrated.sources import own_covariances, prior_shifts
from qg_root.models.histogram import Floats

#: The values of κ that are tried. Sound samples of one generator take one of the first two.
_DIFFERENCES = (0, 0.15, 0.3, 0.5, 0.75, 0.98)
_FURTHEST = 3  # from the prior's mean, for any parameter; most are logarithms
_ROUNDS = 3  # each moves the cells' range, the prior's width and κ to where the last one ended


@dataclass(frozen=True)
class Alone:
    """How one sample compares with the prior."""

    near: Neighbours
    pile_up: float
    widening: float  # of the prior, for jets that are unlike it
    p_value: float  # of the jets under the prior before that


@dataclass(frozen=True)
class BinSolution:
    jets: BinJets
    alone: list[Alone]
    likelihood: Likelihood
    unlike: float  # the ln odds that the samples' classes differ more than hard processes make them
    errors: Floats  # of the gluon fractions
    own_covariances: dict[str, Floats]
    prior_shifts: dict[str, Floats]


def _fit_alone(jets: SampleJets, ensemble: Slice) -> tuple[Likelihood, Alone]:
    tuning = ensemble.tuning
    near = ensemble.neighbours(np.log(weighted.mean(jets.controls, jets.weight)))
    prior = ensemble.prior([near])
    point = np.append(prior.mean, [near.gluons, 0, 0])
    levels = classes.rows(prior.mean)[:, 0]
    median = weighted.quantiles(jets.radiation, jets.weight, 0.5)
    point[0] += np.log(median) - np.interp(near.gluons, [0, 1], levels)
    common, widening = point[:-OWN], 1.0
    for _ in range(_ROUNDS):
        observed = Observed.of(jets, point[:-OWN])
        near = ensemble.neighbours(np.split(observed.moments, 2)[0])
        prior = ensemble.prior([near]).widened(widening)
        found = Likelihood([observed], prior, tuning.shape_jets, 0, point[None], common)
        found = found.maximised()
        chi2, directions = found.tension
        point, common, chi2 = found.points[0], found.common, chi2 * widening**2
        # Student's t is a Gaussian whose width the data have a say in.
        widening = float(np.sqrt((tuning.tails + chi2) / (tuning.tails + directions)))
    pile_up = ensemble.pile_up(near, found.common)
    return found, Alone(near, pile_up, widening, float(chdtrc(directions, chi2)))


def _fit_together(jets: BinJets, samples: list[SampleJets], here: Slice) -> BinSolution:
    apart, alone = zip(*(_fit_alone(own, here) for own in samples), strict=True)
    found, evidence = apart[0], np.zeros(len(_DIFFERENCES))
    if len(samples) > 1:
        prior = here.prior([own.near for own in alone]).widened(max(own.widening for own in alone))
        points = np.vstack([own.points for own in apart])
        found = replace(found, prior=prior, points=points, common=points[:, :-OWN].mean(0))
        for _ in range(_ROUNDS):
            observed = [
                Observed.of(s, p[:-OWN]) for s, p in zip(samples, found.points, strict=True)
            ]
            options = [replace(found, samples=observed, difference=k) for k in _DIFFERENCES]
            evidence = np.array([option.ln_evidence for option in options])
            found = options[evidence.argmax()].maximised()
    if not _is_sound(found):
        raise ValueError
    return BinSolution(
        jets,
        list(alone),
        replace(found, prior=found.prior.condensed()),  # small, since all bins' are held at once
        float(evidence[2:].max() - evidence[0]),
        np.sqrt(found.covariance.diagonal()[found.fractions]),
        own_covariances(found),
        prior_shifts(found),
    )


@contextmanager
def _wild_steps() -> Iterator[None]:
    """On strange jets the minimiser may step to where nothing can be computed."""
    with suppress(ValueError), np.errstate(all="ignore"):  # LinAlgError is a ValueError
        yield


def _is_sound(found: Likelihood) -> bool:
    drift = np.abs(found.points[:, :-OWN] - found.prior.mean).max()
    return bool(drift < _FURTHEST and (found.covariance.diagonal() > 0).all())


def at_fractions(found: Likelihood, fractions: Floats) -> Likelihood:
    """The best classes for these gluon fractions."""
    with _wild_steps():
        if _is_sound(pinned := replace(found).maximised(fractions)):
            return pinned
    return replace(found, converged=False)


def fit_bin(jets: BinJets, features: FeatureSet, ensemble: Ensemble) -> BinSolution | str:
    """Or why the bin cannot be fitted, and what to change."""
    with _wild_steps():
        return _fit_together(jets, jets.by_sample(features), ensemble.at(jets.pt))
    return (
        "the jets are so unlike quark and gluon jets that the fit fails: check the constituents, "
        "their units and the jet radius"
    )
