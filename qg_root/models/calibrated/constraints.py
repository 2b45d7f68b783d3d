"""What comes to the gluon fractions from outside their jets: known values, and variations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from qg_root.models.calibrated.covariance import Source
from qg_root.models.calibrated.flags import SIGMAS
from qg_root.models.calibrated.fractions import Fractions
from qg_root.models.histogram import Floats
from qg_root.models.variations import one_sigma


@dataclass(frozen=True)
class Known:
    """A gluon fraction from elsewhere, of one sample's jets in some bins."""

    sample: int
    bins: tuple[int, ...]
    value: float
    error: float


def with_known(
    fractions: Fractions, sum_w: Floats, known: Sequence[Known]
) -> tuple[Fractions, Floats]:
    """Given Σw as (bin, sample). The second is not 0 where the jets contradict a known value."""
    each = np.abs(sum_w[fractions.bin, fractions.sample])
    weights = [
        each * (fractions.sample == k.sample) * np.isin(fractions.bin, k.bins) for k in known
    ]
    fitted = [
        (w / w.sum(), k.value, k.error) for w, k in zip(weights, known, strict=True) if w.any()
    ]
    if not fitted:
        return fractions, np.zeros(each.size)
    design, values, errors = map(np.array, zip(*fitted, strict=True))
    variance = (design @ fractions.covariance @ design.T).diagonal() + errors**2
    far = (design @ fractions.mean - values) ** 2 > SIGMAS**2 * variance
    return fractions.constrained("known_fractions", csr_array(design), values, errors), far @ design


def with_variations(fractions: Fractions, varied: Mapping[str, Fractions | None]) -> Fractions:
    """With a source for each variation, given the fits under `jes_up`, `jes_down` and so on."""
    shifts = {}
    for name, other in varied.items():
        means = other.by_entry if other else {}
        shifts[name] = np.array([means.get(k, x) - x for k, x in fractions.by_entry.items()])
    added = {name: Source.shared(x[:, None]) for name, x in one_sigma(shifts).items()}
    return replace(fractions.with_sources(added), shifts=shifts)
