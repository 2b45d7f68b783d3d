"""What a run says of its tags: every jet has one, and no number misleads."""

import awkward as ak
import numpy as np
import pytest
from scipy import stats
from support import files, jobs

import qg_root
from qg_root import Results, UserError
from qg_root.report.verdict import verdict


def auc(values, quark):
    return (
        stats.mannwhitneyu(values[quark], values[~quark]).statistic / quark.sum() / (~quark).sum()
    )


def flags(results, sample):
    return {flag for bin in results["bins"] for flag in bin["samples"][sample]["flags"]}


def test_a_collapsed_mixture_takes_its_rates_from_the_calibrated_classes(tmp_path):
    jets = files.jets(5000)
    path = files.write(tmp_path / "jets.root", jets)
    results = jobs.run(path, tmp_path / "out", softdrop={"z_cut": 0.001})
    found, (bin,) = files.friend(tmp_path / "out"), results["bins"]
    assert not bin["mixture"]["valid"]
    assert bin["poisson"]["rates_from"] == "calibrated_classes"
    assert "takes its rates from the calibrated" in repr(results)
    assert not ak.any(found.qg_status)
    nsd, gluon = files.flat(found.qg_nSD), files.flat(jets.jet_flavour == 21)
    pi_g, *rates = (bin["poisson"][key] for key in ("pi_g", "lambda_q", "lambda_g"))
    assert rates == pytest.approx([nsd[~gluon].mean(), nsd[gluon].mean()], rel=0.03)
    quarks, gluons = (stats.poisson(rate).pmf(nsd) for rate in rates)
    eq3 = (1 - pi_g) * quarks / ((1 - pi_g) * quarks + pi_g * gluons)
    np.testing.assert_allclose(found.qg_pQuarkPoisson, eq3, atol=1e-6)
    assert ak.all(found.qg_pQuarkPoissonSpread >= 0)


def test_the_pooled_roc_does_not_know_the_sample(two_samples):
    out, columns = two_samples / "out", ["Jet_partonFlavour"]
    paths = [two_samples / f"{name}.root" for name in ("gluons", "quarks")]
    found = qg_root.read_with_friends(paths, out, columns)
    test = files.flat((found.qg_bin == 0) & (found.qg_heldOut == 1))
    quark = files.flat(found.Jet_partonFlavour != 21)[test]
    by_llr, by_p = (auc(files.flat(found[name])[test], quark) for name in ("qg_llr", "qg_pQuark"))
    assert Results.load(out)["bins"][0]["validation"]["auc"] == pytest.approx(by_llr, abs=1e-3)
    assert by_p > by_llr + 0.01


def test_the_headline_covers_every_sample_with_its_own_intervals(two_samples):
    results = Results.load(two_samples / "out")
    (headline,) = [line for line in repr(results).splitlines() if "The gluon fraction is" in line]
    for index, sample in enumerate(results["samples"]):
        jets = sum(bin["samples"][index]["jets"] for bin in results["bins"])
        intervals = "(68%: {low:.3f} to {high:.3f}; 95%: {low_95:.3f} to {high_95:.3f})"
        said = f"in {sample['name']}, for {jets:,} jets of 500–548 GeV"
        assert f"{intervals.format(**sample['gluon_fraction'])} {said}" in headline
    assert verdict(results.content).level == "good"
    assert "Truth labels come from Jet_partonFlavour: in CMS's NanoAOD" in repr(results)
    assert "learn their scores together" in repr(results)


def test_the_covariance_is_that_of_the_fractions(two_samples):
    results = Results.load(two_samples / "out")
    stored = results["covariance"]
    np.testing.assert_allclose(np.sum([*stored["sources"].values()], 0), stored["total"], atol=1e-8)
    for entry, (bin, sample) in enumerate(zip(stored["bin"], stored["sample"], strict=True)):
        for name, error in results["bins"][bin]["samples"][sample]["gluon_fraction"][
            "sources"
        ].items():
            assert stored["sources"][name][entry][entry] == pytest.approx(error**2, abs=1e-8)
    assert stored["sources"]["stat"][0][2] == 0 < stored["sources"]["generator"][0][2]


def test_tags_in_a_data_frame_need_the_sample(two_samples, root):
    frame = root.RDataFrame("Events", str(two_samples / "quarks.root"))
    with pytest.raises(UserError, match="one of gluons, quarks, or pooled"):
        qg_root.add_tags(frame, two_samples / "out")
    pooled = qg_root.add_tags(frame, two_samples / "out", sample="pooled")
    mean = pooled.Define("p", "qg_pQuark[qg_status == 0]").Mean("p").GetValue()
    assert 0.5 < mean < 0.65


def test_two_generators_as_samples_are_no_good_verdict(tmp_path):
    samples = {name: f"embedded://{name}" for name in ("pythia", "herwig")}
    results = jobs.run(None, tmp_path, {"samples": samples}, softdrop=jobs.USUAL)
    assert "samples_differ" in flags(results, 0) & flags(results, 1)
    assert verdict(results.content).level == "caution"


def with_pile_up(jets, number=40):
    random, shape = np.random.default_rng(0), (len(jets), number)
    offset = 0.4 * np.sqrt(random.random(shape)) * np.exp(2j * np.pi * random.random(shape))
    added = {
        "pt": random.exponential(0.5, shape),
        "eta": files.flat(jets.jet_eta)[:, None] + offset.real,
        "phi": files.flat(jets.jet_phi)[:, None] + offset.imag,
    }
    present = ak.from_regular(random.random(shape) < random.uniform(0.5, 1, (len(jets), 1)))
    added = ak.zip(
        {key: ak.from_regular(added.get(key, np.zeros(shape))) for key in jets.part.fields}
    )
    return ak.with_field(jets, ak.concatenate([jets.part, added[present]], axis=1), "part")


def test_a_sample_with_pile_up_is_judged_alone_beside_a_clean_one(tmp_path):
    busy = files.write(tmp_path / "busy.root", with_pile_up(files.jets(3000)))
    samples = {"clean": files.write(tmp_path / "clean.root", files.jets(None, 3000)), "busy": busy}
    alone = jobs.run(busy, tmp_path / "alone", {"radius": 0.4}, softdrop=jobs.USUAL)
    both = jobs.run(
        None, tmp_path / "both", {"samples": samples, "radius": 0.4}, softdrop=jobs.USUAL
    )
    assert "pile_up" in flags(alone, 0) & flags(both, 1)
    assert "pile_up" not in flags(both, 0)
    assert verdict(both.content).level == "caution"
    before, after = alone["samples"][0]["gluon_fraction"], both["samples"][1]["gluon_fraction"]
    assert after["high"] - after["low"] > 0.8 * (before["high"] - before["low"])
    assert after["low_95"] < 0.5 < after["high_95"]


@pytest.mark.parametrize("tagger", ["calibrated", "poisson"])
def test_one_huge_weight_is_named(tmp_path, tagger):
    weight = np.where(np.arange(3000) == 1234, 1e4, 1)
    path = files.write(tmp_path / "jets.root", ak.with_field(files.jets(3000), weight, "genWeight"))
    results = jobs.run(
        path, tmp_path / "out", softdrop=jobs.USUAL, fit={"tagger": tagger, "test_fraction": 0}
    )
    assert jobs.doubts(results) == ["dominant_weight"]
    assert "jets.root: entry 1234 has the weight 10000" in repr(results)
    assert "add files" not in repr(results)


def test_weights_are_stated_by_sample(tmp_path):
    samples = {
        "mc": files.write(tmp_path / "mc.root", ak.with_field(files.jets(200), 2.0, "genWeight")),
        "data": files.write(tmp_path / "data.root", files.jets(400, 200)),
    }
    said = repr(jobs.count(None, tmp_path / "out", {"samples": samples}))
    assert "weighted by genWeight in mc; unweighted in data" in said


def test_the_sign_of_a_charge_changes_nothing_and_its_absence_little(demo, tmp_path):
    jets = files.jets(2000)
    momenta = jets.part[list(files.MOMENTUM)]
    variants = {
        "same": jets.part,
        "flipped": ak.with_field(jets.part, -jets.part.charge, "charge"),
        "by_id": ak.with_field(momenta, ak.where(jets.part.charge != 0, 211, 22), "pid"),
        "unknown": momenta,
    }
    paths = [
        files.write(tmp_path / f"{k}.root", ak.with_field(jets, v, "part"))
        for k, v in variants.items()
    ]
    qg_root.apply_model(demo, paths, tmp_path / "out")
    same, flipped, by_id, unknown = (
        files.flat(files.friend(tmp_path / "out", path.name).qg_llr) for path in paths
    )
    np.testing.assert_array_equal(flipped, same)
    np.testing.assert_array_equal(by_id, same)
    assert 0.95 < np.corrcoef(unknown, same)[0, 1] < 0.9999
    assert unknown.mean() == pytest.approx(same.mean(), abs=0.03)
    results = jobs.run(paths[-1], tmp_path / "fit", softdrop=jobs.USUAL)
    assert results["features"] == "no_charge"
    assert "does without that" in repr(results)


def test_known_fractions_in_a_config(tmp_path):
    path = files.write(tmp_path / "jets.root", files.jets(3000))

    def run(**known):
        fit = {"known_fractions": {"value": 0.52, "error": 0.002} | known}
        return jobs.run(
            path, tmp_path / "out", softdrop=jobs.USUAL, bins={"pt": [500, 520, 550]}, fit=fit
        )

    assert run()["samples"][0]["gluon_fraction"]["value"] == pytest.approx(0.52, abs=0.001)
    with pytest.raises(UserError, match="cut through"):
        run(pt=[510, 550])
    with pytest.raises(UserError, match="give as sample one of all"):
        run(sample="zjet")


@pytest.mark.parametrize("kind", ["chs", "puppi"])
def test_soft_jets_in_a_detector(data, tmp_path, kind):
    samples = {name: data / "detector" / f"{name}_50_{kind}.root" for name in ("dijet", "zjet")}
    results = jobs.run(None, tmp_path, {"samples": samples})
    assert results["jets"]["tagged"] == results["jets"]["total"]
    for sample in results["samples"]:
        fraction, truth = sample["gluon_fraction"], sample["validation"]["gluon_fraction"]
        assert fraction["low_95"] < truth < fraction["high_95"]
    for bin in results["bins"]:
        if sum(sample["jets"] for sample in bin["samples"]) > 5000:
            aucs = [row["auc"] for row in bin["scan"]["points"]]
            assert aucs[bin["scan"]["chosen"]] > max(aucs) - 0.03
