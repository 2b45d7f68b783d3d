"""Damaged and mixed input gives the right result, or an error that names the file."""

import re
import shutil

import awkward as ak
import numpy as np
import pytest
import uproot
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import files, jobs
from support.reference import fjcontrib

from qg_root import UserError


@pytest.fixture
def good(tmp_path):
    return files.write(tmp_path / "good.root", files.jets(3000))


def corrupt_last_basket(path, branch="part_pt"):
    with uproot.open(path) as file:
        seek = file["tree"][branch].member("fBasketSeek")[2]
    content = bytearray(path.read_bytes())
    content[seek + 500 : seek + 520] = bytes(20)
    path.write_bytes(content)


def with_value(jets, field, entry, value):
    column = jets.part[field].tolist()
    column[entry][3] = value
    return ak.with_field(jets, column, ("part", field))


def damage(kind, good, bad):
    shutil.copy(good, bad)
    match kind:
        case "missing":
            bad.unlink()
        case "empty":
            bad.write_bytes(b"")
        case "text":
            bad.write_text("not a ROOT file\n" * 100)
        case "truncated":
            bad.write_bytes(good.read_bytes()[:-200_000])
        case "no tree":
            bad.unlink()
            with uproot.recreate(bad) as file:
                file["histogram"] = np.histogram([1.0])
        case "corrupt basket":
            corrupt_last_basket(bad)
        case "corrupt event number":
            corrupt_last_basket(bad, "event")
        case "missing branch":
            jets = files.jets(100)
            renamed = ak.with_field(jets, jets.part.eta, ("part", "etta"))
            files.write(bad, ak.without_field(renamed, ("part", "eta")))
        case "NaN":
            files.write(bad, with_value(files.jets(1000), "eta", 700, np.nan))
        case "infinite":
            files.write(bad, with_value(files.jets(1000), "pt", 5, np.inf))


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("missing", "no such file"),
        ("empty", "cannot open"),
        ("text", "cannot open"),
        ("truncated", "truncated"),
        ("no tree", "no TTree"),
        ("corrupt basket", "damaged"),
        ("corrupt event number", "damaged"),
        ("missing branch", "'part_eta' is missing. Did you mean part_etta"),
        ("NaN", "entry 700: .*NaN"),
        ("infinite", "entry 5: .*infinite"),
    ],
)
def test_a_bad_file_among_good_ones(tmp_path, good, kind, words):
    bad, out = tmp_path / "bad.root", tmp_path / "out"
    damage(kind, good, bad)
    listed = [good, bad, files.write(tmp_path / "last.root", files.jets(50, 10))]
    jobs.count(good, out)
    before = files.snapshot(out)

    config = jobs.save_config(tmp_path / "config.yaml", jobs.settings(listed, out))
    assert re.match(f"{bad}: .*{words}", jobs.refused("count", config))
    assert files.snapshot(out) == before

    results = jobs.count(listed, out, {"skip_bad_files": True})
    assert [skipped["path"] for skipped in results["skipped"]] == [str(bad)]
    assert results["jets"]["total"] == 3040
    assert not (out / "friends" / "bad.root").exists()


@pytest.mark.parametrize("saved", ["tree.AutoSave()", 'tree.AutoSave("SaveSelf")', "file.Write()"])
def test_a_file_that_was_never_closed(tmp_path, good, saved):
    jobs.python(
        f"""
import os, sys, ROOT
source = ROOT.TFile(sys.argv[1])
file = ROOT.TFile(sys.argv[2], "RECREATE")
tree = source["tree"].CloneTree(1000)
{saved}
tree.CopyEntries(source["tree"])
os._exit(0)""",
        good,
        tmp_path / "open.root",
    )
    with pytest.raises(UserError, match=r"open.root: .*never closed"):
        jobs.count(tmp_path / "open.root", tmp_path / "out")


def test_bytes_left_over_from_a_longer_file_are_harmless(tmp_path, good):
    good.write_bytes(good.read_bytes() * 2)
    assert jobs.count(good, tmp_path / "out")["jets"]["total"] == 3000


def test_a_file_that_was_updated_in_place_is_healthy(tmp_path, good):
    import ROOT

    rng = np.random.default_rng(1)
    for step in range(20):
        with ROOT.TFile(str(good), "UPDATE") as file:
            if step % 3 == 2:
                file.Delete("note;*")
            else:
                file.WriteObject(ROOT.TNamed("note", rng.bytes(step**3).hex()), "note")
        assert jobs.count(good, tmp_path / "out")["jets"]["total"] == 3000


def test_a_damaged_counter_is_not_needed(tmp_path, good):
    corrupt_last_basket(good, "npart")
    assert np.array_equal(jobs.nsd(good, tmp_path), fjcontrib(files.jets(3000).part))


@settings(max_examples=25)
@example(19, 64)  # in the version
@example(1, 64)  # in the flag that says what follows
@example(5, 64)  # in where the content ends
@given(st.integers(1, 19), st.sampled_from([1, 64, 128]))
def test_a_flipped_bit_in_a_baskets_header(tmp_path_factory, back, bit):
    """Unlike the content, the header has no checksum. Its last 19 bytes hold sizes and counts."""
    folder, jets = tmp_path_factory.mktemp("header"), files.jets(60)
    path = files.write(folder / "jets.root", jets, basket=20)
    with uproot.open(path) as file:
        key = file["tree"]["part_eta"].basket_key(1)
    content = bytearray(path.read_bytes())
    content[key.fSeekKey + key.fKeylen - back] ^= bit
    path.write_bytes(content)
    try:
        outcome = jobs.nsd(path, folder).tolist()
    except UserError as error:
        outcome = "jets.root" in str(error) and "copy it again" in str(error)
    assert outcome in (True, fjcontrib(jets.part).tolist())


def test_a_glob_that_matches_nothing(tmp_path, good):
    with pytest.raises(UserError, match=r"none_\*.root: matches no file"):
        jobs.count([good, tmp_path / "none_*.root"], tmp_path / "out")


def test_types_may_change_between_files(tmp_path, good):
    jets = files.jets(3000)
    other = ak.with_field(jets, ak.values_astype(jets.part, np.float64), "part")
    other = ak.with_field(other, ak.values_astype(jets.jet_flavour, np.int16), "jet_flavour")
    results = jobs.run(
        [good, files.write(tmp_path / "other.root", other)], tmp_path / "out", softdrop=jobs.USUAL
    )
    nsd = files.friend(tmp_path / "out", "other.root").qg_nSD
    np.testing.assert_array_equal(nsd, fjcontrib(jets.part))
    true = results["samples"][0]["validation"]["gluon_fraction"]
    assert true == pytest.approx(np.mean(jets.jet_flavour == 21))


def test_a_missing_file_after_an_rntuple(tmp_path):
    jets = files.jets(100)
    with uproot.recreate(tmp_path / "first.root") as file:
        file.mkrntuple("tree", {f"part_{key}": jets.part[key] for key in files.MOMENTUM})
    assert jobs.count(tmp_path / "first.root", tmp_path / "out")["jets"]["total"] == 100
    with pytest.raises(UserError, match=r"second.root: there is no such file"):
        jobs.count([tmp_path / "first.root", tmp_path / "second.root"], tmp_path / "out")


@pytest.mark.parametrize(
    ("column", "value"), [("pFCandsIdx", 9999), ("pFCandsIdx", -2), ("jetIdx", 7)]
)
def test_an_index_out_of_range(tmp_path, column, value):
    branches = files.pfnano(files.jets(100))
    indices = branches["JetPFCands"][column].tolist()
    indices[4][0] = value
    branches["JetPFCands"] = ak.with_field(branches["JetPFCands"], indices, column)
    path = files.write(tmp_path / "nano.root", branches, "Events")
    with pytest.raises(
        UserError, match=f"nano.root: entry 4: 'JetPFCands_{column}' .*out of range"
    ):
        jobs.count(path, tmp_path / "out")


def test_bad_jets_can_be_marked_instead(tmp_path):
    jets = files.jets(100)
    path = files.write(tmp_path / "bad.root", with_value(jets, "phi", 7, np.nan))
    assert jobs.count(path, tmp_path / "out", {"skip_bad_jets": True})["jets"]["bad_jet"] == 1
    found, expected = files.friend(tmp_path / "out"), fjcontrib(jets.part)
    expected[7] = -1
    np.testing.assert_array_equal(found.qg_nSD, expected)
    assert found.qg_status[7] == 5


def test_one_file_listed_twice(tmp_path, good):
    (tmp_path / "link.root").symlink_to(good)
    for listed in ([good, good], [good, tmp_path / "g*.root"], [good, tmp_path / "link.root"]):
        with pytest.raises(UserError, match=r"\.root: is listed twice"):
            jobs.count(listed, tmp_path / "out")
    with pytest.raises(UserError, match="listed twice, in two samples"):
        jobs.count(None, tmp_path / "out", {"samples": {"a": good, "b": good}})


def test_inputs_that_share_a_name(tmp_path):
    parts = {"a": files.jets(100), "b": files.jets(300, 100)}
    paths = [files.write(tmp_path / key / "jets.root", jets) for key, jets in parts.items()]
    inputs = jobs.count(paths, tmp_path / "out")["inputs"]
    for source, jets in zip(inputs, parts.values(), strict=True):
        found = files.friend(tmp_path / "out", source["friend"].removeprefix("friends/"))
        np.testing.assert_array_equal(found.qg_nSD, fjcontrib(jets.part))


def test_no_job_overwrites_an_input(tmp_path, good):
    for name in ("friends/good.root", "histograms.root"):
        inside = tmp_path / "out" / name
        inside.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(good, inside)
        with pytest.raises(UserError, match="is an input, but this job writes"):
            jobs.count(inside, tmp_path / "out")
        assert inside.read_bytes() == good.read_bytes()
