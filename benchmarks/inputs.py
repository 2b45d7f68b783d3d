"""The benchmarks' input files, made from the embedded jets."""

import shutil
import subprocess
from pathlib import Path

import awkward as ak
import numpy as np
import uproot

from qg_root.inputs.paths import embedded
from qg_root.samples.one_jet_file import write_jets

MOMENTUM = ("pt", "eta", "phi", "mass")


def read(path: Path, stop: int | None = None) -> ak.Array:
    with uproot.open(path) as file:
        tree = file["tree"].arrays(how=dict, entry_stop=stop)
    part = ak.zip({name[5:]: x for name, x in tree.items() if name.startswith("part_")})
    scalars = {name: x for name, x in tree.items() if x.ndim == 1 and name != "npart"}
    return ak.Array(scalars | {"part": part})


def first_jets(folder: Path, jets: int) -> Path:
    path = folder / f"first_{jets}.root"
    source = read(embedded("pythia"), jets)
    write_jets(path, (source[start : start + 2500] for start in range(0, jets, 2500)))
    return path


def repeated(folder: Path, source: Path, times: int) -> Path:
    path = folder / f"{source.stem}_times_{times}.root"
    subprocess.run(
        ["hadd", "-v", "0", "-fk", path, *[source] * times], check=True, capture_output=True
    )
    return path


def copies(folder: Path, source: Path, count: int) -> str:
    for index in range(count):
        shutil.copy(source, folder / f"copy_{index}.root")
    return f"{folder}/copy_*.root"


def jets_of_size(folder: Path, size: int) -> Path:
    """Random particles around an axis, with the softer ones further out."""
    random, shape = np.random.default_rng(size), (max(20, min(50_000, 4_000_000 // size**2)), size)
    pt = random.exponential(1, shape) ** 3 + 0.1
    eta, phi = random.normal(size=(2, *shape)) * 0.2 / (1 + pt) ** 0.5
    columns = dict(zip(MOMENTUM, (pt, eta + 0.7, phi + 1, np.full(shape, 0.14)), strict=True))
    part = ak.zip({key: ak.from_regular(x.astype(np.float32)) for key, x in columns.items()})
    path = folder / f"size_{size}.root"
    write_jets(path, [ak.Array({"part": part})])
    return path


def pfnano(folder: Path) -> Path:
    """The embedded Pythia jets, two to an event."""
    events = ak.unflatten(read(embedded("pythia")), np.full(10_000, 2))
    particles = ak.flatten(events.part, axis=2)
    owner = ak.broadcast_arrays(ak.local_index(events, axis=1), events.part.pt)[0]
    links = {"jetIdx": ak.flatten(owner, axis=2), "pFCandsIdx": ak.local_index(particles)}
    branches = {
        "event": events.event[:, 0],
        "Jet": ak.zip({key: events[f"jet_{key}"] for key in MOMENTUM}),
        "PFCands": particles,
        "JetPFCands": ak.values_astype(ak.zip(links), np.int32),
    }
    path = folder / "pfnano.root"
    write_jets(path, (ak.Array(branches)[start : start + 1000] for start in range(0, 10_000, 1000)))
    return path


def as_rntuple(folder: Path, source: Path) -> Path:
    import ROOT

    path, options = folder / f"{source.stem}_rntuple.root", ROOT.RDF.RSnapshotOptions()
    options.fOutputFormat = ROOT.RDF.ESnapshotOutputFormat.kRNTuple
    ROOT.RDataFrame("tree", str(source)).Snapshot("tree", str(path), "", options)
    return path
