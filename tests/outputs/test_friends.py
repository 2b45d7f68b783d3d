"""Every value of a friend lies beside its jet."""

import shutil

import awkward as ak
import numpy as np
import pytest
from support import files, jobs
from support.reference import fjcontrib

import qg_root
from qg_root.native import load_pyroot
from qg_root.processors import records

MISMATCHES = "qg_event != event || qg_nSD.size() != Jet_pt.size() || Any(qg_nSD != Jet_expected)"


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    """Files of many clusters, one of them empty, that store fjcontrib's nSD beside each jet."""
    root, folder = load_pyroot(), tmp_path_factory.mktemp("friends")
    options, paths = root.RDF.RSnapshotOptions(), {}
    options.fAutoFlush = 50
    options.fApproxZippedClusterSize = 20_000
    for index, name in enumerate(("first", "empty", "last", "rntuple")):
        jets = files.jets(3000 * (index + 1), 3000 * index)
        branches = files.pfnano(jets, first_event=10_000 * index)
        expected = ak.unflatten(fjcontrib(jets.part), ak.num(branches["Jet"]))
        branches["Jet"] = ak.with_field(branches["Jet"], expected, "expected")
        source = files.write(folder / "source.root", branches, "Events")
        if name == "rntuple":
            options.fOutputFormat = root.RDF.ESnapshotOutputFormat.kRNTuple
            options.fAutoFlush = 0
        frame = root.RDataFrame("Events", str(source)).Filter(
            "false" if name == "empty" else "true"
        )
        paths[name] = f"{folder}/{name}.root"
        frame.Snapshot("Events", paths[name], "", options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "JETS_PER_CHUNK", 700)
        jobs.count(list(paths.values()), folder / "out", threads=4)
    return paths.pop("rntuple"), list(paths.values()), folder / "out"


def assert_aligned(frame, jets):
    wrong = frame.Filter(MISMATCHES).Count()
    assert frame.Sum("nJet").GetValue() == jets
    assert wrong.GetValue() == 0


def test_add_friend_on_threads(counted, threaded_root):
    _, paths, out = counted
    chain, friends = threaded_root.TChain("Events"), threaded_root.TChain("qg")
    for path in paths:
        chain.Add(path)
        friends.Add(f"{out}/friends/{path.rpartition('/')[2]}")
    chain.AddFriend(friends)
    assert_aligned(threaded_root.RDataFrame(chain), 6000)


def test_open_with_friends_in_any_order(counted, threaded_root):
    _, paths, out = counted
    assert_aligned(qg_root.open_with_friends(paths[::-1], out), 6000)


def test_an_rntuple_is_joined(counted, threaded_root):
    rntuple, paths, out = counted
    assert threaded_root.RNTupleReader.Open("Events", rntuple).GetDescriptor().GetNClusters() > 4
    assert_aligned(qg_root.open_with_friends(rntuple, out), 3000)
    with pytest.raises(qg_root.UserError, match="one file at a time"):
        qg_root.open_with_friends([rntuple, *paths], out)


def test_with_uproot(counted):
    rntuple, paths, out = counted
    jets = qg_root.read_with_friends([*paths, rntuple], out, ["event", "Jet_expected"])
    assert ak.count(jets.qg_nSD) == 9000
    assert jets.qg_nSD.tolist() == jets.Jet_expected.tolist()
    np.testing.assert_array_equal(jets.qg_event, jets.event)


@pytest.mark.parametrize("opener", ["open_with_friends", "read_with_friends"])
def test_friends_go_by_identity_and_not_by_name(counted, tmp_path, opener):
    _, paths, out = counted
    renamed = shutil.copy(paths[2], tmp_path / "first.root")
    jets = qg_root.read_with_friends(renamed, out, ["event"])
    np.testing.assert_array_equal(jets.qg_event, jets.event)
    other = files.write(tmp_path / "last.root", files.pfnano(files.jets(3000)), "Events")
    with pytest.raises(qg_root.UserError, match=r"last.root: no friend .* belongs to this file"):
        getattr(qg_root, opener)(other, out)


def test_friends_have_a_checksum(counted, root):
    with root.TFile(f"{counted[2]}/friends/first.root") as file:
        assert file["qg"].GetBranch("qg_nSD").GetCompressionAlgorithm() == 1  # ZLIB
