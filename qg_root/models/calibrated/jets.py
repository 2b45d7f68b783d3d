"""One bin's jets, made ready for the fit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qg_root import native
from qg_root.models.calibrated import weighted
from qg_root.models.calibrated.features import FeatureSet
from qg_root.models.calibrated.types import TrainingJets
from qg_root.models.calibrated.weighted import Indices
from qg_root.models.histogram import Floats

#: The detector's trends in |y| are straight between these, which lie around a tracker's end.
#: Further in, a trend comes from flavour, and is kept.
RAPIDITY_KNOTS = np.array([2, 2.5, 3, 5])

_CELLS = 5  # along pT and along |y|, in which samples are compared
_OFFSET = 0.1  # is added to each control, so that one which is always 0 has a logarithm


@dataclass(frozen=True)
class SampleJets:
    """One sample's jets, scaled to the bin's mean pT and rapidity."""

    radiation: Floats
    controls: Floats  # (jet, control); the last one is the jets' radius
    weight: Floats  # as counts


@dataclass(frozen=True)
class BinJets:
    features: NDArray[np.float32]
    kinematics: Floats  # (jet, term): ln pT, and a ramp between each two RAPIDITY_KNOTS
    abs_y: Floats
    weight: Floats  # as counts, in each sample
    sample: Indices  # 0, 1, 2… for the samples that are fitted here
    radius: float

    @classmethod
    def of(cls, jets: TrainingJets, by_sample: list[Indices]) -> "BinJets":
        rows = np.concatenate(by_sample)
        ramps = np.clip(jets.abs_y[rows, None], RAPIDITY_KNOTS[:-1], RAPIDITY_KNOTS[1:])
        return cls(
            jets.features[rows],
            np.column_stack([np.log(jets.pt[rows]), ramps - RAPIDITY_KNOTS[:-1]]),
            jets.abs_y[rows],
            np.concatenate([weighted.as_counts(jets.weight[own]) for own in by_sample]),
            np.repeat(np.arange(len(by_sample)), [own.size for own in by_sample]),
            jets.radius,
        )

    @property
    def pt(self) -> float:
        return float(np.exp(weighted.mean(self.kinematics[:, 0], self.weight)))

    @property
    def members(self) -> NDArray[np.bool_]:
        """As (sample, jet)."""
        return np.asarray(self.sample == np.arange(self.sample[-1] + 1)[:, None])

    def columns(self, names: tuple[str, ...]) -> NDArray[np.float32]:
        return self.features.take([native.core.FEATURES.index(name) for name in names], axis=1)

    def summed(self, weights: dict[str, float]) -> Floats:
        return weighted.combined(self.columns(tuple(weights)), np.array([*weights.values()]))

    def slopes(self, values: weighted.Reals) -> Floats:
        """Of `values` in each kinematic term, within samples: between them, flavour differs too."""
        centres = np.array([weighted.mean(self.kinematics, self.weight * m) for m in self.members])
        within = self.kinematics - centres[self.sample]
        # The identity pulls a term in which the jets hardly vary towards no slope.
        spread = weighted.products(within, self.weight, within) + np.eye(within.shape[1])
        return np.asarray(np.linalg.solve(spread, weighted.products(within, self.weight, values)))

    def residuals(self, names: tuple[str, ...]) -> tuple[NDArray[np.float32], Floats, Floats]:
        """These features less their trends and their means; and those slopes and means."""
        values = self.columns(names)
        slopes = self.slopes(values)
        centre = weighted.mean(values, self.weight)
        centre -= weighted.mean(self.kinematics, self.weight) @ slopes
        for own in weighted.blocks(len(values)):
            values[own] -= self.kinematics[own] @ slopes + centre
        return values, slopes, centre

    def local_sizes(self) -> Floats:
        """As (sample, jet): how many of the sample's jets have about that jet's pT and |y|."""
        cell = np.zeros(self.sample.size, np.intp)
        for values in (self.kinematics[:, 0], self.abs_y):
            edges = np.quantile(values, np.arange(1, _CELLS) / _CELLS)
            cell = cell * _CELLS + np.searchsorted(edges, values)
        sizes = np.array([np.bincount(cell, self.weight * m) for m in self.members], float)
        return np.asarray(sizes.clip(1e-9)[:, cell])

    def by_sample(self, features: FeatureSet) -> list[SampleJets]:
        radiation, radius = self.summed(features.radiation(self.pt)), 0 * self.weight + self.radius
        values = np.column_stack([radiation, self.columns(features.controls), radius])
        measured, controls = values[:, :-1], values[:, 1:-1]
        logarithms = [name.startswith("ln_") for name in features.controls]
        controls[:, logarithms] = np.exp(controls[:, logarithms] / 2)
        controls += _OFFSET
        # Widths grow with means, so trends are divided out and not subtracted.
        relative = self.slopes(measured) / weighted.mean(measured, self.weight)
        away = weighted.mean(self.kinematics, self.weight) - self.kinematics
        for own in weighted.blocks(len(values)):
            measured[own] *= np.exp(away[own] @ relative)
        return [SampleJets(values[m, 0], values[m, 1:], self.weight[m]) for m in self.members]
