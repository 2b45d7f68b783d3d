"""A jet is whole or is marked, and the jets that are whole are the ones that are read."""

import awkward as ak
import numpy as np
import pytest
import uproot
from support import files, jobs
from support.files import MOMENTUM
from support.reference import cartesian, fjcontrib

import qg_root
from qg_root import UserError


@pytest.fixture(scope="module")
def jets():
    return files.jets(300)


def with_part(jets, part):
    return ak.with_field(jets, part, "part")


def nano(jets, name="Jet", **more):
    """PFNano's branches for the collection `name`, which gets `more` columns."""
    branches = files.pfnano(jets)
    for key, values in more.items():
        by_event = ak.unflatten(values + 0 * jets.event, ak.num(branches["Jet"]))
        branches["Jet"] = ak.with_field(branches["Jet"], by_event, key)
    return {key.replace("Jet", name): x for key, x in branches.items()}


def renamed(records, **names):
    return ak.zip({names.get(field, field): records[field] for field in records.fields})


def v15(jets):
    branches = nano(with_part(jets, jets.part[list(MOMENTUM)]), rawFactor=0.0)
    link = renamed(branches["JetPFCands"], pFCandsIdx="pfCandIdx")
    return {"FatJet": branches["Jet"], "PFCand": branches["PFCands"], "FatJetPFCand": link}


@pytest.mark.parametrize("by", ["count", "momentum"])
@pytest.mark.parametrize("cuts", [{}, {"min_pt": 1}])
def test_jets_far_into_a_file_are_checked(tmp_path, by, cuts):
    jets = files.jets(3000)
    short = np.isin(np.arange(3000), [2500, 2998])
    lost = ak.argsort(ak.argsort(jets.part.pt, ascending=by == "count")) == 0
    more = {"nConstituents": ak.num(jets.part)} if by == "count" else {}
    branches = nano(with_part(jets, jets.part[~(lost & short)]), **more)
    path = files.write(tmp_path / "nano.root", branches, "Events")
    results = jobs.count(path, tmp_path / "out", constituents=cuts)
    found = files.friend(tmp_path / "out")
    expected = fjcontrib(jets.part[jets.part.pt >= cuts.get("min_pt", 0)])
    np.testing.assert_array_equal(files.flat(found.qg_nSD), np.where(short, -1, expected))
    np.testing.assert_array_equal(files.flat(found.qg_status), 6 * short)
    assert f"{path}: 2 selected jets lack constituents" in repr(results)
    assert jobs.doubts(jobs.count(path, tmp_path / "out", constituents=cuts)) == ["incomplete_jets"]


def test_calibrated_jets_are_whole(tmp_path, jets):
    calibrated = jets.jet_pt * np.random.default_rng(1).uniform(1, 1.4, len(jets))
    path = files.write(tmp_path / "jets.root", ak.with_field(jets, calibrated, "jet_pt"))
    results = jobs.count(path, tmp_path / "out")
    assert (results["jets"]["tagged"], results["input_doubts"]) == (300, [])


def test_the_collection_that_is_whole_is_taken(tmp_path, jets, root):
    """As in PFNano that keeps only the candidates of its large jets."""
    whole = nano(jets, "FatJet", nConstituents=ak.num(jets.part))
    small = nano(jets, nConstituents=ak.num(jets.part) + 2)
    path = files.write(tmp_path / "nano.root", small | whole, "Events")
    results = jobs.count(path, tmp_path / "out")
    found = files.flat(files.friend(tmp_path / "out").qg_nSD)
    np.testing.assert_array_equal(found, fjcontrib(jets.part, radius=0.8))
    assert "Read as PFNano (FatJet, R = 0.8), in GeV." in repr(results)
    assert "input.jets could also be Jet." in repr(results)

    assert jobs.count(path, tmp_path / "out", {"jets": "Jet"})["jets"]["incomplete"] == 300
    frame = qg_root.add_nsd(root.RDataFrame("Events", str(path)), jets="Jet")
    assert frame.Max("qg_nSD").GetValue() == -1
    kept = {"jets": "Jet", "keep_partial_jets": True}
    np.testing.assert_array_equal(jobs.nsd(path, tmp_path, kept), fjcontrib(jets.part))
    assert jobs.doubts(qg_root.Results.load(tmp_path / "out")) == ["partial_jets_kept"]


def write_nested(path, lists):
    """An RNTuple of jets with lists of constituents, by the name of each."""
    columns = {}
    for name, jets in lists.items():
        events, owner = files.events(jets), name.partition("_")[0]
        columns |= {f"{owner}_{key}": events[f"jet_{key}"] for key in MOMENTUM}
        columns |= {f"{name}_{key}": events.part[key] for key in MOMENTUM}
    with uproot.recreate(path) as file:
        file.mkrntuple("nominal", columns)
    return path


@pytest.mark.parametrize("tracks", ["jet_GhostTrack", "jet_tracks"])
def test_the_list_that_sums_to_the_jet_is_taken(tmp_path, jets, tracks):
    charged = with_part(jets, jets.part[jets.part.charge != 0])
    path = write_nested(tmp_path / "a.root", {tracks: charged, "jet_constituent": jets})
    np.testing.assert_array_equal(jobs.nsd(path, tmp_path), fjcontrib(jets.part))
    np.testing.assert_array_equal(
        jobs.nsd(path, tmp_path, {"jets": tracks}), fjcontrib(charged.part)
    )
    assert jobs.doubts(qg_root.Results.load(tmp_path / "out")) == ["unclosed"]


def test_equally_good_collections_are_not_chosen_by_name(tmp_path, jets):
    path = write_nested(tmp_path / "a.root", {"ajet_part": jets, "bjet_part": jets})
    with pytest.raises(UserError, match=r"set input.jets to one of: ajet_part, bjet_part"):
        jobs.count(path, tmp_path / "out")


def test_nanoaod_v15(tmp_path, jets):
    path = files.write(tmp_path / "v15.root", v15(jets), "Events")
    np.testing.assert_array_equal(jobs.nsd(path, tmp_path), fjcontrib(jets.part, radius=0.8))
    results = jobs.count(path, tmp_path / "out", {"puppi": True})
    assert (results["inputs"][0]["puppi"], results["input_doubts"]) == (True, [])
    with pytest.raises(UserError, match="stored with their PUPPI weights applied"):
        jobs.count(path, tmp_path / "out", {"puppi": False, "skip_bad_files": True})

    stale = v15(ak.with_field(jets, jets.jet_pt / 0.83, "jet_pt"))
    results = jobs.count(files.write(tmp_path / "stale.root", stale, "Events"), tmp_path / "out")
    assert "stale.root: the constituents sum to 0.83 of the jets' pT" in repr(results)


def test_particles_without_a_link_can_be_clustered(tmp_path, jets):
    cores = jets.part[np.hypot(jets.part.eta - jets.jet_eta, jets.part.phi - jets.jet_phi) < 0.15]
    cores = cores[ak.sum(cores.pt, axis=1) > 300][list(MOMENTUM)]
    eta = cores.eta.tolist()
    eta[7][0] = np.nan
    branches = {"PFCands": ak.with_field(cores, eta, "eta"), "Jet": cores[:, :1]}
    path = files.write(tmp_path / "nano.root", branches, "Events")
    said = jobs.refused("init", path)
    assert "set input.jets to PFCands and set input.radius" in said
    assert "takes input.jets as the option --jets" in said
    reading = {"jets": "PFCands", "radius": 0.4}
    with pytest.raises(UserError, match=r"entry 7: .*NaN.*skip_bad_jets"):
        jobs.count(path, tmp_path / "out", reading)
    expected = fjcontrib(cores)
    expected[7] = -1
    found = jobs.nsd(path, tmp_path, reading | {"skip_bad_jets": True})
    np.testing.assert_array_equal(found, expected)
    assert files.friend(tmp_path / "out").qg_status[7].tolist() == [5]


def test_lists_of_particles_are_not_chosen_by_name(tmp_path, jets):
    part = jets.part[list(MOMENTUM)]
    path = files.write(tmp_path / "a.root", {"PFCands": part, "particle": part[:, :1]})
    with pytest.raises(UserError, match=r"set input.jets to one of: PFCands, particle"):
        jobs.count(path, tmp_path / "out", {"radius": 1.5})
    found = jobs.nsd(path, tmp_path, {"jets": "PFCands", "radius": 1.5})
    np.testing.assert_array_equal(found, fjcontrib(part, radius=1.5))


def test_puppi_against_the_data_is_a_doubt(tmp_path, jets):
    weighted = ak.with_field(jets, ak.where(jets.part.pt < 10, 0.5, 1), ("part", "puppiWeight"))
    path = files.write(tmp_path / "nano.root", files.pfnano(weighted), "Events")
    results = jobs.count(path, tmp_path / "out", {"puppi": True})
    assert (results["jets"]["tagged"], jobs.doubts(results)) == (300, ["puppi_against_data"])


def test_without_a_jet_mass_the_constituents_give_the_rapidity(tmp_path, jets):
    _, _, pz, energy = (ak.sum(x, axis=1) for x in cartesian(jets.part))
    by_y, by_eta = abs(np.arctanh(pz / energy)), abs(jets.jet_eta)
    widest = np.argmax(by_eta - by_y)
    edge = float(by_eta[widest] + by_y[widest]) / 2
    path = files.write(tmp_path / "jets.root", ak.without_field(jets, "jet_mass"))
    jobs.count(path, tmp_path / "out", selection={"abs_y": [0, edge]})
    np.testing.assert_array_equal(files.friend(tmp_path / "out").qg_status == 0, by_y < edge)


@pytest.mark.parametrize("name", ["Jet_weight", "weight_mc_NOSYS", "evtWgt"])
def test_weights_are_used_or_named(tmp_path, jets, name):
    branches = nano(jets, weight=jets.jet_mass) if name == "Jet_weight" else files.pfnano(jets)
    by_event = 1.5 + np.arange(len(branches["event"]))
    more = {} if name == "Jet_weight" else {name: by_event}
    results = jobs.count(files.write(tmp_path / "a.root", branches | more), tmp_path / "out")
    expected = {
        "Jet_weight": ak.sum(jets.jet_mass),
        "weight_mc_NOSYS": by_event @ ak.num(branches["Jet"]).to_numpy(),
        "evtWgt": 300,
    }
    assert results["bins"][0]["samples"][0]["sum_w"] == pytest.approx(expected[name])
    assert jobs.doubts(results) == ["unused_weights"] * (name == "evtWgt")
