"""How the scale factors of all bins go together."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.linalg import block_diag

from qg_root.models.factors.uncertainties import STATISTICS
from qg_root.models.variations import one_sigma
from qg_root.schema.factors import FactorBin, FactorCovariance

MOST_ROWS = 800  # beyond that, the shifts and each bin's statistical covariance say the same


def sources(bins: Sequence[FactorBin]) -> dict[str, Literal["independent", "correlated"]]:
    keys = (key for bin in bins for factor in bin.factors for key in factor.shifts)
    names = [key.removesuffix("_up") for key in dict.fromkeys(keys) if key.endswith("_up")]
    return {name: "independent" if name in STATISTICS else "correlated" for name in names}


def covariance(bins: Sequence[FactorBin]) -> FactorCovariance | None:
    rows = [(index, factor) for index, bin in enumerate(bins) for factor in bin.factors]
    if not 0 < len(rows) <= MOST_ROWS:
        return None
    keys = [f"{k}_{way}" for k in sources(bins) if k not in STATISTICS for way in ("up", "down")]
    shifts = {key: np.array([factor.shifts.get(key, 0) for _, factor in rows]) for key in keys}
    total = block_diag(*(bin.stat_covariance for bin in bins if bin.factors))
    total += sum(np.outer(own, own) for own in one_sigma(shifts).values())
    return FactorCovariance(
        bin=[index for index, _ in rows],
        working_point=[factor.working_point for _, factor in rows],
        flavour=[factor.flavour for _, factor in rows],
        total=total.round(10),
    )
