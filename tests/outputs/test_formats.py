"""What each release stored opens whole. `formats/<n>/` is never changed, only joined by another.

Each holds a model and results from a run on embedded Pythia jets, a friend, and the 100 of
those jets that the friend belongs to.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from support import files

import qg_root
from qg_root import native
from qg_root.outputs.correctionlib import corrections
from qg_root.report.page import write_report
from qg_root.schema import results
from qg_root.schema.record import plain

FORMATS = sorted(Path(__file__).with_name("formats").iterdir())


def test_the_current_formats_have_a_fixture():
    assert int(FORMATS[-1].name) == max(
        native.core.MODEL_FORMAT, native.io.FRIEND_FORMAT, results.FORMAT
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
    write_report(stored.content, tmp_path)
    fraction = stored["samples"][0]["gluon_fraction"]["value"]
    assert f"The gluon fraction is {fraction:.3f}" in (tmp_path / "report.html").read_text()


def leaves(value, path=()):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {
            key: leaf for name, item in items for key, leaf in leaves(item, (*path, name)).items()
        }
    return {} if value is None else {path: value}


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("kind", [qg_root.Model, qg_root.Results], ids=["model", "results"])
def test_every_stored_value_is_there_when_it_is_opened(folder, kind):
    stored, opened = (
        json.loads((folder / f"{kind.__name__.lower()}.json").read_text()),
        kind.load(folder),
    )
    assert (opened.document if kind is qg_root.Model else dict(opened)) == stored
    typed = leaves(plain(opened.content))
    lost = {path for path, value in leaves(stored).items() if typed.get(path) != value}
    # A tagger's note joins the results' notes, and its plane is `lund_plane` on a fixed grid.
    assert not {path for path in lost if not {"format", "note", "plane"} & set(path)}


def test_a_bound_and_a_note_of_format_1_are_migrated(tmp_path):
    stored = json.loads((FORMATS[0] / "results.json").read_text())
    stored["bins"][0]["samples"][0]["gluon_fraction"]["bound"] = "upper"
    stored["bins"][0]["lund"]["note"] = "These may all be quark jets."
    (tmp_path / "results.json").write_text(json.dumps(stored))
    said = repr(qg_root.Results.load(tmp_path))
    assert "[bound]" in said
    assert "These may all be quark jets." in said


def test_a_damaged_model_names_the_place(tmp_path):
    stored = json.loads((FORMATS[-1] / "model.json").read_text())
    stored["bins"][0]["lund"]["offset"] = "much"
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(qg_root.UserError, match=r"damaged at 'bins.0.lund.offset'") as raised:
        qg_root.Model.load(tmp_path)
    assert raised.value.path == str(tmp_path / "model.json")
