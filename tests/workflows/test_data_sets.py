"""Weights, groups, selections and variations, against the same done by hand."""

import awkward as ak
import numpy as np
import pytest
import uproot
from hypothesis import given, settings
from hypothesis import strategies as st
from support import files, jobs

import qg_root
from qg_root import UserError

ONE_BIN = {"bins": {"pt": [0, 1000], "abs_y": [0, 5]}}


def nano(path, jets, generated=None, **columns):
    """With a Runs tree of two runs, if the `generated` weight is given."""
    branches = files.pfnano(jets)
    branches |= {k: np.resize(x, len(branches["event"])) for k, x in columns.items()}
    files.write(path, branches, "Events")
    if generated:
        with uproot.update(path) as file:
            file.mktree("Runs", {"genEventSumw": float}).extend(
                {"genEventSumw": np.array([0.25, 0.75]) * generated}
            )
    return path


def sums(output, samples, input=None, **more):
    results = jobs.count(None, output, {"samples": samples} | (input or {}), **ONE_BIN | more)
    return [sample["sum_w"] for sample in results["bins"][0]["samples"]], results


@pytest.fixture(scope="module")
def sliced(tmp_path_factory):
    """Files of 300 jets in 201 events."""
    folder = tmp_path_factory.mktemp("sliced")
    columns = {
        "a1": {"generated": 1000, "genWeight": 2.0},
        "a2": {"generated": 3000, "genWeight": 2.0},
        "b": {"genWeight": 5.0},
        "data": {"prescale": 3, "trigger": [True, False]},
    }
    return {
        name: nano(folder / f"{name}.root", files.jets(300 * (i + 1), 300 * i), **own)
        for i, (name, own) in enumerate(columns.items())
    }


def test_slices_get_their_cross_section_over_their_summed_weights(sliced, tmp_path):
    groups = {
        "a": {"files": [sliced["a1"], sliced["a2"]], "cross_section_pb": 40},
        "b": {"files": sliced["b"], "cross_section_pb": 7},
    }
    found, results = sums(tmp_path, {"mc": {"groups": groups}})
    assert found == pytest.approx([600 * 2 * 40 / 4000 + 300 * 5 * 7 / (201 * 5)])
    assert "summed weights of 4000 (from the Runs trees)" in repr(results)
    assert "summed weights of 1005 (from the stored events" in repr(results)
    groups["b"] |= {"sum_weights": 70, "weight": "genWeight / 2"}
    found, results = sums(tmp_path, {"mc": {"groups": groups, "luminosity_ifb": 0.002}})
    assert found == pytest.approx([2 * (600 * 2 * 40 / 4000 + 300 * 2.5 * 7 / 70)])
    assert results["chunks"]["reused"] == 3


def test_a_background_is_subtracted_from_triggered_and_prescaled_data(sliced, tmp_path):
    groups = {
        "data": {"files": sliced["data"], "weight": "prescale", "selection": {"events": "trigger"}},
        "top": {"files": sliced["a1"], "cross_section_pb": 0.1, "subtract": True},
    }
    samples = {
        "z": {"groups": groups, "luminosity_ifb": 2},
        "other": {"files": sliced["b"], "weight": None},
    }
    assert sums(tmp_path, samples)[0] == pytest.approx([150 * 3 - 300 * 2 * 200 / 1000, 300])


def test_subtraction_restores_the_gluon_fraction(tmp_path):
    jets = files.jets()
    quarks = jets[8000:][jets.jet_flavour[8000:] != 21]
    data = ak.concatenate([jets[:8000], quarks[:2000]])[
        ["event", "jet_pt", "jet_eta", "jet_mass", "part"]
    ]
    background = {"files": files.write(tmp_path / "mc.root", quarks[2000:6000]), "weight": 0.5}
    sample = {
        "files": files.write(tmp_path / "data.root", data),
        "groups": {"top": background | {"subtract": True}},
    }
    (found,) = jobs.run(None, tmp_path / "out", {"samples": {"z": sample}}, softdrop=jobs.USUAL)[
        "samples"
    ]
    assert found["gluon_fraction"]["value"] == pytest.approx(0.5, abs=0.04)
    assert found["validation"] is None


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ({"cross_section_pb": 1}, {}, "give it one too"),
        ({}, {"cross_section_pb": 1, "subtract": True}, "give the sample its luminosity_ifb"),
        ({}, {"subtract": True}, "give its cross_section_pb, or a weight"),
        (
            {"cross_section_pb": 1},
            {"cross_section_pb": 1, "weight": 2},
            "multiply the weight by genWeight",
        ),
        ({}, {"weight": 100, "subtract": True}, "more is subtracted than there is"),
        ({}, {"sum_weights": 3}, "sum_weights divides cross_section_pb"),
    ],
)
def test_scales_that_mean_nothing(sliced, tmp_path, first, second, words):
    groups = {"one": {"files": sliced["a1"]} | first, "two": {"files": sliced["b"]} | second}
    with pytest.raises(UserError, match=words):
        jobs.run(None, tmp_path, {"samples": {"s": {"groups": groups}}}, softdrop=jobs.USUAL)


def test_a_skipped_file_leaves_the_cross_section_whole(sliced, tmp_path):
    group = {"files": [sliced["a1"], tmp_path / "gone.root"], "cross_section_pb": 40}
    assert sums(tmp_path, {"s": group}, {"skip_bad_files": True})[0] == pytest.approx(
        [600 * 40 / 1000]
    )
    with pytest.raises(UserError, match=r"gone.root: is at fault.*sum_weights"):
        sums(tmp_path, {"s": group | {"sum_weights": 4000}}, {"skip_bad_files": True})


@settings(max_examples=12)
@given(
    st.sampled_from([None, 2, 3]), st.sampled_from([None, "forward", "central"]), st.floats(0.3, 2)
)
def test_leading_and_dijet(sliced, tmp_path_factory, leading, dijet, abs_eta):
    output, cuts = tmp_path_factory.getbasetemp() / "leading", {"abs_eta": [0, abs_eta]}
    jobs.count(
        sliced["a1"],
        output,
        selection=cuts | {"leading": leading or (None if dijet else 1), "dijet": dijet},
    )
    for jets, status in zip(
        files.events(files.jets(300)).tolist(), files.friend(output).qg_status.tolist(), strict=True
    ):
        kept = [i for i, jet in enumerate(jets) if abs(jet["jet_eta"]) < abs_eta]
        kept = sorted(kept, key=lambda i: -jets[i]["jet_pt"])[: leading or (2 if dijet else 1)]
        if dijet:
            pair = sorted(kept[:2], key=lambda i: abs(jets[i]["jet_eta"]))
            kept = [pair[dijet == "forward"]] if len(pair) == 2 else []
        assert status == [0 if i in kept else 2 for i in range(len(jets))]


def test_forward_and_central_jets_make_two_samples_of_one_file(sliced, tmp_path):
    samples = {k: {"files": sliced["b"], "selection": {"dijet": k}} for k in ("forward", "central")}
    assert sums(tmp_path, samples)[0] == [100 * 5] * 2
    with pytest.raises(UserError, match="each entry is one jet"):
        jobs.count("embedded://herwig", tmp_path / "other", selection={"leading": 2})


def test_a_varied_pt_acts_as_a_file_that_has_it(tmp_path):
    jets, cuts = (
        files.jets(2000),
        {"pt": [505, 545], "jets": "Jet_mass < Jet_pt / 12", "leading": 1},
    )
    more = {"selection": cuts, "bins": {"pt": [500, 520, 560], "abs_y": [0, 5]}}
    scale = "(1 + Jet_eta / 50)"
    variations = {
        "jes": {
            "pt": {"up": f"Jet_pt * {scale}", "down": "Jet_pt"},
            "weight_factor": {"up": 1, "down": 2},
        }
    }
    path = nano(tmp_path / "a.root", jets)
    jobs.count(path, tmp_path / "varied", **more)
    assert (
        jobs.count(path, tmp_path / "varied", {"variations": variations}, **more)["chunks"][
            "reused"
        ]
        == 1
    )
    shifted = ak.with_field(jets, jets.jet_pt * (1 + jets.jet_eta / 50), "jet_pt")
    jobs.count(
        nano(tmp_path / "b.root", shifted), tmp_path / "direct", {"keep_partial_jets": True}, **more
    )
    with (
        uproot.open(tmp_path / "varied/histograms.root") as varied,
        uproot.open(tmp_path / "direct/histograms.root") as direct,
    ):
        for name in ("nSD_bin0", "nSD_bin1"):
            up, nominal = (
                np.trim_zeros(varied[name + suffix].values(), "b") for suffix in ("_jes_up", "")
            )
            np.testing.assert_array_equal(up, direct[name].values())
            np.testing.assert_array_equal(varied[f"{name}_jes_down"].values(), 2 * nominal)
            assert up.sum() != nominal.sum()
    with pytest.raises(UserError, match=r"jes_up makes a typical jet's pT .* not a factor"):
        jobs.count(
            path, tmp_path / "bad", {"variations": {"jes": {"pt": {"up": 1.03, "down": 0.97}}}}
        )


def test_a_variation_reaches_fractions_and_shapes(tmp_path):
    factor = {way: f"jet_flavour == 21 ? {x} : 1." for way, x in (("up", 1.5), ("down", 1 / 1.5))}
    path, variations = (
        files.write(tmp_path / "a.root", files.jets(8000)),
        {"more": {"weight_factor": factor}},
    )
    results = jobs.run(
        path,
        tmp_path / "out",
        {"variations": variations},
        softdrop=jobs.USUAL,
        distributions="qg_nSD",
    )
    (sample,) = results["bins"][0]["samples"]
    assert sample["fraction_shifts"] == pytest.approx(
        {"more_up": 0.1, "more_down": -0.1}, abs=0.015
    )
    fraction = sample["gluon_fraction"]
    assert fraction["sources"]["more"] == pytest.approx(0.1, abs=0.015)
    assert fraction["high"] - fraction["low"] > 0.2
    # More gluons leave the gluons' own shape as it was.
    assert 0 < max(results["distributions"]["qg_nSD"][0]["gluon"]["sources"]["more"]) < 0.003


def test_a_model_keeps_a_groups_selection_and_none_of_its_weights(sliced, tmp_path):
    group = {"files": sliced["data"], "weight": "prescale", "selection": {"events": "trigger"}}
    jobs.run(
        None, tmp_path / "out", {"samples": {"z": {"groups": {"data": group}}}}, softdrop=jobs.USUAL
    )
    assert "prescale" not in (tmp_path / "out" / "model.json").read_text()
    qg_root.apply_model(tmp_path / "out", sliced["data"], tmp_path / "again")
    assert files.same_tags(files.friend(tmp_path / "out"), files.friend(tmp_path / "again"))
