"""The parts of results that `qg-root calibrate` adds. docs/scale_factors.md describes them."""

from typing import Literal

from qg_root.schema.record import Array, OrNull, Real, Record

Flavour = Literal["quark", "gluon"]
FLAVOURS: tuple[Flavour, Flavour] = ("quark", "gluon")
FactorFlag = Literal["clipped", "no_jet_passes", "samples_disagree", "kinematics_differ"]


class Factor(Record):
    """One flavour's efficiency for one cut, in data and in simulation, and their ratio."""

    working_point: str
    flavour: Flavour
    cut: float
    data: float
    data_error: float
    simulation: float
    simulation_error: float
    value: float
    error: float
    shifts: dict[str, float]  # of the value, under `stat_data_up` and so on


class ShapeWeights(Record):
    """One flavour's density in data over that in simulation.

    The first cell lies below all `edges`, and the last above.
    """

    flavour: Flavour
    edges: Array
    values: Array
    error: Array
    varied: dict[str, Array]  # the values under `up`, `down`, `stat_data_up` and so on


class SampleComparison(Record):
    """A sample's shares of jets in the cells of its bin's `edges`, and beyond them at each end."""

    name: str
    gluon_fraction: float  # of the jets that match a parton
    gluon_fraction_error: float
    unmatched: float  # the share that match none
    data: Array
    data_error: Array
    simulation_error: Array
    before: Array  # the simulation, at the data's kinematics and with that gluon fraction
    after: Array  # and with the shape weights
    chi2_before: Real
    chi2_after: Real
    ndf: int


class FactorBin(Record):
    problem: OrNull[str] = None  # why it has no factors
    cuts: dict[str, float] = {}
    flags: list[FactorFlag] = []
    factors: list[Factor] = []
    stat_covariance: Array | None = None  # of the factors' values
    shapes: list[ShapeWeights] = []
    edges: Array | None = None
    samples: list[SampleComparison] = []


class FactorCovariance(Record):
    bin: list[int]  # of each row
    working_point: list[str]
    flavour: list[Flavour]
    total: Array


class ScaleFactors(Record):
    tagger: str  # an expression, or "qg_llr"
    label: str
    fractions: Literal["simulation", "stated", "label_free"]
    working_points: list[str]
    fixed_cuts: bool  # the same in every bin, as the config gave them
    sources: dict[str, Literal["independent", "correlated"]]  # from one bin to the next
    bins: list[FactorBin]  # as the results' own
    covariance: FactorCovariance | None = None
