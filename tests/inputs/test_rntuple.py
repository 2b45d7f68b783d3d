"""An RNTuple gives the values that were written to it, and a task reads only its own pages."""

from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot
from support import files, jobs
from support.reference import fjcontrib

import qg_root
from qg_root.processors import records

TYPES = ["bool", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
IO = Path("/proc/self/io")


@pytest.fixture
def one_cluster(tmp_path):
    """Of small pages."""
    tree = files.write(tmp_path / "tree.root", files.jets(6000))
    return files.as_rntuple(tree, tmp_path / "n.root", fMaxUnzippedPageSize=4096)


@pytest.mark.parametrize("dtype", TYPES)
def test_numbers_in_records_and_lists_across_clusters(tmp_path, monkeypatch, dtype):
    monkeypatch.setattr(records, "JETS_PER_CHUNK", 45)
    jets, random = files.jets(200), np.random.default_rng(0)

    def numbers(*sizes):
        values = random.integers(0, 2 if dtype == "bool" else 9, sizes[0].sum()).astype(dtype)
        for size in sizes:
            values = ak.unflatten(values, size)
        return values

    sizes = random.integers(0, 4, 200)
    one, some, members = numbers(np.ones(200, int))[:, 0], numbers(sizes), numbers(sizes)
    columns = {f"part_{key}": jets.part[key] for key in files.MOMENTUM}
    columns |= {"own": ak.zip({"x": one}), "some": some, "things": ak.zip({"x": members})}
    total, expected = "1.0 + own.x", 1.0 + ak.values_astype(one, float)
    for name, factor, values in ("some", 10, some), ("things.x", 1000, members):
        total += f" + {factor} * Sum(1.0 * {name})"
        expected = expected + factor * ak.sum(ak.values_astype(values, float), axis=1)
    if dtype in ("i4", "f4", "f8"):
        columns["lists"] = lists = numbers(random.integers(0, 3, sizes.sum()), sizes)
        total += " + (lists.size() > 1 ? 1e5 * Sum(lists[1]) : 0)"
        expected = expected + 1e5 * ak.sum(ak.flatten(lists[:, 1:2], axis=2), axis=1)
    unspoilt = random.random(200) < 0.8
    columns["expected"] = expected * unspoilt
    with uproot.recreate(tmp_path / "n.root") as file:
        ntuple = file.mkrntuple("tree", {key: x[:70] for key, x in columns.items()})
        for cluster in (slice(70, 71), slice(71, None)):
            ntuple.extend({key: x[cluster] for key, x in columns.items()})

    selection = {"events": f"{total} == expected"}
    found = jobs.count(tmp_path / "n.root", tmp_path / "out", {"radius": 0.4}, selection=selection)
    friend = files.friend(tmp_path / "out")
    assert found["chunks"]["total"] > 3
    np.testing.assert_array_equal(files.flat(friend.qg_status) == 0, unspoilt)
    np.testing.assert_array_equal(
        files.flat(friend.qg_nSD)[unspoilt], fjcontrib(jets.part)[unspoilt]
    )


@pytest.mark.skipif(not IO.exists(), reason="this system does not count the bytes that are read")
def test_tasks_do_not_each_read_the_whole_cluster(one_cluster, tmp_path, monkeypatch):
    def bytes_read(jets_per_chunk):
        monkeypatch.setattr(records, "JETS_PER_CHUNK", jets_per_chunk)
        before = int(IO.read_text().split()[1])
        jobs.count(one_cluster, tmp_path / str(jets_per_chunk))
        return int(IO.read_text().split()[1]) - before

    _, in_one, in_twenty = map(bytes_read, (7000, 6000, 300))
    assert in_twenty - in_one < 4 * one_cluster.stat().st_size
    found = files.friend(tmp_path / "300").qg_nSD
    np.testing.assert_array_equal(files.flat(found), fjcontrib(files.jets(6000).part))


def test_a_damaged_page(one_cluster, tmp_path):
    content = bytearray(one_cluster.read_bytes())
    for place in range(len(content) // 4, len(content) // 2, 10_000):
        content[place] ^= 1
    one_cluster.write_bytes(content)
    with pytest.raises(qg_root.UserError, match=r"n\.root: .*checksum.*copy it again"):
        jobs.count(one_cluster, tmp_path / "out")
