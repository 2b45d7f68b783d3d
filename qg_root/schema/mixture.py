"""The parts of results that describe the Poisson mixture."""

from qg_root.schema.config import SoftDrop
from qg_root.schema.record import Array, Real, Record
from qg_root.schema.tagger import Parameters
from qg_root.schema.validation import Scores


class StoredHistogram(Record):
    """For nSD = 0, 1, 2…"""

    sum_w: Array
    sum_w2: Array


class Goodness(Record):
    kl: Real
    hellinger: Real
    chi2: Real
    ndf: int
    p_value: Real  # NaN where no degree of freedom is left


class MixtureFlags(Record):
    """A fit may tag jets only if all of these hold."""

    enough_jets: bool
    separated: bool  # two rates describe the data better than one, and differ
    populated: bool  # neither theme is emptied
    interior: bool  # λ_q is off its limit of 0
    converged: bool  # within 0.001σ of a maximum, at which the covariance is positive


class Mixture(Parameters):
    """The fit by EM."""

    errors: Parameters
    covariance: Array
    valid: bool
    flags: MixtureFlags
    gain: Real
    goodness: Goodness
    effective_jets: Real
    histogram: StoredHistogram
    quark_theme: Array
    gluon_theme: Array
    p_quark: Array  # Eq. 3


class RooFitMixture(Parameters):
    errors: Parameters
    covariance: Array
    converged: bool
    distance_from_em: Real  # in the errors of EM


class Intervals(Record):
    pi_g: Array
    lambda_q: Array
    lambda_g: Array


class PosteriorSummary(Record):
    mean: Parameters
    std: Parameters
    map: Parameters
    interval_68: Intervals
    autocorrelation_time: Real
    steps: int
    converged: bool
    p_quark: Array  # Eq. 7
    p_quark_spread: Array
    predictive: Array
    predictive_spread: Array
    draws: Array | None = None


class ScanPoint(Scores, Parameters):
    z_cut: float
    beta: float
    theta_cut: float
    valid: bool
    gain: Real
    histogram: StoredHistogram
    kl: Real
    hellinger: Real
    density: Array

    @property
    def softdrop(self) -> SoftDrop:
        return SoftDrop(z_cut=self.z_cut, beta=self.beta, theta_cut=self.theta_cut)


class Scan(Record):
    points: list[ScanPoint]
    agreement: dict[str, Real]  # the rank correlation of accuracy with each label-free metric
    chosen: int
    lowest_kl: int
