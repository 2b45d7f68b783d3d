"""Turns jets from other formats into the layout of one jet an entry, a chunk at a time."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from qg_root.inputs.layouts.candidate import ARRAY, particle_columns, prefixes
from qg_root.samples.hepmc import JetFinding, is_hepmc, read_hepmc
from qg_root.samples.momenta import (
    FormatError,
    is_whole_number,
    require,
    require_cartesian,
    require_polar,
)
from qg_root.samples.one_jet_file import write_jets
from qg_root.schema.errors import UserError, import_optional, suggest

CHUNK = 4096  # jets
#: What the first columns of the tables beside Aspen Open Jets' PFCands become.
ASPEN_TABLES = {
    "event_info": ("run", "luminosityBlock", "event"),
    "jet_kinematics": ("jet_pt", "jet_eta", "jet_phi"),
    "jet_tagging": ("jet_nConstituents",),
}


def _unpadded(columns: dict[str, NDArray[Any]], real: NDArray[np.bool_]) -> ak.Array:
    return ak.unflatten(ak.zip({name: x[real] for name, x in columns.items()}), real.sum(axis=1))


def _flavour(is_quark: NDArray[Any]) -> NDArray[np.int32]:
    if not np.isin(is_quark, (0, 1)).all():
        raise FormatError("its labels are not 1 for a quark and 0 for a gluon")
    return np.where(is_quark, 1, 21).astype(np.int32)


def _npy_rows(archive: zipfile.ZipFile, name: str) -> Iterator[NDArray[Any]]:
    """An array of an .npz file in chunks, since np.load would take all of it at once."""
    with archive.open(f"{name}.npy") as stream:
        major, _ = np.lib.format.read_magic(stream)
        read_header = getattr(np.lib.format, f"read_array_header_{min(major, 2)}_0")
        shape, fortran_order, dtype = read_header(stream)
        if fortran_order or dtype.hasobject or not shape:
            raise FormatError(f"its {name} is not a zero-padded array of numbers in C order")
        for start in range(0, shape[0], CHUNK):
            size = (min(CHUNK, shape[0] - start), *shape[1:])
            content = stream.read(int(np.prod(size)) * dtype.itemsize)
            yield np.frombuffer(content, dtype).reshape(size)


def _energyflow(path: Path) -> Iterator[dict[str, Any]]:
    """X is (jets, particles, [pT, y, φ, PDG id]) of massless particles; y is 1 for a quark."""
    with zipfile.ZipFile(path) as archive:
        if "X.npy" not in archive.namelist():
            raise FormatError("it has no array X, as EnergyFlow's files do")
        labels = _npy_rows(archive, "y") if "y.npy" in archive.namelist() else None
        for x in _npy_rows(archive, "X"):
            if x.ndim != 3 or x.shape[2] not in (3, 4):
                raise FormatError("its X is not (jets, particles, [pT, y, φ, PDG id])")
            pt, y, phi = (x[..., i].astype(float) for i in range(3))
            require_polar(pt, y, phi, "[pT, y, φ, PDG id]")
            require(is_whole_number(x[..., 3:]), "[pT, y, φ, PDG id]", "an id is no whole number")
            particles = {"pt": pt, "eta": y, "phi": phi, "mass": np.zeros(pt.shape, np.float32)}
            if x.shape[2] > 3:
                particles["pid"] = x[..., 3].astype(np.int32)
            chunk = {"part": _unpadded(particles, pt != 0)}
            if labels:
                is_quark = next(labels, np.empty(0))
                if is_quark.shape != (len(x),):
                    raise FormatError("its y does not have one label for each jet")
                chunk["jet_flavour"] = _flavour(is_quark)
            yield chunk


def _aspen_jets(x: NDArray[Any], tables: dict[str, NDArray[Any]]) -> dict[str, Any]:
    columns = "[px, py, pz, E, four of the track, charge, PDG id, PUPPI weight]"
    charge, pdg_id, weight = x[..., 8], x[..., 9], x[..., 10]
    require_cartesian(x[..., :4].astype(float), columns)
    require(is_whole_number(charge) & (np.abs(charge) <= 2), columns, "a charge is impossible")
    require(is_whole_number(pdg_id), columns, "an id is no whole number")
    require((weight >= 0) & (weight <= 1), columns, "a weight lies outside 0 to 1")

    # These are PUPPI jets, whose particles are stored without their weights applied.
    momenta = x[..., :4].astype(float) * weight[..., None]
    particles = {name: momenta[..., i] for i, name in enumerate(("px", "py", "pz", "energy"))}
    particles |= {"charge": charge.astype(np.int32), "pid": pdg_id.astype(np.int32)}
    stored, kept = (x[..., 3] != 0).sum(axis=1), momenta[..., 3] != 0
    chunk = {"part": _unpadded(particles, kept)}
    for table, names in ASPEN_TABLES.items():
        if table in tables:
            chunk |= dict(zip(names, tables[table].T.copy(), strict=False))

    # Jets are cut to the array's width, so without its true count a full row may be a cut one.
    count = chunk.get("jet_nConstituents", stored + (stored == x.shape[1]))
    require(is_whole_number(count), "those of jet_tagging", "the first is no count")
    chunk["jet_nConstituents"] = (count - stored + kept.sum(axis=1)).astype(np.int32)
    return chunk


def _aspen(path: Path) -> Iterator[dict[str, Any]]:
    """PFCands is (jets, particles, [px, py, pz, E, four of the track, charge, id, weight])."""
    h5py = import_optional("h5py", "reading HDF5", "h5py")
    with h5py.File(path) as file:
        if getattr(file.get("PFCands"), "shape", ())[2:] != (11,):
            raise FormatError("it has no PFCands of shape (jets, particles, 11)")
        jets, tables = len(file["PFCands"]), [name for name in ASPEN_TABLES if name in file]
        for name in tables:
            shape: tuple[int, ...] = getattr(file[name], "shape", ())
            width = len(ASPEN_TABLES[name])
            # Other productions have more in event_info, in another order.
            fits = shape[1:] == (width,) if name == "event_info" else shape[1:] >= (width,)
            if not (len(shape) == 2 and shape[0] == jets and fits):
                raise FormatError(f"its {name} is not a row of {ASPEN_TABLES[name]} for each jet")
        for start in range(0, jets, CHUNK):
            rows = slice(start, start + CHUNK)
            yield _aspen_jets(file["PFCands"][rows], {name: file[name][rows] for name in tables})


def _parquet(path: Path, quark_label: str | None) -> Iterator[dict[str, Any]]:
    """A row a jet, with lists of particles such as part_px. Other numbers are copied."""
    parquet = import_optional("pyarrow.parquet", "reading Parquet", "pyarrow")
    with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        for batch in file.iter_batches(CHUNK):
            columns = dict(_leaves(batch.to_struct_array(), ""))
            schema = {name: "float" + "[]" * (x.ndim - 1) for name, x in columns.items()}
            found = prefixes(schema, ARRAY)
            if len(found) != 1 and "part_" not in found:
                raise FormatError("it needs one set of particle lists, such as part_pt, _eta, _phi")
            names = particle_columns(schema, "part_" if "part_" in found else found[0])
            assert names
            renamed = {"y": "rapidity", "pdg_id": "pid", "weight": "puppiWeight"}
            given = names.model_dump(exclude_defaults=True)
            chunk = {name: x for name, x in columns.items() if x.ndim == 1}
            if len({ak.num(columns[name]).to_numpy().tobytes() for name in given.values()}) > 1:
                raise FormatError(f"its lists {', '.join(given.values())} differ in length")
            chunk["part"] = ak.zip({renamed.get(k, k): columns[name] for k, name in given.items()})
            if quark_label and quark_label not in chunk:
                raise FormatError(f"it has no column {quark_label}.{suggest(quark_label, chunk)}")
            if quark_label:
                chunk["jet_flavour"] = _flavour(ak.to_numpy(chunk[quark_label]))
            yield chunk


def _leaves(column: Any, name: str) -> Iterator[tuple[str, ak.Array]]:
    """The numeric columns of an Arrow array, with the fields of records as name_field."""
    import pyarrow.types as types

    kind = column.type
    is_list = types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)
    is_number = types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind)
    if column.null_count and (is_list or is_number):
        raise FormatError(f"its column {name} has null values")
    if types.is_struct(kind):
        for field, inner in zip(kind, column.flatten(), strict=True):
            yield from _leaves(inner, f"{name}_{field.name}" if name else field.name)
    elif is_list:
        lengths = np.asarray(column.value_lengths(), int)
        for leaf, values in _leaves(column.flatten(), name):
            yield leaf, ak.unflatten(values, lengths)
    elif is_number:
        yield name, ak.Array(column.to_numpy(zero_copy_only=False))


def _read(
    path: Path, quark_label: str | None, finding: JetFinding | None
) -> Iterator[dict[str, Any]]:
    readers = {".npz": _energyflow, ".h5": _aspen, ".hdf5": _aspen}
    try:
        if is_hepmc(path):
            yield from read_hepmc(path, finding or JetFinding(), CHUNK)
        elif finding:
            raise FormatError("it holds jets already, and --radius and --min-pt are for HepMC")
        elif path.suffix.lower() in (".parquet", ".pq"):
            yield from _parquet(path, quark_label)
        elif path.suffix.lower() in readers:
            yield from readers[path.suffix.lower()](path)
        else:
            raise FormatError("its name ends in none of .hepmc, .hepmc.gz, .npz, .parquet and .h5")
    except FormatError as error:
        raise UserError(f"{error}; docs/inputs.md lists what convert takes", path=path) from None
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise UserError(
            f"is missing or damaged ({error}); check the path, or download it again", path=path
        ) from None


def _summed_jets(particles: ak.Array) -> dict[str, Any]:
    """For massless particles in pT, η and φ."""
    pt, eta, phi = particles.pt, particles.eta, particles.phi
    parts = np.cos(phi), np.sin(phi), np.sinh(eta), np.cosh(eta)
    px, py, pz, energy = (ak.to_numpy(ak.sum(pt * part, axis=1)) for part in parts)
    jet_pt = np.hypot(px, py)
    return {
        "jet_pt": jet_pt,
        "jet_eta": np.arcsinh(pz / np.where(jet_pt > 0, jet_pt, 1)),
        "jet_phi": np.arctan2(py, px),
        "jet_mass": np.sqrt(np.maximum(energy**2 - jet_pt**2 - pz**2, 0)),
    }


def convert_files(
    files: Sequence[Path],
    output: Path,
    quark_label: str | None = None,
    finding: JetFinding | None = None,
) -> int:
    """Write the files' jets, in order, to one new ROOT file; returns their number."""

    def chunks() -> Iterator[ak.Array]:
        first = None
        for path in files:
            for chunk in _read(path, quark_label, finding):
                if path.suffix.lower() == ".npz":
                    chunk |= _summed_jets(chunk["part"])
                jets = ak.Array(chunk)
                first = first or jets.type.content
                if jets.type.content != first:
                    raise UserError(
                        f"has other columns than {files[0]}; convert it apart", path=path
                    )
                yield jets

    return write_jets(output, chunks())
