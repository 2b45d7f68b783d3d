"""Tags and fits on arrays, against the friends and the fits of the same jets in files."""

import pickle
import subprocess
import sys

import awkward as ak
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import files, jobs

import qg_root
from qg_root import Model, UserError


def arrays(jets, **more):
    given = {key: jets.part[key] for key in (*files.MOMENTUM, "charge")}
    return given | {key: jets[key] for key in ("jet_pt", "jet_eta", "jet_mass")} | more


@pytest.fixture(scope="module")
def model(demo):
    return pickle.loads(pickle.dumps(Model.load(demo)))


def test_the_values_are_the_friends(demo, model):
    jets, friend = files.jets(), files.friend(demo)
    tags = model.tag(**arrays(jets), event=jets.event)
    assert set(friend.fields) - set(tags.fields) == {"qg_entry", "qg_event", "qg_source"}
    assert files.same_tags(tags, friend)
    assert "qg_heldOut" not in model.tag(**arrays(jets[:2])).fields


def test_with_cuts_smearing_ranges_and_samples(tmp_path):
    jets = files.jets(4000)
    path = files.write(tmp_path / "a.root", files.pfnano(jets), "Events")
    samples = {
        k: {"files": path, "selection": {"abs_eta": x}}
        for k, x in (("in", [0, 0.8]), ("out", [0.8, 1.5]))
    }
    more = {
        "smearing": 1,
        "constituents": {"min_pt": 1, "charged_only": True},
        "selection": {"pt": [505, 600]},
    }
    jobs.run(None, tmp_path / "out", {"samples": samples}, softdrop=jobs.USUAL, **more)
    model, events, friend = (
        Model.load(tmp_path / "out"),
        files.events(jets),
        files.friend(tmp_path / "out"),
    )
    assert files.same_tags(model.tag(**arrays(events), event=friend.qg_event), friend)
    assert set(files.flat(model.tag(**arrays(events), sample="in", all_jets=True).qg_status)) == {
        0,
        3,
    }
    with pytest.raises(UserError, match="give their charge"):
        model.tag(**arrays(events, charge=None))


def test_a_model_of_several_samples_needs_one(two_samples):
    model, jets = Model.load(two_samples / "out"), files.jets(500)
    with pytest.raises(UserError, match="one of gluons, quarks, or pooled"):
        model.tag(**arrays(jets))
    few, many = (model.tag(**arrays(jets), sample=name) for name in ("quarks", "gluons"))
    np.testing.assert_array_equal(few.qg_llr, many.qg_llr)
    assert ak.all((few.qg_pQuark > many.qg_pQuark)[few.qg_status == 0])


@settings(max_examples=20)
@given(st.lists(st.lists(st.none() | st.integers(0, 29), max_size=4), min_size=1, max_size=5))
def test_any_nesting_and_any_mask(model, rows):
    jets = files.jets(30)
    flat = model.tag(**arrays(jets)).qg_llr.tolist()
    index = ak.enforce_type(ak.Array(rows), "var * ?int64")
    nested = ak.unflatten(jets[ak.flatten(index)], ak.num(index))
    assert model.tag(**arrays(nested)).qg_llr.tolist() == [
        [i if i is None else flat[i] for i in row] for row in rows
    ]


def test_padded_numpy_arrays_and_an_empty_jet(model):
    jets = files.jets(30)
    padded = {
        k: ak.fill_none(ak.pad_none(x, 150), 0).to_numpy().copy() if x.ndim == 2 else x.to_numpy()
        for k, x in arrays(jets).items()
    }
    padded["pt"][3] = 0
    found, expected = model.tag(**padded), model.tag(**arrays(jets))
    assert (found.qg_status[3], found.qg_pQuark[3]) == (1, -1)
    np.testing.assert_array_equal(found.qg_llr[4:], expected.qg_llr[4:])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda jets: {"jet_pt": jets.jet_pt[1:]}, "jet_pt needs a value for each jet"),
        (lambda jets: {"jet_pt": jets.jet_pt * 1000}, "give both in GeV"),
        (lambda jets: {"jet_eta": jets.jet_eta * np.nan}, "jet 0: its pT"),
        (lambda jets: {"charge": jets.part.charge[:, 1:]}, "differ in shape"),
    ],
)
def test_arrays_that_cannot_be_right(model, change, words):
    with pytest.raises(UserError, match=words):
        model.tag(**arrays(files.jets(50), **change(files.jets(50))))


def test_a_fit_to_arrays_is_the_fit_to_files(tmp_path):
    jets = files.jets(8000)
    first = np.random.default_rng(1).random(len(jets)) < np.where(jets.jet_flavour == 21, 0.7, 0.3)
    jets = ak.with_field(jets, 1 + jets.event % 2, "weight")
    masks, more = (
        {"a": first, "b": ~first},
        {"bins": {"pt": [500, 525, 550]}, "softdrop": jobs.USUAL},
    )
    paths = {name: files.write(tmp_path / f"{name}.root", jets[own]) for name, own in masks.items()}
    from_files = jobs.run(
        None, tmp_path / "out", {"samples": paths}, fit={"test_fraction": 0}, **more
    )
    model, results = qg_root.fit_tagger(
        **arrays(jets), radius=0.4, weight=jets.weight, sample=masks, **more
    )
    for found, expected in zip(results["samples"], from_files["samples"], strict=True):
        assert found["gluon_fraction"]["value"] == pytest.approx(
            expected["gluon_fraction"]["value"], abs=1e-4
        )
    assert "The gluon fraction is 0." in repr(results)

    model.save(tmp_path / "model.json")
    qg_root.apply_model(tmp_path / "model.json", paths["a"], tmp_path / "applied", sample="a")
    applied = files.friend(tmp_path / "applied")
    assert files.same_tags(model.tag(**arrays(jets[first]), sample="a"), applied)
    np.testing.assert_allclose(
        applied.qg_llr, files.friend(tmp_path / "out", "a.root").qg_llr, atol=1e-3
    )
    with pytest.raises(UserError, match="already exists"):
        model.save(paths["a"])


def test_arrays_load_no_root():
    code = """
import sys, uproot, qg_root
from qg_root.inputs.paths import embedded
jets = uproot.open(embedded("herwig"))["tree"].arrays(entry_stop=2000)
parts = [jets[f"part_{key}"] for key in ("pt", "eta", "phi", "mass")]
own = {key: jets[key] for key in ("jet_pt", "jet_eta", "jet_mass")}
model, results = qg_root.fit_tagger(*parts, **own, radius=0.4)
repr(results), model.tag(*parts, **own)
print("ROOT" in sys.modules or "qg_root.native._io" in sys.modules)
"""
    assert jobs.python(code) == "False\n"


def test_tags_follow_a_variation_of_the_frame(demo, tmp_path, threaded_root):
    jets, root = files.jets(2000), threaded_root
    path = files.write(
        tmp_path / "a.root", jets[["jet_pt", "jet_eta", "jet_mass", "event", "part"]], basket=200
    )
    frame = root.RDataFrame("tree", str(path))
    frame = frame.Vary(
        "jet_pt", "ROOT::RVecF{0.99f * jet_pt, 1.01f * jet_pt}", ["down", "up"], "jes"
    )
    frame = frame.Vary("part_eta", "ROOT::RVec<ROOT::RVecF>{part_eta * 0.5f}", ["half"], "eta")
    frame = qg_root.add_nsd(qg_root.add_tags(frame, demo), "own", radius=0.4)
    tagged = frame.Filter("qg_status == 0").Sum("qg_llr")
    llr, nsd = (root.RDF.Experimental.VariationsFor(own) for own in (tagged, frame.Sum("own")))
    half = jets.part.eta * np.float32(0.5)
    changes = {
        "nominal": {},
        "jes:up": {"jet_pt": jets.jet_pt * np.float32(1.01)},
        "eta:half": {"eta": half},
    }
    for name, change in changes.items():
        tags = Model.load(demo).tag(**arrays(jets, **change))
        assert llr[name] == pytest.approx(
            files.flat(tags.qg_llr[tags.qg_status == 0]).sum(dtype=float), abs=0.05
        )
    for name, eta in (("nominal", jets.part.eta), ("eta:half", half)):
        assert nsd[name] == ak.sum(
            qg_root.nsd(jets.part.pt, eta, jets.part.phi, jets.part.mass, radius=0.4)
        )


@pytest.mark.on_request
def test_dask_awkward(demo, tmp_path):
    """In an environment of its own, since dask-awkward needs an older Dask than the other tests."""
    subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", tmp_path], check=True)
    python = tmp_path / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "-q", "dask-awkward"], check=True)
    code = """
import sys, uproot, qg_root
from qg_root.inputs.paths import embedded
jets = uproot.dask({embedded("pythia"): "tree"}, step_size=5000)
parts = [jets[f"part_{key}"] for key in ("pt", "eta", "phi", "mass")]
own = {key: jets[key] for key in ("jet_pt", "jet_eta", "jet_mass")}
tags = qg_root.Model.load(sys.argv[1]).tag(*parts, **own, charge=jets.part_charge)
print(sum(tags.qg_workingPoint.compute()), sum(qg_root.nsd(*parts, radius=0.4).compute()))
"""
    found = subprocess.check_output([python, "-c", code, demo], cwd=tmp_path, text=True)
    nsd = qg_root.nsd(*(files.jets().part[key] for key in files.MOMENTUM), radius=0.4)
    assert found.split() == [str(ak.sum(x)) for x in (files.friend(demo).qg_workingPoint, nsd)]
