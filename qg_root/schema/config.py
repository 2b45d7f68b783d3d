"""The schema of a config file. docs/keys.md is made from its descriptions."""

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
    """A splitting counts if z > z_cut (ΔR/R0)^β."""
    beta: Beta = -1
    """That β."""
    theta_cut: Annotated[Number, Field(ge=0, le=3)] = 0
    """The count stops at the first splitting below this angle."""

    def __str__(self) -> str:
        angle = f", θ_cut = {self.theta_cut:g}" if self.theta_cut else ""
        return f"z_cut = {self.z_cut:g}, β = {self.beta:g}{angle}"


class Grid(Section):
    """The SoftDrop points of a scan, and of `softdrop: auto`."""

    z_cut: Annotated[Listed[ZCut], Field(min_length=1)] = (
        *(0.0005, 0.001, 0.0015, 0.002, 0.003, 0.004, 0.005, 0.006, 0.007, 0.008),
        *(0.01, 0.0125, 0.015, 0.02, 0.025, 0.03, 0.04, 0.06, 0.1, 0.15),
    )
    """The values to try. With those of `beta` they may make 1,000 points."""
    beta: Annotated[Listed[Beta], Field(min_length=1)] = (*(-0.5, -0.75, -1, -1.5, -2),)
    """The values to try."""
    theta_cut: Annotated[Number, Field(ge=0, le=3)] = 0
    """One value for all points."""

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
    """Leaves out constituents below this pT in GeV, after any PUPPI weight."""
    charged_only: bool = False
    """Leaves out neutral constituents."""


class Bins(Section):
    pt: AutoOr[Edges] = "auto"
    """Edges in GeV, of which the last may be `.inf`. There may be 200 bins in all."""
    abs_y: AutoOr[Edges] = "auto"
    """Edges in the jets' absolute rapidity."""

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        along_pt = 10 if self.pt == "auto" else len(self.pt) - 1
        along_y = 1 if self.abs_y == "auto" else len(self.abs_y) - 1
        if along_pt * along_y > MAX_BINS:
            raise ValueError(f"there may be at most {MAX_BINS} bins; give fewer edges")
        return self


class Gaussian(Section):
    mean: NonNegative
    """Its mean."""
    width: Positive
    """Its standard deviation."""


class Priors(Section):
    """Uniform unless set; a Gaussian multiplies whatever `kind` gives."""

    kind: Literal["uniform", "leading_log"] = "uniform"
    """`uniform` or `leading_log`. `priors: leading_log` is short for this key alone."""
    pi_g: Gaussian | None = None
    """A Gaussian that multiplies the prior of π_g."""
    lambda_q: Gaussian | None = None
    """The same for λ_q."""
    lambda_g: Gaussian | None = None
    """The same for λ_g."""

    @model_validator(mode="before")
    @classmethod
    def _kind_alone(cls, value: Any) -> Any:
        return {"kind": value} if isinstance(value, str) else value


class KnownFraction(Section):
    """A sample's gluon fraction as known from elsewhere, over all its bins within the ranges."""

    sample: Text | None = None
    """The sample's name. With one sample, leave it out."""
    value: Annotated[Number, Field(ge=0, le=1)]
    """The gluon fraction."""
    error: Annotated[Number, Field(ge=1e-3, le=1)]
    """Its standard deviation."""
    pt: Range = (0, NO_LIMIT)
    """The range of pT that it holds for. Its ends must be bin edges."""
    abs_y: Range = (0, NO_LIMIT)
    """The same for |y|."""


class Fit(Section):
    tagger: Literal["calibrated", "poisson"] = "calibrated"
    """`calibrated` for our own tagger, or `poisson` for the paper's model alone."""
    features: Literal["all", "no_charge", "irc_safe"] = "all"
    """What the tagger may use: `all`, `no_charge` or `irc_safe`."""
    known_fractions: Annotated[Listed[KnownFraction], Field(max_length=MAX_BINS)] = ()
    """A list of gluon fractions that you know from elsewhere."""
    tie_bins: bool = True
    """If false, each bin is fitted to its own jets alone."""
    test_fraction: Annotated[Number, Field(ge=0, le=0.9)] = 0.2
    """The share of events that is kept out of the fits, to test them. With 0 the fits are scored on
    their own jets."""
    priors: Priors = Priors()
    """Of the Poisson mixture's parameters."""
    svi: bool = False
    """Also fits the mixture with Pyro."""
    model: Text | None = None
    """An earlier run's model.json. Its `qg_llr` is kept, and only the fractions are fitted."""


class Observable(Section):
    """What a pure distribution is of."""

    expression: Text
    """An expression with a value for each jet or event, or `qg_nSD` or `qg_nConstituents`."""
    name: Text | None = None
    """What results and tables call it. By default, the expression."""
    edges: (
        Annotated[
            tuple[Number, ...], Field(min_length=2, max_length=201), AfterValidator(ascending)
        ]
        | None
    ) = None
    """The edges of its histogram. By default, up to 30 cells that cover each bin's jets."""
    label: Text | None = None
    """For the axis. What lies between dollars is LaTeX."""
    unit: Text | None = None
    """For the axis."""

    @model_validator(mode="before")
    @classmethod
    def _expression_alone(cls, value: Any) -> Any:
        return {"expression": value} if isinstance(value, str) else value

    @property
    def key(self) -> str:
        return self.name or self.expression


class Calibrate(Section):
    tagger: Text | None = None
    """An expression that is larger for quarks. By default our own tagger, `qg_llr`."""
    label: Text | None = None
    """The tagger's name on axes."""
    cuts: Annotated[dict[Text, Number], Field(max_length=20)] = {}
    """Up to 20 cuts by name. A jet passes above its cut. By default, cuts that keep 50, 60, 70 and
    80% of the simulated quarks in each bin."""
    fractions: Annotated[Listed[KnownFraction], Field(max_length=20 * MAX_BINS)] = ()
    """A list of gluon fractions that replace those of the simulation."""
    label_free: bool = True
    """If false, there is no second result from fractions that are fitted without labels. A tagger
    that is an expression then reads no constituents."""


class Figures(Section):
    style: Literal["ROOT", "ALICE", "ATLAS", "CMS", "LHCb"] = "ROOT"
    """An experiment's style from mplhep: `ALICE`, `ATLAS`, `CMS` or `LHCb`. `ROOT` names none."""
    label: Text | None = None
    """A word for each panel, such as `Preliminary`."""


class Studies(Section):
    smearing: Annotated[
        tuple[Annotated[Number, Field(ge=0, le=100)], ...],
        Field(min_length=1, max_length=20),
        AfterValidator(ascending),
    ] = (0, 1, 2, 5)
    """The scales that the study of smearing tries."""
    themes: Annotated[Whole, Field(ge=2, le=8)] = 5
    """The most Poissons that the study of themes tries."""


class Executor(Section):
    """Dask: a scheduler's address, or so many worker processes on this machine."""

    scheduler: Text | None = None
    """The address of a Dask scheduler."""
    workers: Annotated[Whole, Field(ge=1, le=1024)] | None = None
    """In place of that: so many Dask workers on this machine."""

    @model_validator(mode="after")
    def _one_cluster(self) -> Self:
        if self.scheduler and self.workers:
            raise ValueError("give either scheduler or workers")
        return self


class Config(Section):
    input: Input
    """The jets: which files, and how to read them."""
    output: Text
    """The folder for all outputs."""
    softdrop: AutoOr[SoftDrop] = "auto"
    """The SoftDrop point of nSD. With `auto`, a fit chooses one from `scan` in each bin, and
    `count` takes the defaults."""
    scan: Grid = Grid()
    """The SoftDrop points among which `auto` chooses, and which `qg-root scan` shows."""
    selection: Selection = Selection()
    """Cuts on all samples."""
    constituents: ConstituentCuts = ConstituentCuts()
    """Cuts on each jet's constituents."""
    smearing: Annotated[Number, Field(ge=0, le=100)] = 0
    """The scale of the paper's angular smearing of constituents."""
    bins: Bins = Bins()
    """Each bin of pT and |y| is fitted apart. By default the spectrum sets them."""
    fit: Fit = Fit()
    """What is fitted."""
    distributions: Annotated[Listed[Observable], Field(max_length=20)] = ()
    """A list of up to 20 observables whose pure quark and gluon distributions `run` finds. Each is
    an expression, or a section."""
    simulation: Simulation | None = None
    """For `calibrate`: labelled simulation of the same samples. It takes all keys of `input`."""
    calibrate: Calibrate = Calibrate()
    """For `calibrate`: the tagger and its cuts."""
    figures: Figures = Figures()
    """The look of the figures."""
    studies: Studies = Studies()
    """For `qg-root study`."""
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 1
    """For the choice of test events, the smearing and the sampler."""
    engine: Literal["auto", "fastjet"] = "auto"
    """`fastjet` clusters every jet with FastJet. That is slower, and gives the same nSD."""
    threads: Annotated[Whole, Field(ge=1, le=1024)] | None = None
    """By default all usable cores. The option `-j` overrides it."""
    executor: Executor = Executor()
    """Runs the job on Dask."""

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
