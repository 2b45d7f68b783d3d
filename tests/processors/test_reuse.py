"""A folder that has been used before gives what a fresh one gives."""

import copy
import os
import shutil

import awkward as ak
import pytest
import uproot
from hypothesis import given, settings
from hypothesis import strategies as st
from support import files, jobs

import qg_root
from qg_root import UserError
from qg_root.processors import cache
from qg_root.schema import config

COLUMNS = {
    "link": "table",
    "jet_index": "JetPFCands_jetIdx",
    "constituent_index": "JetPFCands_pFCandsIdx",
    "constituents": {"pt": "PFCands_pt", "y": "PFCands_eta", "phi": "PFCands_phi"},
    "jets": {"pt": "Jet_pt"},
}
#: Another value for each key. Most of `fit`, `scan` and `studies` do nothing to a count.
CHANGES = {
    "input.tree": "Other",
    "input.jets": "FatJet",
    "input.columns": COLUMNS,
    "input.radius": 0.5,
    "input.units": "MeV",
    "input.jet_units": "MeV",
    "input.puppi": True,
    "input.min_jet_pt": 510,
    "input.keep_partial_jets": True,
    "input.weight": "Jet_mass",
    "input.variations": {"jes": {"pt": {"up": "Jet_pt * 1.02", "down": "Jet_pt"}}},
    "input.skip_bad_files": True,
    "input.skip_bad_jets": False,
    "input.files": "b.root",
    "input.samples": {"x": "b.root", "y": {"files": "a.root", "selection": {"pt": [0, 520]}}},
    "softdrop.z_cut": 0.02,
    "softdrop.beta": -0.5,
    "softdrop.theta_cut": 0.1,
    "selection.pt": [510, 600],
    "selection.abs_eta": [0, 1],
    "selection.abs_y": [0.5, 2],
    "selection.jets": "Jet_mass > 30",
    "selection.events": "nJet > 1",
    "selection.leading": 2,
    "selection.dijet": "forward",
    "constituents.min_pt": 3,
    "constituents.charged_only": True,
    "smearing": 2,
    "bins.pt": [500, 520, 550],
    "bins.abs_y": [0, 1, 2],
    "fit.test_fraction": 0.5,
    "distributions": ["Jet_mass"],
    "seed": 5,
    "engine": "fastjet",
    "threads": 2,
}
BASE = {
    "input": {"files": "a.root", "units": "GeV", "jet_units": "GeV", "skip_bad_jets": True},
    "smearing": 0.5,
    "threads": 1,
}


def branches(jets):
    """With a jet that is bad and one that is incomplete, so that every key has an effect."""
    eta = jets.part.eta.tolist()
    eta[3][0] = float("nan")
    jets = ak.with_field(jets, eta, ("part", "eta"))
    jets = ak.with_field(jets, ak.where(jets.part.pt < 5, 0.5, 1), ("part", "puppiWeight"))
    found = files.pfnano(jets)
    counts = ak.num(jets.part) + (ak.local_index(jets, axis=0) == 5)
    found["Jet"] = ak.with_field(found["Jet"], files.events(counts), "nConstituents")
    return found | {"FatJet": found["Jet"], "FatJetPFCands": found["JetPFCands"]}


def write(path, start):
    with path.open("w+b") as stream, uproot.recreate(stream) as file:
        for name, first in (("Events", start), ("Other", start + 60)):
            content = {k: ak.Array(x) for k, x in branches(files.jets(first + 60, first)).items()}
            file.mktree(name, {key: x.type.content for key, x in content.items()}).extend(content)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write(folder / "a.root", 0)
    write(folder / "b.root", 200)
    return folder


def changed(*keys):
    found = copy.deepcopy(BASE)
    for key in keys:
        section, _, name = key.rpartition(".")
        (found.setdefault(section, {}) if section else found)[name] = CHANGES[key]
    if "samples" in found["input"]:
        del found["input"]["files"]
    return found


def outcome(folder, settings, output):
    """All that a count gives, or its error."""
    path = jobs.save_config(folder / "config.yaml", settings | {"output": output})
    try:
        results = qg_root.count_job(path)
    except UserError as error:
        return str(error)
    friends = {p.name: files.friend(output, p.name).tolist() for p in output.glob("friends/*")}
    with uproot.open(output / "histograms.root") as file:
        histograms = {name: own.values().sum() for name, own in file.items()}
    return (
        friends,
        histograms,
        [results[key] for key in ("bins", "jets", "inputs", "notes", "input_doubts")],
    )


def test_every_key_is_changed():
    idle = {"output", "scan", "fit", "studies", "executor", "simulation", "calibrate", "figures"}
    for key, field in config.Config.model_fields.items():
        inner = getattr(field.annotation, "model_fields", None)
        names = {f"{key}.{name}" for name in inner} if inner else {key}
        assert key in idle or key == "softdrop" or names <= set(CHANGES)


@pytest.fixture(scope="module")
def used(inputs, tmp_path_factory):
    output = tmp_path_factory.mktemp("used")
    return output, outcome(inputs, BASE, output)


@pytest.mark.parametrize("key", CHANGES)
def test_each_key(inputs, used, tmp_path, key):
    reused = shutil.copytree(used[0], tmp_path / "reused")
    fresh = outcome(inputs, changed(key), tmp_path / "fresh")
    assert outcome(inputs, changed(key), reused) == fresh
    unseen = ("min_jet_pt", "skip_bad_files", "distributions", "engine", "threads")
    assert (fresh == used[1]) == key.endswith(unseen)
    if key.startswith(("selection", "bins", "fit", "input.weight", "input.variations")):
        assert qg_root.Results.load(reused)["chunks"]["reused"] == 1


FIT_CHANGES = {
    "scan": {"z_cut": [0.005, 0.02], "beta": -0.5, "theta_cut": 0.01},
    "fit": {"tagger": "poisson", "features": "no_charge", "priors": "leading_log"},
}


def test_each_key_of_a_fit(tmp_path):
    path = files.write(tmp_path / "jets.root", files.jets(3000))

    def fitted(output, **more):
        results = jobs.run(path, tmp_path / output, **more)
        return results["model"], files.friend(tmp_path / output).tolist()

    keys = {"scan": {"z_cut": [0.007, 0.01], "beta": -1}, "fit": {}}
    seen = [fitted("reused", **keys)]
    for section, changes in FIT_CHANGES.items():
        for key, value in changes.items():
            other = keys | {section: keys[section] | {key: value}}
            seen.append(fitted(key, **other))
            assert fitted("reused", **other) == seen[-1]
            assert seen[-1] not in seen[:-1]


@settings(max_examples=10)
@given(
    st.lists(
        st.tuples(
            st.sets(st.sampled_from(list(CHANGES)), max_size=3), st.sampled_from([0, 0, 400])
        ),
        min_size=2,
        max_size=3,
    )
)
def test_any_sequence_of_changes(inputs, tmp_path_factory, steps):
    folder = shutil.copytree(inputs, tmp_path_factory.mktemp("steps") / "inputs")
    for step, (keys, start) in enumerate(steps):
        if start:  # other jets under the old name and time
            status = (folder / "a.root").stat()
            write(folder / "a.root", start + step)
            os.utime(folder / "a.root", ns=(status.st_atime_ns, status.st_mtime_ns))
        fresh = outcome(folder, changed(*keys), folder / f"fresh{step}")
        assert outcome(folder, changed(*keys), folder / "reused") == fresh


@settings(max_examples=25)
@given(st.integers(-400, 200), st.integers(1, 255))
def test_a_flipped_byte_anywhere(inputs, used, tmp_path_factory, position, flip):
    output = shutil.copytree(used[0], tmp_path_factory.mktemp("flipped") / "out")
    for path in (*output.glob(".qg_root/cache-count/*"), output / ".qg_root" / "written.json"):
        content = bytearray(path.read_bytes())
        content[position % len(content)] ^= flip
        path.write_bytes(content)
    assert outcome(inputs, BASE, output) == used[1]
    assert qg_root.Results.load(output)["chunks"]["reused"] == 0


def test_a_function_of_the_users_may_have_changed(inputs, tmp_path, root):
    root.gInterpreter.Declare("float lightest; float mass_cut() { return lightest; }")
    for text in ("Jet_mass > lightest", "Jet_mass > mass_cut()"):
        for root.lightest in (20, 40):
            fixed = BASE | {"selection": {"jets": f"Jet_mass > {root.lightest}"}}
            found = outcome(inputs, BASE | {"selection": {"jets": text}}, tmp_path / "reused")
            assert found == outcome(inputs, fixed, tmp_path / "fixed")
    body = "const auto mass = Jet_mass; if (nJet > 2) return mass > 9; return mass > TMath::E();"
    stored = []
    for _ in range(2):
        outcome(inputs, BASE | {"selection": {"jets": body}}, tmp_path / "reused")
        stored.append({p: p.stat().st_mtime_ns for p in tmp_path.glob("reused/.qg_root/cache*/*")})
    assert stored[0] == stored[1]


def test_another_build_reuses_nothing(inputs, used, tmp_path, monkeypatch):
    output = shutil.copytree(used[0], tmp_path / "out")
    libraries = shutil.copytree(cache.prefix() / "lib", tmp_path / "lib")
    monkeypatch.setattr(cache, "prefix", lambda: tmp_path)
    monkeypatch.setattr(cache, "build", cache.build.__wrapped__)
    for reused in (1, 0):
        outcome(inputs, BASE, output)
        assert qg_root.Results.load(output)["chunks"]["reused"] == reused
        with (libraries / "libqg_core.so").open("ab") as library:
            library.write(b"\0")
