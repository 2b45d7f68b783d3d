"""The Poisson mixture by RooFit, as a second opinion on EM and for the saved workspace."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from qg_root.models.histogram import Floats
from qg_root.models.mixture import MixtureFit
from qg_root.native import load_io


@dataclass(frozen=True)
class RooFitResult:
    parameters: Floats
    covariance: Floats
    converged: bool
    distance: float  # from the EM estimate, in its errors; the largest of the three
    native: Any  # holds the RooWorkspace


def fit_with_roofit(fit: MixtureFit, name: str) -> RooFitResult:
    """Fit the same histogram again, from starting values of RooFit's own."""
    io = load_io()
    histogram = fit.histogram.scaled(fit.histogram.effective_scale)
    native = io.fit_mixture(io.Histogram(name, name, histogram.sum_w, histogram.sum_w2), name)
    parameters = np.array([native.pi_g, native.lambda_q, native.lambda_g])
    distance = float(np.max(np.abs(parameters - fit.parameters) / fit.errors))
    return RooFitResult(parameters, np.array(native.covariance), native.converged, distance, native)
