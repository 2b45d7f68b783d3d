"""What the score weighs across the primary Lund plane."""

import numpy as np

from qg_root import native
from qg_root.models.calibrated import weighted
from qg_root.models.calibrated.jets import BinJets
from qg_root.models.histogram import Floats


def emission_effects(jets: BinJets, score: Floats) -> Floats:
    """Regress the score on the cells' counts.

    The cells' own weights would mislead, since an emission moves most other features too.
    """
    counts = jets.columns(tuple(name for name in native.core.FEATURES if name.startswith("lund_")))
    counts -= jets.kinematics @ jets.slopes(counts)
    counts -= weighted.mean(counts, jets.weight)
    weighed = counts.T * jets.weight
    # The identity pulls a cell that hardly any jet reaches towards no effect.
    return np.asarray(np.linalg.solve(weighed @ counts + np.eye(len(weighed)), weighed @ score))
