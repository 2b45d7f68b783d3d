"""Two Gaussians of one width, and a few outliers on each side, fitted to a measure of radiation.

    p(r) = (1 - Σ η) [(1 - g) N(r; 0, 1) + g N(r; d, 1)] + η_1 N(r; -3, 1) + η_2 N(r; d + 3, 1.5²)

up to a shift and a scale, with the further shares η_3 and η_4 far below and far above. The strays
below stand for photons and leptons, and the busy jets above for boosted decays, merged jets and
pile-up. Without these terms, two per cent of either would pass for one class, and all other jets
for the other.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, xlogy

from qg_root.models.lund import weighted
from qg_root.models.lund.weighted import Floats, Indices

#: The values of g. Quarks have a tail of gluon-like jets, so only gluons can be a bare Gaussian.
SHARES = np.linspace(0.12, 0.995, 176)
#: In standard deviations. The outer cells are open, so it does not matter how far an outlier lies.
EDGES = np.linspace(-2.75, 3.25, 25)

_FITTED_SHARES = SHARES[::7]  # the parameters at the others are interpolated
_WINSOR = 2.5  # standard deviations
_CELL_FLOOR = 2e-4  # no cell is so unlikely that a handful of jets in it decides the fit
_STEPS, _LONGEST_STEP = 8, 0.5

# The components: quark-like, gluon-like, and the four kinds of outlier.
_OFFSETS = np.array([0.0, 0.0, -3.0, 3.0, -30.0, 30.0])
_WIDTHS = np.array([1.0, 1.0, 1.0, 1.5, 1.0, 1.0])
_FOLLOWS_D = np.array([0.0, 1.0, 0.0, 1.0, 0.0, 0.0])

# Without the prior and the floor on d, a pure sample fits as two classes that nearly coincide.
_PRIOR_MEAN, _PRIOR_WIDTH, _LOWEST, _HIGHEST = np.transpose(
    [
        (0.0, np.inf, -2.0, 6.0),  # the shift
        (0.0, np.inf, 0.5, 4.0),  # the scale
        (2.0, 0.4, 1.5, 3.5),  # d
        (0.0, 0.01, 0.0, 0.1),  # η_1
        *[(0.0, 0.02, 0.0, 0.1)] * 3,
    ]
)
_PRIOR_PRECISION = 1 / _PRIOR_WIDTH**2


@dataclass(frozen=True)
class Profile:
    """The best fit at each of `SHARES`, which is the first axis of all but `cell`."""

    log_posterior: Floats
    divergence: Floats  # KL(data, model)
    d: Floats
    width: Floats  # of the Gaussians, in the units of the values
    outliers: Floats  # the shares below and above
    ordinary: Floats  # by cell: the probability that a jet is no outlier
    cell: Indices  # of each jet


def profile_shares(values: Floats, weight: Floats, jets: float) -> Profile:
    """The likelihood counts the histogram of `values` as so many `jets`."""
    cell, unit = _cells(values, weight)
    observed = np.bincount(cell, weight, len(EDGES) + 1).clip(0)
    observed = observed / observed.sum()
    fitted = _best_parameters(observed, jets)
    parameters = np.column_stack([np.interp(SHARES, _FITTED_SHARES, p) for p in fitted.T])
    mix, z = _components(SHARES, parameters)
    parts = mix * np.diff(ndtr(z), prepend=0, append=1)
    expected = parts.sum(axis=1) + _CELL_FLOOR
    divergence = xlogy(observed, observed).sum() - np.log(expected) @ observed
    return Profile(
        log_posterior=-0.5 * (parameters - _PRIOR_MEAN) ** 2 @ _PRIOR_PRECISION - jets * divergence,
        divergence=divergence + _CELL_FLOOR * len(observed),
        d=parameters[:, 2],
        width=unit / parameters[:, 1],
        outliers=parameters[:, 3:5] + parameters[:, 5:],
        ordinary=1 - parts[:, 2:].sum(axis=1) / expected,
        cell=cell,
    )


def _cells(values: Floats, weight: Floats) -> tuple[Indices, float]:
    """Each jet's cell, and the standard deviation that scales `EDGES`."""
    # Any rough start will do, as long as outliers cannot move it.
    low, centre, high = np.quantile(values[:: len(values) // 500 + 1], [0.16, 0.5, 0.84])
    unit = float(high - low) / 2
    for _ in range(3):
        bulk = values.clip(centre - _WINSOR * unit, centre + _WINSOR * unit)
        centre, unit = weighted.mean(bulk, weight), weighted.deviation(bulk, weight) or 1.0
    position = ((values - centre) / unit - EDGES[0]) / (EDGES[1] - EDGES[0]) + 1
    return position.clip(0, len(EDGES)).astype(np.intp), unit


def _best_parameters(observed: Floats, jets: float) -> Floats:
    """Fisher scoring at all `_FITTED_SHARES` at once, from the data's mean and variance."""
    g, d = _FITTED_SHARES, _PRIOR_MEAN[2]
    start = np.broadcast_arrays(g * d, np.sqrt(1 + g * (1 - g) * d**2), d, *[0.005] * 4)
    parameters = np.column_stack(start)
    for _ in range(_STEPS):
        expected, slopes = _model(g, parameters)
        relative = jets * slopes / expected[:, None]
        gradient = relative @ observed - _PRIOR_PRECISION * (parameters - _PRIOR_MEAN)
        # A parameter that presses against its limit is held there, so that the others converge.
        held = np.where(gradient < 0, parameters <= _LOWEST, parameters >= _HIGHEST)
        stiffness = _PRIOR_PRECISION + np.where(held, 1e12, 1.0)
        information = relative @ slopes.mT + stiffness[:, None] * np.eye(len(_PRIOR_MEAN))
        step = np.linalg.solve(information, gradient[..., None])[..., 0]
        parameters = (parameters + step.clip(-_LONGEST_STEP, _LONGEST_STEP)).clip(_LOWEST, _HIGHEST)
    return parameters


def _components(g: Floats, parameters: Floats) -> tuple[Floats, Floats]:
    """Their shares, and the edges in their own widths, as (g, component, edge)."""
    outliers = parameters[:, 3:]
    mix = np.c_[np.c_[1 - g, g] * (1 - outliers.sum(axis=1, keepdims=True)), outliers]
    shift, scale, d = parameters.T[:3, :, None, None]
    centres = _OFFSETS[:, None] + d * _FOLLOWS_D[:, None]
    return mix[..., None], (shift + scale * EDGES - centres) / _WIDTHS[:, None]


def _model(g: Floats, parameters: Floats) -> tuple[Floats, Floats]:
    """The cells' probabilities as (g, cell), and their slopes as (g, parameter, cell)."""
    mix, z = _components(g, parameters)
    below = ndtr(z)
    density = mix * np.exp(-0.5 * z**2) / (np.sqrt(2 * np.pi) * _WIDTHS[:, None])
    ordinary = (1 - g[:, None]) * below[:, 0] + g[:, None] * below[:, 1]
    by_shift, by_d = density.sum(axis=1), -_FOLLOWS_D @ density
    slopes = [by_shift, by_shift * EDGES, by_d, *(below[:, 2:].swapaxes(0, 1) - ordinary)]
    expected = np.diff((mix * below).sum(axis=1), prepend=0, append=1) + _CELL_FLOOR
    return expected, np.diff(np.stack(slopes, axis=1), prepend=0, append=0)
