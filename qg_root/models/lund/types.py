"""What goes into the calibrated tagger's fit, and what comes out."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class TrainingJets:
    """A bounded, unbiased draw of the training jets. It holds no truth label."""

    feature_names: tuple[str, ...]
    features: NDArray[np.float32]  # (jets, features)
    nsd: NDArray[np.int16]  # at the SoftDrop point of the jet's bin; orients the score
    pt: NDArray[np.float64]  # GeV
    abs_y: NDArray[np.float64]
    weight: NDArray[np.float64]  # of any scale and sign
    sample: NDArray[np.intp]
    bin: NDArray[np.intp]
    event: NDArray[np.uint64]  # a uniform hash, the same for all jets of an event


@dataclass(frozen=True)
class Fraction:
    """The gluon fraction of one sample in one bin."""

    value: float
    stat: float  # one standard deviation
    model: float  # how far the assumptions can move the value, on the side where that is further
    low: float  # the interval that the model and twice the statistical error span, in [0, 1]
    high: float
    #: Set where the data give only a bound: "upper" for at most `high`, "lower" for at least
    #: `low`, "none" where they say nothing.
    bound: Literal["upper", "lower", "none"] | None = None


@dataclass(frozen=True)
class WorkingPoint:
    """The cut `qg_llr >= llr`, with its rates as the data alone give them."""

    quark_efficiency: float
    llr: float
    gluon_mistag: float
    quark_efficiency_error: float
    gluon_mistag_error: float


@dataclass(frozen=True)
class LundTagger:
    """One bin's tagger: score = offset + sum of weight * feature, larger for quarks.

    ln L(quark)/L(gluon) is linear between the `knots` of the score and constant beyond them.
    """

    method: Literal["one-sample", "multi-sample"]
    note: str  # for the user: why this method, and any caveat; may be empty
    weights: dict[str, float]  # by feature name; "ln_pt" is the logarithm of the jet's pT in GeV
    offset: float
    knots: list[float]
    llr: list[float]
    llr_up: list[float]  # the calibration that goes with each fraction's `high`
    llr_down: list[float]  # and with its `low`
    quark_density: list[float]  # of the score, at the knots
    gluon_density: list[float]
    fractions: list[Fraction | None]  # by sample; None where a sample has too few jets here
    pooled: Fraction  # of all samples together, with their weights as given
    working_points: list[WorkingPoint]
    #: The score's mean change for one more primary emission in each cell of the Lund plane.
    lund_plane: list[float] = field(default_factory=list)
