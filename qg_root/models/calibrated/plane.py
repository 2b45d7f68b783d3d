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
    names = tuple(name for name in native.core.FEATURES if name.startswith("lund_"))
    counts = jets.residuals(names)[0]
    # The identity pulls a cell that hardly any jet reaches towards no effect.
    spread = weighted.products(counts, jets.weight, counts) + np.eye(len(names))
    return np.asarray(np.linalg.solve(spread, weighted.products(counts, jets.weight, score)))
