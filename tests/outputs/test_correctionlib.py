import correctionlib
import numpy as np
import pytest
from correctionlib import schemav2
from support import files, jobs

import qg_root


@pytest.fixture(scope="module")
def exported(two_samples, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "qg.json"
    jobs.succeeds("export", two_samples / "out" / "model.json", "-o", path)
    schemav2.CorrectionSet.model_validate_json(path.read_text())
    return correctionlib.CorrectionSet.from_file(str(path))


@pytest.fixture(scope="module")
def jets(two_samples):
    columns = ["Jet_pt", "Jet_eta", "Jet_mass"]
    found = qg_root.read_with_friends(two_samples / "quarks.root", two_samples / "out", columns)
    jets = {name: files.flat(found[name]).astype(float) for name in found.fields}
    pt, eta, mass = (jets[name] for name in columns)
    return jets | {"where": (pt, np.abs(np.arcsinh(pt * np.sinh(eta) / np.hypot(pt, mass))))}


@pytest.mark.parametrize(("variation", "suffix"), [("nominal", ""), ("up", "Up"), ("down", "Down")])
def test_the_calibration(exported, jets, variation, suffix):
    found = exported["qg_pQuark"].evaluate(variation, "quarks", *jets["where"], jets["qg_score"])
    np.testing.assert_allclose(found, jets[f"qg_pQuark{suffix}"], atol=1e-5)


def test_the_likelihood_ratio(exported, jets):
    found = exported["qg_llr"].evaluate("nominal", *jets["where"], jets["qg_score"])
    np.testing.assert_allclose(found, jets["qg_llr"], atol=1e-5)


def test_the_poisson_tagger(exported, jets):
    nominal, up = (
        exported["qg_pQuarkPoisson"].evaluate(variation, *jets["where"], jets["qg_nSD"])
        for variation in ("nominal", "up")
    )
    np.testing.assert_allclose(nominal, jets["qg_pQuarkPoisson"], atol=1e-6)
    np.testing.assert_allclose(up - nominal, jets["qg_pQuarkPoissonSpread"].clip(0), atol=1e-6)


def test_a_scalar_nsd_may_be_a_real_or_an_integer(exported, two_samples):
    table = qg_root.Model.load(two_samples / "out").content.bins[0].poisson.p_quark
    assert exported["qg_pQuarkPoisson"].evaluate("nominal", 510.0, 1.0, 3.0) == table[3]
    assert exported["qg_pQuarkPoissonInt"].evaluate("nominal", 510.0, 1.0, 3) == table[3]


def test_working_points_and_fractions(exported, jets, two_samples):
    cuts = [exported["qg_workingPoint"].evaluate(wp, *jets["where"]) for wp in (50, 60, 70, 80)]
    passed = sum(jets["qg_llr"] >= np.float32(cut) for cut in cuts)
    np.testing.assert_array_equal(passed, jets["qg_workingPoint"].clip(0))

    lund = qg_root.Results.load(two_samples / "out")["bins"][1]["lund"]
    point = lund["working_points"][0]
    mistag = exported["qg_gluonMistag"].evaluate("up", 50, 530.0, 1.0)
    assert mistag == pytest.approx(point["gluon_mistag"] + point["gluon_mistag_error"])
    assert (
        exported["qg_gluonFraction"].evaluate("down", "gluons", 530.0, 1.0)
        == lund["fractions"][0]["low"]
    )
