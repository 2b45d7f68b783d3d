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


def test_two_class_versions_in_one_job(tmp_path, jets):
    paths = [write(tmp_path / f"{version}.root", "eflow", version) for version in (0, 1)]
    settings = jobs.settings(paths, "out", selection={"jets": "Jet.PT > 550"}, threads=2)
    jobs.succeeds("count", jobs.save_config(tmp_path / "config.yaml", settings))
    expected = fjcontrib(ak.with_field(jets.part, 0 * jets.part.pt, "mass"))
    for path in paths:
        found = files.friend(tmp_path / "out", path.name)
        np.testing.assert_array_equal(files.flat(found.qg_nSD), expected)
        np.testing.assert_array_equal(files.flat(found.qg_status) == 0, 1.05 * jets.jet_pt > 550)

    code = """
import sys, ROOT, qg_root
for paths in (sys.argv[1:2], sys.argv[1:], sys.argv[2:]):
    try:
        frame = qg_root.add_nsd(ROOT.RDataFrame("Delphes", paths), like=sys.argv[1], radius=0.4)
        print(int(frame.Sum("qg_nSD").GetValue()))
    except Exception as error:
        print("refused" if "another version of the class" in str(error) else error)"""
    assert jobs.python(code, *paths).split() == [str(expected.sum()), "refused", "refused"]


def test_a_card_with_puppi(tmp_path, jets):
    results = jobs.count(write(tmp_path / "puppi.root", "puppi"), tmp_path / "out")
    assert (results["inputs"][0]["jets"], results["radius"]) == ("JetPUPPIAK8", 0.8)
    found = files.flat(files.friend(tmp_path / "out").qg_nSD)
    np.testing.assert_array_equal(found, fjcontrib(jets.part, radius=0.8))


def test_references_to_particles_that_are_not_stored(tmp_path, jets):
    results = jobs.count(write(tmp_path / "a.root", "partial"), tmp_path / "out", {"radius": 0.4})
    assert results["jets"]["incomplete"] == ak.sum(ak.any(jets.part.charge == 0, axis=1))
    assert jobs.doubts(results) == ["incomplete_jets"]
