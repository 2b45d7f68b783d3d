"""The Poisson mixture by RooFit, as a second opinion on EM and for the saved workspace."""

from dataclasses import dataclass

import numpy as np

from qg_root import native
from qg_root.models.histogram import Floats
from qg_root.models.poisson.mixture import MixtureFit


@dataclass(frozen=True)
class RooFitResult:
    parameters: Floats
    covariance: Floats
    converged: bool
    distance: float  # from the EM estimate, in its errors; the largest of the three
    fit: "native.io.MixtureFit"  # holds the RooWorkspace


def fit_with_roofit(fit: MixtureFit, name: str) -> RooFitResult:
    """Fit the same histogram again, from starting values of RooFit's own."""
    io = native.io
    histogram = fit.histogram.scaled(fit.histogram.effective_scale)
    found = io.fit_mixture(io.Histogram(name, name, histogram.sum_w, histogram.sum_w2), name)
    parameters = np.array([found.pi_g, found.lambda_q, found.lambda_g])
    distance = float(np.max(np.abs(parameters - fit.parameters) / fit.errors))
    return RooFitResult(parameters, np.array(found.covariance), found.converged, distance, found)
