"""The calibrated tagger on toy jets, whose flavours and likelihood ratios are known."""

import json
from dataclasses import asdict, dataclass, fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit

from qg_root.models.lund import (
    LundTagger,
    TrainingJets,
    class_weights,
    fit_lund,
    lund_plane_weights,
)
from qg_root.models.lund.demixing import scores
from qg_root.models.lund.features import LUND_CELLS

# In real jets the score confuses fewer jets than the counts do. The toy has one rate for both, so
# tests that depend on both take it midway.
CONVERTED = (0.1, 0.075)


@dataclass(frozen=True)
class Toy:
    jets: TrainingJets
    gluon: np.ndarray

    def __getitem__(self, rows):
        columns = {f.name: getattr(self.jets, f.name)[rows] for f in fields(TrainingJets)[1:]}
        return Toy(replace(self.jets, **columns), self.gluon[rows])

    def __add__(self, other):
        columns = {
            f.name: np.concatenate([getattr(self.jets, f.name), getattr(other.jets, f.name)])
            for f in fields(TrainingJets)[1:]
        }
        return Toy(replace(self.jets, **columns), np.r_[self.gluon, other.gluon])

    def having(self, **columns):
        return Toy(replace(self.jets, **columns), self.gluon)


def toy(
    fraction,
    size=12_000,
    *,
    sample=0,
    seed=0,
    pt=(500, 550),
    artefact=0.0,
    radiating=1.0,
    converted=(0.15, 0.1),
):
    """Jets that radiate by their class, except for the `converted` quarks and gluons.

    `ln_width` knows something about flavour that the one-sample score does not, and
    `ln_sum_z2` nothing: it carries the `artefact`.
    """
    rng = np.random.default_rng([seed, sample])
    gluon = rng.random(size) < fraction
    like_gluon = gluon ^ (rng.random(size) < np.take(converted, gluon))
    pts = np.exp(rng.uniform(*np.log(pt), size))
    radiation = radiating * (7 + 2 * like_gluon + rng.normal(size=size)) * (pts / 500) ** 0.2

    def measured():
        return np.abs(radiation + 0.1 * rng.normal(size=size))

    columns = {
        "tree_sqrt_x_kt0.5": measured(),
        "primary_sqrt_size": measured(),
        "primary_sqrt_subjets": measured(),
        "sqrt_constituents": measured(),
        "sqrt_constituents_1gev": measured(),
        "sqrt_tree_kt0.125": measured(),
        "ln_sum_fourth_root_z": 2 * np.log(measured()),
        "primary_wide_sqrt_core": measured() ** 2,
        "ln_width": 0.8 * like_gluon + rng.normal(size=size),
        "ln_sum_z2": artefact + rng.normal(size=size),
        **{cell: rng.poisson(1, size) for cell in LUND_CELLS},
        "lund_angle1_kt2": 2 * measured(),
    }
    jets = TrainingJets(
        feature_names=tuple(columns),
        features=np.column_stack(list(columns.values())).astype(np.float32),
        nsd=rng.poisson(2 + 3 * like_gluon).astype(np.int16),
        pt=pts,
        abs_y=rng.uniform(0, 2, size),
        weight=np.ones(size),
        sample=np.full(size, sample),
        bin=np.zeros(size, np.intp),
        event=rng.integers(0, 2**64, size, np.uint64),
    )
    return Toy(jets, gluon)


def two_samples(first=0.7, second=0.3, **options):
    options["converted"] = CONVERTED
    return toy(first, **options) + toy(second, sample=1, **options)


def fit(data, features="all"):
    (result,) = fit_lund(data.jets, bins=1, samples=2, features=features)
    return result


def llr(tagger, data, curve="llr"):
    return np.interp(scores(tagger, data.jets), tagger.knots, getattr(tagger, curve))


def accuracy(tagger):
    test = toy(0.5, 40_000, seed=99)
    return np.mean((llr(tagger, test) < 0) == test.gluon)


def numbers(tagger):
    fractions = [f for f in tagger.fractions if f is not None]
    return np.r_[
        list(tagger.weights.values()),
        tagger.llr,
        [x for f in fractions for x in (f.value, f.stat, f.low, f.high)],
    ]


def assert_recovers(fraction, truth, within=0.04):
    assert fraction.value == pytest.approx(truth, abs=within)
    assert fraction.low < truth < fraction.high


def assert_usable(tagger):
    json.dumps(asdict(tagger), allow_nan=False)
    assert np.all(np.diff(tagger.knots) > 0)
    for curve in (tagger.llr, tagger.llr_up, tagger.llr_down):
        assert np.all(np.diff(curve) >= 0)
    for fraction in filter(None, [*tagger.fractions, tagger.pooled]):
        assert 0 <= fraction.low < fraction.value < fraction.high <= 1


@pytest.mark.parametrize("features", ["all", "irc_safe"])
@pytest.mark.parametrize("truth", [0.25, 0.5, 0.75])
def test_one_sample_gives_its_fraction(truth, features):
    tagger = fit(toy(truth), features)
    assert_usable(tagger)
    assert tagger.method == "one-sample"
    assert_recovers(tagger.fractions[0], truth)
    assert tagger.fractions[1] is None


@pytest.mark.parametrize(("truth", "bound"), [(0, "upper"), (1, "lower")])
def test_a_pure_sample_gives_a_bound(truth, bound):
    tagger = fit(toy(truth))
    assert tagger.pooled.bound == bound
    assert tagger.pooled.low <= truth <= tagger.pooled.high
    assert tagger.pooled.high - tagger.pooled.low < 0.3
    assert "only a bound" in tagger.note


def test_gluons_that_are_not_quite_gaussian_are_not_split_in_two():
    quieter, busier = (
        toy(1, 2000, seed=seed, radiating=factor, converted=(0, 0))
        for seed, factor in enumerate([1, 1.14])
    )
    assert fit(quieter + busier).pooled.high == 1


def test_the_statistical_error_matches_the_scatter():
    fractions = [fit(toy(0.5, 3000, seed=seed)).pooled for seed in range(30)]
    scatter = np.std([f.value for f in fractions], ddof=1)
    assert 0.6 < scatter / np.mean([f.stat for f in fractions]) < 1.3


def test_two_samples_give_their_fractions_and_a_better_score():
    tagger = fit(two_samples())
    assert_usable(tagger)
    assert tagger.method == "multi-sample"
    assert_recovers(tagger.fractions[0], 0.7)
    assert_recovers(tagger.fractions[1], 0.3)
    assert accuracy(tagger) > accuracy(fit(toy(0.5))) + 0.005


def test_three_samples_of_unlike_size_and_normalisation():
    data = toy(0.8, 20_000) + toy(0.5, 3000, sample=1) + toy(0.2, 6000, sample=3)
    data = data.having(weight=np.array([1e-6, 1, 0, 1e6])[data.jets.sample])
    (tagger,) = fit_lund(data.jets, bins=1, samples=4, features="all")
    assert tagger.fractions[2] is None
    for sample, truth in {0: 0.8, 1: 0.5, 3: 0.2}.items():
        assert_recovers(tagger.fractions[sample], truth, 0.05)
    assert_recovers(tagger.pooled, 0.2, 0.05)


@pytest.mark.parametrize(
    "training", [toy(0.5, converted=CONVERTED), two_samples()], ids=["one", "two"]
)
def test_probabilities_and_working_points_are_calibrated(training):
    tagger, test = fit(training), toy(0.5, 40_000, seed=7, converted=CONVERTED)
    ratio = llr(tagger, test)
    for rows in np.array_split(np.argsort(ratio), 8):
        assert expit(ratio[rows]).mean() == pytest.approx(1 - test.gluon[rows].mean(), abs=0.07)
    assert [point.quark_efficiency for point in tagger.working_points] == [0.5, 0.6, 0.7, 0.8]
    for point in tagger.working_points:
        quarks, gluons = (np.mean(ratio[own] >= point.llr) for own in (~test.gluon, test.gluon))
        assert abs(quarks - point.quark_efficiency) < point.quark_efficiency_error < 0.12
        assert abs(gluons - point.gluon_mistag) < point.gluon_mistag_error < 0.12


def test_each_variation_reproduces_its_own_fraction():
    data = toy(0.4)
    tagger = fit(data)
    pooled = tagger.pooled
    for curve, f in {"llr": pooled.value, "llr_up": pooled.high, "llr_down": pooled.low}.items():
        assert expit(logit(f) - llr(tagger, data, curve)).mean() == pytest.approx(f, abs=0.002)


def test_class_densities_are_normalised_and_give_the_ratio():
    tagger = fit(two_samples())
    quarks, gluons = np.array(tagger.quark_density), np.array(tagger.gluon_density)
    assert np.trapezoid([quarks, gluons], tagger.knots) == pytest.approx([1, 1])
    np.testing.assert_allclose(np.log(quarks / gluons), tagger.llr, atol=0.02)


def test_alike_samples_are_fitted_as_one():
    tagger = fit(two_samples(0.52, 0.48))
    assert tagger.method == "one-sample"
    assert "too alike" in tagger.note
    assert tagger.fractions[0].value - tagger.fractions[1].value == pytest.approx(0.04, abs=0.025)


def test_a_difference_that_is_not_flavour_is_not_learned():
    tagger = fit(toy(0.7) + toy(0.3, sample=1, artefact=1.0))
    assert "more than their share of gluons" in tagger.note
    assert "ln_sum_z2" not in tagger.weights
    assert_recovers(tagger.fractions[0], 0.7)
    assert_recovers(tagger.fractions[1], 0.3)


def test_a_sample_that_radiates_more_in_both_classes_is_noticed():
    tagger = fit(
        toy(0.7, radiating=1.03, converted=CONVERTED) + toy(0.3, sample=1, converted=CONVERTED)
    )
    assert "may radiate more in both classes" in tagger.note
    for fraction, truth in zip(tagger.fractions, (0.7, 0.3), strict=True):
        assert fraction.low < truth < fraction.high


def test_a_harder_spectrum_does_not_pass_for_gluons():
    tagger = fit(toy(0.5, pt=(300, 700)) + toy(0.5, sample=1, pt=(350, 900)))
    assert "too alike" in tagger.note
    assert tagger.fractions[0].value == pytest.approx(tagger.fractions[1].value, abs=0.03)


def test_samples_apart_in_pt_are_not_compared():
    tagger = fit(toy(0.7, pt=(400, 500)) + toy(0.3, sample=1, pt=(500, 600)))
    assert "overlap too little" in tagger.note
    assert_recovers(tagger.fractions[1], 0.3)


def test_central_and_forward_jets_can_be_the_samples():
    data = two_samples()
    tagger = fit(data.having(abs_y=data.jets.abs_y + 2 * data.jets.sample))
    assert tagger.method == "multi-sample"
    assert "different rapidities" in tagger.note


def test_the_score_does_not_follow_pt():
    data = toy(0.5, pt=(200, 1000))
    tagger = fit(data)
    assert abs(np.corrcoef(scores(tagger, data.jets), np.log(data.jets.pt))[0, 1]) < 0.01
    assert_recovers(tagger.pooled, 0.5)


@pytest.mark.parametrize("truth", [0.3, 0.8])
@pytest.mark.parametrize(
    ("factor", "note"), [(0.3, "hardly radiate"), (1.6, "too busy"), (5, "too busy")]
)
def test_outliers_do_not_pass_for_a_class(truth, factor, note):
    tagger = fit(toy(truth) + toy(0.5, 300, seed=1, radiating=factor))
    assert note in tagger.note
    assert_recovers(tagger.pooled, truth)


@pytest.mark.parametrize(("factor", "sample"), [(0.3, 0), (1.8, 1)])
def test_outliers_in_one_sample_do_not_anchor_the_topics(factor, sample):
    plain = fit(two_samples())
    tagger = fit(two_samples() + toy(0.5, 400, sample=sample, seed=1, radiating=factor))
    assert (plain.note, tagger.method) == ("", "multi-sample")
    for fraction, expected in zip(tagger.fractions, plain.fractions, strict=True):
        assert fraction.value == pytest.approx(expected.value, abs=0.02)


def test_shapes_that_fit_no_mixture_give_no_fraction():
    tagger = fit(toy(0.5) + toy(0.5, 4000, seed=1, radiating=2))
    assert (tagger.pooled.bound, tagger.pooled.low, tagger.pooled.high) == ("none", 0, 1)
    assert "do not look like" in tagger.note


def test_coarse_constituents_give_only_a_lower_bound():
    data = toy(0.5)
    data.jets.features[:, data.jets.feature_names.index("lund_angle3_kt0")] = 0
    tagger = fit(data)
    assert "too coarse" in tagger.note
    assert (tagger.pooled.bound, tagger.pooled.high) == ("lower", 1)


def test_a_haze_of_soft_particles_widens_the_interval():
    data = toy(0.5)
    clear = fit(data)
    data.jets.features[:, data.jets.feature_names.index("lund_angle0_kt2")] += 18
    hazy = fit(data)
    assert "pile-up" in hazy.note
    assert hazy.pooled.model > 2 * clear.pooled.model


def spectrum(fractions, sizes, seed=0):
    """One sample in consecutive pT bins."""
    parts = [
        toy(fraction, size, seed=100 * seed + i, pt=(300 * 1.3**i, 390 * 1.3**i))
        for i, (fraction, size) in enumerate(zip(fractions, sizes, strict=True))
    ]
    return sum(parts[1:], parts[0]).having(bin=np.repeat(np.arange(len(sizes)), sizes))


def by_bin(data, bins):
    """The fractions of the bins that hold jets."""
    results = fit_lund(data.jets, bins=bins, samples=1, features="all")
    return [result.pooled for result in results if isinstance(result, LundTagger)]


def test_a_thin_bin_leans_on_its_neighbours():
    together, alone = [], []
    for seed in range(8):
        data = spectrum([0.6, 0.55, 0.5], [6000, 500, 6000], seed)
        together.append(by_bin(data, 3)[1].value - 0.55)
        alone.append(by_bin(data[data.jets.bin == 1], 3)[0].value - 0.55)
    assert np.linalg.norm(together) < 0.6 * np.linalg.norm(alone)


def test_a_step_in_the_fraction_is_not_smoothed_away():
    data = spectrum([0.6, 0.58, 0.56, 0.25], [6000, 6000, 6000, 2000])
    assert by_bin(data, 4)[3] == by_bin(data[data.jets.bin == 3], 4)[0]


def test_bins_of_other_rapidities_are_no_neighbours():
    data = spectrum([0.6, 0.55], [6000, 500])
    (alone,) = by_bin(data[data.jets.bin == 1], 2)
    assert by_bin(data, 2)[1] != alone
    assert by_bin(data.having(abs_y=data.jets.abs_y + 2 * data.jets.bin), 2)[1] == alone


def test_row_order_and_weight_scale_do_not_matter():
    rng = np.random.default_rng(3)
    data = two_samples().having(weight=rng.lognormal(0, 0.5, 24_000))
    tagger = fit(data)
    assert fit(data[rng.permutation(24_000)]) == tagger
    for scale in (1e-200, 1e200):
        rescaled = fit(data.having(weight=scale * data.jets.weight))
        np.testing.assert_allclose(numbers(rescaled), numbers(tagger), atol=1e-4)


def test_negative_weights_subtract_and_cost_precision():
    plain, extra = toy(0.3, 8000), toy(1, 4000, seed=5)
    data = plain + extra + toy(1, 4000, seed=6).having(weight=-np.ones(4000))
    fraction = fit(data).pooled
    assert_recovers(fraction, 0.3, 0.06)
    assert fraction.stat > 1.2 * fit(plain).pooled.stat


def test_irc_safe_uses_no_particle_count():
    used = set(fit(two_samples(), "irc_safe").weights)
    assert {"ln_width", "sqrt_tree_kt0.125"} <= used
    assert not used & {"primary_sqrt_size", "sqrt_constituents_1gev", "ln_sum_z2"}


def test_bins_are_fitted_apart():
    data = toy(0.7) + toy(0.3, seed=1)
    jets = data.having(bin=np.repeat([0, 2], 12_000)).jets
    first, empty, last = fit_lund(jets, bins=3, samples=1, features="all")
    assert_recovers(first.pooled, 0.7)
    assert_recovers(last.pooled, 0.3)
    assert "Widen the bin" in empty


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        (lambda jets: {"weight": np.r_[1e4, jets.weight[1:]]}, "count as 1 after"),
        (lambda jets: {"weight": -jets.weight}, "count as 0 after"),
        (lambda jets: {"weight": np.r_[np.nan, jets.weight[1:]]}, "not finite"),
        (lambda jets: {"features": np.ones_like(jets.features)}, "do not vary"),
        (lambda jets: {"nsd": 30 - jets.nsd}, "do not rise together"),
        (lambda jets: {"feature_names": ("x", *jets.feature_names[1:])}, "lack the features"),
    ],
)
def test_an_unfittable_bin_says_why(columns, reason):
    data = toy(0.5, 2000)
    assert reason in fit(data.having(**columns(data.jets)))


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    fractions=st.tuples(*[st.sampled_from([0, 0.5, 1])] * 2),
    size=st.sampled_from([1, 250, 3000]),
    distinct=st.sampled_from([2, 5, 6000]),
    negative=st.sampled_from([0, 0.3]),
    one_pt=st.booleans(),
    one_event=st.booleans(),
)
def test_degenerate_jets_never_raise(fractions, size, distinct, negative, one_pt, one_event):
    data = two_samples(*fractions, size=size)
    rows = np.arange(2 * size)
    data = data.having(
        features=data.jets.features[rows // size * size + rows % size % distinct],
        weight=np.where(np.random.default_rng(0).random(2 * size) < negative, -1.0, 1.0),
        pt=np.full(2 * size, 500.0) if one_pt else data.jets.pt,
        event=data.jets.event * np.uint64(not one_event),
    )
    result = fit(data)
    if isinstance(result, LundTagger):
        assert_usable(result)
        assert np.isfinite(class_weights(result, data.jets)).all()


def test_several_samples_demix_a_column_that_the_score_does_not_see():
    data = two_samples(size=30_000)
    charge = data.gluon + np.random.default_rng(0).normal(0, 0.3, 60_000)
    quarks, gluons = class_weights(fit(data), data.jets)
    assert np.average(charge, weights=quarks) == pytest.approx(0, abs=0.08)
    assert np.average(charge, weights=gluons) == pytest.approx(1, abs=0.08)
    assert (quarks + gluons).sum() == pytest.approx(60_000)


def test_one_sample_demixes_a_multiplicity():
    data = toy(0.4).having(weight=np.full(12_000, 3.0))
    column = data.jets.features[:, 4]
    quarks, gluons = class_weights(fit(data), data.jets)
    np.testing.assert_allclose(quarks + gluons, 3)
    assert np.average(column, weights=quarks) == pytest.approx(column[~data.gluon].mean(), abs=0.1)
    assert np.average(column, weights=gluons) == pytest.approx(column[data.gluon].mean(), abs=0.1)


def test_the_lund_plane_shows_the_cell_that_matters():
    data = toy(0.5)
    plane = lund_plane_weights(fit(data))
    column = np.searchsorted(plane.x_edges, np.log(4)) - 1
    row = np.searchsorted(plane.y_edges, np.log(2)) - 1
    expected = np.zeros((4, 4))
    expected[row, column] = (
        -1 / data.jets.features[:, data.jets.feature_names.index("lund_angle1_kt2")].std()
    )
    np.testing.assert_allclose(plane.values, expected, atol=0.01)
