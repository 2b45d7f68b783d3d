"""The calibrated tagger on jets of generators that its prior has not seen.

Pythia's default tune is not in the prior, and Herwig is taken out of it here.
"""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled import EVERYTHING, Labelled
from scipy.special import expit, logit

from qg_root import native
from qg_root.models.binning import Bin
from qg_root.models.calibrated.constraints import Known
from qg_root.models.calibrated.demixing import class_weights, tags
from qg_root.models.calibrated.features import FeatureSet
from qg_root.models.calibrated.fit import fit_taggers
from qg_root.models.validation import GLUON
from qg_root.schema.config import Fit
from qg_root.schema.record import plain


@cache
def embedded(name="pythia", smearing=0, min_pt=0):
    return Labelled.read([f"embedded://{name}"], smearing=smearing, constituents={"min_pt": min_pt})


def mixed(*truths, size=6000, seed=0, name="pythia"):
    return embedded(name).composed(truths, size, seed)[0]


def having(data, **columns):
    return Labelled(replace(data.jets, **columns), data.flavour)


def joined(*parts):
    """Each as a sample."""
    keys = ("features", "pt", "abs_y", "weight", "bin")
    columns = {key: np.concatenate([getattr(p.jets, key) for p in parts]) for key in keys}
    sample = np.repeat(np.arange(len(parts)), [p.flavour.size for p in parts])
    flavour = np.concatenate([p.flavour for p in parts])
    return Labelled(replace(parts[0].jets, sample=sample, **columns), flavour)


def as_one(*parts):
    data = joined(*parts)
    return having(data, sample=0 * data.jets.sample)


def calibration(data, bins=(EVERYTHING,), known=(), **keys):
    sum_w = np.zeros((len(bins), data.jets.sample.max() + 1))
    np.add.at(sum_w, (data.jets.bin, data.jets.sample), data.jets.weight)
    return fit_taggers(data.jets, bins, sum_w, Fit(**keys), known)


def assert_recovers(fraction, truth, within=0.06):
    assert fraction.value == pytest.approx(truth, abs=within)
    assert fraction.low_95 <= truth <= fraction.high_95


def assert_usable(tagger):
    assert "null" not in json.dumps(plain([tagger.weights, tagger.llr, tagger.working_points]))
    assert np.all(np.diff(tagger.knots) > 0)
    for curve in (tagger.llr, tagger.llr_up, tagger.llr_down):
        assert np.all(np.diff(curve) > 0)
    for fraction in filter(None, [*tagger.fractions, tagger.pooled]):
        assert 0 <= fraction.low < fraction.value < fraction.high <= 1


@pytest.mark.parametrize("features", ["all", "no_charge", "irc_safe"])
@pytest.mark.parametrize("truth", [0, 0.3, 0.7, 1])
def test_one_sample_gives_its_fraction(truth, features):
    tagger = mixed(truth).fit(Fit(features=features))
    assert_usable(tagger)
    assert_recovers(tagger.fractions[0], truth)
    assert tagger.fits[0].flags == []
    assert all(FeatureSet(features).admits(name) for name in set(tagger.weights) - {"ln_pt"})


def test_the_intervals_cover():
    inner, outer = [], []
    for name in ("pythia", "herwig"):
        for jets in (embedded(name), embedded(name, smearing=1), embedded(name, min_pt=1)):
            for seed, truth in enumerate(np.linspace(0.1, 0.9, 9)):
                found = (
                    jets.composed([truth], 1500, seed)[0]
                    .fit(without="herwig" * (name == "herwig"))
                    .pooled
                )
                inner.append(found.low <= truth <= found.high)
                outer.append(found.low_95 <= truth <= found.high_95)
    assert 0.55 < np.mean(inner) < 0.95
    assert np.mean(outer) > 0.9


def test_the_statistical_error_matches_the_scatter():
    random, jets = np.random.default_rng(0), embedded()
    found = [jets[random.integers(jets.flavour.size, size=1500)].fit().pooled for _ in range(30)]
    assert 0.7 < np.std([f.value for f in found], ddof=1) / np.mean([f.stat for f in found]) < 1.3


def test_two_samples_give_their_fractions_and_a_better_score():
    train, test = embedded().composed([0.8, 0.2], 16_000, 0, spare=0.25)
    both, pooled = train.fit(), as_one(train).fit()
    assert_usable(both)
    assert (both.method, pooled.method) == ("multi-sample", "one-sample")
    assert_recovers(both.fractions[0], 0.8, 0.04)
    assert_recovers(both.fractions[1], 0.2, 0.04)
    assert [fit.flags for fit in both.fits] == [[], []]
    assert test.auc(test.llr(both)) > test.auc(test.llr(pooled)) + 0.004


def test_samples_of_unlike_size_and_normalisation():
    data = mixed(0.8, 0.5, 0.2, size=15_000)
    data = data[(data.jets.sample != 1) | (np.arange(data.flavour.size) % 4 == 0)]
    sample = np.array([0, 1, 3])[data.jets.sample]
    tagger = having(data, sample=sample, weight=np.array([1e-6, 1, 0, 1e6])[sample]).fit()
    assert tagger.fractions[2] is None
    for index, truth in {0: 0.8, 1: 0.5, 3: 0.2}.items():
        assert_recovers(tagger.fractions[index], truth)
    assert_recovers(tagger.pooled, 0.2)


@pytest.mark.parametrize("truths", [(0.5,), (1,), (0.7, 0.3)])
def test_probabilities_and_working_points_are_calibrated(truths):
    train, test = embedded().composed(truths, 12_000, 0, spare=0.4)
    tagger = train.fit()
    llr, gluon = test.llr(tagger), test.flavour == GLUON
    for rows in np.array_split(np.argsort(llr), 8):
        assert expit(llr[rows]).mean() == pytest.approx(1 - gluon[rows].mean(), abs=0.08)
    assert [point.quark_efficiency for point in tagger.working_points] == [0.5, 0.6, 0.7, 0.8]
    for point in tagger.working_points:
        quarks, gluons = (np.mean(llr[own] >= point.llr) for own in (~gluon, gluon))
        assert abs(quarks - point.quark_efficiency) < 2.5 * point.quark_efficiency_error < 0.2
        assert abs(gluons - point.gluon_mistag) < 0.01 + 2.5 * point.gluon_mistag_error < 0.2


def test_each_variation_reproduces_its_own_fraction():
    data = mixed(0.4)
    tagger = data.fit()
    score, pooled = tags(tagger, data.jets)["score"], tagger.pooled
    for curve, f in (
        (tagger.llr, pooled.value),
        (tagger.llr_up, pooled.high),
        (tagger.llr_down, pooled.low),
    ):
        p_gluon = expit(logit(f) - np.interp(score, tagger.knots, curve))
        assert p_gluon.mean() == pytest.approx(f, abs=0.012)
    densities = [tagger.quark_density, tagger.gluon_density]
    assert np.trapezoid(densities, tagger.knots) == pytest.approx([1, 1], abs=0.002)


@pytest.mark.parametrize("truths", [(0.2,), (0.9,), (0.7, 0.3)])
def test_rounding_does_not_steer_the_fit(truths):
    data = mixed(*truths, size=1500)
    noise = 1 + 1e-14 * np.random.default_rng(0).normal(size=data.flavour.size)
    moved = having(data, pt=data.jets.pt * noise, radius=np.nextafter(data.jets.radius, 1))
    first, second = (calibration(own).fractions.mean for own in (data, moved))
    np.testing.assert_allclose(first, second, atol=1e-7, rtol=0)


def test_the_sources_sum_to_the_posteriors_covariance():
    found = calibration(mixed(0.7, 0.3)).fractions
    assert found.covariance[0, 1] > 0  # the samples share their classes
    for matrix in (source.matrix for source in found.sources.values()):
        assert np.linalg.eigvalsh(matrix).min() > -1e-9
    fraction = found.average(np.array([1.0, 0]))
    assert (fraction.high - fraction.low) / 2 == pytest.approx(
        found.covariance[0, 0] ** 0.5, rel=0.01
    )


def test_a_known_fraction_constrains_the_other_sample_too():
    data = mixed(0.7, 0.3, size=16_000)
    (free,) = calibration(data).taggers
    (tied,) = calibration(
        data, known=[Known(1, (0,), free.fractions[1].value + 0.02, 0.002)]
    ).taggers
    assert tied.fractions[1].value == pytest.approx(free.fractions[1].value + 0.02, abs=0.001)
    assert tied.fractions[0].value > free.fractions[0].value + 0.002
    assert tied.fits[1].flags == []
    (wrong,) = calibration(data, known=[Known(1, (0,), 0.7, 0.01)]).taggers
    assert ["disputed" in fit.flags for fit in wrong.fits] == [False, True]


def test_another_generator_is_flagged_and_not_taken_for_flavour():
    tagger = joined(mixed(0.3), mixed(0.6, name="herwig")).fit()
    assert all("samples_differ" in fit.flags for fit in tagger.fits)
    assert_recovers(tagger.fractions[0], 0.3)
    assert_recovers(tagger.fractions[1], 0.6)
    test = mixed(0.5, seed=1)
    assert test.auc(test.llr(tagger)) > test.auc(test.llr(mixed(0.3).fit())) - 0.005


@pytest.mark.parametrize("truth", [0.3, 0.9])
@pytest.mark.parametrize("kind", ["photons", "boosted"])
def test_outliers_are_flagged_in_their_own_sample_and_left_out(truth, kind):
    data, extra = mixed(truth, 0.5, size=12_000), mixed(1, size=180, seed=3)
    logarithm = np.char.startswith(native.core.FEATURES, "ln_")
    factor = np.where(logarithm, 1, 0.1 if kind == "photons" else 2).astype(np.float32)
    extra = having(extra, features=extra.jets.features * factor)
    first, second = (data[data.jets.sample == k] for k in (0, 1))
    tagger = joined(as_one(first, extra), second).fit()
    assert ["outliers" in fit.flags for fit in tagger.fits] == [True, False]
    assert_recovers(tagger.fractions[0], truth)


def test_jets_that_are_no_mixture_of_the_two_are_flagged():
    data = mixed(0.5)
    factor = np.where(np.arange(data.flavour.size) % 3, 1, 1.8).astype(np.float32)
    flags = having(data, features=data.jets.features * factor[:, None]).fit().fits[0].flags
    assert {"poor_fit", "unlike_prior"} & set(flags)


def in_bins(sizes):
    """Half gluons in each of three bins."""
    bins = [Bin((low, low + 17), (0, 2)) for low in (500, 517, 534)]
    jets = embedded()
    index = np.digitize(jets.jets.pt, [517, 534])
    rows = np.concatenate([np.flatnonzero(index == k)[:size] for k, size in enumerate(sizes)])
    return having(jets, bin=index)[rows], bins


def test_a_thin_bin_leans_on_its_neighbours_unless_they_are_untied():
    data, bins = in_bins([3000, 80, 3000])
    tied, apart = calibration(data, bins), calibration(data, bins, tie_bins=False)
    assert (tied.ties, apart.ties) == (["smoothness"], [])
    assert tied.taggers[1].pooled.stat < apart.taggers[1].pooled.stat / 2
    assert tied.taggers[1].fits[0].flags == ["few_jets"]
    alone = data[data.jets.bin == 1]
    alone = having(alone, bin=0 * alone.jets.bin).fit()
    assert apart.taggers[1].pooled.value == pytest.approx(alone.pooled.value, abs=1e-5)


def test_a_bin_of_one_jet_is_tagged():
    data, bins = in_bins([3000, 1, 0])
    found = calibration(data, bins)
    assert found.ties == ["borrowed_jets"]
    assert_usable(found.taggers[1])
    assert "widen the bin" in found.taggers[2]
    assert "widen the bin" in calibration(data, bins, tie_bins=False).taggers[1]


def test_the_scale_of_the_weights_does_not_matter():
    data = mixed(0.7, 0.3)
    weight = np.random.default_rng(3).lognormal(0, 0.5, data.flavour.size)
    small, large = (having(data, weight=scale * weight).fit() for scale in (1e-100, 1e100))
    np.testing.assert_allclose(small.llr, large.llr, atol=1e-4)
    assert small.pooled.value == pytest.approx(large.pooled.value, abs=1e-4)


def test_negative_weights_subtract_and_cost_precision():
    data = mixed(0.3, 1, 1, size=12_000)
    signed = as_one(having(data, weight=np.where(data.jets.sample == 2, -1.0, 1))).fit().pooled
    assert_recovers(signed, 0.3, 0.1)
    assert signed.stat > 1.2 * data[data.jets.sample == 0].fit().pooled.stat


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        (lambda jets: {"weight": np.r_[1e4, jets.weight[1:]]}, "count as 1 after"),
        (lambda jets: {"weight": -jets.weight}, "count as 0 after"),
        (lambda jets: {"features": np.ones_like(jets.features)}, "hardly vary"),
    ],
)
def test_an_unfittable_bin_says_why(columns, reason):
    data = mixed(0.5, size=2000)
    assert reason in calibration(having(data, **columns(data.jets))).taggers[0]


@settings(max_examples=20)
@given(
    truths=st.tuples(*[st.sampled_from([0, 0.5, 1])] * 2),
    size=st.sampled_from([4, 30, 1000]),
    distinct=st.sampled_from([2, 5, 6000]),
    negative=st.sampled_from([0, 0.3]),
    pt=st.sampled_from([3, 500, 9000]),
    scale=st.sampled_from([0.2, 1, 5]),
)
def test_degenerate_jets_never_raise(truths, size, distinct, negative, pt, scale):
    data = mixed(*truths, size=size)
    rows = np.arange(data.flavour.size)
    data = having(
        data,
        features=scale * data.jets.features[rows % distinct],
        weight=np.where(np.random.default_rng(0).random(rows.size) < negative, -1.0, 1.0),
        pt=np.full(rows.size, float(pt)),
    )
    (result,) = calibration(data).taggers
    if not isinstance(result, str):
        assert_usable(result)
        assert np.isfinite(class_weights(result, data.jets)).all()


def test_several_samples_demix_a_column_that_the_score_does_not_see():
    data = mixed(0.8, 0.2, size=20_000)
    column = (data.flavour == GLUON) + np.random.default_rng(0).normal(0, 0.3, data.flavour.size)
    quarks, gluons = class_weights(data.fit(), data.jets)
    assert np.average(column, weights=quarks) == pytest.approx(0, abs=0.06)
    assert np.average(column, weights=gluons) == pytest.approx(1, abs=0.06)
    assert (quarks + gluons).sum() == pytest.approx(column.size)


def test_one_sample_demixes_a_multiplicity():
    data = mixed(0.4)
    column, gluon = data.jets.features[:, 0], data.flavour == GLUON
    quarks, gluons = class_weights(data.fit(), data.jets)
    np.testing.assert_allclose(quarks + gluons, 1)
    assert np.average(column, weights=quarks) == pytest.approx(column[~gluon].mean(), abs=0.1)
    assert np.average(column, weights=gluons) == pytest.approx(column[gluon].mean(), abs=0.1)


def test_a_harder_emission_speaks_more_for_a_gluon():
    values = mixed(0.5).fit().lund_plane.reshape(4, 4).T
    assert (values[1:, :3] < 0).all()
    assert (values[2, :3] < values[0, :3]).all()
