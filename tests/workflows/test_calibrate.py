"""`calibrate` from files to correctionlib, with Herwig as the data and Pythia as its simulation."""

import csv
import shutil
import subprocess
from unittest import mock

import awkward as ak
import correctionlib
import numpy as np
import pytest
from support import files, jobs

import qg_root
from qg_root import Results, UserError

SAMPLES = ("many", "few")


def split(jets, gluons=0.8, seed=0):
    """Into a sample with that share of gluons, and one with that share of quarks."""
    first = (np.random.default_rng(seed).random(len(jets)) < gluons) == (jets.jet_flavour == 21)
    return dict(zip(SAMPLES, (jets[first], jets[~first]), strict=True))


def plain_nano(jets, labels):
    """Without constituents. Jet_qgl falls with their number."""
    found = files.pfnano(jets)
    jet = ak.with_field(found["Jet"], files.events(1 / np.sqrt(ak.num(jets.part))), "qgl")
    kept = [name for name in jet.fields if labels or name != "partonFlavour"]
    return {"event": found["event"], "Jet": jet[kept], "Muon": jet[["pt", "eta", "phi"]]}


def write(folder, name, content, **options):
    samples = split(files.jets(name=name), **options)
    return {
        "samples": {
            k: files.write(folder / name / f"{k}.root", content(x), "Events")
            for k, x in samples.items()
        }
    }


def calibrate(config, output, **more):
    with mock.patch("qg_root.report.figures.plots", return_value=[]):
        return qg_root.calibrate_job(config | more | {"output": output})


def factors(results, key="scale_factors"):
    return {(f["working_point"], f["flavour"]): f for f in results[key]["bins"][0]["factors"]}


def efficiency(name, flavour, cut):
    jets = files.jets(name=name)
    jets = jets[(jets.jet_flavour == 21) == (flavour == "gluon")]
    return ak.mean(1 / np.sqrt(ak.num(jets.part)) > cut)


@pytest.fixture(scope="module")
def nano(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nano")
    return {
        "input": write(folder, "herwig", lambda jets: plain_nano(jets, labels=False)),
        "simulation": write(folder, "pythia", lambda jets: plain_nano(jets, labels=True)),
        "calibrate": {"tagger": "Jet_qgl", "cuts": {"loose": 0.15, "no": 0.17}},
    }


@pytest.fixture(scope="module")
def done(nano, tmp_path_factory):
    folder = tmp_path_factory.mktemp("done")
    look = {"figures": {"style": "ATLAS", "label": "50% $ & more"}, "output": "out"}
    settings = {"calibrate": nano["calibrate"] | {"label": r"$\input{x}$ & $N^{-1/2}$"}}
    said = jobs.succeeds("calibrate", jobs.save_config(folder / "c.yaml", nano | look | settings))
    return folder / "out", said


def test_plain_nanoaod_gives_the_true_factors(done):
    out, said = done
    exported = correctionlib.CorrectionSet.from_file(str(out / "scale_factors.json"))
    for (name, flavour), found in factors(Results.load(out)).items():
        data, simulation = (efficiency(x, flavour, found["cut"]) for x in ("herwig", "pythia"))
        assert found["simulation"] == pytest.approx(simulation, abs=2e-3)
        nominal, up, down, stat = (
            exported["qg_scaleFactor"].evaluate(variation, name, flavour, 520.0, 1.0)
            for variation in ("nominal", "up", "down", "stat_data_up")
        )
        assert nominal == pytest.approx(data / simulation, rel=0.03 if flavour == "quark" else 0.1)
        assert down < nominal < stat < up
        assert exported["qg_cut"].evaluate(name, 520.0, 1.0) == found["cut"]
    outside = [
        exported["qg_scaleFactor"].evaluate(v, "no", "gluon", 99.0, 1.0)
        for v in ("down", "nominal", "up")
    ]
    assert outside == [0, 1, 2]
    assert [exported["qg_isMeasured"].evaluate(pt, 1.0) for pt in (99.0, 520.0)] == [0, 1]
    assert "no second result from label-free fractions" in said
    figures = {path.stem for path in out.glob("figures/*")}
    assert figures == {"scale_factors", "before_and_after", "shape_weights"}


@pytest.mark.parametrize("flavour", ["quark", "gluon"])
def test_shape_weights_turn_the_simulation_into_the_data(done, flavour):
    exported = correctionlib.CorrectionSet.from_file(str(done[0] / "scale_factors.json"))
    data, simulation = (
        files.flat(1 / np.sqrt(ak.num(jets.part[(jets.jet_flavour == 21) == (flavour == "gluon")])))
        for jets in (files.jets(name="herwig"), files.jets())
    )
    for variation in ("up", "fractions_down", "nominal"):
        weight = exported["qg_shapeWeight"].evaluate(
            variation, flavour, 520.0, 1.0, simulation.astype("f4")
        )
        assert weight.mean() == pytest.approx(1, abs=2e-3)
    left = np.average(simulation, weights=weight) - data.mean()
    assert abs(left) < 0.25 * abs(simulation.mean() - data.mean())


def test_tables_hold_the_results_and_hepdata_accepts_them(done):
    out, known = done[0], factors(Results.load(done[0]))
    with (out / "tables" / "scale_factors.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(known)
    for row in rows:
        own = known[row["working_point"], row["flavour"]]
        assert float(row["scale_factor"]) == pytest.approx(own["value"])
        assert float(row["scale_factor_error_up"]) == pytest.approx(own["error"])
    latex = (out / "tables" / "shape_weights.tex").read_text()
    assert r"\$\textbackslash{}input\{x\}\$ \& $N^{-1/2}$" in latex
    subprocess.run(["hepdata-validate", "-d", out / "hepdata"], check=True)


def test_a_second_job_replaces_all_outputs_even_without_the_manifest(nano, done, tmp_path):
    out = shutil.copytree(done[0], tmp_path / "out", ignore=shutil.ignore_patterns(".qg_root"))
    results = calibrate(nano, out, calibrate={"tagger": "2 * Jet_qgl"})
    assert results["scale_factors"]["working_points"] == ["50", "60", "70", "80"]
    for name in ("50", "80"):  # jets that tie at a cut fail it
        assert -0.04 < factors(results)[name, "quark"]["simulation"] - int(name) / 100 <= 0


def test_simulation_against_itself_gives_one(nano, tmp_path):
    weighted = nano["simulation"] | {"weight": "Jet_mass"}
    results = calibrate(nano, tmp_path, input=weighted, simulation=weighted)
    assert [f["value"] for f in factors(results).values()] == pytest.approx([1] * 4)
    for shape in results["scale_factors"]["bins"][0]["shapes"]:
        np.testing.assert_allclose(shape["values"], 1, atol=1e-6)


def test_the_simulation_is_matched_to_the_datas_spectrum(nano, tmp_path):
    sloped = nano["simulation"] | {"weight": "exp((Jet_pt - 525) / 25)"}
    tagger = {"tagger": "Jet_qgl + (Jet_pt - 525) / 1000", "cuts": {"a": 0.16}}
    results = calibrate(nano, tmp_path, input=sloped, calibrate=tagger)
    assert [f["value"] for f in factors(results).values()] == pytest.approx([1, 1], abs=0.05)


def test_fractions_that_the_simulation_has_wrong_can_be_stated(nano, done, tmp_path):
    wrong = write(tmp_path, "pythia", lambda jets: plain_nano(jets, labels=True), gluons=0.9)
    stated = [
        {"sample": k, "value": x, "error": 0.01} for k, x in zip(SAMPLES, (0.8, 0.2), strict=True)
    ]
    simulation = wrong | {"alternatives": {"right": nano["simulation"]}}
    unaware = factors(calibrate(nano, tmp_path / "a", simulation=simulation))["no", "gluon"]
    told = calibrate(
        nano, tmp_path / "b", simulation=wrong, calibrate=nano["calibrate"] | {"fractions": stated}
    )
    right = factors(Results.load(done[0]))["no", "gluon"]["value"]
    assert unaware["value"] > 1.15 * right
    assert unaware["value"] + unaware["shifts"]["right_up"] == pytest.approx(right, rel=0.05)
    assert factors(told)["no", "gluon"]["value"] == pytest.approx(right, rel=0.05)


def test_a_variation_is_the_job_with_that_weight(nano, tmp_path):
    factor = {"up": "1 + Jet_mass / 50", "down": "1 / (1 + Jet_mass / 50)"}
    simulation = nano["simulation"] | {"variations": {"mass": {"weight_factor": factor}}}
    varied = factors(calibrate(nano, tmp_path / "a", simulation=simulation))
    direct = factors(
        calibrate(nano, tmp_path / "b", simulation=nano["simulation"] | {"weight": factor["up"]})
    )
    for key, own in varied.items():
        assert own["value"] + own["shifts"]["mass_up"] == pytest.approx(direct[key]["value"])
        assert abs(own["shifts"]["mass_up"]) > 0.01


def test_our_tagger_is_one_for_both_and_gives_a_second_result(tmp_path):
    config = {
        key: write(tmp_path, name, files.pfnano)
        for key, name in (("input", "herwig"), ("simulation", "pythia"))
    }
    results = calibrate(config, tmp_path / "out", softdrop=jobs.USUAL)
    data, simulation = (
        qg_root.read_with_friends(own["samples"].values(), tmp_path / "out", ["Jet_partonFlavour"])
        for own in config.values()
    )
    for key, found in factors(results).items():
        top, bottom = (
            ak.mean(x.qg_llr[(x.Jet_partonFlavour == 21) == (key[1] == "gluon")] > found["cut"])
            for x in (data, simulation)
        )
        assert found["value"] == pytest.approx(top / bottom, rel=0.03 if key[1] == "quark" else 0.1)
        second = factors(results, "label_free_scale_factors")[key]
        assert abs(second["value"] - top / bottom) < 2 * second["error"]
    assert factors(results)["60", "quark"]["simulation"] == pytest.approx(0.6, abs=2e-3)
    assert (tmp_path / "out" / "scale_factors_label_free.json").exists()

    expression = calibrate(config, tmp_path / "out", calibrate={"tagger": "-Jet_mass"})
    (bin,) = expression["label_free_scale_factors"]["bins"]
    assert [own["gluon_fraction"] for own in bin["samples"]] == pytest.approx([0.8, 0.2], abs=0.04)
    assert not (tmp_path / "out" / "model.json").exists()


def test_a_bin_is_refused_with_its_reason_and_the_others_stay(nano, tmp_path):
    results = calibrate(nano, tmp_path, bins={"pt": [500, 549.9, 550]})
    first, second = results["scale_factors"]["bins"]
    assert first["factors"]
    assert "fewer than two samples" in second["problem"]
    assert "549.9–550 GeV, |y| < 1.7: there are no scale factors" in repr(results)


def test_what_cannot_be_calibrated(nano, tmp_path):
    many, few = nano["simulation"]["samples"].values()
    halves = {
        k: {"files": many, "selection": {"events": f"event % 2 == {i}"}}
        for i, k in enumerate(SAMPLES)
    }
    for change, words in [
        ({"simulation": None}, "add simulation.samples"),
        ({"input": {"files": many}}, "two samples of different gluon fractions"),
        ({"simulation": {"samples": {"many": many, "other": few}}}, "exactly these: many, few"),
        ({"simulation": nano["input"]}, "many.root: is simulation but has no truth labels"),
        ({"simulation": {"samples": halves}}, "no bin has scale factors.*too alike"),
        ({"calibrate": {"tagger": "-Jet_qgl"}}, "larger for gluons"),
        ({"calibrate": {"tagger": "Jet_qgI"}}, "Did you mean Jet_qgl"),
        ({"calibrate": {}}, "holds no jet constituents"),
    ]:
        with pytest.raises(UserError, match=words):
            calibrate(nano, tmp_path, **change)
    assert not files.snapshot(tmp_path)
