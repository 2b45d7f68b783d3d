import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import files, jobs

from qg_root.processors.packing import pack, unpack

KINDS = st.sampled_from(["u1", "i2", "f4", "u8", [("a", "f8"), ("b", "i2"), ("c", "i2")]])


@given(arrays.arrays(KINDS.map(np.dtype), arrays.array_shapes(max_dims=2)))
def test_every_byte_comes_back(rows):
    found = unpack(pack(rows), rows[:0])
    assert (found.shape, found.dtype, found.tobytes()) == (rows.shape, rows.dtype, rows.tobytes())


def test_a_runs_records_take_at_most_150_bytes_a_jet(tmp_path):
    jobs.run("embedded://pythia", tmp_path, fit={"tagger": "poisson"})
    size = sum(path.stat().st_size for path in tmp_path.glob(".qg_root/cache-run/*"))
    assert size <= 150 * len(files.jets())
