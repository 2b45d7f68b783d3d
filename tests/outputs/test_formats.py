"""What each release stored opens whole. `formats/<n>/` is never changed, only joined by another.

Each holds a model, results and a friend from a run on the embedded Pythia jets, and the 100 of
those jets that the friend belongs to.
"""

from pathlib import Path

import numpy as np
import pytest
from support import files

import qg_root
from qg_root.native import load_core, load_io
from qg_root.outputs import results
from qg_root.outputs.correctionlib import corrections
from qg_root.report.page import write_report

FORMATS = sorted(Path(__file__).with_name("formats").iterdir())


def test_the_current_formats_have_a_fixture():
    assert int(FORMATS[-1].name) == max(
        load_core().MODEL_FORMAT, load_io().FRIEND_FORMAT, results.FORMAT
    )


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_stored_model_gives_its_stored_tags(folder, tmp_path):
    stored = qg_root.read_with_friends(folder / "jets.root", folder)
    qg_root.apply_model(folder, folder / "jets.root", tmp_path)
    for name in stored.fields:
        np.testing.assert_allclose(
            files.friend(tmp_path)[name], stored[name], atol=1e-4, err_msg=name
        )
    assert len(corrections(qg_root.Model.load(folder))["corrections"]) == 8


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_stored_results_make_a_report(folder, tmp_path):
    stored = qg_root.Results.load(folder)
    write_report(stored, tmp_path)
    fraction = stored["samples"][0]["gluon_fraction"]["value"]
    assert f"The gluon fraction is {fraction:.3f}" in (tmp_path / "report.html").read_text()
