import hashlib

import awkward as ak
import h5py
import numpy as np
import pytest
from support import files, jobs
from support.reference import cartesian, fjcontrib
from support.server import serve

from qg_root import UserError
from qg_root.samples import convert, energyflow

CARTESIAN = ("px", "py", "pz", "energy")


@pytest.fixture(scope="module")
def jets():
    return files.jets(300)


def padded(columns, width=150):
    return np.stack(
        [ak.fill_none(ak.pad_none(x, width, clip=True), 0).to_numpy() for x in columns], -1
    )


def converted_nsd(path, tmp_path, **options):
    convert.convert_files([path], tmp_path / "jets.root", **options)
    jobs.count(tmp_path / "jets.root", tmp_path / "out")
    return files.friend(tmp_path / "out").qg_nSD


def write_energyflow(path, jets):
    """Returns the particles as the file has them: massless, and with φ outside [-π, π]."""
    part = ak.with_field(jets.part, 0 * jets.part.pt, "mass")
    part = ak.with_field(part, ak.values_astype(part.phi, float) + 2 * np.pi, "phi")
    x = padded([part.pt, part.eta, part.phi, 211 * part.charge])
    np.savez_compressed(path, X=x, y=np.array(jets.jet_flavour != 21, float))
    return part


def test_energyflow(tmp_path, jets, monkeypatch):
    monkeypatch.setattr(convert, "CHUNK", 64)
    part = write_energyflow(tmp_path / "QG.npz", jets)
    np.testing.assert_array_equal(converted_nsd(tmp_path / "QG.npz", tmp_path), fjcontrib(part))
    written = files.read_jets(tmp_path / "jets.root")
    np.testing.assert_array_equal(written.jet_flavour == 21, jets.jet_flavour == 21)
    np.testing.assert_allclose(written.jet_pt, jets.jet_pt, rtol=1e-3)


def test_aspen_open_jets_get_their_puppi_weights(tmp_path, jets):
    weight, zero = ak.where(jets.part.pt < 5, 0.5, 1.0), 0 * jets.part.pt
    momenta = [ak.values_astype(x, np.float32) for x in cartesian(jets.part)]
    with h5py.File(tmp_path / "aspen.h5", "w") as file:
        file["PFCands"] = padded([*momenta, *[zero] * 6, weight]).astype(np.float32)
        file["event_info"] = np.stack([np.ones(300, int), np.ones(300, int), jets.event], 1)
        file["jet_kinematics"] = np.stack([jets[f"jet_{key}"] for key in files.MOMENTUM], 1)
    weighted = ak.zip({key: x * weight for key, x in zip(CARTESIAN, momenta, strict=True)})
    np.testing.assert_array_equal(
        converted_nsd(tmp_path / "aspen.h5", tmp_path), fjcontrib(weighted)
    )
    np.testing.assert_array_equal(files.friend(tmp_path / "out").qg_event, jets.event)


@pytest.mark.parametrize("counted", [True, False])
def test_aspen_jets_that_were_cut_are_marked(tmp_path, jets, counted):
    width, sizes = 50, ak.num(jets.part)
    weight, zero = ak.where(jets.part.pt < 0.5, 0.0, 1.0), 0 * jets.part.pt
    with h5py.File(tmp_path / "aspen.h5", "w") as file:
        file["PFCands"] = padded([*cartesian(jets.part), *[zero] * 6, weight], width)
        if counted:
            file["jet_tagging"] = np.stack([sizes, *[np.zeros(300)] * 12], 1)
    cut = files.flat(sizes > width if counted else sizes >= width)
    expected = np.where(cut, -1, fjcontrib(jets.part[weight > 0]))
    np.testing.assert_array_equal(converted_nsd(tmp_path / "aspen.h5", tmp_path), expected)
    np.testing.assert_array_equal(files.friend(tmp_path / "out").qg_status, 6 * cut)
    assert 0 < cut.sum() < 300


def test_columns_that_hold_something_else_are_refused(tmp_path, jets):
    part, (px, py, pz, energy) = jets.part, cartesian(jets.part)
    zero, one = 0 * px, 0 * px + 1
    for columns in ([energy, px, py, pz], [px, py, pz], [part[key] for key in files.MOMENTUM]):
        np.savez(tmp_path / "x.npz", X=padded(columns))
        with pytest.raises(UserError, match=r"x.npz: its columns are not \[pT, y, φ"):
            convert.convert_files([tmp_path / "x.npz"], tmp_path / "jets.root")
    for columns in (
        [energy, px, py, pz, *[zero] * 6, one],
        [*(part[key] for key in files.MOMENTUM), *[zero] * 6, one],
        [px, py, pz, energy, *[zero] * 4, one, zero, 211 * one],
    ):
        with h5py.File(tmp_path / "x.h5", "w") as file:
            file["PFCands"] = padded(columns)
        with pytest.raises(UserError, match=r"x.h5: its columns are not \[px, py, pz, E"):
            convert.convert_files([tmp_path / "x.h5"], tmp_path / "jets.root")


@pytest.mark.parametrize("as_records", [False, True])
def test_parquet(tmp_path, jets, as_records):
    import pyarrow
    import pyarrow.parquet

    flat = {f"part_{key}": x for key, x in zip(CARTESIAN, cartesian(jets.part), strict=True)}
    columns = {"label": jets.jet_flavour != 21} | ({"particles": jets.part} if as_records else flat)
    table = pyarrow.table({name: x.tolist() for name, x in columns.items()} | {"note": ["a"] * 300})
    pyarrow.parquet.write_table(table, tmp_path / "jets.parquet")
    found = converted_nsd(tmp_path / "jets.parquet", tmp_path, quark_label="label")
    np.testing.assert_array_equal(found, fjcontrib(jets.part))
    flavour = files.read_jets(tmp_path / "jets.root").jet_flavour
    np.testing.assert_array_equal(flavour == 21, jets.jet_flavour == 21)


@pytest.mark.parametrize(
    "name", ["cut.npz", "text.h5", "text.parquet", "other.npz", "none.npz", "x.csv"]
)
def test_bad_input_leaves_no_output(tmp_path, jets, name):
    write_energyflow(tmp_path / "whole.npz", jets)
    (tmp_path / "cut.npz").write_bytes((tmp_path / "whole.npz").read_bytes()[:-999])
    np.savez(tmp_path / "other.npz", X=np.ones(5))
    for text in ("text.h5", "text.parquet", "x.csv"):
        (tmp_path / text).write_text("pt,eta\n")
    with pytest.raises(UserError, match=name):
        convert.convert_files(
            [tmp_path / "whole.npz", tmp_path / name], tmp_path / "new" / "jets.root"
        )
    assert not list((tmp_path / "new").iterdir())


def test_an_existing_file_is_kept(tmp_path, jets):
    write_energyflow(tmp_path / "QG.npz", jets)
    assert "Wrote 300 jets" in jobs.succeeds(
        "convert", tmp_path / "QG.npz", "-o", tmp_path / "a.root"
    )
    assert "already exists" in jobs.refused(
        "convert", tmp_path / "QG.npz", "-o", tmp_path / "a.root"
    )


@pytest.mark.parametrize(
    ("which", "name"),
    [
        ("herwig/3", "QG_jets_herwig_3.npz"),
        ("pythia/0", "QG_jets.npz"),
        ("pythia_bc/0", "QG_jets_withbc_0.npz"),
        ("herwig_bc/19", "QG_jets_herwig_withbc_19.npz"),
    ],
)
def test_downloads_are_verified_and_kept(tmp_path, jets, monkeypatch, which, name):
    served, requests = tmp_path / name, []
    part = write_energyflow(served, jets)
    monkeypatch.setenv("QG_ROOT_DOWNLOADS", str(tmp_path / "downloads"))
    agents = []
    with serve(tmp_path, requests, agents=agents) as url:
        monkeypatch.setenv("QG_ROOT_ENERGYFLOW_URL", url)
        with pytest.raises(UserError, match=r"could not be downloaded and verified .*SHA256"):
            jobs.count(f"energyflow://{which}", tmp_path / "out")
        own = {served.name: hashlib.sha256(served.read_bytes()).hexdigest()}
        monkeypatch.setattr(energyflow, "checksums", lambda: own)
        for _ in range(2):
            jobs.count(f"energyflow://{which}", tmp_path / "out")
    assert requests == [f"/{served.name}"] * 2
    assert all(agent.startswith("qg_root/") for agent in agents)
    np.testing.assert_array_equal(files.friend(tmp_path / "out").qg_nSD, fjcontrib(part))
