"""The paper's model (arXiv:2112.11352, Eq. 2) and its maximum-likelihood fit.

    p(n) = π_g Poisson(n; λ_g) + (1 − π_g) Poisson(n; λ_q),    λ_q < λ_g

π_g is the weight of the theme with the larger rate. It is not the sample's gluon fraction: quark
jets alone are wider than a Poisson, and the fit gives their tail to that theme.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from qg_root.models.histogram import Floats, Histogram, as_counts, ratio
from qg_root.models.poisson.em import expectation, fit_themes
from qg_root.models.poisson.goodness import goodness
from qg_root.schema.errors import UserError
from qg_root.schema.mixture import Goodness, MixtureFlags
from qg_root.support.jagged import take_values

PARAMETERS = ("pi_g", "lambda_q", "lambda_g")

MIN_JETS = 200  # effective
MIN_EVIDENCE = 16  # twice the log-likelihood ratio of two Poissons to one: about 4σ
MIN_SEPARATION = 0.3  # λ_g − λ_q, in widths of one Poisson
MIN_SHARE = 0.02
MIN_RATE = 0.01
_shared_flags = cache(MixtureFlags)  # a job has a hundred fits in each bin


PROBLEMS = {
    "enough_jets": f"too few jets (under {MIN_JETS} effective ones): add files, loosen the "
    "selection or widen the bin",
    "separated": "the fit collapsed to λ_q ≈ λ_g, since nSD is no wider than one Poisson: use "
    "softdrop: auto or another z_cut (a larger one if nSD is large), or add jets",
    "populated": "the fit collapsed by emptying one class: use softdrop: auto or another z_cut, "
    "and check that the sample holds both quarks and gluons",
    "interior": "the fit collapsed to λ_q = 0, so it only counts jets without emissions: use "
    "softdrop: auto or a smaller z_cut",
    "converged": "the fit found no clear maximum: use softdrop: auto or another z_cut, or add jets",
}


@dataclass(frozen=True, slots=True)
class MixtureFit:
    """The maximum-likelihood estimate. Check `valid` before using it."""

    pi_g: float
    lambda_q: float
    lambda_g: float
    covariance: Floats  # in the order of PARAMETERS; NaN where there is no clear maximum
    flags: MixtureFlags
    gain: float  # KL(one Poisson) − KL(two): how much the second theme explains
    goodness: Goodness
    histogram: Histogram
    #: The number of unweighted jets whose likelihood is as wide as this covariance.
    likelihood_jets: float

    @property
    def parameters(self) -> Floats:
        return np.array([self.pi_g, self.lambda_q, self.lambda_g])

    @property
    def errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    @property
    def problem(self) -> str | None:
        """Why the fit may not tag, and what to change."""
        return next((PROBLEMS[flag] for flag, met in self.flags if not met), None)

    @property
    def valid(self) -> bool:
        return self.problem is None

    def p_quark(self, nsd: Any) -> Any:
        """The MLE tagger, Eq. 3, in the shape of `nsd`; -1 for a jet without constituents."""
        if self.problem:
            raise UserError(f"this fit tags nothing: {self.problem}")
        values, restore = take_values(nsd)
        n = as_counts(values)
        table = responsibilities(self.parameters, int(n.max(initial=0)) + 1)
        return restore(np.where(n >= 0, table[n], -1.0))

    def __str__(self) -> str:
        values = zip(PARAMETERS, self.parameters, self.errors, strict=True)
        text = ", ".join(f"{name} = {value:.4f} ± {error:.4f}" for name, value, error in values)
        return f"{text}, KL = {self.goodness.kl:.2g}: {self.problem or 'valid'}"

    def _repr_markdown_(self) -> str:
        return f"**Poisson mixture:** {self}"


def _expect(parameters: Floats, length: int) -> tuple[Floats, Floats]:
    pi_g = np.clip(parameters[..., 0], 1e-15, 1 - 1e-15)
    return expectation(length, np.stack([1 - pi_g, pi_g], axis=-1), parameters[..., 1:])


def log_density(parameters: Floats, length: int) -> Floats:
    """ln p(n), Eq. 5, for parameters of shape (…, 3)."""
    return _expect(parameters, length)[1]


def responsibilities(parameters: Floats, length: int) -> Floats:
    """P(quark | n), Eq. 3, for parameters of shape (…, 3)."""
    return _expect(parameters, length)[0][..., 0, :]


def _derivatives(parameters: Floats, density: Floats) -> tuple[Floats, Floats]:
    """d ln p(n) as (3, n), and minus the Hessian of the log-likelihood for one jet."""
    pi_g, n = np.clip(parameters[0], 1e-15, 1 - 1e-15), np.arange(density.size)
    shares, rates = _expect(parameters, density.size)[0], parameters[1:, None]
    by_weight = np.array([[-1 / (1 - pi_g)], [1 / pi_g]])
    by_rate = n / rates - 1
    score = np.vstack([(shares * by_weight).sum(0), shares * by_rate])
    curvature = np.zeros((3, 3))  # the mean of p''/p
    curvature[0, 1:] = curvature[1:, 0] = (shares * by_weight * by_rate) @ density
    curvature[[1, 2], [1, 2]] = (shares * (by_rate**2 - n / rates**2)) @ density
    return score, (score * density) @ score.T - curvature


def _covariance(parameters: Floats, histogram: Histogram) -> tuple[Floats, float, float]:
    """The covariance, the distance to the maximum in σ, and `likelihood_jets`."""
    density, jets = histogram.density, float(histogram.effective_jets)
    score, information = _derivatives(parameters, density)
    eigenvalues = np.linalg.eigvalsh(information)
    if not (jets > 0 and eigenvalues[0] > 1e-12 * eigenvalues[-1] > 0):
        return np.full((3, 3), np.nan), np.inf, jets
    inverse = np.asarray(np.linalg.inv(information), float)
    gradient = score @ density
    distance = float(np.sqrt(abs(jets * gradient @ inverse @ gradient)))

    variances = ratio(histogram.sum_w2, histogram.sum_w.sum() ** 2)
    if np.allclose(variances * jets, density, rtol=1e-6, atol=0):  # all weights are equal
        return inverse / jets, distance, jets
    sandwich = inverse @ ((score * variances) @ score.T) @ inverse
    return sandwich, distance, 3 / float(np.trace(information @ sandwich))


def fit_mixtures(histograms: Histogram) -> list[MixtureFit]:
    """Fit each histogram of a stack by EM."""
    one, two = (fit_themes(histograms.density, themes) for themes in (1, 2))
    fits = []
    for row, gain in enumerate(np.maximum(two.log_likelihood - one.log_likelihood, 0)):
        histogram = histograms[row].trimmed()
        parameters = np.array([two.weights[row, 1], *two.rates[row]])
        pi_g, lambda_q, lambda_g = map(float, parameters)
        covariance, distance, likelihood_jets = _covariance(parameters, histogram)
        jets = float(histogram.effective_jets)
        flags = _shared_flags(
            enough_jets=jets >= MIN_JETS,
            separated=bool(
                2 * jets * gain > MIN_EVIDENCE
                and lambda_g - lambda_q > MIN_SEPARATION * np.sqrt(one.rates[row, 0])
            ),
            populated=MIN_SHARE < pi_g < 1 - MIN_SHARE,
            interior=lambda_q > MIN_RATE,
            converged=distance < 1e-3,
        )
        model = np.exp(log_density(parameters, histogram.length))
        quality = goodness(histogram, model, parameters=3)
        fits.append(
            MixtureFit(
                pi_g,
                lambda_q,
                lambda_g,
                covariance,
                flags,
                float(gain),
                quality,
                histogram,
                likelihood_jets,
            )
        )
    return fits


def fit_mixture(histogram: Histogram) -> MixtureFit:
    """Fit one histogram by EM."""
    return fit_mixtures(histogram[None])[0]
