import numpy as np
import pytest
from scipy import stats

import qg_root
from qg_root.models.poisson import priors
from qg_root.models.poisson.posterior import sample_posterior
from qg_root.models.poisson.priors import Prior
from qg_root.schema.config import Priors, SoftDrop

TRUE = np.array([0.6, 1.6, 5.0])
N = np.arange(30)


def toy_fit(jets, seed=1, weight=1.0):
    expected = 0.6 * stats.poisson.pmf(N, 5.0) + 0.4 * stats.poisson.pmf(N, 1.6)
    counts = np.random.default_rng(seed).multinomial(jets, expected / expected.sum())
    return qg_root.fit_histogram(weight * counts, weight**2 * counts)


def test_agrees_with_integration_on_a_grid():
    fit = toy_fit(1500)
    posterior = sample_posterior(fit)
    axes = [
        np.linspace(x - 5 * e, x + 5 * e, 31)
        for x, e in zip(fit.parameters, fit.errors, strict=True)
    ]
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)
    n = np.arange(fit.histogram.length)
    quark = (1 - grid[:, :1]) * stats.poisson.pmf(n, grid[:, 1:2])
    total = quark + grid[:, :1] * stats.poisson.pmf(n, grid[:, 2:])
    log_likelihood = np.log(total) @ fit.histogram.sum_w
    weight = np.exp(log_likelihood - log_likelihood.max())
    weight /= weight.sum()

    assert posterior.converged
    assert posterior.steps > 50 * posterior.autocorrelation_time
    assert (np.abs(posterior.draws.mean(0) - weight @ grid) < 0.1 * fit.errors).all()
    np.testing.assert_allclose(
        np.cov(posterior.draws.T), np.cov(grid.T, aweights=weight), rtol=0.15
    )
    assert (np.abs(posterior.mode - fit.parameters) < 0.01 * fit.errors).all()
    p_quark, spread = posterior.p_quark(n.size)  # Eq. 7
    np.testing.assert_allclose(p_quark, weight @ (quark / total), atol=0.005)
    np.testing.assert_allclose(
        spread[:6] ** 2, np.cov((quark / total).T, aweights=weight).diagonal()[:6], rtol=0.2
    )


def test_intervals_cover():
    covered = []
    for seed in range(40):
        draws = sample_posterior(toy_fit(5000, seed), seed=seed).draws
        low, high = np.quantile(draws, [0.16, 0.84], axis=0)
        covered.append((low < TRUE) & (high > TRUE))
    assert 0.55 < np.mean(covered) < 0.82


def test_the_width_follows_the_effective_jets_and_not_the_weights():
    plain, heavy = (sample_posterior(toy_fit(5000, weight=w)).draws for w in (1.0, 1e4))
    np.testing.assert_allclose(heavy.std(0), plain.std(0), rtol=0.1)


def test_a_seed_gives_one_chain():
    fit = toy_fit(5000)
    np.testing.assert_array_equal(*(sample_posterior(fit, seed=3).draws for _ in range(2)))


def test_a_gaussian_prior_combines_as_a_second_measurement():
    fit = toy_fit(50_000)
    gaussian = {"mean": fit.pi_g - 2 * fit.errors[0], "width": fit.errors[0]}
    pi_g = sample_posterior(fit, Prior(Priors(pi_g=gaussian))).draws[:, 0]
    assert pi_g.mean() == pytest.approx(fit.pi_g - fit.errors[0], abs=0.1 * fit.errors[0])
    assert pi_g.std() == pytest.approx(fit.errors[0] / 2**0.5, rel=0.1)


def test_the_leading_log_prior_is_log_normal_around_casimir_scaling():
    fit = toy_fit(400)
    flat = sample_posterior(fit).draws
    pulled = sample_posterior(fit, Prior(Priors(kind="leading_log"), 2.0)).draws
    _, lambda_q, lambda_g = flat.T
    weights = stats.lognorm.pdf(lambda_q, 0.5, scale=2.0)
    weights *= stats.lognorm.pdf(lambda_g, 0.2, scale=9 / 4 * lambda_q)
    before, after = lambda_g / lambda_q, pulled[:, 2] / pulled[:, 1]
    assert after.mean() == pytest.approx(np.average(before, weights=weights), abs=0.04)
    assert 9 / 4 < after.mean() < before.mean()


def test_the_leading_log_rate_at_fixed_coupling_is_the_area_of_a_triangle(monkeypatch):
    monkeypatch.setattr(priors, "FREEZE_KT", priors.M_Z)  # above every kT of this jet
    area = np.log(2 * 0.007) ** 2 / 2
    expected = 2 * priors.ALPHA_S_MZ * 4 / 3 / np.pi * area
    assert priors.leading_log_rate(SoftDrop(), 400, 0.4) == pytest.approx(expected, rel=0.01)
