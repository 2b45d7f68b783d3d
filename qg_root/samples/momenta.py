"""Checks that the columns of a bare array hold what a converter takes them for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Padded = NDArray[Any]  # (jets, particles)

MAX_RAPIDITY = 15
#: The least pT of a typical jet, as a share of its particles' scalar sum. R = 1.5 gives over 0.8.
COLLIMATED = 0.6


class FormatError(ValueError):
    """A readable file with other content than its format calls for."""


def require(holds: Any, columns: str, problem: str) -> None:
    if not np.all(holds):
        raise FormatError(f"its columns are not {columns}: {problem}")


def is_whole_number(values: Padded) -> Any:
    return values == np.round(values)


def _require_jets(px: Padded, py: Padded, columns: str) -> None:
    scalar_sum = np.hypot(px, py).sum(axis=1)
    filled = scalar_sum > 0
    shares = np.hypot(px.sum(axis=1), py.sum(axis=1))[filled] / scalar_sum[filled]
    require(not shares.size or np.median(shares) > COLLIMATED, columns, "they make no jets")


def require_polar(pt: Padded, y: Padded, phi: Padded, columns: str) -> None:
    # NaN passes, to be found by the job that reads the jet.
    require(~(pt < 0), columns, "a pT is negative")
    require(~(np.abs(y) > MAX_RAPIDITY), columns, f"a rapidity is beyond {MAX_RAPIDITY}")
    require(~(np.abs(phi) > 4 * np.pi), columns, "a φ is beyond 4π")
    _require_jets(pt * np.cos(phi), pt * np.sin(phi), columns)


def require_cartesian(momenta: NDArray[Any], columns: str) -> None:
    """For (jets, particles, [px, py, pz, E])."""
    px, py, pz, energy = np.moveaxis(momenta, -1, 0)
    too_fast = energy < 0.99 * np.sqrt(px**2 + py**2 + pz**2)
    require(~too_fast, columns, "an energy is below its momentum")
    _require_jets(px, py, columns)
