"""What the score weighs across the primary Lund plane."""

from dataclasses import dataclass

import numpy as np

from qg_root.models.calibrated import weighted
from qg_root.models.calibrated.jets import BinJets
from qg_root.models.calibrated.types import BinTagger
from qg_root.models.histogram import Floats

LUND_ANGLES = (1.0, 4.0, 16.0, 64.0)  # R0 / angle at the cells' centres
LUND_KTS = (0.125, 0.5, 2.0, 8.0)  # GeV
LUND_CELLS = tuple(
    f"lund_angle{a}_kt{k}" for a in range(len(LUND_ANGLES)) for k in range(len(LUND_KTS))
)


@dataclass(frozen=True)
class LundPlane:
    """Draw it with `pcolormesh(x_edges, y_edges, values)`. Negative values speak for a gluon."""

    x_edges: Floats
    y_edges: Floats
    values: Floats  # (y cells, x cells), in standard deviations of the score
    x_label: str = r"$\ln(R_0 / \Delta R)$"
    y_label: str = r"$\ln(k_T\,/\,\mathrm{GeV})$"


def lund_plane_weights(tagger: BinTagger) -> LundPlane:
    """How much one more primary emission in each cell moves the score, on average."""
    values = np.reshape(tagger.lund_plane, (len(LUND_ANGLES), len(LUND_KTS))).T
    return LundPlane(_edges(LUND_ANGLES).clip(0), _edges(LUND_KTS), values)


def emission_effects(jets: BinJets, score: Floats) -> Floats:
    """Regress the score on the cells' counts.

    The cells' own weights would mislead, since an emission moves most other features too.
    """
    counts = jets.columns(LUND_CELLS)
    counts -= jets.kinematics @ jets.slopes(counts)
    counts -= weighted.mean(counts, jets.weight)
    weighed = counts.T * jets.weight
    # The identity pulls a cell that hardly any jet reaches towards no effect.
    return np.asarray(np.linalg.solve(weighed @ counts + np.eye(len(weighed)), weighed @ score))


def _edges(centres: tuple[float, ...]) -> Floats:
    step = np.log(centres[1] / centres[0])
    return np.asarray(np.log(centres[0]) + step * (np.arange(len(centres) + 1) - 0.5))
