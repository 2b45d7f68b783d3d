"""Labelled quark and gluon jets from Pythia 8.

Events are Z(-> neutrinos) + jet in pp collisions at 14 TeV, with hadronisation and multiple
interactions and without a detector. Each gives its leading anti-kT jet, if that lies in the pT
range, is central and points along the hard parton.
"""

import math
import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from qg_root.schema.errors import UserError, import_optional

RADIUS = 0.4
MAX_RAPIDITY = 1.7
MAX_PARTON_DISTANCE = 0.8
GLUON = 21

# Every chunk starts Pythia afresh, because Pythia adapts its sampling as it runs and the jets
# would otherwise depend on which worker made the chunk before. This size hides the start-up.
_CHUNK_JETS = 500
_VETO_SCALE = 12.0  # GeV; the shower below it hardly moves the jet's pT
_MAX_EVENTS_WITHOUT_JET = 2000
_LARGEST_PYTHIA_SEED = 900_000_000
_HARD_PARTON = 6  # its row in Pythia's record of the hard process
_ANTI_KT, _VISIBLE, _TRUE_MASSES = -1, 2, 2  # SlowJet's codes
_MAX_PARTICLE_ETA = 5.0


@dataclass(frozen=True)
class _Recipe:
    pt_range: tuple[float, float]
    heavy_flavour: bool
    settings: tuple[str, ...]


@dataclass(frozen=True)
class _Chunk:
    recipe: _Recipe
    seed: int
    first_event: int
    is_gluon: tuple[bool, ...]


def generate_jets(
    jets: int,
    *,
    seed: int,
    workers: int,
    gluon_fraction: float = 0.5,
    pt_range: tuple[float, float] = (500, 550),
    heavy_flavour: bool = False,
    settings: Sequence[str] = (),
) -> Iterator[ak.Array]:
    """Make `jets` jets, in chunks that depend on `seed` and not on `workers`.

    A record has `event`, `jet_{pt,eta,phi,mass}` (GeV), `jet_flavour` (the hard parton's PDG
    code) and the list `part` of {pt, eta, phi, mass, pid, charge}. Quarks are u, d and s, and
    with `heavy_flavour` c and b too. `settings` are Pythia lines, read after the defaults.

    Raises UserError at the call for a bad argument, a rejected line or a missing Pythia.
    """
    if jets < 1 or workers < 1:
        raise UserError(f"Jets and workers must each be at least 1, not {jets} and {workers}.")
    if seed < 0:
        raise UserError(f"The seed must be 0 or more, not {seed}.")
    if not 0 <= gluon_fraction <= 1:
        raise UserError(f"The gluon fraction must lie between 0 and 1, not {gluon_fraction}.")
    if not 20 <= pt_range[0] < pt_range[1] <= 5000:
        raise UserError(
            f"The pT range must rise and lie within 20 to 5000 GeV, such as 500 to 550, "
            f"not {pt_range[0]:g} to {pt_range[1]:g}."
        )
    recipe = _Recipe(pt_range, heavy_flavour, tuple(settings))
    _configure(recipe, gluons=False, seed=1)
    return _run(_plan(recipe, jets, gluon_fraction, seed), min(workers, -(-jets // _CHUNK_JETS)))


def _plan(recipe: _Recipe, jets: int, gluon_fraction: float, seed: int) -> Iterator[_Chunk]:
    for first in range(0, jets, _CHUNK_JETS):
        last = min(first + _CHUNK_JETS, jets)
        gluons = round(last * gluon_fraction) - round(first * gluon_fraction)
        rng = np.random.default_rng([seed, first])
        is_gluon = rng.permutation(last - first) < gluons
        pythia_seed = int(rng.integers(1, _LARGEST_PYTHIA_SEED))
        yield _Chunk(recipe, pythia_seed, first, tuple(is_gluon.tolist()))


def _run(chunks: Iterator[_Chunk], workers: int) -> Iterator[ak.Array]:
    if workers == 1:
        yield from map(_generate_chunk, chunks)
        return
    # A fork is unsafe in a process that has started threads, as ROOT and BLAS do.
    pool = ProcessPoolExecutor(workers, mp_context=multiprocessing.get_context("spawn"))
    pending: deque[Future[ak.Array]] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(_generate_chunk, chunk))
            if len(pending) == 2 * workers:  # bounds the memory
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # a chunk under way takes seconds


def _generate_chunk(chunk: _Chunk) -> ak.Array:
    # The streams are lazy, so a pure sample starts only one Pythia.
    quarks = _jet_stream(chunk.recipe, gluons=False, seed=chunk.seed)
    gluons = _jet_stream(chunk.recipe, gluons=True, seed=chunk.seed + 1)
    jets, particles = zip(*(next(gluons if g else quarks) for g in chunk.is_gluon), strict=True)
    counts = [len(rows) for rows in particles]
    flat = np.concatenate(particles)
    jet_types = dict.fromkeys(("jet_pt", "jet_eta", "jet_phi", "jet_mass"), "float32")
    part_types = dict.fromkeys(("pt", "eta", "phi", "mass"), "float32")
    part = _columns(flat, part_types | {"pid": "int32", "charge": "int32"})
    return ak.Array(
        {
            "event": chunk.first_event + np.arange(len(jets), dtype=np.int64),
            **_columns(np.array(jets), jet_types | {"jet_flavour": "int32"}),
            "part": ak.unflatten(ak.zip(part), counts),
        }
    )


def _columns(table: np.ndarray, types: dict[str, str]) -> dict[str, np.ndarray]:
    return {name: table[:, i].astype(kind) for i, (name, kind) in enumerate(types.items())}


def _jet_stream(
    recipe: _Recipe, *, gluons: bool, seed: int
) -> Iterator[tuple[tuple[float, ...], np.ndarray]]:
    """Yield (pT, eta, phi, mass, flavour) and the table of constituents, jet after jet."""
    pythia = _configure(recipe, gluons=gluons, seed=seed)
    veto = _early_veto(recipe)
    pythia.setUserHooksPtr(veto)
    if not pythia.init():
        raise UserError(
            f"Pythia cannot start with the settings {list(recipe.settings)}. "
            "Add 'Print:quiet = off' to see its reason."
        )
    _skip_banner(pythia)
    low, high = recipe.pt_range
    finder = _jet_finder(low)
    while veto.events_without_jet < _MAX_EVENTS_WITHOUT_JET:
        veto.events_without_jet += 1
        if not (pythia.next() and veto.events_without_jet < _MAX_EVENTS_WITHOUT_JET):
            continue
        event, parton = pythia.event, pythia.process[_HARD_PARTON]
        if not finder.analyze(event) or finder.sizeJet() == 0:
            continue
        jet = finder.p(0)
        distance = math.hypot(
            jet.rap() - parton.y(), math.remainder(jet.phi() - parton.phi(), math.tau)
        )
        if jet.pT() < high and abs(jet.rap()) < MAX_RAPIDITY and distance < MAX_PARTON_DISTANCE:
            veto.events_without_jet = 0
            members = (event[i] for i in sorted(finder.constituents(0)))
            yield (
                (jet.pT(), jet.eta(), jet.phi(), max(jet.mCalc(), 0.0), parton.id()),
                np.array([(p.pT(), p.eta(), p.phi(), p.m(), p.id(), p.charge()) for p in members]),
            )
    raise UserError(
        f"{_MAX_EVENTS_WITHOUT_JET} events in a row gave no jet of {low:g} to {high:g} GeV. "
        "Widen the pT range, or remove the Pythia settings that change the hard process."
    )


def _early_veto(recipe: _Recipe) -> Any:
    """Pythia hooks that drop a hopeless event before most of its cost is paid."""
    low, high = recipe.pt_range
    finder = _jet_finder(low - max(20.0, 0.04 * low))
    ceiling = high + max(40.0, 0.07 * high)
    unwanted = () if recipe.heavy_flavour else (4, 5)

    class EarlyVeto(_import_pythia().UserHooks):  # type: ignore[misc]
        # Pythia retries a vetoed event without end, so the hooks stand down at the limit.
        events_without_jet = 0

        def _veto(self, hopeless: bool) -> bool:
            self.events_without_jet += hopeless
            return hopeless and self.events_without_jet < _MAX_EVENTS_WITHOUT_JET

        def canVetoProcessLevel(self) -> bool:
            return True

        def doVetoProcessLevel(self, process: Any) -> bool:
            parton = process[_HARD_PARTON]
            too_forward = abs(parton.y()) > MAX_RAPIDITY + MAX_PARTON_DISTANCE
            return self._veto(too_forward or parton.idAbs() in unwanted)

        def canVetoPT(self) -> bool:
            return True

        def scaleVetoPT(self) -> float:
            return _VETO_SCALE

        def doVetoPT(self, _position: int, event: Any) -> bool:
            finder.analyze(event)
            return self._veto(finder.sizeJet() == 0 or finder.pT(0) > ceiling)

    return EarlyVeto()


def _jet_finder(min_pt: float) -> Any:
    return _import_pythia().SlowJet(
        _ANTI_KT, RADIUS, min_pt, _MAX_PARTICLE_ETA, _VISIBLE, _TRUE_MASSES
    )


def _skip_banner(pythia: Any) -> None:
    """Cluster a dummy event with stdout closed off.

    Pythia's copy of FastJet prints a banner at its first event and has no switch for it. Each
    worker would print one into the progress bar.
    """
    event = pythia.event
    event.reset()
    event.append(211, 1, 0, 0, 10.0, 0.0, 0.0, 10.0, 0.0)
    sys.stdout.flush()
    stdout = os.dup(1)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
            _jet_finder(1.0).analyze(event)
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


def _configure(recipe: _Recipe, *, gluons: bool, seed: int) -> Any:
    pythia = _import_pythia().Pythia(str(_xml_folder()), False)
    defaults = (
        "Print:quiet = on",
        "Beams:eCM = 14000",
        f"WeakBosonAndParton:{'qqbar2gmZg' if gluons else 'qg2gmZq'} = on",
        "WeakZ0:gmZmode = 2",
        "23:onMode = off",
        "23:onIfAny = 12 14 16",
        f"PhaseSpace:pTHatMin = {0.9 * recipe.pt_range[0]}",
        f"PhaseSpace:pTHatMax = {1.2 * recipe.pt_range[1]}",
        "Random:setSeed = on",
        f"Random:seed = {seed}",
    )
    for line in (*defaults, *recipe.settings):
        if line.lstrip().lower().startswith("random:") and line in recipe.settings:
            raise UserError(f"'{line}' would make every chunk of jets the same. Use the seed.")
        # Pythia takes a line that starts with any other character for a comment.
        if not (line.lstrip()[:1].isalnum() and pythia.readString(line, False)):
            raise UserError(
                f"Pythia rejects the setting '{line}'. Write it as in Pythia's manual, "
                "such as 'Tune:pp = 21'."
            )
    return pythia


def _import_pythia() -> Any:
    return import_optional("pythia8", "Generating jets", "pythia8")


def _xml_folder() -> Path:
    """Pythia's data. Conda names it in PYTHIA8DATA, but only in an activated environment."""
    folder = Path(os.environ.get("PYTHIA8DATA") or Path(sys.prefix, "share/Pythia8/xmldoc"))
    if not (folder / "Index.xml").is_file():
        raise UserError(
            f"Pythia's data files are not in {folder}. Set PYTHIA8DATA to its xmldoc folder."
        )
    return folder
