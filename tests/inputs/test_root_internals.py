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
