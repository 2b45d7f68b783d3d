from collections.abc import Callable, Sequence
from typing import TypedDict, type_check_only

import numpy as np
from numpy.typing import ArrayLike, NDArray

ROOT: str
FRIEND_FORMAT: int

@type_check_only
class JetTable(TypedDict):
    entries: NDArray[np.void]
    jets: NDArray[np.void]
    counts: NDArray[np.int16]
    features: NDArray[np.float32]
    found: NDArray[np.float32]

@type_check_only
class Choices(TypedDict):
    choices: NDArray[np.void]
    extras: NDArray[np.float32]

class FileInfo:
    tree: str
    identity: str
    entries: int
    columns: dict[str, str]
    trees: list[str]
    clusters: list[int]

class EntryRange:
    def __init__(self, path: str, tree: str, identity: str, begin: int, end: int) -> None: ...

class StopFlag:
    def __init__(self) -> None: ...
    def watch(self) -> None: ...
    def set(self) -> None: ...

class Friend:
    path: str
    source: str
    identity: str
    model: str

class FriendSource:
    def __init__(
        self,
        path: str,
        tree: str,
        identity: str,
        model: str,
        entries: int,
        single: bool,
        found: bool,
    ) -> None: ...

class Histogram:
    def __init__(
        self, name: str, title: str, sum_w: ArrayLike, sum_w2: ArrayLike, edges: ArrayLike = ...
    ) -> None: ...

class MixtureFit:
    pi_g: float
    lambda_q: float
    lambda_g: float
    covariance: list[list[float]]
    converged: bool

def inspect(path: str, tree: str) -> FileInfo: ...
def probe(range: EntryRange, layout: str, recipe: str) -> NDArray[np.void]: ...
def prepare(range: EntryRange, layout: str, recipe: str, trusted: bool) -> bool: ...
def measure(
    range: EntryRange,
    layout: str,
    recipe: str,
    selections: Sequence[str],
    trusted: bool,
    fetched: Callable[[], None],
) -> tuple[JetTable, list[Choices]]: ...
def select(
    range: EntryRange,
    layout: str,
    selections: Sequence[str],
    trusted: bool,
    entries: NDArray[np.void],
    jets: NDArray[np.void],
) -> list[Choices]: ...
def sum_column(range: EntryRange, name: str) -> float: ...
def write_friend(
    path: str,
    source: FriendSource,
    begin: int,
    entries: NDArray[np.void],
    tags: NDArray[np.void],
    found: ArrayLike,
) -> None: ...
def join_friends(path: str, source: FriendSource, pieces: Sequence[str]) -> None: ...
def find_friends(files: Sequence[str], folder: str) -> list[str]: ...
def list_friends(folder: str) -> list[Friend]: ...
def use_libdeflate(on: bool) -> None: ...
def inflated_baskets() -> int: ...
def fit_mixture(histogram: Histogram, name: str) -> MixtureFit: ...
def write_histograms(
    path: str, histograms: Sequence[Histogram], fits: Sequence[MixtureFit]
) -> None: ...
