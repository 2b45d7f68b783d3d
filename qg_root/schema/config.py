"""The schema of a config file. `docs/config.md` describes every key."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

T = TypeVar("T")

MAX_POINTS = 1000
MAX_BINS = 200


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _text(value: Any) -> Any:
    """YAML reads a folder called 2024, or the weight 1, as a number."""
    return str(value) if type(value) in (int, float) or isinstance(value, Path) else value


def _no_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false")
    return value


def _ascending(values: tuple[float, ...]) -> tuple[float, ...]:
    if list(values) != sorted(set(values)):
        raise ValueError("the values must ascend")
    return values


def _open_ended(value: Any) -> Any:
    """`[500, .inf]` and `[500, null]` both mean no upper limit."""
    if isinstance(value, list) and len(value) > 1 and value[-1] in (None, float("inf"), "inf"):
        return [*value[:-1], NO_LIMIT]
    return value


NO_LIMIT = 1e300
Number = Annotated[float, BeforeValidator(_no_bool)]
Whole = Annotated[int, BeforeValidator(_no_bool)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
ZCut = Annotated[Number, Field(ge=0, le=0.5)]
Beta = Annotated[Number, Field(ge=-10, le=10)]
Text = Annotated[str, BeforeValidator(_text), Field(min_length=1)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed)]
Range = Annotated[
    tuple[NonNegative, NonNegative], BeforeValidator(_open_ended), AfterValidator(_ascending)
]
Edges = Annotated[
    tuple[NonNegative, ...],
    BeforeValidator(_open_ended),
    Field(min_length=2, max_length=MAX_BINS + 1),
    AfterValidator(_ascending),
]


def _auto_or(value: Any) -> str:
    return "(word)" if isinstance(value, str) else "(value)"


AutoOr = Annotated[
    Annotated[Literal["auto"], Tag("(word)")] | Annotated[T, Tag("(value)")],
    Discriminator(_auto_or),
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_section(cls, value: Any) -> Any:
        """A heading whose keys are all commented out."""
        return {} if value is None else value


class ParticleColumns(Section):
    pt: Text | None = None
    eta: Text | None = None
    y: Text | None = None
    phi: Text | None = None
    mass: Text | None = None
    px: Text | None = None
    py: Text | None = None
    pz: Text | None = None
    energy: Text | None = None
    weight: Text | None = None
    charge: Text | None = None
    pdg_id: Text | None = None
    id: Text | None = None
    neutral: bool = False

    @model_validator(mode="after")
    def _one_momentum(self) -> Self:
        names = ("pt", "eta", "y", "phi", "mass", "px", "py", "pz", "energy")
        given = {name for name in names if getattr(self, name)}
        if given - {"mass"} in ({"pt", "eta", "phi"}, {"pt", "y", "phi"}) or given in (
            {"pt", "eta", "phi", "energy"},
            {"px", "py", "pz", "energy"},
        ):
            return self
        raise ValueError(
            "name (pt, eta or y, phi and optionally mass), (pt, eta, phi, energy) "
            "or (px, py, pz, energy)"
        )


class JetColumns(Section):
    pt: Text | None = None
    eta: Text | None = None
    y: Text | None = None
    phi: Text | None = Field(None, exclude=True)  # natural to name, though nothing needs it
    mass: Text | None = None
    raw_factor: Text | None = None
    flavour: Text | None = None
    flavour_index: Text | None = None
    signed_flavour: bool = True
    n_constituents: Text | None = None


Link = Literal["single", "table", "index", "nested", "references", "cluster"]


class Columns(Section):
    """Which columns make a jet; `qg::Layout` in C++."""

    link: Link
    constituents: Annotated[
        tuple[ParticleColumns, ...], BeforeValidator(_listed), Field(min_length=1)
    ]
    jets: JetColumns = JetColumns()
    jet_index: Text | None = None
    constituent_index: Text | None = None
    references: Text | None = None
    event: Texts = ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        indexed = self.link in ("table", "index")
        for key, value, needed in (
            ("jet_index", self.jet_index, indexed),
            ("constituent_index", self.constituent_index, self.link == "table"),
            ("references", self.references, self.link == "references"),
        ):
            if bool(value) != needed:
                raise ValueError(f"link: {self.link} {'needs' if needed else 'takes no'} {key}")
        if indexed and not self.jets.pt:
            raise ValueError(f"link: {self.link} needs jets.pt, which gives the number of jets")
        if len(self.constituents) > 1 and self.link != "references":
            raise ValueError("only link: references takes several collections of constituents")
        return self


class Selection(Section):
    pt: Range | None = None
    abs_eta: Range | None = None
    abs_y: Range | None = None
    jets: Text | None = None
    events: Text | None = None


class Sample(Section):
    files: Annotated[Texts, Field(min_length=1)]
    selection: Selection = Selection()

    @model_validator(mode="before")
    @classmethod
    def _files_alone(cls, value: Any) -> Any:
        return value if isinstance(value, dict | cls) else {"files": value}


Units = Literal["GeV", "MeV"]


class Reading(Section):
    """How to read a file. What is left out is found from its names and its data."""

    tree: Text | None = None
    jets: Text | None = None
    columns: Columns | None = None
    radius: Annotated[Number, Field(gt=0, le=3)] | None = None
    units: Units | None = None
    jet_units: Units | None = None
    puppi: bool | None = None
    min_jet_pt: Positive = 20
    keep_partial_jets: bool = False


class Input(Reading):
    files: Texts = ()
    samples: Annotated[dict[Text, Sample], Field(max_length=20)] = {}
    weight: Text | None = "auto"
    skip_bad_files: bool = False
    skip_bad_jets: bool = False

    @model_validator(mode="after")
    def _files_or_samples(self) -> Self:
        if bool(self.files) == bool(self.samples):
            raise ValueError("give either files or samples")
        if "pooled" in self.samples:
            raise ValueError("'pooled' stands for all samples together; rename that sample")
        return self

    @property
    def named_samples(self) -> dict[str, Sample]:
        return self.samples or {"all": Sample(files=self.files)}


class SoftDrop(Section):
    z_cut: ZCut = 0.007
    beta: Beta = -1
    theta_cut: Annotated[Number, Field(ge=0, le=3)] = 0

    def __str__(self) -> str:
        angle = f", θ_cut = {self.theta_cut:g}" if self.theta_cut else ""
        return f"z_cut = {self.z_cut:g}, β = {self.beta:g}{angle}"


class Grid(Section):
    """The SoftDrop points of a scan, and of `softdrop: auto`."""

    z_cut: Annotated[tuple[ZCut, ...], BeforeValidator(_listed), Field(min_length=1)] = (
        *(0.0005, 0.001, 0.0015, 0.002, 0.003, 0.004, 0.005, 0.006, 0.007, 0.008),
        *(0.01, 0.0125, 0.015, 0.02, 0.025, 0.03, 0.04, 0.06, 0.1, 0.15),
    )
    beta: Annotated[tuple[Beta, ...], BeforeValidator(_listed), Field(min_length=1)] = (
        *(-0.5, -0.75, -1, -1.5, -2),
    )
    theta_cut: Annotated[Number, Field(ge=0, le=3)] = 0

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if len(self.z_cut) * len(self.beta) > MAX_POINTS:
            raise ValueError(f"the grid may have at most {MAX_POINTS} points")
        return self

    @property
    def points(self) -> tuple[SoftDrop, ...]:
        return tuple(
            SoftDrop(z_cut=z_cut, beta=beta, theta_cut=self.theta_cut)
            for beta in sorted(set(self.beta))
            for z_cut in sorted(set(self.z_cut))
        )


class ConstituentCuts(Section):
    min_pt: NonNegative = 0
    charged_only: bool = False


class Bins(Section):
    pt: AutoOr[Edges] = "auto"
    abs_y: AutoOr[Edges] = "auto"

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        along_pt = 10 if self.pt == "auto" else len(self.pt) - 1
        along_y = 1 if self.abs_y == "auto" else len(self.abs_y) - 1
        if along_pt * along_y > MAX_BINS:
            raise ValueError(f"there may be at most {MAX_BINS} bins; give fewer edges")
        return self


class Gaussian(Section):
    mean: NonNegative
    width: Positive


class Priors(Section):
    """Uniform unless set; a Gaussian multiplies whatever `kind` gives."""

    kind: Literal["uniform", "leading_log"] = "uniform"
    pi_g: Gaussian | None = None
    lambda_q: Gaussian | None = None
    lambda_g: Gaussian | None = None

    @model_validator(mode="before")
    @classmethod
    def _kind_alone(cls, value: Any) -> Any:
        return {"kind": value} if isinstance(value, str) else value


class KnownFraction(Section):
    """A sample's gluon fraction as known from elsewhere, over all its bins within the ranges."""

    sample: Text | None = None
    value: Annotated[Number, Field(ge=0, le=1)]
    error: Annotated[Number, Field(ge=1e-3, le=1)]
    pt: Range = (0, NO_LIMIT)
    abs_y: Range = (0, NO_LIMIT)


class Fit(Section):
    tagger: Literal["calibrated", "poisson"] = "calibrated"
    features: Literal["all", "no_charge", "irc_safe"] = "all"
    known_fractions: Annotated[
        tuple[KnownFraction, ...], BeforeValidator(_listed), Field(max_length=MAX_BINS)
    ] = ()
    tie_bins: bool = True
    test_fraction: Annotated[Number, Field(ge=0, le=0.9)] = 0.2
    priors: Priors = Priors()
    svi: bool = False


class Studies(Section):
    smearing: Annotated[
        tuple[Annotated[Number, Field(ge=0, le=100)], ...],
        Field(min_length=1, max_length=20),
        AfterValidator(_ascending),
    ] = (0, 1, 2, 5)
    themes: Annotated[Whole, Field(ge=2, le=8)] = 5


class Executor(Section):
    """Dask: a scheduler's address, or so many worker processes on this machine."""

    scheduler: Text | None = None
    workers: Annotated[Whole, Field(ge=1, le=1024)] | None = None

    @model_validator(mode="after")
    def _one_cluster(self) -> Self:
        if self.scheduler and self.workers:
            raise ValueError("give either scheduler or workers")
        return self


class Config(Section):
    input: Input
    output: Text
    softdrop: AutoOr[SoftDrop] = "auto"
    scan: Grid = Grid()
    selection: Selection = Selection()
    constituents: ConstituentCuts = ConstituentCuts()
    smearing: Annotated[Number, Field(ge=0, le=100)] = 0
    bins: Bins = Bins()
    fit: Fit = Fit()
    distributions: Annotated[Texts, Field(max_length=20)] = ()
    studies: Studies = Studies()
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 1
    engine: Literal["auto", "fastjet"] = "auto"
    threads: Annotated[Whole, Field(ge=1, le=1024)] | None = None
    executor: Executor = Executor()

    @model_validator(mode="after")
    def _known_fractions_apply(self) -> Self:
        names = list(self.input.named_samples)
        for known in self.fit.known_fractions:
            if self.fit.tagger == "poisson":
                raise ValueError(
                    "fit.known_fractions needs the calibrated tagger; remove fit.tagger"
                )
            if known.sample not in names and (known.sample or len(names) > 1):
                raise ValueError(f"fit.known_fractions: give as sample one of {', '.join(names)}")
        return self
