"""The main job."""

import json

import awkward as ak
import numpy as np
import pytest
from scipy import stats
from support import files, jobs
from support.reference import fjcontrib

import qg_root
from qg_root import Results, UserError
from qg_root.processors import histograms, records

POISSON = {"softdrop": jobs.USUAL, "fit": {"tagger": "poisson"}}


def test_the_friend_holds_the_models_values(demo):
    found, jets, (bin,) = files.friend(demo), files.jets(), Results.load(demo)["bins"]
    np.testing.assert_array_equal(found.qg_nSD, fjcontrib(jets.part, **bin["softdrop"]))
    np.testing.assert_array_equal(found.qg_event, jets.event)
    assert not ak.any(found.qg_status)
    eq7 = np.array(bin["posterior"]["p_quark"] + [0] * 9)[files.flat(found.qg_nSD)]
    np.testing.assert_allclose(found.qg_pQuarkPoisson, eq7, atol=1e-6)

    lund = bin["lund"]
    llr = np.interp(found.qg_score, lund["knots"], lund["llr"])
    np.testing.assert_allclose(found.qg_llr, llr, atol=1e-5)
    gluons = lund["fractions"][0]["value"]
    np.testing.assert_allclose(
        found.qg_pQuark, 1 / (1 + gluons / (1 - gluons) / np.exp(llr)), atol=1e-5
    )
    assert (
        ak.mean(found.qg_pQuarkDown) + 0.01
        < ak.mean(found.qg_pQuark)
        < ak.mean(found.qg_pQuarkUp) - 0.01
    )


def test_the_default_tagger_is_strong_and_calibrated(demo):
    found, quark = files.friend(demo), files.flat(files.jets().jet_flavour != 21)
    p_quark, test = files.flat(found.qg_pQuark), files.flat(found.qg_heldOut) == 1
    assert test.mean() == pytest.approx(0.2, abs=0.01)
    pairs = (quark & test).sum() * (~quark & test).sum()

    def auc_of(values):
        return stats.mannwhitneyu(values[quark & test], values[~quark & test]).statistic / pairs

    auc = auc_of(p_quark)
    (bin,) = Results.load(demo)["bins"]
    assert auc > 0.86
    assert bin["validation"]["auc"] == pytest.approx(auc, abs=1e-3)
    assert bin["validation"]["accuracy"] == pytest.approx(
        np.mean((p_quark >= 0.5)[test] == quark[test])
    )
    aucs = [row["auc"] for row in bin["scan"]["points"]]
    assert auc_of(-files.flat(found.qg_nSD)) > max(aucs) - 0.03
    for low in (0, 0.25, 0.5, 0.75):
        inside = (p_quark >= low) & (p_quark < low + 0.25)
        assert quark[inside].mean() == pytest.approx(p_quark[inside].mean(), abs=0.08)
    tightest_first = sorted(bin["lund"]["working_points"], key=lambda point: -point["llr"])
    for level, point in zip((4, 3, 2, 1), tightest_first, strict=True):
        passed = files.flat(found.qg_workingPoint) >= level
        assert passed[quark].mean() == pytest.approx(point["quark_efficiency"], abs=0.07)
        assert passed[~quark].mean() == pytest.approx(point["gluon_mistag"], abs=0.07)


def test_two_samples(two_samples):
    results = Results.load(two_samples / "out")
    assert {bin["lund"]["method"] for bin in results["bins"]} == {"multi-sample"}
    for sample, true in zip(results["samples"], (0.7, 0.3), strict=True):
        fraction = sample["gluon_fraction"]
        assert fraction["low_95"] < true < fraction["high_95"]
        assert fraction["value"] == pytest.approx(true, abs=0.06)
        found = files.friend(two_samples / "out", f"{sample['name']}.root")
        assert set(files.flat(found.qg_status)) == {0, 3}
        assert ak.all((found.qg_pQuark == -1) == (found.qg_status == 3))
        assert ak.mean(found.qg_pQuark[found.qg_status == 0]) == pytest.approx(1 - true, abs=0.06)
    for shares in results["distributions"]["Jet_mass"]:
        for name in ("quark", "gluon"):
            found, true = (np.cumsum(shares[key]["share"]) for key in (name, f"true_{name}"))
            assert np.abs(found - true).max() < 0.07


def test_labels_change_no_fit_and_no_tag(demo, tmp_path):
    path = files.write(tmp_path / "data.root", ak.without_field(files.jets(), "jet_flavour"))
    results = jobs.run(path, tmp_path / "out")
    blind, seeing = (
        json.loads((out / "model.json").read_text()) for out in (tmp_path / "out", demo)
    )
    assert blind["bins"] == seeing["bins"]
    assert files.same_tags(
        ak.without_field(files.friend(demo), "qg_source"), files.friend(tmp_path / "out")
    )
    assert results["samples"][0]["validation"] is None


def test_threads_ranges_and_engine_change_nothing(tmp_path, monkeypatch, threaded_root):
    path = files.write(tmp_path / "jets.root", files.jets(5000))
    jobs.run(path, tmp_path / "one", threads=1, engine="fastjet", **POISSON)
    monkeypatch.setattr(records, "JETS_PER_CHUNK", 700)
    assert jobs.run(path, tmp_path / "many", threads=4, **POISSON)["chunks"]["total"] == 8
    assert files.same_tags(files.friend(tmp_path / "one"), files.friend(tmp_path / "many"))
    assert threaded_root.GetThreadPoolSize() == 2  # the caller's setting is back


def test_weights_and_their_scale(tmp_path, root):
    jets = files.jets(8000)
    random = np.random.default_rng(1)
    weight = random.uniform(0.5, 2, 8000) * random.choice([-1, 1], 8000, p=[0.1, 0.9])
    path = files.write(tmp_path / "jets.root", ak.with_field(jets, weight, "genWeight"))
    (bin,) = jobs.run(path, tmp_path / "a", softdrop=jobs.USUAL)["bins"]
    jobs.run(path, tmp_path / "b", {"weight": "genWeight * 1e-6"}, softdrop=jobs.USUAL)
    a, b = files.friend(tmp_path / "a"), files.friend(tmp_path / "b")
    np.testing.assert_allclose(a.qg_pQuark, b.qg_pQuark, atol=1e-4)
    np.testing.assert_allclose(a.qg_pQuarkPoisson, b.qg_pQuarkPoisson, atol=3e-3)

    nsd, train = fjcontrib(jets.part), files.flat(a.qg_heldOut) == 0
    assert bin["mixture"]["pi_g"] == pytest.approx(qg_root.fit(nsd[train], weight[train]).pi_g)
    with root.TFile(f"{tmp_path}/a/histograms.root") as file:
        np.testing.assert_allclose(file["nSD_bin0"].values(), np.bincount(nsd, weight))
        np.testing.assert_allclose(file["nSD_bin0"].variances(), np.bincount(nsd, weight**2))
        assert file["workspace_bin0"].var("pi_g").getVal() == bin["roofit"]["pi_g"]


def test_selection_by_ranges_and_expressions(tmp_path):
    jets = files.jets(1000)
    path = files.write(tmp_path / "nano.root", files.pfnano(jets), "Events")
    cuts = {"pt": [510, 540], "abs_eta": [0, 1], "jets": "Jet_mass > 30", "events": "nJet >= 2"}
    jobs.count(path, tmp_path / "out", selection=cuts)
    events, found = files.events(jets), files.friend(tmp_path / "out")
    passes = (events.jet_pt >= 510) & (events.jet_pt < 540) & (abs(events.jet_eta) < 1)
    passes = passes & (events.jet_mass > 30) & (ak.num(events) >= 2)
    assert found.qg_status.tolist() == ak.where(passes, 0, 2).tolist()
    np.testing.assert_array_equal(files.flat(found.qg_nSD), fjcontrib(jets.part))

    for wrong, words in [
        ({"jets": "Jet_mas > 30"}, "Did you mean Jet_mass"),
        ({"jets": "Jet_mass >"}, "does not compile"),
        ({"events": "Jet_mass > 30"}, "gives an array"),
        ({"jets": "PFCands_pt > 1"}, "name a column of the same collection"),
        ({"pt": [5000, 6000]}, "no jet .* passes"),
    ]:
        with pytest.raises(UserError, match=f"nano.root: .*{words}"):
            jobs.run(path, tmp_path / "out", selection=wrong)


def test_an_empty_file_alone_gets_its_friend(tmp_path):
    path = files.write(tmp_path / "empty.root", files.jets(0))
    assert "0 of 0 jets" in repr(jobs.count(path, tmp_path / "out", {"radius": 0.4}))
    assert len(files.friend(tmp_path / "out")) == 0


def test_regions_of_one_file(tmp_path):
    path = files.write(tmp_path / "jets.root", files.jets(2000))

    def count(edge):
        cuts = {"central": [0, 0.8], "forward": [edge, 5]}
        samples = {name: {"files": path, "selection": {"abs_eta": x}} for name, x in cuts.items()}
        return jobs.count(None, tmp_path / "out", {"samples": samples})["bins"][0]["samples"]

    central = ak.sum(abs(files.jets(2000).jet_eta) < 0.8)
    assert [sample["jets"] for sample in count(0.8)] == [central, 2000 - central]
    with pytest.raises(UserError, match="belongs to two samples"):
        count(0.5)


def test_small_files_with_one_event_number_are_split_too(tmp_path):
    parts = (ak.with_field(files.jets(i + 60, i), 7, "event") for i in range(0, 900, 60))
    paths = [files.write(tmp_path / f"{i}.root", part) for i, part in enumerate(parts)]
    jobs.run(paths, tmp_path / "out", **POISSON)
    held_out = qg_root.read_with_friends(paths, tmp_path / "out").qg_heldOut
    assert ak.mean(held_out) == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize("ids", ["shared", "constant"])
def test_the_split_is_by_event(tmp_path, ids):
    event = np.arange(2000) // 2 if ids == "shared" else np.zeros(2000, int)
    path = files.write(tmp_path / "jets.root", ak.with_field(files.jets(2000), event, "event"))
    jobs.run(path, tmp_path / "out", **POISSON)
    held_out = files.flat(files.friend(tmp_path / "out").qg_heldOut)
    assert held_out.mean() == pytest.approx(0.2, abs=0.04)
    assert np.array_equal(held_out[::2], held_out[1::2]) == (ids == "shared")


@pytest.mark.parametrize(
    ("jets", "z_cut", "words"), [(5000, 0.001, "λ_q ≈ λ_g"), (100, 0.007, "too few jets")]
)
def test_the_papers_model_tags_nothing_when_it_collapses(tmp_path, jets, z_cut, words):
    path = files.write(tmp_path / "jets.root", files.jets(jets))
    results = jobs.run(path, tmp_path / "out", softdrop={"z_cut": z_cut}, fit={"tagger": "poisson"})
    found = files.friend(tmp_path / "out")
    assert ak.all((found.qg_status == 4) & (found.qg_pQuark == -1) & (found.qg_pQuarkPoisson == -1))
    assert ak.all(found.qg_nSD >= 0)
    assert "No fit can be used" in repr(results)
    assert words in repr(results)


def test_the_papers_model_alone(tmp_path):
    path = files.write(tmp_path / "jets.root", files.jets(3000))
    (bin,) = jobs.run(path, tmp_path / "out", **POISSON)["bins"]
    found = files.friend(tmp_path / "out")
    np.testing.assert_array_equal(found.qg_pQuark, found.qg_pQuarkPoisson)
    quark, gluon = (stats.poisson(bin["mixture"][f"lambda_{k}"]).logpmf(found.qg_nSD) for k in "qg")
    np.testing.assert_allclose(found.qg_llr, quark - gluon, atol=1e-5)


def test_the_draw_is_bounded_and_unbiased(tmp_path, monkeypatch):
    from qg_root.jobs.config_file import load_config
    from qg_root.jobs.job import open_job

    monkeypatch.setattr(histograms, "SUBSAMPLE_JETS", 3000)
    config = jobs.settings("embedded://pythia", tmp_path, bins={"pt": [500, 501, 520, 550]})
    with open_job(load_config(config), "run") as job:
        _, summary = job.measure(job.recipe(job.points, features=True))
    drawn, totals = summary.subsample, summary.binning.jets[:, 0]
    assert drawn.bin.size == pytest.approx(3000, rel=0.05)
    assert np.bincount(drawn.bin)[0] == totals[0]  # a small bin is taken whole
    np.testing.assert_allclose(np.bincount(drawn.bin, drawn.jets["weight"]), totals, rtol=0.1)


def test_a_new_run_reuses_what_still_holds(tmp_path):
    paths = [files.write(tmp_path / f"{i}.root", files.jets(i + 150, i)) for i in (0, 150)]

    def reused(**settings):
        return jobs.run(paths, tmp_path / "out", **{"softdrop": jobs.USUAL} | settings)["chunks"][
            "reused"
        ]

    assert reused() == 0
    fit = {"tagger": "poisson", "test_fraction": 0.5, "priors": "leading_log"}
    assert reused(fit=fit, bins={"pt": [500, 520, 550]}, seed=5, threads=1) == 2
    files.write(paths[1], files.jets(600, 450))
    assert reused() == 1
    for record in (tmp_path / "out" / ".qg_root" / "cache-run").iterdir():
        record.write_bytes(record.read_bytes()[:-100])
    assert reused() == 0
    assert reused(constituents={"min_pt": 1}) == 0
    assert reused(constituents={"min_pt": 1}, softdrop={"z_cut": 0.01}) == 0


def test_outputs_of_an_earlier_job_do_not_pass_for_this_ones(tmp_path):
    paths = [files.write(tmp_path / f"{i}.root", files.jets(100)) for i in "ab"]
    jobs.count(paths, tmp_path / "out")
    (tmp_path / "out" / "friends" / "mine.txt").touch()
    jobs.count(paths[0], tmp_path / "out")
    assert {path.name for path in (tmp_path / "out" / "friends").iterdir()} == {
        "a.root",
        "mine.txt",
    }
    assert (tmp_path / "out" / "superseded" / "friends" / "b.root").exists()
