"""Finds the jets of the generator's events in a HepMC file, and labels them by the hard process."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from qg_root import native
from qg_root.samples.momenta import FormatError
from qg_root.schema.errors import import_optional

SUFFIXES = (".hepmc", ".hepmc2", ".hepmc3", ".hep")
COMPRESSIONS: dict[str, Callable[[Path, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
#: What generators call the weight that is no variation. Without such a name it is the first.
NOMINAL = ("nominal", "default", "weight")
FINAL, HARD, HARD_IN_PYTHIA8 = 1, 3, 23  # statuses
PARTONS = (1, 2, 3, 4, 5, 21)
MOMENTUM = ("px", "py", "pz", "energy")

Momenta = NDArray[np.float64]  # rows of MOMENTUM, in GeV


@dataclass(frozen=True)
class JetFinding:
    """Anti-kT jets of this radius, above this pT in GeV."""

    radius: float = 0.4
    min_pt: float = 20


def is_hepmc(path: Path) -> bool:
    plain = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    return plain.suffix.lower() in SUFFIXES


def _open(path: Path) -> Any:
    return COMPRESSIONS.get(path.suffix.lower(), open)(path, "rb")


def _count_events(path: Path) -> int:
    """HepMC's reader takes a cut or garbled event for the end of the file."""
    events, started, closed = 0, False, False
    with _open(path) as stream:
        for line in stream:
            if line.startswith(b"E "):
                events, closed = events + 1, False
            elif line.startswith(b"HepMC::"):
                started |= b"START_EVENT_LISTING" in line
                closed = b"END_EVENT_LISTING" in line
    if not started:
        raise FormatError("it is not the text of HepMC 2 or 3")
    if not closed:
        raise FormatError(
            "it does not end in END_EVENT_LISTING, so its last event may be cut. Copy or generate "
            "it again, or remove that event and add the line"
        )
    return events


@cache
def _charge(pdg_id: int) -> float:
    """NaN for a particle that no detector sees, such as a neutrino or a neutralino."""
    pdg = import_optional("particle.pdgid", "reading HepMC", "particle")
    charge = pdg.charge(pdg_id) or 0
    return float(charge) if charge or pdg_id in (21, 22) or pdg.is_hadron(pdg_id) else np.nan


def _hard_partons(event: Any, ids: NDArray[Any], status: NDArray[Any]) -> list[int]:
    """The rows of the partons that leave the hard process, if the record marks them."""
    partons = np.isin(np.abs(ids), PARTONS)
    if (status == HARD_IN_PYTHIA8).any():
        return list(np.flatnonzero(partons & (status == HARD_IN_PYTHIA8)))
    if (status == HARD).any():  # those that enter it have this status too
        particles = event.particles
        rows = np.flatnonzero(partons & (status == HARD))
        return [int(i) for i in rows if all(p.status != HARD for p in particles[i].children)]
    if "signal_process_vertex" in event.attributes:
        found = event.attributes["signal_process_vertex"]
        number = found if isinstance(found, int) else found.astype(int)
        leaving = (p for v in event.vertices if v.id == number for p in v.particles_out)
        return [p.id - 1 for p in leaving if partons[p.id - 1]]
    return []


def _rapidity_and_phi(momenta: Momenta) -> tuple[Momenta, Momenta]:
    px, py, pz, energy = momenta.T
    with np.errstate(divide="ignore", invalid="ignore"):  # along the beam, and so near no jet
        return np.arctanh(pz / energy), np.arctan2(py, px)


def _flavours(jets: Momenta, partons: Momenta, ids: NDArray[Any], radius: float) -> NDArray[Any]:
    """The id of the hardest parton within the radius of each jet, or 0."""
    flavours, (y, phi) = np.zeros(len(jets), np.int32), _rapidity_and_phi(jets)
    for row in np.argsort(np.hypot(partons[:, 0], partons[:, 1])):
        its_y, its_phi = _rapidity_and_phi(partons[row])
        around = np.remainder(phi - its_phi + np.pi, 2 * np.pi) - np.pi
        flavours[np.hypot(y - its_y, around) < radius] = ids[row]
    return flavours


def _weight(event: Any) -> float:
    weights = list(event.weights)
    names = [name.lower() for name in event.run_info.weight_names] if event.run_info else []
    index = next((names.index(name) for name in NOMINAL if name in names), 0)
    return float(weights[index]) if index < len(weights) else 1.0


def _jets_of(event: Any, finding: JetFinding) -> dict[str, NDArray[Any]]:
    """Columns with a row a jet, and `part_*` with a row a constituent."""
    record = event.numpy.particles
    ids, status = record.pid, record.status
    unit = 1e-3 if event.momentum_unit.name == "MEV" else 1
    momenta = unit * np.stack([record.px, record.py, record.pz, record.e], axis=1)
    final = np.flatnonzero(status == FINAL)
    if not np.isfinite(momenta[final]).all():
        raise FormatError(f"a momentum in event {event.event_number} is NaN or infinite")
    charges = np.array([_charge(pdg_id) for pdg_id in ids[final].tolist()])
    seen = ~np.isnan(charges) & momenta[final, :2].any(axis=1)
    final, charges = final[seen], charges[seen]

    members = native.core.anti_kt(momenta[final], finding.radius, finding.min_pt)
    jets = np.reshape([momenta[final[rows]].sum(axis=0) for rows in members], (-1, 4))
    taken = np.array([row for rows in members for row in rows], int)
    hard = _hard_partons(event, ids, status)
    px, py, pz, energy = jets.T
    pt = np.hypot(px, py)
    return {
        "event": np.full(len(jets), event.event_number, np.int64),
        "weight": np.full(len(jets), _weight(event)),
        "jet_rank": np.arange(len(jets), dtype=np.int32),
        "jet_pt": pt,
        "jet_eta": np.arcsinh(pz / pt),
        "jet_phi": np.arctan2(py, px),
        "jet_mass": np.sqrt(np.maximum(energy**2 - pt**2 - pz**2, 0)),
        "jet_flavour": _flavours(jets, momenta[hard], ids[hard], finding.radius),
        "size": np.array([len(rows) for rows in members], int),
        **{f"part_{key}": momenta[final[taken], i] for i, key in enumerate(MOMENTUM)},
        "part_pid": ids[final[taken]].astype(np.int32),
        # Away from 0, so that a quark of a run without hadronisation is charged.
        "part_charge": np.copysign(np.ceil(np.abs(charges)), charges)[taken].astype(np.int32),
    }


def _joined(events: list[dict[str, NDArray[Any]]]) -> dict[str, Any]:
    columns = {name: np.concatenate([event[name] for event in events]) for name in events[0]}
    particles = {name[5:]: columns.pop(name) for name in events[0] if name.startswith("part_")}
    part = ak.unflatten(ak.zip(particles), columns.pop("size"))
    return columns | {"part": part}


def read_hepmc(path: Path, finding: JetFinding, chunk: int) -> Iterator[dict[str, Any]]:
    """Columns of about `chunk` jets at a time, with their constituents in the lists `part`."""
    pyhepmc = import_optional("pyhepmc", "reading HepMC", "pyhepmc")
    expected, read = _count_events(path), 0
    events: list[dict[str, NDArray[Any]]] = []
    jets = 0
    with _open(path) as stream, pyhepmc.open(stream) as file:
        for event in file:
            read += 1
            if (found := _jets_of(event, finding))["size"].size:
                events.append(found)
                jets += found["size"].size
            if jets >= chunk:
                yield _joined(events)
                events, jets = [], 0
    if read != expected:
        raise ValueError(f"HepMC can read only {read} of its {expected} events")
    if events:
        yield _joined(events)
