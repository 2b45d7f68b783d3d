"""Work that is shared with other processes gives what one thread gives."""

import os
import time

import pytest
from support import files, jobs

from qg_root import UserError
from qg_root.processors.helpers import Helpers


def test_helpers_take_part_and_the_order_is_kept():
    def where(item):
        time.sleep(0.05)
        return item, os.getpid()

    helpers, deadline, places = Helpers(2), time.monotonic() + 60, set()
    while len(places) < 2 and time.monotonic() < deadline:
        items, found = zip(*helpers.map(where, range(10)), strict=True)
        assert items == tuple(range(10))
        places.update(found)
    assert len(places) == 2


def test_a_fault_is_raised_and_a_killed_helper_loses_nothing():
    def fails(item):
        raise UserError(f"item {item}")

    def dies_in_a_helper(item, own=os.getpid()):  # noqa: B008
        time.sleep(0.05)
        return item if os.getpid() == own else os._exit(1)

    with pytest.raises(UserError, match="item 0"):
        list(Helpers(2).map(fails, range(4)))
    assert list(Helpers(2).map(dies_in_a_helper, range(10))) == list(range(10))


def test_a_helper_that_is_replaced_stops_no_job_whose_warnings_are_errors():
    """loky replaces a process that has grown by 300 MB, and warns of it."""
    jobs.python("""
import faulthandler, os, sys, time, warnings
from qg_root.processors.helpers import Helpers

def grows(item, own=os.getpid()):
    if os.getpid() != own:
        sys.__dict__.setdefault("kept", []).append(b"x" * 200_000_000)
    time.sleep(0.6)
    return os.getpid()

faulthandler.dump_traceback_later(60, exit=True)
warnings.simplefilter("error", UserWarning)
places = set()
while len(places) < 3:
    places.update(Helpers(2).map(grows, range(10)))""")


def test_a_fit_does_not_depend_on_who_does_it(tmp_path):
    path, bins = files.write(tmp_path / "a.root", files.jets(6000)), {"pt": [500, 512, 525, 550]}
    one, two = (
        jobs.run(path, tmp_path / str(n), threads=n, bins=bins, softdrop=jobs.USUAL) for n in (1, 2)
    )
    assert one["model"] == two["model"]
