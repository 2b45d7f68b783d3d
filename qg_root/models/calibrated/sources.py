"""Splits the uncertainty of one bin's gluon fractions into its named sources."""

import numpy as np

from qg_root.models.calibrated.likelihood import Likelihood
from qg_root.models.calibrated.observed import OWN, Observed
from qg_root.models.histogram import Floats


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
