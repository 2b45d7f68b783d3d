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
from qg_root.models.calibrated.types import UnfittableError
from qg_root.models.histogram import Floats

#: The values of κ that are tried. Sound samples of one generator take one of the first two.
_DIFFERENCES = (0, 0.15, 0.3, 0.5, 0.75, 0.98)
_FURTHEST = 3  # from the prior's mean, for any parameter; most are logarithms
_ROUNDS = 3  # each moves the cells' range, the prior's width and κ to where the last one ended


@dataclass(frozen=True)
class Alone:
    likelihood: Likelihood
    near: Neighbours
    pile_up: float
    widening: float  # of the prior, for jets that are unlike it
    p_value: float  # of the jets under the prior before that


@dataclass(frozen=True)
class BinSolution:
    jets: BinJets
    samples: list[SampleJets]
    alone: list[Alone]
    likelihood: Likelihood
    unlike: float  # the ln odds that the samples' classes differ by more than they usually do


def _fit_alone(jets: SampleJets, ensemble: Slice) -> Alone:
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
    return Alone(found, near, pile_up, widening, float(chdtrc(directions, chi2)))


def _fit_together(jets: BinJets, samples: list[SampleJets], here: Slice) -> BinSolution:
    alone = [_fit_alone(own, here) for own in samples]
    found, evidence = alone[0].likelihood, np.zeros(len(_DIFFERENCES))
    if len(samples) > 1:
        prior = here.prior([own.near for own in alone]).widened(max(own.widening for own in alone))
        points = np.vstack([own.likelihood.points for own in alone])
        found = replace(found, prior=prior, points=points, common=points[:, :-OWN].mean(0))
        for _ in range(_ROUNDS):
            observed = [
                Observed.of(s, p[:-OWN]) for s, p in zip(samples, found.points, strict=True)
            ]
            options = [replace(found, samples=observed, difference=k) for k in _DIFFERENCES]
            evidence = np.array([option.ln_evidence for option in options])
            found = options[evidence.argmax()].maximised()
    return BinSolution(jets, samples, alone, found, float(evidence[2:].max() - evidence[:2].max()))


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
        if _is_sound(pinned := found.maximised(fractions)):
            return pinned
    return replace(found, converged=False)


def fit_bin(jets: BinJets, features: FeatureSet, ensemble: Ensemble) -> BinSolution:
    """Raises UnfittableError."""
    with _wild_steps():
        solution = _fit_together(jets, jets.by_sample(features), ensemble.at(jets.pt))
        if _is_sound(solution.likelihood):
            return solution
    raise UnfittableError(
        "the jets are so unlike quark and gluon jets that the fit fails: check the constituents, "
        "their units and the jet radius"
    )


def prior_shifts(found: Likelihood) -> dict[str, Floats]:
    """How the fractions move with each variation of the prior, as (sample, variation)."""
    by_class = sum(
        response[found.fractions] @ slopes[:, :-OWN]
        for response, slopes in zip(found.responses, found.slopes, strict=True)
    ) * np.sqrt(1 - found.difference**2)
    gluons = found.unknowns[found.fractions].clip(0, 1)
    return {
        "overlap": found.prior.overlap * np.transpose([1 - gluons, -gluons]),
        "generator": by_class @ found.prior.by_generator.T,
        "detector": by_class @ found.prior.by_setting.T,
        "beyond_ensemble": by_class * found.prior.floor,
    }


def own_covariances(found: Likelihood) -> dict[str, Floats]:
    """The fractions' covariance from each source that belongs to this bin alone."""
    sources = dict.fromkeys(("stat", "class_shapes", "sample_differences", "outliers"), np.zeros(1))
    parts = zip(found.samples, found.responses, found.slopes, found.points, strict=True)
    for own, response, slopes, point in parts:
        gain, by_class = response[found.fractions], slopes[:, :-OWN]
        hidden = _hidden_outliers(own, point)
        for name, covariance in (
            ("stat", own.covariance),
            ("class_shapes", np.diag(own.shape_variance(found.shape_jets))),
            ("sample_differences", by_class @ found.apart @ by_class.T),
            ("outliers", hidden @ hidden.T),
        ):
            sources[name] = sources[name] + gain @ covariance @ gain.T
    return sources


def clear_outliers(own: Observed, point: Floats) -> Floats:
    """The quiet and the busy outliers, in jets, less three standard deviations."""
    excess = own.components(point)[2, [0, -1]]
    return np.asarray(excess - 3 * np.sqrt(own.counts[[0, -1]].clip(0) + 1)).clip(0)


def _hidden_outliers(own: Observed, point: Floats) -> Floats:
    """The change of the values if, for four outliers that show, one lies just inside the range."""
    cells = [1, own.counts.size - 2]
    roots = np.sqrt(own.values[cells] ** 2 + clear_outliers(own, point) / 4) - own.values[cells]
    return np.asarray(own.covariance[:, cells] / own.covariance[cells, cells] * roots)
