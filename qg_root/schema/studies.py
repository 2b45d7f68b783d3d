"""The parts of results that the paper's studies add to a bin."""

from pydantic import JsonValue

from qg_root.schema.config import SoftDrop
from qg_root.schema.mixture import Goodness, Mixture, PosteriorSummary
from qg_root.schema.record import Array, OrNull, Real, Record
from qg_root.schema.tagger import Fraction, Parameters
from qg_root.schema.validation import FlavourRates, Scores, TrueClass


class SmearedFit(Scores, Parameters):
    softdrop: SoftDrop
    valid: bool
    density: Array
    errors: Parameters
    kl: Real
    classes: dict[str, TrueClass]


class SmearingScale(Record):
    scale: float
    fixed: SmearedFit  # at the point that suits unsmeared jets
    chosen_again: SmearedFit


class Smearing(Record):
    scales: list[SmearingScale]


class ScoredWeight(Scores):
    """The mixture's π_g."""

    value: Real
    stat: Real


class ScoredFraction(Scores, Fraction):
    pass


class ScoredParameters(Scores, Parameters):
    pass


class KnownMix(Record):
    true: float  # the gluon fraction
    jets: int
    majority: float
    poisson: OrNull[ScoredWeight] = None
    calibrated: OrNull[ScoredFraction] = None


class HeavyFlavour(Record):
    fits: dict[str, ScoredParameters]
    flavours: dict[str, FlavourRates]


class Imbalance(Record):
    fractions: list[KnownMix]
    heavy_flavour: OrNull[HeavyFlavour]


class Bayes(Record):
    leading_log_lambda_q: Real
    priors: dict[str, PosteriorSummary]


class ThemeFit(Record):
    themes: int
    weights: Array
    rates: Array
    density: Array
    goodness: Goodness
    aic: Real  # −2 ln L + 2 k, with k = 2 themes − 1; lower is better
    bic: Real  # −2 ln L + k ln(jets)


class Themes(Record):
    fits: list[ThemeFit]
    best: int


class ComparedFit(Record):
    mixture: Mixture
    posterior: PosteriorSummary


class Comparison(Record):
    runs: tuple[ComparedFit, ComparedFit]
    pulls: Parameters
    chi2: Real
    p_value: Real
    kl: Real
    hellinger: Real


class ComparedRun(Record):
    name: str
    config: dict[str, JsonValue]
