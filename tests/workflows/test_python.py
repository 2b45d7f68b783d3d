"""The top-level Python names."""

import awkward as ak
import numpy as np
import pytest
import uproot
from support import files, jobs
from support.reference import fjcontrib

import qg_root
from qg_root.inputs.paths import embedded


def by_event(frame, *columns):
    found = frame.AsNumpy(["event", *columns])
    order = np.argsort(found["event"])
    return [np.hstack([np.array(x) for x in found[name][order]]) for name in columns]


def test_nsd_keeps_the_shape_of_its_input():
    jets = files.jets(60)
    expected = fjcontrib(jets.part)
    events = files.events(jets).part
    found = qg_root.nsd(*(events[key] for key in files.MOMENTUM), radius=0.4)
    assert found.tolist() == ak.unflatten(expected, ak.num(events)).tolist()
    padded = (
        ak.fill_none(ak.pad_none(jets.part[k], 200, clip=True), 0).to_numpy()
        for k in files.MOMENTUM
    )
    found = qg_root.nsd(*(x.reshape(6, 10, -1) for x in padded), radius=0.4)
    np.testing.assert_array_equal(found, expected.reshape(6, 10))
    with pytest.raises(qg_root.UserError, match="differ in shape"):
        qg_root.nsd(jets.part.pt, jets.part.eta[:, 1:], jets.part.phi, radius=0.4)


def test_arrays_need_no_root():
    jobs.python("""
import sys, qg_root
nsd = qg_root.nsd([[9, 1]] * 5, [[0, 0.3]] * 5, [[0, 0]] * 5, radius=0.4)
assert "too few jets" in str(qg_root.fit(nsd))
assert "ROOT" not in sys.modules and "libCore" not in open("/proc/self/maps").read()
""")


def test_fits_to_histogram_objects(demo, root):
    expected = qg_root.Results.load(demo)["bins"][0]["mixture"]["pi_g"]
    with uproot.open(demo / "histograms.root") as file:
        assert qg_root.fit_histogram(file["nSD_bin0_train"]).pi_g == pytest.approx(expected)
    with root.TFile(f"{demo}/histograms.root") as file:
        histogram = file["nSD_bin0_train"]
        assert qg_root.fit_histogram(histogram).pi_g == pytest.approx(expected)
        histogram.Fill(99)
        with pytest.raises(qg_root.UserError, match="overflows"):
            qg_root.fit_histogram(histogram)
    with pytest.raises(qg_root.UserError, match="not counts"):
        qg_root.fit_histogram([0.2, 0.5, 0.3])


def test_add_nsd_on_threads(threaded_root):
    frame = threaded_root.RDataFrame("tree", str(embedded("pythia"))).Filter("event <= 3000")
    frame = qg_root.add_nsd(
        qg_root.add_nsd(frame, radius=0.4), "hard", z_cut=0.05, like=embedded("pythia")
    )
    usual, hard = by_event(frame, "qg_nSD", "hard")
    np.testing.assert_array_equal(usual, fjcontrib(files.jets(3000).part))
    np.testing.assert_array_equal(hard, fjcontrib(files.jets(3000).part, z_cut=0.05))
    assert set(map(str, frame.GetDefinedColumnNames())) == {"qg_nSD", "hard"}
    with pytest.raises(qg_root.UserError, match="pass radius="):
        qg_root.add_nsd(frame, "third")


def test_add_nsd_does_not_guess_about_puppi(root, tmp_path):
    branches = files.pfnano(files.jets(100))
    branches["PFCands"] = ak.with_field(branches["PFCands"], 0.5, "puppiWeight")
    frame = root.RDataFrame("Events", str(files.write(tmp_path / "nano.root", branches, "Events")))
    with pytest.raises(qg_root.UserError, match="pass puppi=True or False"):
        qg_root.add_nsd(frame)
    (found,) = by_event(qg_root.add_nsd(frame, puppi=False), "qg_nSD")
    np.testing.assert_array_equal(found, fjcontrib(files.jets(100).part))


def test_add_tags_gives_the_friends_values(threaded_root, two_samples):
    frame = threaded_root.RDataFrame("Events", f"{two_samples}/quarks.root")
    tagged = qg_root.add_tags(frame, two_samples / "out", sample="quarks")
    expected = files.friend(two_samples / "out", "quarks.root")
    names = ("qg_nSD", "qg_status", "qg_pQuark", "qg_pQuarkUp", "qg_llr", "qg_pQuarkPoisson")
    for name, found in zip(names, by_event(tagged, *names), strict=True):
        np.testing.assert_array_equal(found, files.flat(expected[name]))


def test_results_display(demo):
    results = qg_root.Results.load(demo)
    fraction = f"The gluon fraction is {results['samples'][0]['gluon_fraction']['value']:.3f}"
    assert fraction in repr(results)
    assert fraction in results._repr_html_()
    assert "calibrated tagger for R = 0.4" in repr(qg_root.Model.load(demo))
