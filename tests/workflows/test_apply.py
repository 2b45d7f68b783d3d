import json
import shutil

import awkward as ak
import numpy as np
import pytest
from support import files, jobs

from qg_root import UserError, add_tags, apply_model


def test_the_same_values_as_the_run(two_samples, tmp_path):
    model = shutil.copy(two_samples / "out" / "model.json", tmp_path)
    printed = jobs.succeeds("apply", model, *two_samples.glob("*.root"), "-o", tmp_path)
    assert "Read as PFNano (Jet, R = 0.4), in GeV." in printed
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
    branches = files.pfnano(moved)
    raw_factor = 1 - files.events(jets).jet_pt / branches["Jet"].pt
    branches["Jet"] = ak.with_field(branches["Jet"], raw_factor, "rawFactor")
    path = files.write(tmp_path / "nano.root", branches, "Events")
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


def test_jets_that_lack_constituents(demo, tmp_path):
    jets = files.jets(100)
    counts = ak.num(jets.part) + (jets.event % 10 == 0)
    path = files.write(tmp_path / "jets.root", ak.with_field(jets, counts, "jet_nparticles"))
    assert "pass --keep-partial-jets" in jobs.succeeds("apply", demo, path, "-o", tmp_path)
    np.testing.assert_array_equal(files.friend(tmp_path).qg_status, 6 * (jets.event % 10 == 0))
    jobs.succeeds("apply", demo, path, "-o", tmp_path, "--keep-partial-jets")
    np.testing.assert_array_equal(files.friend(tmp_path).qg_llr, files.friend(demo).qg_llr[:100])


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
        (lambda model: model.update(format=3), "format 3, newer than format 2"),
        (lambda model: model.update(kind="qg_root results"), "holds no model"),
        (lambda model: model.pop("recipe"), "is damaged at 'recipe'"),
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


def with_selection(model, path, **selection):
    document = json.loads((model / "model.json").read_text())
    document["recipe"]["selection"] = selection
    path.write_text(json.dumps(document))
    return path


def test_a_models_selection_only_computes_unless_it_is_trusted(demo, tmp_path, root):
    path, trace = files.write(tmp_path / "jets.root", files.jets(50)), tmp_path / "trace"
    writes = f'std::ofstream("{trace}").good() && jet_mass > 30'
    model = with_selection(demo, tmp_path / "model.json", jets=writes)
    assert "--trusted" in jobs.refused("apply", model, path, "-o", tmp_path / "out")
    frame = root.RDataFrame("tree", str(path))
    with pytest.raises(UserError, match="comes from a model and uses 'std::ofstream'"):
        add_tags(frame, model)
    assert not trace.exists()

    heavy = ak.sum(files.jets(50).jet_mass > 30)
    assert apply_model(model, path, tmp_path / "out", trusted=True).jets["tagged"] == heavy
    tagged = add_tags(frame, model, trusted=True).Filter("qg_status == 0")
    assert tagged.Count().GetValue() == heavy
    assert trace.exists()


@pytest.mark.parametrize(
    "text",
    [
        "gSystem != 0",
        "getpid() > 0",
        "*(&jet_pt + 1) > 0",
        "(int)*part_pt.data()",
        "*(float*)8",
        "(jet_pt = 0) > 1",
        "[&] { return true; }()",
        "true; return false",
        "1) + (2",
        "part_pt.begin()[999]",
        "jet_pt++ > 0",
        "sizeof(jet_pt)",
        "1 \n#include <x>",
        "TMath::Abs(1) + ROOT::GetThreadPoolSize()",
    ],
)
def test_what_an_untrusted_selection_may_not_hold(demo, tmp_path, text):
    path = files.write(tmp_path / "jets.root", files.jets(30))
    with pytest.raises(UserError, match="comes from a model and uses"):
        apply_model(with_selection(demo, tmp_path / "m.json", events=text), path, tmp_path / "out")


def test_a_selection_by_entry_is_refused_in_a_threaded_frame(demo, tmp_path, threaded_root):
    path = files.write(tmp_path / "jets.root", files.jets(30))
    model = with_selection(demo, tmp_path / "model.json", events="rdfentry_ < 10")
    assert apply_model(model, path, tmp_path / "out").jets["tagged"] == 10
    with pytest.raises(UserError, match="rdfentry_ is not the stored entry"):
        add_tags(threaded_root.RDataFrame("tree", str(path)), model)


def test_what_an_untrusted_selection_may_hold(demo, tmp_path):
    jets = files.jets(200)
    text = (
        "Sum(part_pt[abs(part_eta - jet_eta) < 0.1]) / (double)jet_pt > .9 and part_pt.size() > 20"
        " && std::max(1.f, Max(part_pt)) < 2e2 && static_cast<int>(event) % 2 == 0"
    )
    core = ak.sum(jets.part.pt[abs(jets.part.eta - jets.jet_eta) < 0.1], axis=1) / jets.jet_pt
    passes = (core > 0.9) & (ak.num(jets.part) > 20) & (ak.max(jets.part.pt, axis=1) < 200)
    model = with_selection(demo, tmp_path / "model.json", jets=text)
    apply_model(model, files.write(tmp_path / "jets.root", jets), tmp_path / "out")
    selected = files.friend(tmp_path / "out").qg_status == 0
    assert selected.tolist() == (passes & (jets.event % 2 == 0)).tolist()
