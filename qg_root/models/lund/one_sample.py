"""The tagger of a bin whose samples cannot teach it anything, or that has only one."""

import numpy as np

from qg_root.models.lund import weighted
from qg_root.models.lund.binned import BinJets
from qg_root.models.lund.calibration import Solution
from qg_root.models.lund.curve import Curve, Spectrum, mixed
from qg_root.models.lund.interval import Estimate
from qg_root.models.lund.shape import class_separation, fit_shapes
from qg_root.models.lund.weighted import Floats

_SEPARATION_ERROR = 0.25  # relative


def solve_pooled(jets: BinJets, notes: list[str]) -> Solution:
    """Fit the samples as one. Each one's fraction follows from its mean score."""
    shape = fit_shapes(jets.multiplicities, jets.weight)
    score = jets.score(jets.seed)
    curve, separation = one_sample_curve(score, jets.weight, shape.estimate.value)
    sizes = np.bincount(jets.sample, jets.weight)
    means = weighted.sample_means(score, jets.weight, jets.sample)

    def blend(shares: Floats) -> Estimate:
        excess = shares - sizes / sizes.sum()
        shift = -float(excess @ means) / separation
        stat = float(np.sqrt(excess**2 @ (1 / sizes))) / separation
        return shape.estimate.shifted(shift, stat=stat, model=_SEPARATION_ERROR * shift)

    return Solution(
        method="one-sample",
        notes=notes + shape.notes,
        direction=jets.seed,
        score=score,
        curve=curve,
        by_sample=[blend(shares) for shares in np.eye(len(sizes))],
        pooled=blend(jets.sample_shares),
        mixture=shape.estimate,
    )


def solve_separately(jets: BinJets, notes: list[str]) -> Solution:
    """For samples whose classes differ: each one's fraction comes from its own shapes."""
    sizes = np.bincount(jets.sample, jets.weight)
    members = [jets.sample == k for k in range(len(sizes))]
    shapes = [fit_shapes(jets.multiplicities.of(own), jets.weight[own]) for own in members]
    estimates = [shape.estimate for shape in shapes]

    def blend(shares: Floats) -> Estimate:
        # The samples share their assumptions, so their model errors add linearly.
        return Estimate(
            value=float(shares @ [e.value for e in estimates]),
            stat=float(np.linalg.norm(shares * [e.stat for e in estimates])),
            model_down=float(shares @ [e.model_down for e in estimates]),
            model_up=float(shares @ [e.model_up for e in estimates]),
        )

    score, mixture = jets.score(jets.seed), blend(sizes / sizes.sum())
    return Solution(
        method="one-sample",
        notes=notes + [note for shape in shapes for note in shape.notes],
        direction=jets.seed,
        score=score,
        curve=one_sample_curve(score, jets.weight, mixture.value)[0],
        by_sample=estimates,
        pooled=blend(jets.sample_shares),
        mixture=mixture,
    )


def one_sample_curve(score: Floats, weight: Floats, fraction: float) -> tuple[Curve, float]:
    """The curve that the score's own shape suggests, and the classes' distance in the score."""
    fraction = mixed(fraction)
    separation = class_separation(score, weight, fraction)
    return Spectrum.of(score, weight).curve_for(fraction, separation), separation
