import json
import shutil

import awkward as ak
import numpy as np
import pytest
from support import files, jobs

from qg_root import UserError, apply_model


def test_the_same_values_as_the_run(two_samples, tmp_path):
    model = shutil.copy(two_samples / "out" / "model.json", tmp_path)
    jobs.succeeds("apply", model, *two_samples.glob("*.root"), "-o", tmp_path)
    for name in ("quarks.root", "gluons.root"):
        assert files.same_tags(
            files.friend(two_samples / "out", name), files.friend(tmp_path, name)
        )


def test_the_runs_preparation_goes_with_the_model(tmp_path):
    path = files.write(tmp_path / "jets.root", files.jets(4000))
    preparation = {
        "smearing": 1,
        "constituents": {"min_pt": 0.5},
        "selection": {"jets": "jet_mass > 15"},
    }
    jobs.run(path, tmp_path / "run", {"radius": 0.5}, seed=9, **preparation)
    other = files.write(tmp_path / "other.root", files.jets(1000))
    applied = apply_model(tmp_path / "run", other, tmp_path / "a")
    expected = ak.without_field(files.friend(tmp_path / "run")[:1000], "qg_source")
    assert files.same_tags(expected, files.friend(tmp_path / "a"))
    assert "smeared" in applied.notes[0]
    apply_model(tmp_path / "run", other, tmp_path / "b", smearing=False)
    assert not files.same_tags(expected, files.friend(tmp_path / "b"))


def test_another_layout_and_jets_outside_the_bins(demo, tmp_path):
    jets = files.jets(600)
    moved = ak.with_field(jets, ak.where(jets.event % 3, jets.jet_pt, 600), "jet_pt")
    path = files.write(tmp_path / "nano.root", files.pfnano(moved), "Events")
    assert apply_model(demo, path, tmp_path).jets["outside_bins"] == 200
    found, expected = files.friend(tmp_path), files.friend(demo)[:600]
    np.testing.assert_array_equal(
        files.flat(found.qg_pQuark), ak.where(jets.event % 3, expected.qg_pQuark, -1)
    )
    np.testing.assert_array_equal(files.flat(found.qg_nSD), expected.qg_nSD)


def test_the_sample_sets_the_prior_but_not_the_ratio(two_samples, tmp_path):
    found = {}
    for sample in ("quarks", None, "gluons"):
        applied = apply_model(two_samples / "out", "embedded://herwig", tmp_path, sample=sample)
        assert bool(applied.notes) == (sample is None)
        found[sample] = files.friend(tmp_path)
    means = [ak.mean(tags.qg_pQuark) for tags in found.values()]
    assert means[0] > means[1] > means[2]
    np.testing.assert_array_equal(found["quarks"].qg_llr, found["gluons"].qg_llr)
    with pytest.raises(UserError, match="no sample 'z'; choose among gluons, quarks, pooled"):
        apply_model(two_samples / "out", "embedded://herwig", tmp_path, sample="z")


def test_another_radius_is_refused(demo, tmp_path):
    branches = files.pfnano(files.jets(100))
    fat = {name.replace("Jet", "FatJet"): x for name, x in branches.items()}
    path = files.write(tmp_path / "fat.root", fat, "Events")
    with pytest.raises(
        UserError, match=r"fat.root: its jets have radius 0.8, .* made for radius 0.4"
    ):
        apply_model(demo, path, tmp_path)
    assert not (tmp_path / "friends").exists()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda model: model.update(format=2), "format 2, newer than format 1"),
        (lambda model: model.update(kind="qg_root results"), "holds no model"),
        (lambda model: model.pop("recipe"), "no whole model"),
        (lambda model: model["bins"][0]["lund"]["llr"].pop(), "'llr' has the wrong length"),
        (lambda model: model["bins"][0]["lund"]["weights"].update(new=1), "feature 'new'"),
    ],
)
def test_a_model_that_cannot_be_read(demo, tmp_path, change, words):
    model = json.loads((demo / "model.json").read_text())
    change(model)
    (tmp_path / "model.json").write_text(json.dumps(model))
    with pytest.raises(UserError, match=f"model.json: .*{words}"):
        apply_model(tmp_path / "model.json", "embedded://herwig", tmp_path)


def test_another_files_friend_is_not_overwritten(demo, tmp_path):
    first, second = (files.write(tmp_path / d / "jets.root", files.jets(50)) for d in "ab")
    for _ in range(2):
        apply_model(demo, first, tmp_path / "out")
    with pytest.raises(UserError, match=r"is the friend of .*a/jets.root"):
        apply_model(demo, second, tmp_path / "out")
