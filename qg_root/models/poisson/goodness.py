"""How well a fitted density describes the data, without labels (arXiv:2112.11352, Eq. 4)."""

import numpy as np
from scipy.special import chdtrc, rel_entr

from qg_root.models.histogram import Floats, Histogram
from qg_root.schema.mixture import Goodness

MIN_EXPECTED = 5  # effective jets in each cell of the χ² test


def kl_divergence(p: Floats, q: Floats) -> float:
    """KL(p‖q) = Σ p ln(p/q)."""
    return float(rel_entr(p, np.maximum(q, 1e-300)).sum())


def hellinger(p: Floats, q: Floats) -> float:
    """√(½ Σ (√p − √q)²) over all n, for a p that ends within the arrays while q may run on.

    >>> round(hellinger(np.array([1.0]), np.array([0.25])), 4)
    0.7071
    """
    return float(np.sqrt(max(0.0, 1 - np.sqrt(p * q).sum())))


def goodness(histogram: Histogram, model: Floats, parameters: int) -> Goodness:
    """Compare a histogram with the density `model`, for which `parameters` were fitted to it."""
    density, jets = histogram.density, float(histogram.effective_jets)
    expected = jets * np.append(model[:-1], max(0.0, 1 - model[:-1].sum()))
    # Each thin tail becomes one cell.
    inner = (np.cumsum(expected) - expected >= MIN_EXPECTED) & (
        np.cumsum(expected[::-1])[::-1] >= MIN_EXPECTED
    )
    starts = np.append(0, np.flatnonzero(inner))
    seen, due = np.add.reduceat(jets * density, starts), np.add.reduceat(expected, starts)
    chi2 = float(((seen - due) ** 2 / np.maximum(due, 1e-300)).sum())
    ndf = max(0, starts.size - 1 - parameters)
    p_value = float(chdtrc(ndf, chi2)) if ndf else np.nan
    kl, distance = kl_divergence(density, model), hellinger(density, model)
    return Goodness(kl=kl, hellinger=distance, chi2=chi2, ndf=ndf, p_value=p_value)
