"""How many Poisson themes the data support."""

from dataclasses import dataclass

import numpy as np

from qg_root.models.em import Themes, best_of, expectation, fit_themes
from qg_root.models.goodness import Goodness, goodness
from qg_root.models.histogram import Floats, Histogram


@dataclass(frozen=True)
class ThemeFit:
    themes: int
    weights: Floats
    rates: Floats
    density: Floats
    goodness: Goodness
    aic: float  # −2 ln L + 2 k, with k = 2 themes − 1; lower is better
    bic: float  # −2 ln L + k ln(jets)


def _one_more(histogram: Histogram, fewer: Themes) -> Themes:
    """Add a theme wherever it helps most. From evenly spread rates EM often finds a lesser peak."""
    new = np.geomspace(0.05, histogram.length, 8)
    weights = np.array([[[*fewer.weights[0], 0.1]] for _ in new])
    rates = np.array([[[*fewer.rates[0], rate]] for rate in new])
    return best_of(histogram.density[None], weights, rates)


def compare_themes(histogram: Histogram, most: int) -> list[ThemeFit]:
    """Fit 1, 2, … `most` themes."""
    jets = float(histogram.effective_jets)
    fits, found = [], fit_themes(histogram.density[None], 1)
    for themes in range(1, most + 1):
        found = found if themes == 1 else _one_more(histogram, found)
        weights, rates, free = found.weights[0], found.rates[0], 2 * themes - 1
        density = np.exp(expectation(histogram.length, weights, rates)[1])
        deviance = -2 * jets * float(found.log_likelihood[0])
        quality = goodness(histogram, density, free)
        aic, bic = deviance + 2 * free, deviance + free * float(np.log(jets))
        fits.append(ThemeFit(themes, weights, rates, density, quality, aic, bic))
    return fits
