"""An earlier model on jets of another selection."""

import awkward as ak
import numpy as np
import pytest
from support import files, jobs

import qg_root
from qg_root import UserError


def mixed(path, gluons):
    jets = files.jets()
    chance = np.where(jets.jet_flavour == 21, gluons, 1 - gluons)
    return files.write(
        path, files.pfnano(jets[np.random.default_rng(5).random(len(jets)) < chance]), "Events"
    )


@pytest.mark.parametrize("gluons", [0, 0.15, 0.9, 1])
def test_only_the_fraction_is_fitted(two_samples, tmp_path, gluons):
    path, model = mixed(tmp_path / "vbf.root", gluons), two_samples / "out" / "model.json"
    results = jobs.run(path, tmp_path / "out", fit={"model": model})
    assert results["samples"][0]["gluon_fraction"]["value"] == pytest.approx(gluons, abs=0.03)
    assert not any(bin["samples"][0]["flags"] for bin in results["bins"])
    qg_root.apply_model(model, path, tmp_path / "applied")
    frozen, applied = (files.friend(tmp_path / name) for name in ("out", "applied"))
    for name in ("qg_llr", "qg_nSD", "qg_workingPoint", "qg_status"):
        np.testing.assert_array_equal(files.flat(frozen[name]), files.flat(applied[name]))
    assert ak.mean(frozen.qg_pQuark[frozen.qg_status == 0]) == pytest.approx(1 - gluons, abs=0.03)
    qg_root.apply_model(tmp_path / "out", path, tmp_path / "again")
    assert files.same_tags(frozen, files.friend(tmp_path / "again"))


def test_the_models_own_jets_get_its_fractions(two_samples, tmp_path):
    samples = {name: two_samples / f"{name}.root" for name in ("gluons", "quarks")}
    config = jobs.settings(None, tmp_path, {"samples": samples}, fit={"model": two_samples / "out"})
    results, before = (
        qg_root.run_job(config | {"distributions": "Jet_mass"}),
        qg_root.Results.load(two_samples / "out"),
    )
    for new, old in zip(results["samples"], before["samples"], strict=True):
        assert new["gluon_fraction"]["value"] == pytest.approx(
            old["gluon_fraction"]["value"], abs=0.01
        )
    assert results["distributions"]["Jet_mass"][0]["method"] == "subtraction"
    assert (tmp_path / "figures" / "tagger_fit.pdf").exists()


def test_jets_that_are_unlike_the_models_are_flagged(demo, tmp_path):
    jets = files.jets(6000)
    path = files.write(
        tmp_path / "a.root", ak.with_field(jets, jets.part[jets.part.pt > 2], "part")
    )
    results = jobs.run(
        path, tmp_path / "out", {"radius": 0.4, "keep_partial_jets": True}, fit={"model": demo}
    )
    assert {"poor_fit", "unlike_model"} & set(results["bins"][0]["samples"][0]["flags"])


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"bins": {"pt": [500, 520, 550]}}, "has bins of its own"),
        ({"constituents": {"min_pt": 1}}, "has constituents of its own"),
        ({"fit": {"model": "none.json"}}, "none.json: cannot be read"),
    ],
)
def test_what_a_frozen_model_cannot_change(demo, tmp_path, more, words):
    with pytest.raises(UserError, match=words):
        jobs.run("embedded://herwig", tmp_path, **{"fit": {"model": demo}} | more)


def test_all_jets_need_no_column_of_the_selection(tmp_path, root):
    jets = files.jets(3000)
    path = files.write(tmp_path / "fit.root", ak.with_field(jets, jets.event % 2, "HLT_jet"))
    jobs.run(path, tmp_path / "out", softdrop=jobs.USUAL, selection={"events": "HLT_jet"})
    other = files.write(tmp_path / "other.root", jets)
    assert "HLT_jet" in jobs.refused("apply", tmp_path / "out", other, "-o", tmp_path / "no")
    jobs.succeeds("apply", tmp_path / "out", other, "-o", tmp_path / "all", "--all-jets")
    fitted, everything = (files.friend(tmp_path / name) for name in ("out", "all"))
    assert ak.all(everything.qg_status == 0)
    np.testing.assert_array_equal(
        *(x.qg_pQuark[fitted.qg_status == 0] for x in (fitted, everything))
    )
    frame = qg_root.add_tags(root.RDataFrame("tree", str(other)), tmp_path / "out", all_jets=True)
    np.testing.assert_array_equal(frame.AsNumpy(["qg_pQuark"])["qg_pQuark"], everything.qg_pQuark)
