"""One bin's taggers, as a model and results hold them."""

from typing import Literal

from pydantic import Field

from qg_root.schema.record import Array, OrNull, Real, Record

Flag = Literal[
    "not_fitted",
    "not_converged",
    "poor_fit",
    "unlike_prior",
    "unlike_model",
    "samples_differ",
    "outliers",
    "pile_up",
    "extrapolated",
    "disputed",
    "few_jets",
    "bound",
]


class Fraction(Record):
    """A gluon fraction: the median of its posterior, and the shortest intervals."""

    value: float
    low: float  # the 68% interval
    high: float
    low_95: float | None = None  # format 1 has one interval, of no stated level
    high_95: float | None = None
    stat: float  # one standard deviation, before the limits of 0 and 1 cut it short
    model: float  # the same of all other sources together
    sources: dict[str, float] = {}  # and of each
    bound: OrNull[Literal["upper", "lower", "none"]] = None  # set only in format 1


class WorkingPoint(Record):
    """The cut `qg_llr >= llr`, with its rates as the data alone give them."""

    quark_efficiency: float
    llr: float
    gluon_mistag: float
    quark_efficiency_error: float
    gluon_mistag_error: float


class SampleFit(Record):
    """One sample's histogram of radiation beside the fit, in effective jets.

    The first cell lies below all `edges`, and the last above.
    """

    edges: Array
    data: Array
    quarks: Array
    gluons: Array
    outliers: Array
    chi2: Real
    ndf: Real
    p_value: Real
    flags: list[Flag] = Field([], exclude=True)  # results hold them beside the sample's fraction


class LinearScore(Record):
    """offset + Σ weight · feature + a trend in |y|. It is larger for quarks."""

    weights: dict[str, float]  # by feature name; "ln_pt" is the logarithm of the jet's pT in GeV
    offset: float
    rapidity_knots: Array
    rapidity_trend: Array


class CalibratedTagger(LinearScore):
    """ln L(quark)/L(gluon) is linear between the `knots` of the score, and constant beyond."""

    without_charge: OrNull[LinearScore] = None  # the score for files that do not tell charges
    method: Literal["one-sample", "multi-sample"]  # whether the samples' contrast is of use
    knots: Array
    llr: Array
    llr_up: Array  # the calibration that goes with each fraction's `high`
    llr_down: Array  # and with its `low`
    quark_density: Array  # of the score, at the knots
    gluon_density: Array
    fractions: list[Fraction | None]  # by sample; None where a sample is not fitted
    pooled: Fraction  # of all samples together, with their weights as given
    working_points: list[WorkingPoint]
    #: Offset and slope from the likeliest fraction under `llr` to one as this fit defines it.
    anchor: tuple[float, float] = (0, 1)
    #: The score's mean change for one more primary emission in each cell of the Lund plane.
    lund_plane: Array
    nuisances: dict[str, tuple[Real, Real]] = {}  # each with its error
    #: κ, from 0 for the same classes in all samples to 1 for unrelated ones.
    sample_difference: float | None = None
    fits: list[SampleFit | None] = Field([], exclude=True)  # results hold them by sample


class Parameters(Record):
    """Of the Poisson mixture, or their errors."""

    pi_g: Real
    lambda_q: Real
    lambda_g: Real

    @property
    def values(self) -> tuple[float, float, float]:
        return self.pi_g, self.lambda_q, self.lambda_g


class PoissonTagger(Parameters):
    """P(quark | nSD) as a table: Eq. 7 of the free mixture or, where that fails, Eq. 3."""

    rates_from: Literal["mixture", "calibrated_classes"]
    p_quark: Array
    spread: Array
