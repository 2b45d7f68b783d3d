"""The schema of a config file. `docs/config.md` describes every key."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from qg_root.schema.dataset import Input, Selection, Simulation
from qg_root.schema.section import (
    MAX_BINS,
    NO_LIMIT,
    AutoOr,
    Beta,
    Edges,
    Listed,
    NonNegative,
    Number,
    Positive,
    Range,
    Section,
    Text,
    Whole,
    ZCut,
    ascending,
)

MAX_POINTS = 1000


class SoftDrop(Section):
    z_cut: ZCut = 0.007
    beta: Beta = -1
    theta_cut: Annotated[Number, Field(ge=0, le=3)] = 0

    def __str__(self) -> str:
        angle = f", θ_cut = {self.theta_cut:g}" if self.theta_cut else ""
        return f"z_cut = {self.z_cut:g}, β = {self.beta:g}{angle}"


class Grid(Section):
    """The SoftDrop points of a scan, and of `softdrop: auto`."""

    z_cut: Annotated[Listed[ZCut], Field(min_length=1)] = (
        *(0.0005, 0.001, 0.0015, 0.002, 0.003, 0.004, 0.005, 0.006, 0.007, 0.008),
        *(0.01, 0.0125, 0.015, 0.02, 0.025, 0.03, 0.04, 0.06, 0.1, 0.15),
    )
    beta: Annotated[Listed[Beta], Field(min_length=1)] = (*(-0.5, -0.75, -1, -1.5, -2),)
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
    known_fractions: Annotated[Listed[KnownFraction], Field(max_length=MAX_BINS)] = ()
    tie_bins: bool = True
    test_fraction: Annotated[Number, Field(ge=0, le=0.9)] = 0.2
    priors: Priors = Priors()
    svi: bool = False
    model: Text | None = None


class Observable(Section):
    """What a pure distribution is of."""

    expression: Text
    name: Text | None = None
    edges: (
        Annotated[
            tuple[Number, ...], Field(min_length=2, max_length=201), AfterValidator(ascending)
        ]
        | None
    ) = None
    label: Text | None = None
    unit: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _expression_alone(cls, value: Any) -> Any:
        return {"expression": value} if isinstance(value, str) else value

    @property
    def key(self) -> str:
        return self.name or self.expression


class Calibrate(Section):
    tagger: Text | None = None
    label: Text | None = None
    cuts: Annotated[dict[Text, Number], Field(max_length=20)] = {}
    fractions: Annotated[Listed[KnownFraction], Field(max_length=20 * MAX_BINS)] = ()
    label_free: bool = True


class Figures(Section):
    style: Literal["ROOT", "ALICE", "ATLAS", "CMS", "LHCb"] = "ROOT"
    label: Text | None = None


class Studies(Section):
    smearing: Annotated[
        tuple[Annotated[Number, Field(ge=0, le=100)], ...],
        Field(min_length=1, max_length=20),
        AfterValidator(ascending),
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
    distributions: Annotated[Listed[Observable], Field(max_length=20)] = ()
    simulation: Simulation | None = None
    calibrate: Calibrate = Calibrate()
    figures: Figures = Figures()
    studies: Studies = Studies()
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 1
    engine: Literal["auto", "fastjet"] = "auto"
    threads: Annotated[Whole, Field(ge=1, le=1024)] | None = None
    executor: Executor = Executor()

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        fit, names = self.fit, list(self.input.named_samples)
        for key in ("known_fractions", "model") if fit.tagger == "poisson" else ():
            if getattr(fit, key):
                raise ValueError(f"fit.{key} needs the calibrated tagger; remove fit.tagger")
        stated = {"fit.known_fractions": fit.known_fractions}
        for key, listed in (stated | {"calibrate.fractions": self.calibrate.fractions}).items():
            if any(k.sample not in names and (k.sample or len(names) > 1) for k in listed):
                raise ValueError(f"{key}: give as sample one of {', '.join(names)}")
        if len({observable.key for observable in self.distributions}) < len(self.distributions):
            raise ValueError("distributions: one is listed twice; give each a name of its own")
        return self
