"""The ensemble's jets as the tagger sees them: features and labels, for each setting."""

import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from qg_root import native

Floats = NDArray[np.floating]
Random = np.random.Generator

JET = np.dtype(
    [(name, "f4") for name in ["flavour", "pt", "eta", "y", "hard_pt", "true_pt", "size"]]
)


@dataclass(frozen=True)
class Jets:
    jets: NDArray[np.void]
    constituents: Floats  # rows of pT, η, φ, mass and charged
    owner: NDArray[np.intp]  # each constituent's jet
    radius: float

    @classmethod
    def read(cls, path: Path) -> Self:
        jets = np.fromfile(path, JET)
        constituents = np.fromfile(path.with_suffix(".constituents"), "f4").reshape(-1, 5)
        owner = np.repeat(np.arange(jets.size), jets["size"].astype(int))
        return cls(jets, constituents, owner, float(path.stem.rpartition("_")[2]))

    def only(self, kept: NDArray[np.bool_]) -> Self:
        return replace(self, constituents=self.constituents[kept], owner=self.owner[kept])

    def features(self) -> Floats:
        core = native.core
        offsets = np.append(0, np.cumsum(np.bincount(self.owner, minlength=self.jets.size)))
        *momenta, charged = self.constituents.T
        flat = core.FlatJets(momenta, offsets, core.Coordinates.PtEtaPhiM, charged > 0)
        return flat.count(json.dumps({"radius": self.radius, "features": True}))[1]


def tracks_only(jets: Jets, random: Random) -> Jets:
    pt, *_, charged = jets.constituents.T
    return jets.only((charged > 0) & (pt > random.uniform(0, 0.7)))


def above_threshold(jets: Jets, random: Random) -> Jets:
    return jets.only(jets.constituents[:, 0] > random.uniform(0.3, 1.6))


def smeared(jets: Jets, random: Random) -> Jets:
    """As the paper's Eq. 6 does it."""
    moved = jets.constituents.copy()
    width = 0.028 * random.uniform(0.4, 2.6) * (moved[:, :1] < 25)
    moved[:, 1:3] += width * random.normal(size=(len(moved), 2))
    return replace(jets, constituents=moved)


def with_pile_up(jets: Jets, random: Random) -> Jets:
    """Soft particles that fill the jet evenly, in a number that varies by more than a Poisson."""
    mean = random.uniform(5, 60) * (jets.radius / 0.4)
    sizes = random.poisson(mean * random.gamma(10, 0.1, jets.jets.size))
    owner = np.repeat(np.arange(sizes.size), sizes)
    pt, _, phi = jets.constituents.T[:3]
    east, north = (np.bincount(jets.owner, pt * part(phi)) for part in (np.cos, np.sin))
    offset = jets.radius * np.sqrt(random.random(owner.size))
    offset = offset * np.exp(2j * np.pi * random.random(owner.size))
    added = [
        random.exponential(random.uniform(0.4, 0.8), owner.size),
        jets.jets["eta"][owner] + offset.real,
        np.arctan2(north, east)[owner] + offset.imag,
        np.zeros(owner.size),
        random.random(owner.size) < random.uniform(0, 0.5),
    ]
    order = np.argsort(owner := np.append(jets.owner, owner), kind="stable")
    joined = np.vstack([jets.constituents, np.transpose(added)])
    return replace(jets, constituents=joined[order], owner=owner[order])


def in_cells(jets: Jets, random: Random) -> Jets:
    """A calorimeter without noise or tracks."""
    size = random.uniform(0.04, 0.12)
    pt, eta, phi = jets.constituents.T[:3]
    shape = jets.jets.size, 1000, 1000
    place = (jets.owner, *(np.round(angle / size).astype(int) + 500 for angle in (eta, phi)))
    cells, cell = np.unique(np.ravel_multi_index(place, shape), return_inverse=True)
    owner, *centre = np.unravel_index(cells, shape)
    summed = np.zeros((cells.size, 5))
    summed[:, 0], summed[:, 1:3] = np.bincount(cell, pt), size * (np.transpose(centre) - 500)
    return replace(jets, constituents=summed, owner=owner).only(summed[:, 0] > 0.5)


#: What users do to jets of particles, and rough detectors, each of a strength drawn at random.
ALTERATIONS: tuple[Callable[[Jets, Random], Jets], ...] = (
    tracks_only,
    above_threshold,
    smeared,
    with_pile_up,
    in_cells,
)


@dataclass(frozen=True)
class Setting:
    """The jets of one generator, seen in one way."""

    generator: str
    view: str  # such as cms_puppi or none_particles_smeared
    radius: float
    jets: NDArray[np.void]
    features: Floats


def settings(top: Path) -> Iterator[Setting]:
    """Of the steps that make.py has finished. Features are kept beside the jets."""
    for path in sorted((top / "jets").glob("*.jets")):
        if not (top / "done" / path.stem.rsplit("_", 2)[0]).exists():
            continue
        generator, _, rest = path.stem.partition("-")
        view, _, radius = rest.rpartition("_")
        altered = view == "none_particles" and radius in ("0.4", "0.8")
        for alter in (None, *ALTERATIONS) if altered else (None,):
            suffix = f"_{alter.__name__}" if alter else ""
            stored = path.with_name(f"{path.stem}{suffix}.npy")
            if not stored.exists():
                jets, random = (
                    Jets.read(path),
                    np.random.default_rng(zlib.crc32(stored.name.encode())),
                )
                np.save(stored, (alter(jets, random) if alter else jets).features())
            features = np.load(stored, mmap_mode="r")
            yield Setting(generator, view + suffix, float(radius), np.fromfile(path, JET), features)
