"""Expectation-maximisation for mixtures of Poissons, on many histograms at once."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from qg_root.models.histogram import Floats

MAX_CYCLES = 300
SMALLEST = 1e-9  # of a weight or a rate
START_SPREADS = (0.3, 0.8)  # of ln(rate) around the mean


@dataclass(frozen=True)
class Themes:
    """Poisson themes in order of rate; the last axis runs over themes."""

    weights: Floats
    rates: Floats
    log_likelihood: Floats  # for one jet


def log_poisson(length: int, rates: Floats) -> Floats:
    """ln Poisson(n; rate) for n below `length`, along a new last axis."""
    n = np.arange(length)
    return np.asarray(n * np.log(rates)[..., None] - rates[..., None] - gammaln(n + 1))


def expectation(length: int, weights: Floats, rates: Floats) -> tuple[Floats, Floats]:
    """The responsibilities (Eq. 3) as (…, theme, n), and ln p(n) (Eq. 5) as (…, n)."""
    joint = np.log(weights)[..., None] + log_poisson(length, rates)
    peak = joint.max(axis=-2, keepdims=True)
    joint = np.exp(joint - peak)
    total = joint.sum(axis=-2, keepdims=True)
    return joint / total, (peak + np.log(total))[..., 0, :]


def _step(density: Floats, state: Floats) -> tuple[Floats, Floats]:
    """One EM step on ln(weights, rates), and the log-likelihood before it."""
    weights, rates = np.exp(state[:, 0]), np.exp(state[:, 1])
    length = density.shape[-1]
    responsibilities, log_p = expectation(length, weights / weights.sum(-1, keepdims=True), rates)
    share = responsibilities * density[:, None]
    weights = np.maximum(share.sum(-1), SMALLEST)
    rates = np.maximum(share @ np.arange(length) / weights, SMALLEST)
    return np.log(np.stack([weights, rates], axis=1)), (density * log_p).sum(-1)


def _cycle(density: Floats, state: Floats) -> Floats:
    """Two EM steps and an extrapolation along them (SQUAREM), kept only where it gains.

    Plain EM needs thousands of steps on this flat likelihood, and looks converged long before.
    """
    first, _ = _step(density, state)
    second, reached = _step(density, first)
    change, bend = first - state, second - 2 * first + state
    stride = np.sqrt((change**2).sum((1, 2)) / ((bend**2).sum((1, 2)) + 1e-300))
    pending = np.arange(len(state))
    for damping in (1, 0.1):
        by = np.maximum(stride[pending] * damping, 1)[:, None, None]
        leap = state[pending] + 2 * by * change[pending] + by**2 * bend[pending]
        landed, value = _step(density[pending], np.clip(leap, np.log(SMALLEST), 10))
        gained = value >= reached[pending] - 1e-15
        second[pending[gained]] = landed[gained]
        pending = pending[~gained]
    return second


def fit_themes(density: Floats, themes: int) -> Themes:
    """For each row of `density`, which has shape (histograms, n), from rates around its mean."""
    mean = np.maximum(density @ np.arange(density.shape[-1]), SMALLEST)
    ladder = np.exp(np.outer(START_SPREADS, np.linspace(-1, 1, themes)))
    rates = mean[None, :, None] * ladder[:, None, :]
    return best_of(density, np.ones_like(rates), rates)


def best_of(density: Floats, weights: Floats, rates: Floats) -> Themes:
    """Run EM from starts of shape (starts, histograms, themes), and keep each histogram's best."""
    starts, rows, themes = rates.shape
    state = np.log(np.stack([weights, rates], axis=2)).reshape(-1, 2, themes)
    stacked = np.tile(density, (starts, 1))
    moving = np.arange(len(state))
    for _ in range(MAX_CYCLES):
        before = state[moving]
        state[moving] = _cycle(stacked[moving], before)
        moving = moving[np.abs(np.exp(state[moving]) - np.exp(before)).max((1, 2)) > 1e-10]
        if not moving.size:
            break

    value = _step(stacked, state)[1]
    best = value.reshape(-1, rows).argmax(0) * rows + np.arange(rows)
    order = state[best, 1].argsort(-1)
    weights, rates = (np.take_along_axis(np.exp(state[best, i]), order, -1) for i in (0, 1))
    return Themes(weights / weights.sum(-1, keepdims=True), rates, value[best])
