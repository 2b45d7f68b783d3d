"""How many Poisson themes the data support."""

import numpy as np

from qg_root.models.histogram import Histogram
from qg_root.models.poisson.em import Themes, best_of, expectation, fit_themes
from qg_root.models.poisson.goodness import goodness
from qg_root.schema.studies import ThemeFit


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
        fits.append(
            ThemeFit(
                themes=themes,
                weights=weights,
                rates=rates,
                density=density,
                goodness=quality,
                aic=aic,
                bic=bic,
            )
        )
    return fits
