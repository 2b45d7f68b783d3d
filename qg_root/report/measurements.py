"""The numbers that a paper would quote, as tables with their uncertainties by source."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from qg_root.models.variations import one_sigma
from qg_root.schema.factors import FLAVOURS, ScaleFactors
from qg_root.schema.results import BinResult, ResultsDocument

Range = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    key: str  # in the headings of a CSV file
    label: str  # which may hold LaTeX between dollars
    unit: str = ""


@dataclass(frozen=True)
class Value:
    value: float
    down: float  # the total uncertainty's two sides, as distances
    up: float
    sources: Mapping[str, float] = field(default_factory=dict)  # signed where they are correlated


@dataclass(frozen=True)
class Measurement:
    name: str
    description: str
    axes: list[Axis]
    quantities: list[Axis]
    rows: list[tuple[list[Range | str], list[Value]]]  # the place along each axis, and each value


_BIN = [Axis("pt", r"Jet $p_\mathrm{T}$", "GeV"), Axis("abs_y", "Jet $|y|$")]
_SAMPLE, _FLAVOUR = Axis("sample", "Sample"), Axis("flavour", "Flavour")


def _even(value: float, error: float, sources: Mapping[str, float] | None = None) -> Value:
    return Value(value, error, error, sources or {})


def _place(bin: BinResult, *more: Range | str) -> list[Range | str]:
    return [bin.pt, bin.abs_y, *more]


def _run(results: ResultsDocument) -> Iterator[Measurement]:
    yield Measurement(
        "gluon_fractions",
        "The share of gluon jets, with its 68% interval",
        [*_BIN, _SAMPLE],
        [Axis("gluon_fraction", "Gluon fraction")],
        [
            (
                _place(bin, sample.name),
                [Value(f.value, max(f.value - f.low, 0), max(f.high - f.value, 0), f.sources)],
            )
            for bin in results.bins
            for sample, own in zip(results.samples, bin.samples, strict=True)
            if (f := own.gluon_fraction)
        ],
    )
    yield Measurement(
        "working_points",
        "The rates at which jets pass a cut on qg_llr, from the data alone",
        _BIN,
        [
            Axis("cut", "Cut"),
            Axis("quark_efficiency", "Quark efficiency"),
            Axis("gluon_mistag", "Gluon mistag rate"),
        ],
        [
            (
                _place(bin),
                [
                    _even(point.llr, 0),
                    _even(point.quark_efficiency, point.quark_efficiency_error),
                    _even(point.gluon_mistag, point.gluon_mistag_error),
                ],
            )
            for bin in results.bins
            if bin.lund
            for point in bin.lund.working_points
        ],
    )
    for number, (key, by_bin) in enumerate(results.distributions.items(), 1):
        known = [(bin, own) for bin, own in zip(results.bins, by_bin, strict=True) if own]
        for _, first in known[:1]:
            yield Measurement(
                f"distribution_{number}_{re.sub(r'[^A-Za-z0-9]+', '_', key).strip('_')[:40]}",
                f"The share of quark jets and of gluon jets in each range of {key}",
                [*_BIN, Axis("value", first.label or key, first.unit or "")],
                [Axis(flavour, f"{flavour.title()} jets") for flavour in FLAVOURS],
                [
                    (
                        _place(bin, (own.edges[i], own.edges[i + 1])),
                        [
                            _even(
                                x.share[i],
                                x.error[i],
                                {k: v[i] for k, v in (x.sources or {}).items()},
                            )
                            for x in (own.quark, own.gluon)
                        ],
                    )
                    for bin, own in known
                    for i in range(own.edges.size - 1)
                ],
            )


def _factors(results: ResultsDocument, found: ScaleFactors, suffix: str) -> Iterator[Measurement]:
    pairs = list(zip(results.bins, found.bins, strict=True))
    how = f"for {found.tagger}, with {found.fractions.replace('_', '-')} fractions"

    def by_source(shifts: Mapping[str, float]) -> dict[str, float]:
        return {
            k: float(x) for k, x in one_sigma({k: np.array(x) for k, x in shifts.items()}).items()
        }

    yield Measurement(
        f"scale_factors{suffix}",
        f"Efficiencies and scale factors {how}",
        [*_BIN, Axis("working_point", "Working point"), _FLAVOUR],
        [
            Axis("cut", "Cut"),
            Axis("data", "Data"),
            Axis("simulation", "Simulation"),
            Axis("scale_factor", "Scale factor"),
        ],
        [
            (
                _place(bin, f.working_point, f.flavour),
                [
                    _even(f.cut, 0),
                    _even(f.data, f.data_error),
                    _even(f.simulation, f.simulation_error),
                    _even(f.value, f.error, by_source(f.shifts)),
                ],
            )
            for bin, own in pairs
            for f in own.factors
        ],
    )
    yield Measurement(
        f"shape_weights{suffix}",
        f"The density in data over that in simulation {how}",
        [*_BIN, _FLAVOUR, Axis("value", found.label)],
        [Axis("weight", "Weight")],
        [
            (_place(bin, shape.flavour, (low, high)), [_even(value, error)])
            for bin, own in pairs
            for shape in own.shapes
            for low, high, value, error in zip(
                [-np.inf, *shape.edges],
                [*shape.edges, np.inf],
                shape.values,
                shape.error,
                strict=True,
            )
        ],
    )


def measurements(results: ResultsDocument) -> list[Measurement]:
    found = list(_run(results))
    for own, suffix in (
        (results.scale_factors, ""),
        (results.label_free_scale_factors, "_label_free"),
    ):
        found += _factors(results, own, suffix) if own else ()
    return [own for own in found if own.rows]
