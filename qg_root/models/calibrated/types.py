"""What goes into the calibrated tagger's fit, and what comes out."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from qg_root.models.histogram import Floats


class UnfittableError(Exception):
    """A bin cannot be fitted. The message tells the user why, and what to change."""


@dataclass(frozen=True)
class TrainingJets:
    """A bounded, unbiased draw of the training jets. It holds no truth label."""

    feature_names: tuple[str, ...]
    features: NDArray[np.float32]  # (jets, features)
    pt: Floats  # GeV
    abs_y: Floats
    weight: Floats  # of any scale and sign
    sample: NDArray[np.intp]
    bin: NDArray[np.intp]
    radius: float


@dataclass(frozen=True)
class Fraction:
    """A gluon fraction: the median of its posterior, and the shortest intervals."""

    value: float
    low: float  # the 68% interval
    high: float
    low_95: float
    high_95: float
    stat: float  # one standard deviation, before the limits of 0 and 1 cut it short
    model: float  # the same of all other sources together
    sources: dict[str, float]  # and of each
    bound: None = None  # format 1 said here that it knew only a bound


@dataclass(frozen=True)
class WorkingPoint:
    """The cut `qg_llr >= llr`, with its rates as the data alone give them."""

    quark_efficiency: float
    llr: float
    gluon_mistag: float
    quark_efficiency_error: float
    gluon_mistag_error: float


@dataclass(frozen=True)
class SampleFit:
    """One sample's histogram of radiation beside the fit, in effective jets.

    The first cell lies below all `edges`, and the last above.
    """

    edges: Floats
    data: Floats
    quarks: Floats
    gluons: Floats
    outliers: Floats
    chi2: float
    ndf: float
    p_value: float
    flags: list[str]


@dataclass(frozen=True)
class LinearScore:
    """offset + Σ weight · feature + a trend in |y|. It is larger for quarks."""

    weights: dict[str, float]  # by feature name; "ln_pt" is the logarithm of the jet's pT in GeV
    offset: float
    rapidity_knots: Floats
    rapidity_trend: Floats


@dataclass(frozen=True)
class BinTagger(LinearScore):
    """ln L(quark)/L(gluon) is linear between the `knots` of the score, and constant beyond."""

    without_charge: LinearScore | None  # its stand-in for files that do not tell charges
    method: Literal["one-sample", "multi-sample"]  # whether the samples' contrast is of use
    knots: Floats
    llr: Floats
    llr_up: Floats  # the calibration that goes with each fraction's `high`
    llr_down: Floats  # and with its `low`
    quark_density: Floats  # of the score, at the knots
    gluon_density: Floats
    fractions: list[Fraction | None]  # by sample; None where a sample has no jets here
    pooled: Fraction  # of all samples together, with their weights as given
    working_points: list[WorkingPoint]
    #: The score's mean change for one more primary emission in each cell of the Lund plane.
    lund_plane: Floats
    nuisances: dict[str, tuple[float, float]]  # each with its error
    sample_difference: (
        float  # κ, from 0 for the same classes in all samples to 1 for unrelated ones
    )
    fits: list[SampleFit | None]  # by sample
