"""The Poisson mixture by EM, RooFit and SVI, against toys and a general-purpose minimiser."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import qg_root
from qg_root.models.histogram import Histogram
from qg_root.models.poisson.mixture import fit_mixtures
from qg_root.models.poisson.roofit import fit_with_roofit
from qg_root.models.poisson.svi import fit_with_svi
from qg_root.models.poisson.themes import compare_themes

TRUE = np.array([0.6, 1.6, 5.0])
N = np.arange(50)


def density(parameters, n=N):
    pi_g, lambda_q, lambda_g = parameters
    return pi_g * stats.poisson.pmf(n, lambda_g) + (1 - pi_g) * stats.poisson.pmf(n, lambda_q)


def toy(jets, seed=1, parameters=TRUE):
    random = np.random.default_rng(seed)
    return random.poisson(np.where(random.random(jets) < parameters[0], *parameters[:0:-1]))


@settings(max_examples=40)
@given(st.floats(0.1, 0.9), st.floats(0.3, 6), st.floats(1.5, 2.5))
def test_em_reaches_the_exact_maximum(pi_g, lambda_q, ratio):
    true = [pi_g, lambda_q, lambda_q * ratio + 0.5]
    counts = 1e8 * density(true)
    fit = qg_root.fit_histogram(counts, counts)
    assert fit.flags.converged
    assert (np.abs(fit.parameters - true) < 0.01 * fit.errors).all()


def test_em_agrees_with_a_general_minimiser():
    counts = np.bincount(toy(20_000), minlength=N.size)
    found = optimize.minimize(
        lambda x: -counts @ np.log(density(x)), TRUE, method="Nelder-Mead", tol=1e-9
    )
    np.testing.assert_allclose(qg_root.fit_histogram(counts).parameters, found.x, atol=1e-5)


@pytest.mark.parametrize("weights", ["unit", "negative", "tied to nSD"])
def test_pulls_are_standard_normal(weights):
    histograms, random = [], np.random.default_rng(5)
    for seed in range(300):
        nsd, weight = toy(8000, seed), np.ones(8000)
        if weights == "negative":
            weight = random.exponential(1, 8000) * random.choice([-1, 1], 8000, p=[0.1, 0.9])
        elif weights == "tied to nSD":  # a prescale of 4 on jets with few emissions
            weight = np.where(nsd < 3, 4 * (random.random(8000) < 0.25), 1)
        histograms.append(Histogram.of_jets(nsd, weight).resized(30))
    stack = Histogram(*(np.array([getattr(h, k) for h in histograms]) for k in ("sum_w", "sum_w2")))
    fits = fit_mixtures(stack)
    pulls = np.array([(fit.parameters - TRUE) / fit.errors for fit in fits])
    assert all(fit.valid for fit in fits)
    np.testing.assert_allclose(pulls.mean(0), 0, atol=0.2)
    np.testing.assert_allclose(pulls.std(0), 1, atol=0.12)
    if weights == "unit":
        assert stats.kstest([fit.goodness.p_value for fit in fits], "uniform").pvalue > 0.001


@pytest.mark.parametrize("factor", [1e-12, -3, 1e9])
def test_rescaling_weights_changes_nothing(factor):
    nsd, weights = toy(5000), np.random.default_rng(2).exponential(1, 5000)
    plain, scaled = qg_root.fit(nsd, weights), qg_root.fit(nsd, factor * weights)
    np.testing.assert_allclose(scaled.parameters, plain.parameters, rtol=1e-7)
    np.testing.assert_allclose(scaled.covariance, plain.covariance, rtol=1e-6)


@pytest.mark.parametrize("jets", [2000, 1e9])
def test_roofit_agrees_with_em(jets):
    fit = qg_root.fit_histogram(np.random.default_rng(3).poisson(jets * density(TRUE)))
    found = fit_with_roofit(fit, "workspace")
    assert found.converged
    assert found.distance < 0.05
    np.testing.assert_allclose(found.covariance, fit.covariance, rtol=0.03)


def test_svi_agrees_with_em():
    pytest.importorskip("pyro")
    fit = qg_root.fit(toy(50_000))
    assert (np.abs(fit_with_svi(fit.histogram) - fit.parameters) < 0.05 * fit.errors).all()


@pytest.mark.parametrize(
    ("nsd", "words"),
    [
        (np.random.default_rng(1).binomial(10, 0.5, 20_000), "λ_q ≈ λ_g"),
        (np.random.default_rng(1).poisson(3, 20_000), "λ_q ≈ λ_g"),
        (np.zeros(1000), "λ_q ≈ λ_g"),
        (toy(50_000, parameters=[0.003, 2, 15]), "emptying one class"),
        (toy(50_000, parameters=[0.5, 0, 3]), "λ_q = 0"),
        (toy(100), "too few jets"),
        ([], "too few jets"),
    ],
)
def test_a_collapsed_fit_tags_nothing(nsd, words):
    fit = qg_root.fit(nsd)
    assert not fit.valid
    with pytest.raises(qg_root.UserError, match=words):
        fit.p_quark([1, 2])


def test_the_mle_tagger_is_equation_3():
    fit = qg_root.fit(toy(5000))
    quark = (1 - fit.pi_g) * stats.poisson.pmf(N, fit.lambda_q)
    np.testing.assert_allclose(fit.p_quark(N), quark / density(fit.parameters))
    assert fit.p_quark(-1) == -1


def test_kl_and_hellinger_are_equation_4():
    nsd = toy(3000)
    fit, p = qg_root.fit(nsd), np.bincount(nsd, minlength=N.size) / nsd.size
    q = density(fit.parameters)
    assert fit.goodness.kl == pytest.approx(stats.entropy(p, q))
    assert fit.goodness.hellinger == pytest.approx(np.linalg.norm(p**0.5 - q**0.5) / 2**0.5)


@pytest.mark.parametrize("rates", [[3], [1, 6], [0.5, 4, 12]])
def test_bic_finds_the_number_of_themes(rates):
    nsd = np.random.default_rng(4).poisson(rates, (10_000, len(rates))).ravel()
    best = min(compare_themes(Histogram.of_jets(nsd), 4), key=lambda fit: fit.bic)
    np.testing.assert_allclose(best.rates, rates, rtol=0.1)
