"""The same jets give fjcontrib's nSD however a TTree declares its branches."""

import awkward as ak
import numpy as np
import pytest
import uproot
from support import files, jobs
from support.files import MOMENTUM
from support.reference import fjcontrib

import qg_root
from qg_root.processors import records

WIDTH = 127  # the most that a signed byte counts
COUNTERS = {"I": "i4", "i": "u4", "S": "i2", "s": "u2", "B": "i1", "b": "u1", "L": "i8", "l": "u8"}


@pytest.fixture(scope="module")
def jets():
    return files.jets(200)


@pytest.fixture(autouse=True)
def several_ranges(monkeypatch):
    monkeypatch.setattr(records, "JETS_PER_CHUNK", 45)


@pytest.fixture
def write(root, tmp_path, jets):
    def write(leaf, counter="I", dtype="f4", rows=1, size="n", prepare=lambda tree: None):
        """`leaf` declares each array, whose buffer holds `rows` jets padded to WIDTH."""
        buffers = {key: np.zeros((rows, WIDTH), dtype) for key in MOMENTUM}
        count = np.zeros(1, COUNTERS[counter])
        with root.TFile(f"{tmp_path}/jets.root", "RECREATE") as file:
            tree = root.TTree("tree", "")
            prepare(tree)
            tree.Branch(size, count, f"n/{counter}")
            for kilobytes, (key, buffer) in enumerate(buffers.items(), 3):
                tree.Branch(f"part_{key}", buffer, leaf.format(key), 1000 * kilobytes)
            columns = {
                key: ak.fill_none(ak.pad_none(jets.part[key], WIDTH, clip=True), 0).to_numpy()
                for key in MOMENTUM
            }
            for start in range(0, len(jets), rows):
                count[0] = rows if rows > 1 else np.count_nonzero(columns["pt"][start])
                for key, buffer in buffers.items():
                    buffer[:] = columns[key][start : start + rows]
                tree.Fill()
            file.Write()
        return tmp_path / "jets.root"

    return write


def in_a_frame(root, *paths):
    columns = {"link": "single", "constituents": {key: f"part_{key}" for key in MOMENTUM}}
    frame = root.RDataFrame("tree", list(map(str, paths)))
    return qg_root.add_nsd(frame, columns=columns, radius=0.4).AsNumpy(["qg_nSD"])["qg_nSD"]


@pytest.mark.parametrize("counter", COUNTERS)
def test_counters_of_any_type(write, tmp_path, jets, counter, root):
    path = write("part_{}[n]/F", counter)
    np.testing.assert_array_equal(jobs.nsd(path, tmp_path), fjcontrib(jets.part))
    if counter in "Bb":
        with pytest.raises(qg_root.UserError, match="a counter of one byte"):
            in_a_frame(root, path)
    else:
        np.testing.assert_array_equal(in_a_frame(root, path), fjcontrib(jets.part))


@pytest.mark.parametrize(("leaf", "counter"), [("part_{}[n]/F", "S"), ("part_{}[127]/F", "I")])
def test_files_that_count_their_arrays_differently(write, tmp_path, jets, root, leaf, counter):
    paths = [write("part_{}[n]/F").rename(tmp_path / "first.root"), write(leaf, counter)]
    jobs.count(paths, tmp_path / "out")
    found = qg_root.read_with_friends(paths, tmp_path / "out").qg_nSD
    np.testing.assert_array_equal(found, np.tile(fjcontrib(jets.part), 2))
    with pytest.raises(Exception, match="with a counter of 4 bytes in another file"):
        in_a_frame(root, *paths)


@pytest.mark.parametrize(("leaf", "size"), [("{}[n]/F", "n"), ("part_{}[n]/F", "size")])
def test_leaves_that_are_not_named_like_their_branches(write, tmp_path, jets, root, leaf, size):
    path = write(leaf, size=size)
    np.testing.assert_array_equal(jobs.nsd(path, tmp_path), fjcontrib(jets.part))
    with pytest.raises(qg_root.UserError, match=r"jets.root: .* not named like .* qg-root count"):
        in_a_frame(root, path)


@pytest.mark.parametrize(
    ("leaf", "dtype", "rows"),
    [
        ("x[n]/D", "f8", 1),
        ("part_{}[n]/d", "f8", 1),
        (f"part_{{}}[{WIDTH}]/F", "f4", 1),
        (f"part_{{}}[2][{WIDTH}]/F", "f4", 2),
        (f"part_{{}}[n][{WIDTH}]/D", "f8", 4),
    ],
)
def test_shapes(write, tmp_path, jets, leaf, dtype, rows):
    found = jobs.nsd(write(leaf, dtype=dtype, rows=rows), tmp_path)
    np.testing.assert_array_equal(found, fjcontrib(jets.part))


def test_a_frame_that_would_flatten_an_array_is_refused(write, root):
    with pytest.raises(Exception, match=r"is float\[\]\[\] here but float\[\] in the data frame"):
        in_a_frame(root, write(f"part_{{}}[2][{WIDTH}]/F", rows=2))


def test_baskets_without_offsets(write, tmp_path, jets, root):
    features = root.ROOT.TIOFeatures()
    features.Set(root.ROOT.Experimental.EIOFeatures.kGenerateOffsetMap)
    path = write("part_{}[n]/F", prepare=lambda tree: tree.SetIOFeatures(features))
    np.testing.assert_array_equal(jobs.nsd(path, tmp_path), fjcontrib(jets.part))
    with pytest.raises(Exception, match="was written with kGenerateOffsetMap"):
        in_a_frame(root, path)


def test_several_leaves_in_a_branch(root, tmp_path, jets):
    record = np.zeros(1, [("pt", "f4"), ("id", "i4"), ("n", "i4"), ("part_pt", "f4", WIDTH)])
    others = {key: np.zeros(WIDTH, "f4") for key in MOMENTUM[1:]}
    with root.TFile(f"{tmp_path}/jets.root", "RECREATE") as file:
        tree = root.TTree("tree", "")
        tree.Branch("jet", record.view("f4"), "pt/F:id/I:n/I:part_pt[n]/F")
        for key, buffer in others.items():
            tree.Branch(key, buffer, f"{key}[n]/F")
        for jet in jets.tolist():
            size = len(jet["part"])
            record["pt"], record["id"], record["n"] = jet["jet_pt"], jet["event"], size
            for key, buffer in (others | {"pt": record["part_pt"][0]}).items():
                buffer[:size] = [particle[key] for particle in jet["part"]]
            tree.Fill()
        file.Write()
    constituents = {key: key for key in others} | {"pt": "jet.part_pt"}
    columns = {"link": "single", "constituents": constituents, "event": "jet.id"}
    selection = {"events": "jet.pt > 520"}
    found = jobs.nsd(tmp_path / "jets.root", tmp_path, {"columns": columns}, selection=selection)
    np.testing.assert_array_equal(found, fjcontrib(jets.part))
    friend = files.friend(tmp_path / "out")
    np.testing.assert_array_equal(friend.qg_event, jets.event)
    np.testing.assert_array_equal(friend.qg_status == 0, jets.jet_pt > 520)
    frame = root.RDataFrame("tree", f"{tmp_path}/jets.root")
    with pytest.raises(qg_root.UserError, match="counter is not named like its branch"):
        qg_root.add_nsd(frame, columns=columns, radius=0.4)


@pytest.mark.parametrize("container", ["std::vector<float>", "ROOT::RVec<double>"])
def test_vectors_and_objects(root, tmp_path, jets, container):
    vectors, momentum = {key: getattr(root, container)() for key in MOMENTUM}, root.TLorentzVector()
    name = root.std.string()
    with root.TFile(f"{tmp_path}/jets.root", "RECREATE") as file:
        tree = root.TTree("tree", "")
        for key, vector in vectors.items():
            tree.Branch(f"part_{key}", vector)
        tree.Branch("p4", momentum)
        tree.Branch("name", name)
        for jet in jets.tolist():
            for key, vector in vectors.items():
                vector.clear()
                for particle in jet["part"]:
                    vector.push_back(particle[key])
            momentum.SetPtEtaPhiM(*(jet[f"jet_{key}"] for key in MOMENTUM))
            name.assign("odd" if jet["event"] % 2 else "even")
            tree.Fill()
        file.Write()
    selection = {"jets": 'p4.Pt() > 520 && name == "odd"'}
    found = jobs.nsd(tmp_path / "jets.root", tmp_path, selection=selection)
    np.testing.assert_array_equal(found, fjcontrib(jets.part))
    selected = files.friend(tmp_path / "out").qg_status == 0
    np.testing.assert_array_equal(selected, (jets.jet_pt > 520) & (jets.event % 2 == 1))


def test_three_dimensions_are_refused(write, tmp_path):
    path = write(f"part_{{}}[2][2][{WIDTH}]/F", rows=4)
    with uproot.open(path) as file:
        assert file["tree"]["part_pt"].array().ndim == 4
    columns = {"link": "single", "constituents": {key: f"part_{key}" for key in MOMENTUM}}
    with pytest.raises(qg_root.UserError, match="no column of numbers 'part_pt'"):
        jobs.nsd(path, tmp_path, {"columns": columns, "radius": 0.4})
