"""results.json: every number of a report. docs/outputs.md describes it."""

from typing import Literal

from pydantic import JsonValue

from qg_root.schema.config import SoftDrop
from qg_root.schema.factors import ScaleFactors
from qg_root.schema.mixture import (
    Goodness,
    Mixture,
    PosteriorSummary,
    RooFitMixture,
    Scan,
    StoredHistogram,
)
from qg_root.schema.record import Array, OrNull, Real, Record
from qg_root.schema.studies import Bayes, ComparedRun, Comparison, Imbalance, Smearing, Themes
from qg_root.schema.tagger import (
    CalibratedTagger,
    Flag,
    Fraction,
    Parameters,
    PoissonTagger,
    SampleFit,
)
from qg_root.schema.validation import PoissonValidation, Validation

FORMAT = 2

Tie = Literal["smoothness", "shared_score", "borrowed_jets", "known_fractions"]


class InputFile(Record):
    path: str
    identity: str
    entries: int
    tree: str
    layout: str
    jets: OrNull[str]
    puppi: bool
    units: str
    weight: OrNull[str]
    labels: OrNull[str]
    samples: list[str]
    friend: str | None = None
    simulation: str | None = None  # "nominal" or an alternative's name, for a file that is one


class Doubt(Record):
    """About an input file."""

    flag: str
    path: str
    text: str


class Skipped(Record):
    path: str
    reason: str


class Chunks(Record):
    total: int
    reused: int


class SampleResult(Record):
    """Over all its bins."""

    name: str
    gluon_fraction: OrNull[Fraction] = None
    validation: OrNull[Validation] = None


class BinSample(Record):
    jets: int
    sum_w: Real
    effective_jets: Real
    histogram: StoredHistogram | None = None  # of nSD, from `count`
    gluon_fraction: OrNull[Fraction] = None
    fraction_shifts: dict[str, float] | None = None  # under `jes_up`, `jes_down` and the like
    fit: OrNull[SampleFit] = None
    flags: list[Flag] = []
    validation: OrNull[Validation] = None


class BinResult(Record):
    pt: tuple[float, float]
    abs_y: tuple[float, float]
    softdrop: SoftDrop
    samples: list[BinSample] = []
    problem: OrNull[str] = None  # why the bin tags nothing

    mixture: Mixture | None = None
    test_goodness: OrNull[Goodness] = None
    scan: Scan | None = None
    roofit: RooFitMixture | None = None
    svi: Parameters | None = None
    posterior: PosteriorSummary | None = None
    poisson_validation: PoissonValidation | None = None

    lund: CalibratedTagger | None = None
    poisson: PoissonTagger | None = None
    validation: OrNull[Validation] = None

    smearing: Smearing | None = None
    imbalance: Imbalance | None = None
    bayes: Bayes | None = None
    themes: Themes | None = None
    comparison: Comparison | None = None

    @property
    def jets(self) -> int:
        return sum(sample.jets for sample in self.samples)


class Shares(Record):
    share: Array
    error: Array  # in format 1 statistical alone
    sources: dict[str, Array] | None = None


class Distribution(Record):
    """Of one observable in one bin."""

    label: str | None = None
    unit: str | None = None
    method: Literal["subtraction", "probabilities"] | None = None
    edges: Array
    quark: Shares
    gluon: Shares
    true_quark: Shares | None = None
    true_gluon: Shares | None = None


class Covariance(Record):
    """Of the gluon fractions, before the limits of 0 and 1 cut it short."""

    bin: list[int]  # of each row
    sample: list[int]
    total: Array
    sources: dict[str, Array]


class ResultsDocument(Record):
    kind: Literal["qg_root results"] = "qg_root results"
    format: int = FORMAT
    created: str
    versions: dict[str, str]
    command: str
    output: str
    config: dict[str, JsonValue] | None = None  # as it was then, so of no one schema
    seed: int | None = None
    radius: OrNull[float]  # None if no constituents were read
    inputs: list[InputFile]
    input_doubts: list[Doubt] = []
    skipped: list[Skipped] = []
    chunks: Chunks | None = None
    notes: list[str] = []
    model: str | None = None  # its digest
    jets: dict[str, int] | None = None  # by status, and their total
    samples: list[SampleResult] = []
    bins: list[BinResult]
    distributions: dict[str, list[Distribution | None]] = {}
    features: str | None = None
    ties: list[Tie] = []
    covariance: Covariance | None = None
    runs: list[ComparedRun] | None = None
    scale_factors: ScaleFactors | None = None
    label_free_scale_factors: ScaleFactors | None = None
