"""Weights that give all samples the same kinematics, so that only their flavours differ."""

from dataclasses import dataclass

import numpy as np

from qg_root.models.lund import weighted
from qg_root.models.lund.weighted import Floats, Indices

_CELLS = 5
_LEAST_OVERLAP = 0.5


@dataclass(frozen=True)
class Matching:
    weight: Floats  # as counts
    in_pt: bool  # false where the samples overlap too little to be matched
    in_rapidity: bool


def match_kinematics(ln_pt: Floats, abs_y: Floats, weight: Floats, sample: Indices) -> Matching:
    """Match |y| and then pT, each if the samples overlap in it. `weight` is as counts."""
    by_rapidity = _matched(abs_y, weight, sample)
    weight = weight if by_rapidity is None else by_rapidity
    by_pt = _matched(ln_pt, weight, sample)
    return Matching(weight if by_pt is None else by_pt, by_pt is not None, by_rapidity is not None)


def _matched(values: Floats, weight: Floats, sample: Indices) -> Floats | None:
    """Reweight to the spectra's harmonic mean, which is small wherever any sample is thin."""
    edges = weighted.quantiles(values, np.abs(weight), np.arange(1, _CELLS) / _CELLS)
    cell = np.searchsorted(edges, values)
    samples = sample.max() + 1
    spectra = np.bincount(sample * _CELLS + cell, weight, samples * _CELLS).reshape(samples, _CELLS)
    spectra = np.maximum(spectra / spectra.sum(axis=1, keepdims=True), 1e-12)
    common = 1 / (1 / spectra).mean(axis=0)
    if common.sum() < _LEAST_OVERLAP:
        return None
    factor = np.where(common > 1e-6, common / spectra, 0.0)
    matched = weighted.as_counts(weight * factor[sample, cell], sample)
    return matched if np.bincount(sample, matched).min() > 0 else None
