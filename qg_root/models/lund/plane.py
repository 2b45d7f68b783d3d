"""What the score weighs across the primary Lund plane."""

from dataclasses import dataclass

import numpy as np

from qg_root.models.lund.binned import BinJets
from qg_root.models.lund.features import LUND_ANGLES, LUND_CELLS, LUND_KTS
from qg_root.models.lund.types import LundTagger
from qg_root.models.lund.weighted import Floats


@dataclass(frozen=True)
class LundPlane:
    """Draw it with `pcolormesh(x_edges, y_edges, values)`. Negative values speak for a gluon."""

    x_edges: Floats
    y_edges: Floats
    values: Floats  # (y cells, x cells), in standard deviations of the score
    x_label: str = r"$\ln(R_0 / \Delta R)$"
    y_label: str = r"$\ln(k_T\,/\,\mathrm{GeV})$"


def lund_plane_weights(tagger: LundTagger) -> LundPlane:
    """How much one more primary emission in each cell moves the score, on average."""
    values = np.reshape(tagger.lund_plane, (len(LUND_ANGLES), len(LUND_KTS))).T
    return LundPlane(_edges(LUND_ANGLES).clip(0), _edges(LUND_KTS), values)


def emission_effects(jets: BinJets, score: Floats) -> list[float]:
    """Regress the score on the cells' counts.

    The cells' own weights would mislead, since an emission moves most other features too.
    """
    cells = [c for c, name in enumerate(LUND_CELLS) if name in jets.names]
    columns = [jets.names.index(LUND_CELLS[c]) for c in cells]
    counts = jets.x[:, columns] * jets.scale[columns]
    weighted_counts = counts.T * jets.weight
    # The identity pulls a cell that hardly any jet reaches towards no effect.
    normal = weighted_counts @ counts + np.eye(len(cells))
    effects = np.zeros(len(LUND_CELLS))
    effects[cells] = np.linalg.pinv(normal) @ (weighted_counts @ score)
    return [float(effect) for effect in effects]


def _edges(centres: tuple[float, ...]) -> Floats:
    step = np.log(centres[1] / centres[0])
    return np.asarray(np.log(centres[0]) + step * (np.arange(len(centres) + 1) - 0.5))
