"""Commands with their full reports."""

import re

import awkward as ak
import numpy as np
import pytest
from support import files, jobs

import qg_root
from qg_root.report.page import write_report
from qg_root.studies import run_study
from qg_root.studies.compare import compare_runs

TAGGER = {"fractions", "class_shapes", "lund_plane", "tagger_fit"}
BLIND = TAGGER | {"fit", "scan", "corner", "predictive"}
LABELLED = {"reliability", "themes_and_truth", "performance"}


def figures(folder):
    """Their names, having checked that the page shows each and needs no other file."""
    page = (folder / "report.html").read_text()
    names = {path.stem for path in (folder / "figures").glob("*.pdf")}
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * len(names)
    assert not re.search(r"\b(nan|None)\b", re.sub(r'src="[^"]*"', "", page))
    return names


def test_a_run_without_labels_and_with_awkward_text(tmp_path):
    folder = tmp_path / "données [1] <b>&"
    files.write(folder / "a'b\".root", ak.without_field(files.jets(5000), "jet_flavour"))
    (folder / "c.yaml").write_text(jobs.succeeds("init", "*.root", cwd=folder))
    jobs.python(
        "import runpy; runpy.run_module('qg_root.run', run_name='__main__')", folder / "c.yaml"
    )
    (output,) = (folder / "out").iterdir()
    assert figures(output) == BLIND
    page = (output / "report.html").read_text()
    assert "<b>" not in page
    assert page.index("The gluon fraction is") < page.index("<img") < page.index("Provenance")
    assert not re.search("AUC|Truth|Accuracy", re.sub(r'src="[^"]*"', "", page))


def test_a_binned_run_on_two_samples(two_samples, tmp_path):
    write_report(qg_root.Results.load(two_samples / "out").content, tmp_path)
    assert figures(tmp_path) == BLIND | LABELLED | {"mixture_trends", "distributions"}


def test_a_run_that_tags_nothing(tmp_path):
    path = files.write(tmp_path / "few.root", files.jets(8))
    qg_root.run_job(jobs.settings(path, tmp_path, {"radius": 0.4}))
    assert figures(tmp_path) == {"fit", "scan"}
    assert "widen the bin or add events" in (tmp_path / "report.html").read_text()


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    output = tmp_path_factory.mktemp("paper")
    jets = files.jets()
    # A tenth of the quarks pass for charm.
    flavour = ak.where((jets.jet_flavour != 21) & (jets.event % 10 == 0), 4, jets.jet_flavour)
    path = files.write(output / "jets.root", ak.with_field(jets, flavour, "jet_flavour"))
    results = run_study("paper", jobs.settings(path, output, softdrop=jobs.USUAL))
    return results["bins"][0], output / "paper"


def test_the_papers_figures(paper):
    studies = {"scan_choices", "scan_agreement", "smeared", "smearing", "imbalance", "themes"}
    mixture = {"fit", "themes_and_truth", "performance", "scan", "corner", "predictive"}
    assert figures(paper[1]) == studies | mixture


def test_the_lowest_kl_is_a_coin_flip_and_the_largest_gain_is_not(paper):
    scan = paper[0]["scan"]
    assert scan["points"][scan["lowest_kl"]]["accuracy"] < 0.6
    assert scan["points"][scan["chosen"]]["accuracy"] > 0.7
    assert scan["agreement"]["gain"] > 0.6


def test_smearing_moves_the_best_point(paper):
    rows = paper[0]["smearing"]["scales"]
    np.testing.assert_allclose(
        [r["fixed"]["accuracy"] for r in rows], [0.71, 0.68, 0.61, 0.51], atol=0.03
    )
    assert all(row["chosen_again"]["accuracy"] > 0.68 for row in rows)


def test_only_the_calibrated_fraction_follows_the_truth(paper):
    rows = paper[0]["imbalance"]["fractions"]
    np.testing.assert_allclose(
        [rows[i]["poisson"]["value"] for i in (0, 2, 5, 8)], [0.47, 0.51, 0.67, 0.85], atol=0.04
    )
    for row in rows:
        assert row["calibrated"]["low_95"] <= row["true"] <= row["calibrated"]["high_95"]
        assert row["calibrated"]["value"] == pytest.approx(row["true"], abs=0.06)
    for row in rows[2:9]:
        assert row["calibrated"]["accuracy"] > row["majority"]
    flavours = paper[0]["imbalance"]["heavy_flavour"]["flavours"]
    assert flavours["c"]["share"] == pytest.approx(0.05, abs=0.01)


def test_a_study_that_needs_labels_says_so(tmp_path):
    path = files.write(tmp_path / "data.root", ak.without_field(files.jets(99), "jet_flavour"))
    with pytest.raises(qg_root.UserError, match=r"data.root: has no truth labels"):
        run_study("imbalance", jobs.settings(path, tmp_path))


@pytest.mark.parametrize("command", ["scan", "study smearing", "study bayes", "study themes"])
def test_other_studies_need_no_labels(tmp_path, command):
    path = files.write(tmp_path / "data.root", ak.without_field(files.jets(2000), "jet_flavour"))
    jobs.succeeds(
        *command.split(), jobs.save_config(tmp_path / "c.yaml", jobs.settings(path, "out"))
    )
    name = command.split()[-1]
    assert {"bayes": "corner"}.get(name, name) in figures(tmp_path / "out" / name)


def test_comparing_runs(demo, tmp_path):
    def p_value(other, **settings):
        jobs.run(other, tmp_path / "other", fit={"tagger": "poisson"}, **settings)
        return compare_runs(demo, tmp_path / "other", tmp_path)["bins"][0]["comparison"]["p_value"]

    assert p_value("embedded://pythia", softdrop={"z_cut": 0.01}, seed=2) > 0.05
    assert p_value("embedded://herwig") < 1e-6
    assert figures(tmp_path / "compare") == {"corner_0", "predictive_0"}
    with pytest.raises(qg_root.UserError, match="share no bin"):
        p_value("embedded://herwig", softdrop={"z_cut": 0.0077})
