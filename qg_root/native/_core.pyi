from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

JET: np.dtype[np.void]
TAG: np.dtype[np.void]
BRANCHES: dict[str, str]
FEATURE_STEP: float
MODEL_FORMAT: int
STATUSES: tuple[str, ...]
FEATURES: tuple[str, ...]
SAFE_FEATURES: frozenset[str]
CHARGED_FEATURES: frozenset[str]
LUND_ANGLES: tuple[float, ...]
LUND_KTS: tuple[float, ...]
FASTJET: str
KERNELS: tuple[str, ...]

class Coordinates:
    PtEtaPhiM: ClassVar[Coordinates]
    PtYPhiM: ClassVar[Coordinates]
    PtEtaPhiE: ClassVar[Coordinates]
    PxPyPzE: ClassVar[Coordinates]
    name: str
    value: int

class FlatJets:
    def __init__(
        self,
        columns: Sequence[ArrayLike],
        offsets: ArrayLike,
        coordinates: Coordinates,
        charged: ArrayLike | None = None,
    ) -> None: ...
    def count(
        self, recipe: str, event_keys: ArrayLike | None = None
    ) -> tuple[NDArray[np.int16], NDArray[np.float32]]: ...
    def history(self, jet: int, engine: str) -> tuple[NDArray[np.void], float]: ...

class Model:
    def __init__(self, text: str) -> None: ...
    def sample(self, name: str) -> int: ...
    def tag(
        self, jets: NDArray[np.void], counts: ArrayLike, columns: Sequence[int], features: ArrayLike
    ) -> NDArray[np.void]: ...

def tag_calibrated(
    tagger: str, jets: NDArray[np.void], features: ArrayLike
) -> NDArray[np.void]: ...
def combine(
    entries: NDArray[np.void], jets: NDArray[np.void], choices: NDArray[np.void]
) -> NDArray[np.void]: ...
def rapidity(pt: ArrayLike, eta: ArrayLike, mass: ArrayLike) -> NDArray[np.float64]: ...
def mix(key: ArrayLike, value: ArrayLike) -> NDArray[np.uint64]: ...
def find_bins(jets: NDArray[np.void], edges: Sequence[Sequence[float]]) -> NDArray[np.int64]: ...
def fill_histograms(
    cell: ArrayLike, counts: ArrayLike, weight: ArrayLike, cells: int, length: int
) -> NDArray[np.float64]: ...
def held_out(event_key: ArrayLike, seed: int, fraction: float) -> NDArray[np.bool_]: ...
def subsample_chance(event_key: ArrayLike, seed: int) -> NDArray[np.float64]: ...
def anti_kt(momenta: ArrayLike, radius: float, min_pt: float) -> list[list[int]]: ...
