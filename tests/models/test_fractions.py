"""The algebra of fractions and class shapes, against closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.linalg import block_diag
from scipy.sparse import csr_array

from qg_root.models.calibrated import classes
from qg_root.models.calibrated.covariance import Source
from qg_root.models.calibrated.fractions import Fractions, summarise


@given(st.floats(-0.02, 1.02), st.floats(0.02, 0.5))
def test_intervals_hold_their_share_of_the_posterior(mean, error):
    found = summarise(mean, {"stat": 0.6 * error, "other": 0.8 * error})
    posterior = stats.truncnorm(-mean / error, (1 - mean) / error, mean, error)
    assert posterior.cdf(found.value) == pytest.approx(0.5, abs=2e-3)
    assert np.diff(posterior.cdf([found.low, found.high])) == pytest.approx(0.6827, abs=3e-3)
    assert np.diff(posterior.cdf([found.low_95, found.high_95])) == pytest.approx(0.95, abs=3e-3)
    assert 0 <= found.low_95 <= found.low < found.value < found.high <= found.high_95 <= 1
    assert found.model == pytest.approx(0.8 * error)


def test_a_measurement_far_outside_does_not_seem_precise():
    assert summarise(-0.5, {"stat": 0.05}).high > 0.02


def fractions(mean, stat, shared):
    size = len(mean)
    sources = {
        "stat": Source.shared(np.diag(stat)),
        "generator": Source.shared(np.full((size, 1), shared)),
    }
    return Fractions.of(
        np.arange(size), np.zeros(size, int), 0.4 * np.arange(size), np.array(mean), sources
    )


@given(st.integers(0, 1000))
def test_a_source_is_its_matrix_through_any_constraints(seed):
    rng = np.random.default_rng(seed)
    group, shifts = np.sort(rng.integers(3, size=7)), rng.normal(size=(7, 4))
    correlation = np.corrcoef(rng.normal(size=(3, 5)))
    blocks = [np.cov(rng.normal(size=(size, 9))) for size in (2, 3, 2)]
    expected = {
        "a": shifts @ shifts.T * correlation[np.ix_(group, group)],
        "b": block_diag(*blocks),
    }
    sources = {"a": Source(shifts, group, correlation), "b": Source.apart(blocks)}
    found = Fractions.of(group, 0 * group, 1.0 * group, np.zeros(7), sources)
    for name in ("c", "d"):
        design, errors = rng.normal(size=(2, 7)), rng.uniform(0.5, 1, 2)
        total = sum(expected.values())
        gain = total @ design.T @ np.linalg.inv(design @ total @ design.T + np.diag(errors**2))
        kept = np.eye(7) - gain @ design
        expected = {key: kept @ x @ kept.T for key, x in expected.items()}
        expected[name] = gain * errors**2 @ gain.T
        found = found.constrained(name, csr_array(design), np.zeros(2), errors)
    weights = rng.normal(size=7) * (rng.random(7) < 0.5)
    for name, matrix in expected.items():
        np.testing.assert_allclose(found.sources[name].matrix, matrix, atol=1e-9)
        assert found.sources[name].variance(weights) == pytest.approx(weights @ matrix @ weights)
    np.testing.assert_allclose(found.covariance, sum(expected.values()), atol=1e-9)


def test_an_average_keeps_what_its_entries_share():
    found = fractions([0.4, 0.6], [0.04, 0.04], 0.03).average(np.array([5.0, 5]))
    assert found.value == pytest.approx(0.5)
    assert found.sources == pytest.approx({"stat": 0.04 / np.sqrt(2), "generator": 0.03})


def test_a_constraint_is_a_weighted_mean_and_moves_what_is_correlated():
    before = fractions([0.4, 0.7], [0.03, 0.03], 0.04)
    after = before.constrained("known", csr_array([[1.0, 0]]), np.array([0.5]), np.array([0.05]))
    assert after.mean == pytest.approx([0.45, 0.7 + 0.1 * 0.04**2 / 0.005])
    assert after.covariance[0, 0] == pytest.approx(0.05**2 / 2)
    assert after.sources["known"].matrix[0, 0] == pytest.approx(0.025**2)


def test_smoothing_helps_a_thin_bin_and_keeps_a_step():
    thin = fractions([0.6, 0.56, 0.7, 0.48], [0.01, 0.01, 0.2, 0.01], 0.03)
    assert thin.smoothed(np.zeros(4, int)).mean == pytest.approx([0.6, 0.56, 0.52, 0.48], abs=0.005)
    assert thin.smoothed(np.array([0, 0, 1, 1])).mean == pytest.approx(thin.mean)
    step = fractions([0.6, 0.58, 0.56, 0.25], [0.01] * 4, 0.03)
    assert step.smoothed(np.zeros(4, int)).mean == pytest.approx(step.mean, abs=0.005)


@pytest.mark.parametrize(
    "truth", [stats.gamma(12), stats.norm(9, 2), stats.weibull_min(6, scale=9)]
)
def test_the_class_curves_follow_shapes_that_are_not_theirs(truth):
    values = truth.ppf((np.arange(20_000) + 0.5) / 20_000)
    shape = classes.fit_shape(values, np.ones(values.size))
    np.testing.assert_allclose(classes.share_below(values, shape), truth.cdf(values), atol=0.01)


def test_two_gaussians_give_a_straight_llr():
    rows = np.array([[np.log(10), np.log(0.2), 0, 0], [np.log(12), np.log(2 / 12), 0, 0]])
    radiation = np.linspace(14, 8, 13)
    np.testing.assert_allclose(classes.llr(radiation, rows), (11 - radiation) / 2, atol=0.03)
