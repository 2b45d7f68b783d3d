"""Chooses the SoftDrop point without labels."""

from collections.abc import Sequence

import numpy as np

from qg_root.models.histogram import Floats, Histogram, ratio
from qg_root.models.poisson.mixture import MixtureFit

AUC_TOLERANCE = 0.01


def choose_point(fits: Sequence[MixtureFit]) -> int:
    """The valid fit whose second theme explains the most, KL(one Poisson) − KL(two).

    The paper's lowest KL is no guide on a wide grid: hard cuts leave nSD near 0, which any
    mixture fits and which tells nothing.
    """
    return max(range(len(fits)), key=lambda i: (fits[i].valid, fits[i].gain))


def estimated_aucs(by_class: Histogram) -> Floats:
    """Of nSD at each point, given histograms (quark or gluon, point, n)."""
    quarks, gluons = by_class.density
    return np.asarray((gluons * (quarks.cumsum(-1) - quarks / 2)).sum(-1))


def choose_by_rank(fits: Sequence[MixtureFit], aucs: Floats) -> int:
    """Among the points that rank jets about as well as any, the best valid fit if there is one."""
    good = [int(index) for index in np.flatnonzero(aucs >= aucs.max() - AUC_TOLERANCE)]
    best = good[choose_point([fits[index] for index in good])]
    return best if fits[best].valid else int(aucs.argmax())


def lowest_kl(fits: Sequence[MixtureFit]) -> int:
    """The paper's choice, which is shown but never used."""
    return min(range(len(fits)), key=lambda i: fits[i].goodness.kl)


def rank_correlation(a: Sequence[float], b: Sequence[float]) -> float:
    """Spearman's ρ; 0 if either never varies."""
    # Twice the mean rank among ties. scipy.stats would take longer to load than all the rest.
    ranked = (np.sort(v).searchsorted(v) + np.sort(v).searchsorted(v, "right") for v in (a, b))
    x, y = (ranks - ranks.mean() for ranks in ranked)
    return float(ratio(x @ y, np.linalg.norm(x) * np.linalg.norm(y)))
