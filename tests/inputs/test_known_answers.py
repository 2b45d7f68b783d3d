"""Files from other people and generators, against answers from fjcontrib 1.105."""

import awkward as ak
import numpy as np
import pytest
import uproot
from support import files, jobs
from support.reference import fjcontrib

import qg_root
from qg_root.cli.init import initial_config
from qg_root.models.validation import FLAVOURS
from qg_root.schema.reading import Reading

PFNANO = [
    ("Jet", 0.4, 64, 0, 311, "1 3 8 11 7 6 4 5"),
    ("FatJet", 0.8, 24, 0, 57, "0 3 7 0 0 1 0 1"),
    ("GenJet", 0.4, 61, 17, 177, "0 1 7 9 6 -1 -1 -1"),
]


@pytest.mark.parametrize(
    ("name", "collection", "radius", "jets", "empty", "total", "first"),
    [
        ("generated/pythia", None, 0.4, 60_000, 0, 243_681, "2 0 0 3 1 4 4 10"),
        ("generated/herwig", None, 0.4, 24_960, 0, 85_762, "3 5 3 6 3 1 2 5"),
        ("generated/dijet", None, 0.4, 45_555, 0, 271_532, "6 6 3 3 1 0 3 4"),
        ("generated/zjet", None, 0.4, 32_009, 0, 152_239, "4 5 3 7 3 7 7 2"),
        *(("public/pfnano", *answer) for answer in PFNANO),
        *(("public/pfnano_rntuple", *answer) for answer in PFNANO),
        ("public/nano_tt_v15", None, 0.8, 64, 2, 399, "8 7 -1 8 9 5 5 7"),
        ("public/delphes", None, 0.4, 74, 0, 399, "5 6 8 6 5 5 5 3"),
        ("public/top_landscape_qcd", None, 0.8, 4000, 0, 15_507, "1 3 7 1 4 5 5 7"),
    ],
)
def test_from_the_config_of_init(
    data, tmp_path, name, collection, radius, jets, empty, total, first
):
    config = tmp_path / "config.yaml"
    config.write_text(initial_config([f"{data / name}.root"], Reading(jets=collection)))
    assert qg_root.count_job(config)["radius"] == radius
    nsd = files.flat(files.friend(next((tmp_path / "out").iterdir())).qg_nSD)
    assert (nsd.size, (nsd < 0).sum(), nsd[nsd > 0].sum()) == (jets, empty, total)
    assert nsd[:8].tolist() == [int(n) for n in first.split()]


UNLINKED = {"jets": "PFCands", "radius": 0.4, "puppi": False}
PARTICLES = {"link": "cluster", "constituents": {key: f"part_{key}" for key in files.MOMENTUM}}


@pytest.mark.parametrize(
    ("name", "reading", "counted", "total", "doubts"),
    [
        ("pfnano_ak8_only", {}, 20, 101, []),
        ("pfnano_ak8_only", {"jets": "Jet"}, 0, 0, ["incomplete_jets", "unclosed"]),
        ("v15_unclosed", {}, 40, None, ["unclosed"]),
        ("ghost_tracks", {}, 400, 1544, []),
        ("fixed_2d", {"radius": 0.4}, 40, 171, []),
        ("delphes_puppi", {}, 21, 41, []),
        ("leaf_names", {}, 40, 171, []),
        (
            "pfnano_early",
            {"jets": "Jet", "keep_partial_jets": True},
            587,
            2934,
            ["partial_jets_kept", "unclosed"],
        ),
        ("pfnano_unlinked", UNLINKED, 16, 68, []),
        ("nan_particle", {"columns": PARTICLES, "radius": 0.4, "skip_bad_jets": True}, 39, 165, []),
        ("energyflow_2000", {}, 2000, 8385, []),
    ],
)
def test_files_from_the_field(data, tmp_path, name, reading, counted, total, doubts):
    results = jobs.count(data / "field" / f"{name}.root", tmp_path, reading)
    nsd = files.flat(files.friend(tmp_path).qg_nSD)
    assert results["jets"]["tagged"] == counted
    assert total in (None, nsd[nsd > 0].sum())
    assert jobs.doubts(results) == doubts


def test_files_of_three_delphes_versions(data, tmp_path):
    paths = [data / "field" / f"delphes_other_{key}.root" for key in "ab"]
    config = jobs.save_config(tmp_path / "c.yaml", jobs.settings(paths, tmp_path / "two"))
    jobs.succeeds("count", config)
    assert [ak.sum(files.friend(tmp_path / "two", p.name).qg_nSD) for p in paths] == [279, 50]
    # These have radius 0.5 and the third 0.4, so one R0 must be named for all.
    results = jobs.count([data / "public" / "delphes.root", *paths], tmp_path, {"radius": 0.5})
    assert [ak.sum(files.friend(tmp_path, p.name).qg_nSD) for p in paths] == [279, 50]
    assert results["jets"]["tagged"] == 74 + 60 + 11


def test_charged_constituents_in_delphes(data, tmp_path):
    path = data / "public" / "delphes.root"
    jobs.count(path, tmp_path, {"weight": None}, constituents={"charged_only": True})
    with uproot.open(path) as file:
        keys = ["Jet.Constituents", *(f"EFlowTrack.{k}" for k in ("fUniqueID", "PT", "Eta", "Phi"))]
        references, ids, pt, eta, phi = (file["Delphes"][key].array() for key in keys)
    tracks = ak.zip({"pt": pt, "eta": eta, "phi": phi, "mass": 0 * pt})
    jets = [
        tracks[entry][np.isin(ids[entry].to_numpy() & 0xFFFFFF, jet.refs)].tolist()
        for entry in range(len(references))
        for jet in references[entry]
    ]
    np.testing.assert_array_equal(
        files.flat(files.friend(tmp_path).qg_nSD), fjcontrib(ak.Array(jets))
    )


def test_fjcontribs_example_event(data, tmp_path):
    columns = np.loadtxt(data / "public" / "single-event.dat").T
    event = {key: [x] for key, x in zip(("px", "py", "pz", "E"), columns, strict=True)}
    path = files.write(tmp_path / "event.root", {"particle": ak.zip(event)})
    jobs.count(path, tmp_path / "out", {"radius": 0.5}, softdrop={"z_cut": 0.002})
    (found,) = files.friend(tmp_path / "out")
    assert found.qg_nSD[:2].tolist() == [3, 4]
    np.testing.assert_allclose(found.qg_jetPt[:2], [982.3, 900.0], atol=0.05)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("nano_dy", [], "PFNano"),
        ("nano_dy_empty", [], "PFNano"),
        ("PHYSLITE_example", [], "a derivation that keeps them"),
        ("nano_tt_v15", ["--jets", "Jet"], "one of: FatJet"),
    ],
)
def test_files_without_constituents(data, name, options, words):
    message = jobs.refused("init", data / "public" / f"{name}.root", *options)
    assert f"{name}.root" in message
    assert "constituents" in message
    assert words in message


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pythia", [0.668, 1.566, 5.301, 0.721, 0.816, 0.0022]),
        ("herwig", [0.642, 1.442, 4.551, 0.714, 0.780, 0.0007]),
    ],
)
def test_the_fit_to_a_whole_sample(data, tmp_path, name, expected):
    fit = {"test_fraction": 0, "tagger": "poisson"}
    path = data / "generated" / f"{name}.root"
    (bin,) = jobs.run(path, tmp_path, softdrop=jobs.USUAL, fit=fit)["bins"]
    found = bin["mixture"] | bin["poisson_validation"]["mle"]
    keys = ("pi_g", "lambda_q", "lambda_g", "accuracy", "auc")
    np.testing.assert_allclose([found[key] for key in keys], expected[:5], atol=0.0011)
    assert found["goodness"]["kl"] == pytest.approx(expected[5], abs=5e-5)
    assert bin["roofit"]["distance_from_em"] < 0.05


@pytest.mark.parametrize(
    ("name", "poisson", "auc", "accuracy"),
    [("pythia", 0.70, 0.86, 0.78), ("herwig", 0.68, 0.82, 0.745)],
)
def test_the_default_run_on_one_sample(data, tmp_path, name, poisson, auc, accuracy):
    path = data / "generated" / f"{name}.root"
    (bin,) = jobs.run(path, tmp_path, fit={"tagger": "poisson"})["bins"]
    assert bin["poisson_validation"]["posterior"]["accuracy"] >= poisson
    (bin,) = jobs.run(path, tmp_path)["bins"]
    assert bin["validation"]["auc"] >= auc
    assert bin["validation"]["accuracy"] >= accuracy
    assert bin["lund"]["pooled"]["value"] == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("name", ["dijet", "zjet"])
def test_a_wide_weighted_sample_from_the_config_of_init(data, tmp_path, name):
    config = tmp_path / "config.yaml"
    config.write_text(initial_config([f"{data}/generated/{name}.root"], Reading()))
    results = qg_root.run_job(config)
    assert results["inputs"][0]["weight"] == "genWeight"
    assert results["jets"]["tagged"] == results["jets"]["total"]
    assert len(results["bins"]) > 3
    assert set(results["samples"][0]["validation"]["flavours"]) == set(FLAVOURS)
    # Up to two thirds of a bin's jets match no parton, and only the others have a true fraction.
    config.write_text(config.read_text() + "selection: {jets: Jet_partonFlavour != 0}")
    for bin in qg_root.run_job(config)["bins"]:
        (sample,) = bin["samples"]
        fraction = sample["gluon_fraction"]
        assert fraction["low_95"] <= sample["validation"]["gluon_fraction"] <= fraction["high_95"]


def test_weighted_dijet_against_zjet(data, tmp_path):
    samples = {name: data / "generated" / f"{name}.root" for name in ("dijet", "zjet")}
    results = jobs.run(None, tmp_path, {"samples": samples})
    assert [source["weight"] for source in results["inputs"]] == ["genWeight"] * 2
    hard = [bin for bin in results["bins"] if bin["pt"][0] >= 300]
    assert len(hard) >= 3
    for bin in hard:
        assert bin["lund"]["method"] == "multi-sample"
        assert bin["validation"]["auc"] >= 0.85
        for sample in bin["samples"]:
            true = sample["validation"]["gluon_fraction"]
            assert sample["gluon_fraction"]["value"] == pytest.approx(true, abs=0.06)
