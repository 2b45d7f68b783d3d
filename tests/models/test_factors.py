"""The matrix method on Gaussian classes, whose efficiencies are known in closed form."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from qg_root.models.factors import correlations
from qg_root.models.factors.bin_factors import BinInputs, bin_factors
from qg_root.models.factors.cells import Cells
from qg_root.models.factors.matrix import Counts
from qg_root.models.factors.uncertainties import Composition
from qg_root.models.histogram import Histogram

CUTS = {"loose": -0.2, "tight": 0.7}
SIMULATED, REAL = (0.8, -0.8), (0.9, -0.4)  # the means of quarks and of gluons
GRID = stats.norm.ppf(np.linspace(0.0005, 0.9995, 2000))
VALUES = np.concatenate([GRID + mean for mean in SIMULATED])
CELLS = Cells.of(VALUES, np.repeat(np.eye(2), GRID.size, 1), CUTS, 10_000)


def expected(means, fractions, jets, apart=0.0, unmatched=0.0):
    """As (sample, flavour, cell). Each sample's jets lie `apart` from those of the one before."""
    found = np.zeros((len(fractions), 5, CELLS.edges.size + 1))
    for k, gluons in enumerate(fractions):
        below = stats.norm.cdf(CELLS.edges - np.array(means)[:, None] - k * apart)
        quark, gluon = jets * np.diff(below, prepend=0, append=1)
        found[k, [0, 3]] = (1 - unmatched) * np.array([(1 - gluons) * quark, gluons * gluon])
        found[k, 4] = unmatched * gluon
    return found


def counts(data, simulation):
    return Counts(
        Histogram(data.sum(1), data.sum(1)), Histogram(simulation, simulation), simulation
    )


def solve(data, simulation, composition=None, alternatives=None, variations=None):
    names = list("abcd"[: len(data)])
    composition = composition or Composition(np.full(len(data), np.nan), {})
    others = alternatives or {}, variations or {}
    return bin_factors(
        BinInputs(names, CELLS, counts(data, simulation), composition, *others, False)
    )


def truth(data=REAL, simulation=SIMULATED):
    top, bottom = (
        stats.norm.sf(np.array([*CUTS.values()])[:, None] - x) for x in (data, simulation)
    )
    return (top / bottom).ravel()


def values(found, key="value"):
    return np.array([getattr(factor, key) for factor in found.factors])


def shift(found, source):
    return np.array([factor.shifts[source] for factor in found.factors])


@settings(max_examples=15)
@given(st.floats(0.5, 1), st.floats(0, 0.3), st.floats(0, 0.3), st.floats(-0.8, 0))
def test_factors_are_the_true_ratios(many, few, unmatched, gluon_mean):
    real = (0.9, gluon_mean)
    found = solve(*(expected(x, (many, few), 1e6, unmatched=unmatched) for x in (real, SIMULATED)))
    np.testing.assert_allclose(values(found), truth(real), rtol=1e-6)
    np.testing.assert_allclose(values(found, "data") / values(found, "simulation"), values(found))


def test_classes_that_differ_between_samples_are_corrected_for():
    data, simulation = (expected(x, (0.7, 0.2), 1e6, apart=0.1) for x in (REAL, SIMULATED))
    pooled = [
        x.sum(0)[[0, 3]] @ CELLS.passing / x.sum((0, 2))[[0, 3], None] for x in (data, simulation)
    ]
    found, true = solve(data, simulation), (pooled[0] / pooled[1]).T.ravel()
    assert (np.abs(values(found) - true) < np.abs(shift(found, "sample_dependence_up"))).all()
    np.testing.assert_allclose(values(found), true, rtol=0.03)


def test_pulls_have_unit_width_and_the_stated_correlations():
    random, means = (
        np.random.default_rng(1),
        [expected(x, (0.7, 0.2), 8000) for x in (REAL, SIMULATED)],
    )
    toys = [solve(*(random.poisson(x).astype(float) for x in means)) for _ in range(150)]
    errors = [np.sqrt(toy.stat_covariance.diagonal()) for toy in toys]
    pulls = (np.array([values(toy) for toy in toys]) - truth()) / errors
    np.testing.assert_allclose(pulls.std(0), 1, atol=0.15)
    np.testing.assert_allclose(pulls.mean(0), 0, atol=0.25)
    np.testing.assert_allclose(
        np.corrcoef(pulls.T), toys[0].stat_covariance / np.outer(errors[0], errors[0]), atol=0.2
    )


def test_a_stated_fraction_replaces_the_simulated_one():
    data, simulation = expected(REAL, (0.6, 0.2), 1e6), expected(SIMULATED, (0.7, 0.2), 1e6)
    stated = Composition(np.array([0.6, np.nan]), {"fraction_a": np.array([0.1, 0])})
    found, unaware = solve(data, simulation, stated), solve(data, simulation)
    np.testing.assert_allclose(values(found), truth(), rtol=1e-6)
    np.testing.assert_allclose(values(found) + shift(found, "fraction_a_up"), values(unaware))


def test_shape_weights_keep_each_flavours_normalisation_and_give_the_data():
    data, simulation = (expected(x, (0.7, 0.2), 1e6) for x in (REAL, SIMULATED))
    found = solve(data, simulation)
    for shape, real, simulated in zip(found.shapes, REAL, SIMULATED, strict=True):
        wanted, given = (
            np.diff(stats.norm.cdf(shape.edges - x), prepend=0, append=1) for x in (real, simulated)
        )
        np.testing.assert_allclose(shape.values * given, wanted, rtol=1e-5)
        np.testing.assert_allclose([own @ given for own in shape.varied.values()], 1, rtol=1e-6)
        assert shape.varied["up"][-1] > shape.values[-1] > shape.varied["down"][-1]
    assert all(own.chi2_after < own.chi2_before / 20 for own in found.samples)


def test_another_simulation_and_a_variation_are_sources():
    data, simulation = (expected(x, (0.7, 0.2), 1e6) for x in (REAL, SIMULATED))
    moved = {
        way: expected((0.8, -0.8 + x), (0.7, 0.2), 1e6) for way, x in (("up", 0.1), ("down", -0.1))
    }
    other = expected((0.5, -0.5), (0.75, 0.2), 1e6)
    variations = {f"jes_{way}": counts(data, own) for way, own in moved.items()}
    found = solve(data, simulation, None, {"other": counts(data, other)}, variations)
    np.testing.assert_allclose(
        values(found) + shift(found, "jes_up"), truth(simulation=(0.8, -0.7))
    )
    # Only its fractions matter, since the factors still correct the nominal simulation.
    same = solve(data, expected(SIMULATED, (0.75, 0.2), 1e6))
    np.testing.assert_allclose(values(found) + shift(found, "other_up"), values(same))
    total = correlations.covariance([found, found]).total
    np.testing.assert_allclose(np.sqrt(total.diagonal()[:4]), values(found, "error"), rtol=1e-5)
    np.testing.assert_allclose(total[:4, :4] - total[:4, 4:], found.stat_covariance, atol=1e-9)


@pytest.mark.parametrize(
    ("real", "fractions", "simulated", "jets", "words"),
    [
        (REAL, (0.5, 0.48), (0.5, 0.48), 1e6, "too alike"),
        (REAL, (0.6, 0.4), (0.6, 0.4), 60, "too alike"),
        (REAL, (0.7, 0.2), (0.7, 0.2), 20, "fewer than two samples"),
        (REAL, (0.7, 0.2), (0.001, 0), 1e4, "under 30 effective quarks or gluons"),
        (SIMULATED, (1, 0), (0.65, 0.35), 1e6, "outside [0, 1]"),
    ],
)
def test_refusals(real, fractions, simulated, jets, words):
    found = solve(expected(real, fractions, jets), expected(SIMULATED, simulated, jets))
    assert words in found.problem
    assert not found.factors


def test_an_efficiency_just_below_zero_is_set_to_it():
    found = solve(expected(SIMULATED, (0.8, 0.2), 2000), expected(SIMULATED, (0.7, 0.2), 2000))
    assert found.flags == ["clipped"]
    assert values(found, "data").min() == values(found).min() == 0


@pytest.mark.parametrize("apart", [0, 0.3])
def test_a_third_sample_tests_the_other_two(apart):
    data, simulation = (expected(x, (0.8, 0.5, 0.2), 20_000) for x in (REAL, SIMULATED))
    data[1] = expected((0.9 + apart, -0.4 + apart), [0.5], 20_000)[0]
    assert solve(data, simulation).flags == ["samples_disagree"] * bool(apart)


def test_a_jet_passes_above_its_cut_and_not_at_it():
    cells = Cells.of(VALUES.round(), np.ones((2, VALUES.size)), {"cut": 1}, 1000)
    assert cells.passing[cells.index(np.array([np.nan, 0, 1, 1.001, 2])), 0].tolist() == [
        0,
        0,
        0,
        1,
        1,
    ]
