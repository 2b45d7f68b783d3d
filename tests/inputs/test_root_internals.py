"""Where the library leans on ROOT's internals, it engages, and changes no result."""

import numpy as np
import pytest
from support import files, jobs

import qg_root
from qg_root import native


def test_libdeflate_inflates_the_baskets_and_changes_nothing(tmp_path):
    path, counts, inflated = files.write(tmp_path / "jets.root", files.jets(3000)), [], []
    for on in (False, True):
        native.io.use_libdeflate(on)
        before = native.io.inflated_baskets()
        counts.append(jobs.nsd(path, tmp_path / str(on)))
        inflated.append(native.io.inflated_baskets() - before)
    assert inflated[0] == 0
    assert inflated[1] >= 4 * 3  # each momentum's baskets
    np.testing.assert_array_equal(*counts)


@pytest.mark.parametrize("listing", ["GetColumnNames", "GetDefinedColumnNames"])
def test_a_users_frame_shows_none_of_our_working_columns(root, tmp_path, listing):
    frame = root.RDataFrame("tree", str(files.write(tmp_path / "jets.root", files.jets(10))))
    before = set(map(str, getattr(frame, listing)()))
    after = set(map(str, getattr(qg_root.add_nsd(frame, radius=0.4), listing)()))
    assert after - before == {"qg_nSD"}


def test_roots_first_error_stops_it_before_it_crashes_on_a_damaged_object(root, tmp_path):
    path, random = tmp_path / "objects.root", np.random.default_rng(0)
    with root.TFile(str(path), "recreate") as file:
        tree, vector = root.TTree("tree", ""), root.TLorentzVector()
        values = {"part_pt": [100, 30], "part_eta": [0, 0.1], "part_phi": [0, 0.1]}
        lists = {name: root.std.vector["float"](own) for name, own in values.items()}
        for name, own in (lists | {"p4": vector}).items():
            tree.Branch(name, own, 32000, 0)
        for _ in range(2000):
            vector.SetXYZT(*random.random(3), 9)
            tree.Fill()
        file.Write()
        place = tree.GetBranch("p4").GetBasketSeek(1) + 500
    with path.open("r+b") as stream:
        stream.seek(place)
        stream.write(random.bytes(300))
    config = jobs.settings(path, "out", {"radius": 0.4}, selection={"events": "p4.Pt() >= 0"})
    said = jobs.refused("count", jobs.save_config(tmp_path / "c.yaml", config))
    assert "objects.root: the file is damaged" in said
