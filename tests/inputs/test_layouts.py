"""The same jets in every layout give fjcontrib's nSD."""

import awkward as ak
import numpy as np
import pytest
from support import files, jobs
from support.files import MOMENTUM
from support.reference import cartesian, fjcontrib

from qg_root import UserError
from qg_root.processors import records


@pytest.fixture(scope="module")
def jets():
    return files.jets(400)


@pytest.fixture
def nsd(tmp_path):
    def count(path, input=None, **settings):
        count.results = jobs.count(path, tmp_path / "out", input, **settings)
        return files.flat(files.friend(tmp_path / "out").qg_nSD)

    return count


def scaled(records, factor, *fields):
    for field in fields:
        records = ak.with_field(records, ak.values_astype(records[field], float) * factor, field)
    return records


def test_pfnano(tmp_path, jets, nsd):
    path = files.write(tmp_path / "nano.root", files.pfnano(jets), "Events")
    np.testing.assert_array_equal(nsd(path), fjcontrib(jets.part))
    assert ak.num(files.friend(tmp_path / "out").qg_nSD).tolist()[:4] == [2, 0, 1, 3]


def test_rntuple_in_several_ranges(tmp_path, jets, nsd, monkeypatch):
    monkeypatch.setattr(records, "JETS_PER_CHUNK", 100)
    tree = files.write(tmp_path / "tree.root", files.pfnano(jets), "Events")
    files.as_rntuple(tree, tmp_path / "n.root", "Events")
    np.testing.assert_array_equal(nsd(tmp_path / "n.root"), fjcontrib(jets.part))
    assert nsd.results["chunks"]["total"] > 3


@pytest.mark.parametrize("puppi", [True, False])
def test_puppi_weights_apply_if_the_jets_close_with_them(tmp_path, jets, nsd, puppi):
    weights = ak.where(jets.part.pt < 3, 0.0, ak.where(jets.part.pt < 20, 0.5, 1.0))
    weighted = scaled(jets.part, weights, "pt", "mass")
    meant = weighted[weights > 0] if puppi else jets.part
    px, py, *_ = (ak.sum(x, axis=1) for x in cartesian(meant))
    stored = ak.with_field(jets, np.hypot(px, py) / 0.8, "jet_pt")
    branches = files.pfnano(ak.with_field(stored, weights, ("part", "puppiWeight")))
    branches["Jet"] = ak.with_field(branches["Jet"], 0.2, "rawFactor")
    path = files.write(tmp_path / "nano.root", branches, "Events")
    np.testing.assert_array_equal(nsd(path), fjcontrib(meant))

    branches["Jet"] = ak.with_field(branches["Jet"], 0.0, "rawFactor")
    unclear = files.write(tmp_path / "unclear.root", branches, "Events")
    with pytest.raises(UserError, match=r"unclear.root: .* set input.puppi"):
        nsd(unclear)
    np.testing.assert_array_equal(nsd(unclear, {"puppi": puppi}), fjcontrib(meant))


def test_jetclass(tmp_path, jets, nsd):
    momenta = dict(zip(("px", "py", "pz", "energy"), cartesian(jets.part), strict=True))
    path = files.write(tmp_path / "class.root", {"part": ak.zip(momenta)})
    np.testing.assert_array_equal(nsd(path), fjcontrib(jets.part))
    assert nsd.results["bins"][0]["pt"][0] in (490, 500)  # from the summed constituents


@pytest.mark.parametrize("kind", ["float", "double"])
def test_nested_vectors_in_mev(tmp_path, jets, nsd, root, kind):
    in_mev = ak.with_field(
        scaled(jets, 1e3, "jet_pt"), scaled(jets.part, 1e3, "pt", "mass"), "part"
    )
    with root.TFile(f"{tmp_path}/atlas.root", "RECREATE") as file:
        tree = root.TTree("nominal", "")
        nested = {key: root.std.vector[f"vector<{kind}>"]() for key in MOMENTUM}
        flat = {key: root.std.vector[kind]() for key in ("pt", "eta", "phi")}
        for key, vector in nested.items():
            tree.Branch(f"jet_constit_{key.replace('mass', 'm')}", vector)
        for key, vector in flat.items():
            tree.Branch(f"jet_{key}", vector)
        for event in files.events(in_mev).tolist():
            for key, vector in nested.items():
                vector.assign([root.std.vector[kind]([p[key] for p in j["part"]]) for j in event])
            for key, vector in flat.items():
                vector.assign([jet[f"jet_{key}"] for jet in event])
            tree.Fill()
        file.Write()
    # In a process of its own, which has only the dictionary that the library brings.
    config = jobs.settings(tmp_path / "atlas.root", tmp_path / "out")
    jobs.succeeds("count", jobs.save_config(tmp_path / "config.yaml", config))
    np.testing.assert_array_equal(nsd(tmp_path / "atlas.root"), fjcontrib(jets.part))
    assert nsd.results["chunks"]["reused"] == 1
    assert nsd.results["bins"][0]["pt"] == [500, 550]


def test_own_columns_with_a_jet_index_and_rapidity(tmp_path, jets, nsd):
    nano = files.pfnano(jets)
    particles = nano["PFCands"][:, ::-1]
    _, _, pz, energy = cartesian(particles)
    own = {"a": particles.pt, "b": np.arctanh(pz / energy), "c": particles.phi, "d": particles.mass}
    tracks = ak.zip(own | {"owner": ak.values_astype(nano["JetPFCands"].jetIdx, np.int8)})
    stray = ak.with_field(tracks[:, :1], ak.full_like(tracks.owner[:, :1], -1), "owner")
    branches = {"trk": ak.concatenate([stray, tracks], axis=1), "j": nano["Jet"]}
    path = files.write(tmp_path / "own.root", branches, "ana/jets")
    constituents = {"pt": "trk_a", "y": "trk_b", "phi": "trk_c", "mass": "trk_d"}
    columns = {"link": "index", "jet_index": "trk_owner", "jets": {"pt": "j_pt"}}
    found = nsd(path, {"columns": columns | {"constituents": constituents}})
    np.testing.assert_array_equal(found, fjcontrib(jets.part))

    with pytest.raises(UserError, match=r"own.root: .*'trk_ownr'.* Did you mean trk_owner"):
        nsd(path, {"columns": columns | {"constituents": constituents, "jet_index": "trk_ownr"}})


def test_events_without_jets_are_clustered(tmp_path, jets, nsd):
    # Two narrow jets back to back, which anti-kT must find whole, the harder first.
    cores = jets.part[np.hypot(jets.part.eta - jets.jet_eta, jets.part.phi - jets.jet_phi) < 0.15]
    cores = cores[ak.sum(cores.pt, axis=1) > 300][list(MOMENTUM)]
    mirrored = ak.with_field(scaled(cores, 0.5, "pt"), cores.phi + np.pi, "phi")
    mirrored = ak.values_astype(mirrored, np.float32)
    path = files.write(
        tmp_path / "events.root", {"part": ak.concatenate([mirrored, cores], axis=1)}
    )
    with pytest.raises(UserError, match=r"particles but no jets.* set input.radius"):
        nsd(path)
    found = nsd(path, {"radius": 0.4}).reshape(-1, 2)
    np.testing.assert_array_equal(found.T, [fjcontrib(cores), fjcontrib(mirrored)])
    jet_pt = files.friend(tmp_path / "out").qg_jetPt
    np.testing.assert_allclose(jet_pt[:, 0], ak.sum(cores.pt, axis=1), rtol=0.01)


@pytest.mark.parametrize("by", ["charge", "pdgId"])
def test_constituent_cuts(tmp_path, jets, nsd, by):
    ids = {"charge": jets.part.charge, "pdgId": ak.where(jets.part.charge, -211, 22)}
    part = ak.with_field(jets.part[list(MOMENTUM)], ids[by], by)
    path = files.write(tmp_path / "jets.root", ak.with_field(jets, part, "part"))
    kept = jets.part[(jets.part.charge != 0) & (jets.part.pt >= 40)]
    found = nsd(path, constituents={"charged_only": True, "min_pt": 40})
    np.testing.assert_array_equal(found, fjcontrib(kept))
    np.testing.assert_array_equal(files.friend(tmp_path / "out").qg_status, found == -1)
    assert -1 in found


def test_the_radius_comes_from_the_data_or_is_asked_for(tmp_path, jets, nsd):
    def stretched(factor):
        part = ak.with_field(
            jets.part, jets.jet_eta + factor * (jets.part.eta - jets.jet_eta), "eta"
        )
        turn = (jets.part.phi - jets.jet_phi + np.pi) % (2 * np.pi) - np.pi
        part = ak.with_field(part, factor * turn, "phi")
        px, py, *_ = (ak.sum(x, axis=1) for x in cartesian(part))
        stored = ak.with_field(ak.with_field(jets, part, "part"), np.hypot(px, py), "jet_pt")
        return part, files.write(tmp_path / f"{factor}.root", stored)

    wide, path = stretched(2)
    np.testing.assert_array_equal(nsd(path), fjcontrib(wide, radius=0.8))
    with pytest.raises(UserError, match=r"2.root: has jets of radius 0.8, but .*1.root of 0.4"):
        nsd([stretched(1)[1], path])
    with pytest.raises(UserError, match=r"about 0.24\); set input.radius"):
        nsd(stretched(0.63)[1])


def test_units_are_never_guessed(tmp_path, jets, nsd):
    def write(jet_factor, factor):
        part = scaled(jets.part, factor, "pt", "mass")
        path = tmp_path / f"{jet_factor}_{factor}.root"
        return files.write(path, ak.with_field(scaled(jets, jet_factor, "jet_pt"), part, "part"))

    nsd(write(1, 1000), constituents={"min_pt": 1.0001})
    found = files.friend(tmp_path / "out").qg_nSD
    np.testing.assert_array_equal(found, fjcontrib(jets.part[jets.part.pt > 1.0001]))
    with pytest.raises(UserError, match=r"could be GeV or MeV; set input.units"):
        nsd(write(10, 10))
    with pytest.raises(UserError, match=r"sum to 0.1 times the jet's pT"):
        nsd(write(10, 1))
    with pytest.raises(UserError, match="the data show constituents in MeV"):
        nsd(write(1000, 1000), {"units": "GeV"})
