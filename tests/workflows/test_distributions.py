"""Pure distributions, against those of the labelled jets."""

import subprocess

import awkward as ak
import numpy as np
import pytest
import uproot
from support import files, jobs

EDGES = [0, 20, 30, 45, 70]
OBSERVABLES = [
    "qg_nSD",
    {"expression": "qg_nConstituents", "edges": EDGES},
    {"expression": "Sum(PFCands_pt) * 0 + Jet_mass", "name": "mass", "edges": EDGES, "unit": "GeV"},
    {"expression": "Jet_eta + (Jet_partonFlavour == 21)", "name": "unknown"},
]


@pytest.fixture(scope="module", params=[1, 2])
def done(request, two_samples, tmp_path_factory):
    output = tmp_path_factory.mktemp("distributions")
    paths = [two_samples / f"{name}.root" for name in ("gluons", "quarks")]
    samples = {"a": paths[0], "b": paths[1]} if request.param == 2 else {"a": paths}
    more = {"softdrop": jobs.USUAL, "distributions": OBSERVABLES, "bins": {"pt": [500, 522, 550]}}
    return jobs.run(None, output, {"samples": samples}, **more), output


def test_the_errors_cover_the_truth_in_every_bin(done):
    results, jets = done[0], files.jets()
    for key, values in (("qg_nConstituents", ak.num(jets.part)), ("mass", jets.jet_mass)):
        pulls = []
        for bin, found in zip(results["bins"], results["distributions"][key], strict=True):
            inside = (jets.jet_pt >= bin["pt"][0]) & (jets.jet_pt < bin["pt"][1])
            for flavour in ("quark", "gluon"):
                own = files.flat(
                    values[inside & ((jets.jet_flavour == 21) == (flavour == "gluon"))]
                )
                true = np.histogram(own, [*EDGES, np.inf])[0][:-1] / own.size
                np.testing.assert_allclose(found[f"true_{flavour}"]["share"], true, atol=1e-9)
                pulls += list((found[flavour]["share"] - true) / found[flavour]["error"])
                assert max(found[flavour]["sources"]["fractions"]) > 0.003
        assert 0.2 < np.sqrt(np.mean(np.square(pulls))) < 1.3


def test_one_sample_declines_what_the_tagger_does_not_know(done):
    results = done[0]
    assert all(results["distributions"]["qg_nSD"])
    if len(results["samples"]) == 1:
        assert results["distributions"]["unknown"] == [None, None]
        assert "unknown has no pure distributions in 2 of 2 bins" in repr(results)
        return
    for found in results["distributions"]["unknown"]:
        centres = np.convolve(found["edges"], [0.5, 0.5], "valid")
        assert centres @ np.subtract(
            found["gluon"]["share"], found["quark"]["share"]
        ) == pytest.approx(1, abs=0.15)


def test_they_are_in_the_root_file_and_in_the_tables(done):
    results, output = done
    with uproot.open(output / "histograms.root") as file:
        histogram, found = file["gluon_mass_bin1"], results["distributions"]["mass"][1]["gluon"]
        assert histogram.axis().edges().tolist() == EDGES
        np.testing.assert_allclose(
            [histogram.values(), histogram.errors()], [found["share"], found["error"]]
        )
    assert "mass [GeV] & Quark jets" in (output / "tables" / "distribution_3_mass.tex").read_text()
    subprocess.run(["hepdata-validate", "-d", output / "hepdata"], check=True)
