"""nSD against fjcontrib, on every engine."""

import math
from functools import partial

import awkward as ak
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import files
from support.reference import cartesian, fjcontrib

import qg_root
from qg_root import native
from qg_root.schema.config import Grid
from qg_root.schema.record import to_json

ENGINES = ("fastjet", *native.core.KERNELS)
SETTINGS = [
    {"z_cut": 0.007, "beta": -1, "theta_cut": 0, "radius": 0.4},
    {"z_cut": 0.02, "beta": -0.5, "theta_cut": 0.03, "radius": 0.4},
    {"z_cut": 0.1, "beta": 0, "theta_cut": 0, "radius": 1.0},
    {"z_cut": 0.005, "beta": 1, "theta_cut": 0.1, "radius": 0.8},
]


def assert_equals_fjcontrib(particles, setting):
    expected = fjcontrib(particles, **setting)
    for engine in ENGINES:
        found = qg_root.nsd(*(particles[k] for k in files.MOMENTUM), engine=engine, **setting)
        np.testing.assert_array_equal(found, expected, engine)


def assert_alone_and_in_company(jet, setting):
    """The kernels have one way for a single jet, and another for several."""
    for copies in (1, 3):
        assert_equals_fjcontrib(jet[[0] * copies], setting)


def as_jet(rows):
    return ak.zip(
        {
            key: [list(map(float, x))]
            for key, x in zip(files.MOMENTUM, zip(*rows, strict=True), strict=True)
        }
    )


def flat_jets(particles):
    core = native.core
    columns = [files.flat(particles[key]) for key in files.MOMENTUM]
    offsets = np.append(0, np.cumsum(ak.num(particles)))
    return core.FlatJets(columns, offsets, core.Coordinates.PtEtaPhiM)


@pytest.mark.parametrize("setting", SETTINGS)
def test_embedded_jets(setting):
    assert_equals_fjcontrib(files.jets(3000).part, setting)


@pytest.mark.parametrize("name", ["pythia", "herwig", "dijet", "zjet"])
def test_every_generated_jet(data, name):
    path = data / "generated" / f"{name}.root"
    nano = name in ("dijet", "zjet")
    particles = files.pfnano_particles(path) if nano else files.read_jets(path).part
    for setting in SETTINGS[:3]:
        assert_equals_fjcontrib(particles, setting)


@pytest.mark.parametrize("kind", ["gen", "chs", "puppi", "ak8"])
def test_every_detector_jet(data, kind):
    paths = sorted((data / "detector").glob(f"*_{kind}.root"))
    jets = "FatJet" if kind == "ak8" else "Jet"
    particles = ak.concatenate([files.pfnano_particles(path, jets) for path in paths])
    assert_equals_fjcontrib(particles, SETTINGS[0] | {"radius": 0.8 if kind == "ak8" else 0.4})


# A coarse grid, so that duplicates, equal distances, equal pT and z on the cut all come up.
ON_GRID = st.tuples(
    st.sampled_from([0, 0.5, 1, 9, 10, 90]),
    st.sampled_from([-0.25, 0, 0.1, 0.125, 0.25]),
    st.sampled_from([-0.25, 0, 0.1, 0.125, 0.25]),
    st.just(0),
)
ANYWHERE = st.tuples(
    st.floats(1e-6, 1e3), st.floats(-0.8, 0.8), st.floats(-0.8, 0.8), st.floats(-1e-3, 5)
)


@settings(max_examples=400)
@given(
    st.lists(ON_GRID, min_size=1, max_size=12) | st.lists(ANYWHERE, min_size=1, max_size=30),
    st.sampled_from([0, 1, -4.5]),
    st.sampled_from([0, 1, math.pi, -math.pi]),
    st.sampled_from(SETTINGS),
)
def test_any_jet(rows, eta, phi, setting):
    moved = [(pt, y + eta, math.remainder(x + phi, math.tau), m) for pt, y, x, m in rows]
    assert_alone_and_in_company(as_jet(moved), setting)


@pytest.mark.parametrize(("size", "width"), [(2, 0.2), (257, 0.2), (2000, 0.2), (40, 2.0)])
def test_large_and_wide_jets(size, width):
    random = np.random.default_rng(size)
    columns = random.exponential(2, size), *random.normal(0, width, (2, size)), np.full(size, 0.14)
    assert_alone_and_in_company(as_jet(zip(*columns, strict=True)), SETTINGS[0])


def test_the_cut_is_strict_and_scales_with_the_radius():
    def nsd(**setting):
        return qg_root.nsd(np.array([75.0, 25]), np.array([0, 0.2]), np.zeros(2), **setting)

    assert nsd(z_cut=0.25, beta=0, radius=0.4) == 0
    assert nsd(z_cut=0.2499, beta=0, radius=0.4) == 1
    assert nsd(z_cut=0.1, beta=-1, radius=0.4) == 1
    assert nsd(z_cut=0.1, beta=-1, radius=1) == 0
    assert nsd(z_cut=0.1, beta=-1, radius=0.4, theta_cut=0.21) == 0


def test_other_coordinates():
    particles = files.jets(500).part
    px, py, pz, energy = cartesian(particles)
    pt, eta, phi, mass = (particles[key] for key in files.MOMENTUM)
    for coordinates, columns in {
        "px_py_pz_e": (px, py, pz, energy),
        "pt_eta_phi_e": (pt, eta, phi, energy),
        "pt_y_phi_m": (pt, np.arctanh(pz / energy), phi, mass),
    }.items():
        for engine in ENGINES:
            found = qg_root.nsd(*columns, radius=0.4, coordinates=coordinates, engine=engine)
            np.testing.assert_array_equal(found, fjcontrib(particles))
            count = partial(qg_root.nsd, radius=0.4, coordinates=coordinates, engine=engine)
            assert [count(*(x[i] for x in columns)) for i in range(20)] == list(found[:20])


def test_spacelike_momenta_from_rounding():
    rounded = [ak.values_astype(x, np.float16) for x in cartesian(files.jets(500).part)]
    columns = [ak.values_astype(x, float) for x in rounded]
    expected = fjcontrib(ak.zip(dict(zip(("px", "py", "pz", "energy"), columns, strict=True))))
    for engine in ENGINES:
        found = qg_root.nsd(*columns, radius=0.4, coordinates="px_py_pz_e", engine=engine)
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("kernel", native.core.KERNELS)
def test_kernels_give_fastjets_history_within_their_tolerance(kernel):
    jets, tolerances = flat_jets(files.jets(1000).part), []
    for index in range(1000):
        (ours, tolerance), (theirs, _) = jets.history(index, kernel), jets.history(index, "fastjet")
        np.testing.assert_array_equal(ours[["harder", "softer"]], theirs[["harder", "softer"]])
        np.testing.assert_allclose(ours["pt"], theirs["pt"], rtol=tolerance / 2)
        for found, true in (ours["y"], theirs["y"]), (x["delta_r2"] ** 0.5 for x in (ours, theirs)):
            np.testing.assert_allclose(found, true, rtol=0, atol=tolerance / 2)
        tolerances.append(tolerance)
    # Single precision settles most jets, and double precision nearly all that are left.
    by_fastjet, in_double, in_single = np.histogram(tolerances, [0, 1e-20, 1e-9, 1e-5])[0]
    assert (by_fastjet < 5, in_double > 10, in_single > 900) == (True, True, True)


@pytest.mark.parametrize("kernel", native.core.KERNELS)
def test_a_jet_does_not_depend_on_those_beside_it(kernel):
    particles = files.jets(600).part
    particles = particles[ak.local_index(particles) < np.arange(600) % 150]  # some are empty
    recipe = to_json({"radius": 0.4, "features": True, "engine": kernel, "points": SETTINGS[:1]})
    together = flat_jets(particles).count(recipe)
    for some in (np.arange(599, 0, -7), [77, 78], *np.arange(300)[:, None]):
        for found, expected in zip(flat_jets(particles[some]).count(recipe), together, strict=True):
            np.testing.assert_array_equal(found, expected[some])


@pytest.mark.parametrize("gap", 10.0 ** -np.arange(4, 16))
def test_near_ties(gap):
    """The middle particle of three is nearer to one side by `gap`, which decides the count."""
    random = np.random.default_rng(1)
    step, turn = random.uniform(0.02, 0.3, (2, 400, 1)) * [[[1]], [[20]]]
    along = step * [-1, 0, 1] + random.choice([-gap, gap], (400, 1)) * [0, 1, 0]
    order = random.permuted(np.tile(np.arange(3), (400, 1)), axis=1)
    eta, phi = random.uniform(-3, 3, (2, 400, 1)) + along * [np.cos(turn), np.sin(turn)]
    columns = np.broadcast_arrays([100.0, 20, 30], eta, phi, 0.0)
    shuffled = (ak.from_regular(np.take_along_axis(x, order, 1)) for x in columns)
    particles = ak.zip(dict(zip(files.MOMENTUM, shuffled, strict=True)))
    assert_equals_fjcontrib(particles, SETTINGS[2])
    assert set(fjcontrib(particles, **SETTINGS[2])) == {1, 2}


@pytest.mark.parametrize("gap", 10.0 ** -np.arange(3, 16, 2))
def test_splittings_near_the_cut(gap):
    random = np.random.default_rng(2)
    angle = 10 ** random.uniform(-2, -0.3, 1000)
    z = 0.007 * 0.4 / angle * (1 + random.choice([-gap, gap], 1000))
    eta, phi = random.uniform(-3, 3, (2, 1000))
    pairs = (1 - z, z), (eta, eta + 0.6 * angle), (phi, phi + 0.8 * angle), (0 * z, 0 * z)
    columns = (ak.from_regular(np.stack(pair, axis=1)) for pair in pairs)
    particles = ak.zip(dict(zip(files.MOMENTUM, columns, strict=True)))
    assert_equals_fjcontrib(particles, SETTINGS[0])
    assert set(fjcontrib(particles)) == {0, 1}


def test_one_declustering_serves_a_grid():
    particles = files.jets(500).part
    points = [{"z_cut": z, "beta": b, "theta_cut": 0} for z in (0, 0.004, 0.1) for b in (-2, 0, 1)]
    counts, _ = flat_jets(particles).count(to_json({"radius": 0.4, "points": points}))
    for column, point in zip(counts.T, points, strict=True):
        np.testing.assert_array_equal(column, fjcontrib(particles, **point))


def test_the_features_do_not_depend_on_the_points():
    """Near a cut, a jet is clustered again in higher precision."""
    jets, recipe = flat_jets(files.jets().part), {"radius": 0.4, "features": True}
    none, grid = (jets.count(to_json(recipe | {"points": x}))[1] for x in ((), Grid().points))
    np.testing.assert_array_equal(none, grid)


def test_features_do_not_depend_on_the_engine():
    jets, recipe = flat_jets(files.jets(500).part), {"radius": 0.4, "features": True}
    found = [jets.count(to_json(recipe | {"engine": engine}))[1] for engine in ENGINES]
    assert np.isfinite(found).all()
    for features in found[1:]:
        np.testing.assert_allclose(features, found[0], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1.0])
def test_invalid_momenta_are_refused(bad):
    with pytest.raises(qg_root.UserError, match=r"jet 1: .*NaN, infinite, negative"):
        qg_root.nsd([[1.0], [2.0, bad]], [[0], [0, 0.1]], [[0], [0, 0]], radius=0.4)


def test_the_limit_on_constituents():
    with pytest.raises(qg_root.UserError, match="more than 20000 constituents"):
        qg_root.nsd(*np.ones((3, 20_001)), radius=0.4)
