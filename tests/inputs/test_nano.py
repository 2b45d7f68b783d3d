"""Each table of PFNano and NanoAOD v15, as a TTree and as an RNTuple."""

import awkward as ak
import numpy as np
import pytest
import uproot
from support import files, jobs
from support.reference import fjcontrib


@pytest.fixture(scope="module")
def jets():
    return files.jets(60)


def write_rntuple(path, branches):
    columns = {"event": branches.pop("event")}
    for name, table in branches.items():
        columns |= {f"{name}_{field}": table[field] for field in table.fields}
    with uproot.recreate(path) as file:
        file.mkrntuple("Events", columns)
    return path


@pytest.mark.parametrize("storage", ["TTree", "RNTuple"])
@pytest.mark.parametrize(
    ("name", "radius", "table", "indices", "particles"),
    [
        ("Jet", 0.4, "JetPFCands", "jetIdx pFCandsIdx", "PFCands"),
        ("FatJet", 0.8, "FatJetPFCands", "jetIdx pFCandsIdx", "PFCands"),
        ("GenJet", 0.4, "GenJetCands", "jetIdx pFCandsIdx", "GenCands"),
        ("GenJetAK8", 0.8, "GenFatJetCands", "jetIdx pFCandsIdx", "GenCands"),
        ("Jet", 0.4, "JetPFCand", "jetIdx pfCandIdx", "PFCand"),
        ("FatJet", 0.8, "FatJetPFCand", "jetIdx pfCandIdx", "PFCand"),
        ("GenJet", 0.4, "GenJetGenPartCand", "genJetIdx GenPartCandIdx", "GenPartCand"),
        ("GenJetAK8", 0.8, "GenJetAK8GenPartCand", "genJetIdx GenPartCandIdx", "GenPartCand"),
    ],
)
def test_tables(tmp_path, jets, storage, name, radius, table, indices, particles):
    usual = files.pfnano(jets)
    link = ak.zip(dict(zip(indices.split(), ak.unzip(usual["JetPFCands"]), strict=True)))
    branches = {"event": usual["event"], name: usual["Jet"], particles: usual["PFCands"]}
    write = files.write if storage == "TTree" else write_rntuple
    path = write(tmp_path / "nano.root", branches | {table: link})
    np.testing.assert_array_equal(jobs.nsd(path, tmp_path), fjcontrib(jets.part, radius=radius))


def test_the_momenta_in_the_link_table(tmp_path, jets):
    branches = files.pfnano(jets)
    table = ak.with_field(branches["PFCands"][:, ::-1], branches["JetPFCands"].jetIdx, "jetIdx")
    path = files.write(tmp_path / "a.root", {"Jet": branches["Jet"], "JetPFCands": table}, "Events")
    np.testing.assert_array_equal(jobs.nsd(path, tmp_path), fjcontrib(jets.part))


def test_large_jets_take_the_flavour_of_their_generated_jets(tmp_path):
    jets = files.jets(3000)
    usual = files.pfnano(jets)
    backwards = ak.local_index(usual["Jet"])[:, ::-1]
    fat = ak.with_field(usual["Jet"][list(files.MOMENTUM)], backwards, "genJetAK8Idx")
    branches = {"FatJet": fat, "GenJetAK8": usual["Jet"][:, ::-1], "PFCands": usual["PFCands"]}
    path = files.write(tmp_path / "nano.root", branches | {"FatJetPFCands": usual["JetPFCands"]})
    fit = {"tagger": "poisson", "test_fraction": 0}
    (bin,) = jobs.run(path, tmp_path / "out", softdrop=jobs.USUAL, fit=fit)["bins"]
    nsd, is_gluon = fjcontrib(jets.part, radius=0.8), (jets.jet_flavour == 21).to_numpy()
    auc = np.mean(np.sign(nsd[is_gluon, None] - nsd[~is_gluon]) + 1) / 2
    assert bin["poisson_validation"]["mle"]["auc"] == pytest.approx(auc, abs=1e-3)
