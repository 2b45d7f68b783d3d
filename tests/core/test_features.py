"""The tagger's features, against their definitions and under soft and collinear splittings."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import features as defined
from support import files

from qg_root import native
from qg_root.models.calibrated.features import FeatureSet

CORE = native.core
SAFE = np.array([FeatureSet("irc_safe").admits(name) for name in CORE.FEATURES])


def computed(rows, radius=0.4, *, charges=True):
    *momenta, charged = np.array(rows, float).T
    known = charged != 0 if charges else None
    jet = CORE.FlatJets(momenta, np.array([0, len(rows)]), CORE.Coordinates.PtEtaPhiM, known)
    return jet.count(json.dumps({"radius": radius, "features": True}))[1][0]


def real_jet(index):
    part = files.jets(index + 1, index).part[0]
    return np.transpose([np.array(part[key], float) for key in (*files.MOMENTUM, "charge")]) * 1.0


@pytest.mark.parametrize(("index", "radius"), [(0, 0.4), (1, 0.4), (2, 0.8), (3, 0.2)])
def test_every_feature_equals_its_definition(index, radius):
    rows = real_jet(index)[:35]
    rows[:, 4] = rows[:, 4] != 0
    expected = defined.features(rows, radius)
    assert set(expected) == set(CORE.FEATURES)
    for name, value in zip(CORE.FEATURES, computed(rows, radius), strict=True):
        assert value == pytest.approx(expected[name], rel=1e-4, abs=1e-5), name


def test_two_particles_by_hand():
    """A track of 10 GeV lies 0.1 from a photon of 90 GeV, so kT = 1 GeV and x = 1."""
    found = dict(zip(CORE.FEATURES, computed([(90, 0, 0, 0, 0), (10, 0, 0.1, 0, 1)]), strict=True))
    expected = {
        "sqrt_constituents": math.sqrt(2),
        "ln_sum_z2": math.log(0.81 + 0.01 + 0.001),
        "charged_z": 0.1,
        "sqrt_tree_kt1": math.sqrt(1 / 2),
        "tree_sqrt_x_inner": 4 / 5 * 16 / 17,
        "primary_sqrt_charged": 16 / 17,
        "primary_wide_sqrt_charged_core": 0,
        "lund_angle1_kt1": 0.5,
        "lund_angle1_kt2": 0.5,
        "lund_angle2_kt1": 0,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)


@settings(max_examples=40)
@given(st.integers(0, 500), st.integers(0, 2**16), st.sampled_from(["soft", "collinear"]))
def test_safe_features_ignore_soft_and_collinear_splittings(index, seed, kind):
    rows, random = real_jet(index), np.random.default_rng(seed)
    rows[:, 3] = 0
    split, added = rows.copy(), rows[random.choice(len(rows), 3, replace=False)]
    if kind == "soft":
        added[:, 0] = 1e-11
        added[:, 1:3] += random.uniform(-0.2, 0.2, (3, 2))
    else:
        shares = random.uniform(0.1, 0.9, 3)
        for row, share in zip(added, shares, strict=True):
            split[(rows == row).all(1), 0] *= 1 - share
        added[:, 0] *= shares
        added[:, 1] += 1e-11
    before, after = computed(rows), computed(np.vstack([split, added]))
    np.testing.assert_allclose(after[SAFE], before[SAFE], atol=2e-3)
    assert np.abs(after - before)[~SAFE].max() > 0.1


def test_only_the_charged_features_know_of_charge():
    rows = real_jet(0)
    changed = computed(rows) != computed(rows, charges=False)
    assert changed.tolist() == [not FeatureSet("no_charge").admits(n) for n in CORE.FEATURES]
    assert computed(rows, charges=False)[CORE.FEATURES.index("sqrt_charged")] == -1
