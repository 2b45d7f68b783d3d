"""Turns the two directions of a variation into one uncertainty."""

from collections.abc import Mapping

import numpy as np

from qg_root.models.histogram import Floats


def one_sigma(shifts: Mapping[str, Floats]) -> dict[str, Floats]:
    """The root mean square of each `…_up` and `…_down`, with the sign of their difference.

    >>> one_sigma({"jes_up": np.array([-0.1, 0.1]), "jes_down": np.array([0.1, 0.1])})
    {'jes': array([-0.1,  0.1])}
    """
    names = [name.removesuffix("_up") for name in shifts if name.endswith("_up")]
    pairs = {name: (shifts[f"{name}_up"], shifts[f"{name}_down"]) for name in names}
    return {
        name: np.where(up >= down, 1, -1) * np.sqrt((up**2 + down**2) / 2)
        for name, (up, down) in pairs.items()
    }
