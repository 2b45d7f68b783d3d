"""Selections and weights give the right jets, or stop the job and say where."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import awkward as ak
import numpy as np
import pytest
from support import files, jobs

import qg_root
from qg_root import UserError
from qg_root.processors import records


@pytest.fixture(scope="module")
def events():
    """Of 2, 0, 1 and 3 jets in turn."""
    return files.events(files.jets(300))


@pytest.fixture(scope="module")
def nano(tmp_path_factory):
    branches = files.pfnano(files.jets(300), first_event=2**60)
    return files.write(tmp_path_factory.mktemp("nano") / "nano.root", branches, "Events")


def second_pt(events):
    return ak.fill_none(ak.pad_none(events.jet_pt, 2)[:, 1], 0)


@pytest.mark.parametrize(
    ("selection", "passes"),
    [
        ({"events": "nJet > 1 && Jet_pt[1] > 520"}, lambda e: second_pt(e) > 520),
        (
            {"events": "nJet > 1", "jets": "Jet_pt >= Jet_pt[1]"},
            lambda e: (ak.num(e) > 1) & (e.jet_pt >= second_pt(e)),
        ),
        ({"events": "Jet_pt[0] > 520"}, lambda e: ak.fill_none(ak.firsts(e.jet_pt), 0) > 520),
        ({"events": "rdfentry_ < 30"}, lambda e: np.arange(len(e)) < 30),
        ({"events": "event % 2 == 1 // odd"}, lambda e: np.arange(len(e)) % 2 == 1),
        (
            {"jets": "float cut[4 / 2] = {0, 520}; auto pt = Jet_pt; return pt > cut[1];"},
            lambda e: e.jet_pt > 520,
        ),
    ],
)
def test_selections(nano, events, tmp_path, monkeypatch, selection, passes):
    monkeypatch.setattr(records, "JETS_PER_CHUNK", 70)
    jobs.count(nano, tmp_path, selection=selection)
    expected = ak.broadcast_arrays(passes(events), events.jet_pt)[0]
    assert (files.friend(tmp_path).qg_status == 0).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("key", "text", "entry", "words"),
    [
        ("events", "Jet_pt[1] > 200", 2, "the index 1 is out of range in a list of 1"),
        ("events", "Jet_pt.at(1) > 200", 2, "out-of-bounds"),
        ("events", "Reverse(Sort(2 * Jet_pt))[nJet - 2] > 0", 2, "the index -1 is out of range"),
        ("events", "Max(Jet_pt[Jet_pt > 1e4]) > 0", 0, "an empty list"),
        ("events", "Jet_pt[Jet_pt > 1e4].front() > 0", 0, "an empty list"),
        ("events", "6 / (nJet - 3) > 0", 3, "divides by an integer zero"),
        ("jets", "Take(Jet_pt, JetPFCands_pFCandsIdx) > 0", 0, "out of range"),
        ("jets", "Where(Jet_pt > 0, Jet_pt, PFCands_pt)", 0, "different lengths"),
        ("jets", "sqrt(Jet_pt - 600)", 0, "gives NaN"),
        ("jets", "PFCands_pt > 1", 0, "values for 2 jets"),
        ("weight", "log(Jet_pt - 600)", 0, "gives NaN"),
    ],
)
def test_a_fault_of_an_expression_stops_the_job(nano, tmp_path, key, text, entry, words):
    lenient = {"skip_bad_files": True, "skip_bad_jets": True}
    input, selection = ({key: text}, {}) if key == "weight" else ({}, {key: text})
    with pytest.raises(UserError) as error:
        jobs.count(nano, tmp_path, lenient | input, selection=selection)
    assert str(error.value).startswith(f"{nano}: entry {entry}: the expression '{text}'")
    assert words in str(error.value)


def test_a_sound_file_is_not_skipped_for_the_configs_fault(nano, tmp_path):
    branches = files.pfnano(files.jets(9))
    other = files.write(tmp_path / "other.root", branches | {"HLT_A": branches["event"] > 2})
    with pytest.raises(UserError, match=r"nano.root: .*HLT_A"):
        jobs.count([other, nano], tmp_path, {"skip_bad_files": True}, selection={"events": "HLT_A"})
    samples = {"a": [other, nano], "b": {"files": nano, "selection": {"pt": [520, 600]}}}
    with pytest.raises(UserError, match=r"nano.root: entry \d+: a jet belongs to two samples"):
        jobs.count(None, tmp_path, {"samples": samples, "skip_bad_files": True})


def test_expressions_are_compiled_once_and_by_the_caller(nano, tmp_path, root):
    """The expression's static variable counts the copies of it that run."""
    root.gInterpreter.Declare("namespace probe { std::atomic<int> copies; }")
    text = "static int copy = ++probe::copies; return Jet_partonFlavour == 21;"
    branches = files.pfnano(files.jets(300))
    narrow = ak.values_astype(branches["Jet"].partonFlavour, np.int16)
    branches["Jet"] = ak.with_field(branches["Jet"], narrow, "partonFlavour")
    paths = [shutil.copy(nano, tmp_path / f"{i}.root") for i in range(6)]
    paths.append(files.write(tmp_path / "narrow.root", branches, "Events"))
    declared = []

    def progress(stage, done, total):
        if stage == "Reading jets":
            declared.append(sum(hasattr(root, f"qg_compiled_{i}") for i in range(200)))

    config = jobs.settings(paths, tmp_path / "out", selection={"jets": text}, threads=4)
    results = qg_root.count_job(config, progress=progress)
    assert results["jets"]["tagged"] == 7 * ak.sum(files.jets(300).jet_flavour == 21)
    assert root.probe.copies.load() == 2
    assert len(set(declared)) == 1


def test_a_job_that_fails_leaves_another_alone(nano, tmp_path):
    path = files.write(tmp_path / "jets.root", files.jets(5000))
    paths = [shutil.copy(path, tmp_path / f"{i}.root") for i in range(8)]
    done = threading.Event()

    def keep_failing():
        while not done.is_set():
            with pytest.raises(UserError, match="out of range"):
                jobs.count(nano, tmp_path / "failing", selection={"events": "Jet_pt[1] > 200"})

    with ThreadPoolExecutor() as pool:
        failing = pool.submit(keep_failing)
        try:
            results = jobs.count(
                paths, tmp_path / "out", {"skip_bad_files": True}, engine="fastjet"
            )
        finally:
            done.set()
        failing.result()
    assert (results["skipped"], results["jets"]["tagged"]) == ([], 40_000)


def test_the_callers_root_settings_stay(nano, tmp_path, threaded_root):
    root = threaded_root
    root.gInterpreter.Declare("long error_handler() { return (long)GetErrorHandler(); }")

    def settings():
        return (
            root.GetThreadPoolSize(),
            root.error_handler(),
            root.gErrorIgnoreLevel,
            root.TH1.AddDirectoryStatus(),
            root.gDirectory.GetPath(),
            root.gROOT.GetListOfFiles().GetSize(),
            root.RooMsgService.instance().globalKillBelow(),
            root.Math.MinimizerOptions.DefaultMinimizerType(),
        )

    with root.TFile(f"{tmp_path}/mine.root", "RECREATE"):
        before = settings()
        jobs.run(
            "embedded://herwig", tmp_path / "a", softdrop=jobs.USUAL, fit={"tagger": "poisson"}
        )
        with pytest.raises(UserError):
            jobs.count(nano, tmp_path / "b", selection={"events": "Jet_pt[1] > 200"})
        assert settings() == before
