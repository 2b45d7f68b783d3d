"""The gluon fraction that a fixed likelihood ratio gives, on the scale of the fit that made it."""

import numpy as np

from qg_root.models.calibrated import weighted
from qg_root.models.histogram import Floats

_PUREST = 0.1  # nearer to 0 or 1, the likelihood would hang on the classes' far tails
_WIDEST = 1  # of a prior that only keeps the fraction of a handful of jets finite
_LEAST_GAP = 0.15  # samples whose fractions lie closer say little about the slope
_FULL_SIZE = 2000  # jets, from which on a sample counts fully


def likeliest_fraction(llr: Floats, weight: Floats) -> tuple[float, float]:
    """It may lie outside [0, 1]. The second value is its statistical error."""
    ratio, counts, fraction = np.exp(llr), weighted.as_counts(weight), 0.5
    for _ in range(8):
        near = min(max(fraction, _PUREST), 1 - _PUREST)
        slope = (1 - ratio) / ((1 - near) * ratio + near)
        information = max(float(counts @ slope**2), 0) + _WIDEST**-2
        fraction = near + (float(counts @ slope) + (0.5 - near) * _WIDEST**-2) / information
    return fraction, information**-0.5


def anchor(likeliest: Floats, fitted: Floats, sizes: Floats) -> tuple[float, float]:
    """The offset and slope that take the samples' `likeliest` fractions to their `fitted` ones.

    The fit also weighs the controls and the prior, so the two differ by a few per cent.
    """
    weight, gap = np.minimum(sizes / _FULL_SIZE, 1), fitted - likeliest
    centre, offset = weight @ likeliest / weight.sum(), weight @ gap / (weight.sum() + 0.05)
    away = likeliest - centre
    slope = weight @ (away * gap) / (weight @ away**2 + _LEAST_GAP**2)
    return float(offset - slope * centre), float(1 + slope)
