"""What goes into the calibrated tagger's fit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from qg_root.models.histogram import Floats


class UnfittableError(Exception):
    """A bin cannot be fitted. The message tells the user why, and what to change."""


@dataclass(frozen=True)
class TrainingJets:
    """A bounded, unbiased subsample of the training jets. It holds no truth label."""

    features: NDArray[np.float32]  # (jet, feature), in the order of the C++ library's FEATURES
    pt: Floats  # GeV
    abs_y: Floats
    weight: Floats  # of any scale and sign
    sample: NDArray[np.intp]
    bin: NDArray[np.intp]
    radius: float

    def __getitem__(self, rows: NDArray[np.integer | np.bool_]) -> Self:
        return replace(self, **{k: x[rows] for k, x in vars(self).items() if k != "radius"})
