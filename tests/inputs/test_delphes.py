"""Files in Delphes' form, from several cards and class versions."""

import subprocess
import sys
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
from support import files, jobs
from support.reference import fjcontrib


def write(path, card, version=0):
    command = [sys.executable, "-m", "support.delphes", path, card, str(version)]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True)
    return path


@pytest.fixture(scope="module")
def jets():
    return files.jets(60)


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("delphes")
    return [write(folder / f"{version}.root", "usual", version) for version in (0, 1)]


@pytest.mark.parametrize(
    ("name", "made_of"),
    [
        (None, "EFlowTrack + EFlowPhoton + EFlowNeutralHadron"),
        ("CaloJet", "Tower"),
        ("GenJet", "Particle"),
    ],
)
def test_each_kind_of_jet(paths, tmp_path, jets, name, made_of):
    results = jobs.count(paths[0], tmp_path, {"jets": name})
    assert results["inputs"][0]["layout"] == f"Delphes, {made_of}"
    found, sizes = files.friend(tmp_path), ak.num(files.events(jets)).to_numpy()
    part = ak.with_field(jets.part, jets.part.mass * (made_of == "Particle"), "mass")
    np.testing.assert_array_equal(files.flat(found.qg_nSD), fjcontrib(part))
    np.testing.assert_array_equal(found.qg_event, 100 + np.arange(sizes.size))
    sum_w = sum(bin["samples"][0]["sum_w"] for bin in results["bins"])
    assert sum_w == sizes @ (1 + np.arange(sizes.size))


def test_two_class_versions_in_one_job(paths, tmp_path, jets):
    settings = jobs.settings(paths, "out", selection={"jets": "Jet.PT > 550"}, threads=2)
    jobs.succeeds("count", jobs.save_config(tmp_path / "config.yaml", settings))
    expected = fjcontrib(ak.with_field(jets.part, 0 * jets.part.pt, "mass"))
    for path in paths:
        found = files.friend(tmp_path / "out", path.name)
        np.testing.assert_array_equal(files.flat(found.qg_nSD), expected)
        np.testing.assert_array_equal(files.flat(found.qg_status) == 0, 1.05 * jets.jet_pt > 550)

    code = """
import sys, ROOT, qg_root
out, first, second = sys.argv[1:]
def total(frame, column="qg_nSD"):
    try:
        print(int(frame().Sum(column).GetValue()))
    except Exception as error:
        print("refused" if "another version of the class" in str(error) else error)
for paths in ([first], [first, second], [second]):
    total(lambda: qg_root.add_nsd(ROOT.RDataFrame("Delphes", paths), like=first, radius=0.4))
for column in ("qg_nSD", "Jet.Mass"):
    total(lambda: qg_root.open_with_friends([first, second], out), column)"""
    once, twice = (str(times * expected.sum()) for times in (1, 2))
    printed = jobs.python(code, tmp_path / "out", *paths).split()
    assert printed == [once, "refused", "refused", twice, "refused"]


def test_a_card_with_puppi(tmp_path, jets):
    results = jobs.count(write(tmp_path / "puppi.root", "puppi"), tmp_path / "out")
    assert (results["inputs"][0]["jets"], results["radius"]) == ("JetPUPPIAK8", 0.8)
    found = files.flat(files.friend(tmp_path / "out").qg_nSD)
    np.testing.assert_array_equal(found, fjcontrib(jets.part, radius=0.8))


def test_references_to_particles_that_are_not_stored(tmp_path, jets):
    results = jobs.count(write(tmp_path / "a.root", "partial"), tmp_path / "out", {"radius": 0.4})
    assert results["jets"]["incomplete"] == ak.sum(ak.any(jets.part.charge == 0, axis=1))
    assert jobs.doubts(results) == ["incomplete_jets"]
