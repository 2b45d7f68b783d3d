"""Members of classes that have no dictionary here give fjcontrib's nSD."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import files, jobs
from support.reference import fjcontrib

import qg_root
from qg_root.processors import records


@pytest.fixture(scope="module")
def jets():
    return files.jets(200)


@pytest.fixture(scope="module")
def path(tmp_path_factory, jets):
    folder = tmp_path_factory.mktemp("classes")
    files.write(folder / "jets.root", jets)
    shutil.copy(Path(files.__file__).with_name("classes.cpp"), folder)
    call = 'classes.cpp+("jets.root", "classes.root")'
    subprocess.run(["root", "-l", "-b", "-q", call], cwd=folder, check=True)
    return folder / "classes.root"


def reading(branch):
    link = "nested" if branch.startswith("many") else "single"
    constituents = {key: f"{branch}.{key}" for key in files.MOMENTUM}
    return {"columns": {"link": link, "constituents": constituents}, "radius": 0.4}


@pytest.mark.parametrize(
    "branch", ["particles", "packed", "lists", "rows", "pointers", "many_lists", "many_rows"]
)
def test_members(path, tmp_path, jets, branch, monkeypatch):
    monkeypatch.setattr(records, "JETS_PER_CHUNK", 45)
    given = reading(branch)
    if branch.endswith("rows"):  # under the names that uproot lists
        names = given["columns"]["constituents"]
        names |= {key: f"{name}[127]" for key, name in names.items()}
    times = np.arange(len(jets)) % 3 if branch.startswith("many") else 1
    expected = fjcontrib(jets.part).repeat(times)
    np.testing.assert_array_equal(jobs.nsd(path, tmp_path, given), expected)


def test_an_array_in_a_collection_keeps_its_shape_in_an_expression(path, tmp_path, jets):
    text = "many_rows.pt.size() == 2 && many_rows.pt[1][0] > 100"
    jobs.count(path, tmp_path, reading("lists"), selection={"events": text})
    expected = (np.arange(len(jets)) % 3 == 2) & (jets.part.pt[:, 0] > 100)
    np.testing.assert_array_equal(files.friend(tmp_path).qg_status == 0, expected)


def test_a_frame_refuses_what_it_would_misread(path, root):
    with pytest.raises(qg_root.UserError, match="a list within objects whose class is not loaded"):
        qg_root.add_nsd(root.RDataFrame("tree", str(path)), **reading("many_lists"))
