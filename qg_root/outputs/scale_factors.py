"""scale_factors.json, for correctionlib."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from qg_root.outputs.corrections import (
    INPUTS,
    Json,
    Node,
    binning,
    category,
    correction,
    correction_set,
    over_bins,
)
from qg_root.schema.factors import FLAVOURS, Factor, FactorBin, ScaleFactors
from qg_root.schema.record import to_json
from qg_root.schema.results import BinResult, ResultsDocument

#: What a jet gets where no factor is measured: 1, with an uncertainty as large.
UNMEASURED = {"up": 2.0, "down": 0.0}
NO_JET_PASSES = 1e30

_INPUTS = INPUTS | {
    "variation": ("string", "nominal, up, down, or a source's name with _up or _down"),
    "working_point": ("string", "the name of a cut"),
    "flavour": ("string", "quark or gluon"),
    "value": ("real", "the tagger's value"),
}


def _factor(factor: Factor, variation: str) -> float:
    shifts = factor.shifts | {"up": factor.error, "down": -factor.error}
    return max(factor.value + shifts.get(variation, 0), 0)


def _weights(bin: FactorBin, flavour: str, variation: str) -> Node:
    (own,) = (shape for shape in bin.shapes if shape.flavour == flavour)
    edges = [
        own.edges[0] - 1 - abs(own.edges[0]),
        *own.edges,
        own.edges[-1] + 1 + abs(own.edges[-1]),
    ]
    return binning("value", edges, own.varied.get(variation, own.values).tolist(), "clamp")


def corrections(found: ScaleFactors, bins: Sequence[BinResult]) -> Json:
    measured = [(bin, own) for bin, own in zip(bins, found.bins, strict=True) if not own.problem]
    named = [f"{source}_{way}" for source in found.sources for way in ("up", "down")]

    def by_bin(node: Callable[[FactorBin], Node], missing: float) -> Node:
        return over_bins([(bin, node(own)) for bin, own in measured], missing)

    def by_variation(node: Callable[[str], Node]) -> Node:
        return category("variation", {key: node(key) for key in ("nominal", "up", "down", *named)})

    def by_cut(value: Callable[[Factor], float], missing: float) -> Node:
        def of(name: str, flavour: str) -> Node:
            def node(bin: FactorBin) -> float:
                return next(
                    value(f) for f in bin.factors if (f.working_point, f.flavour) == (name, flavour)
                )

            return by_bin(node, missing)

        by_name: dict[str, dict[str, Node]] = {
            name: {k: of(name, k) for k in FLAVOURS} for name in found.working_points
        }
        return category("working_point", {k: category("flavour", x) for k, x in by_name.items()})

    def factors(variation: str) -> Node:
        return by_cut(partial(_factor, variation=variation), UNMEASURED.get(variation, 1.0))

    def weights(variation: str) -> Node:
        nodes: dict[str, Callable[[FactorBin], Node]] = {
            k: partial(_weights, flavour=k, variation=variation) for k in FLAVOURS
        }
        return category("flavour", {k: by_bin(node, 1.0) for k, node in nodes.items()})

    def cut(name: str) -> Node:
        known = [
            (bin, own.cuts[name]) for bin, own in zip(bins, found.bins, strict=True) if own.cuts
        ]
        fixed = {value for _, value in known}
        return fixed.pop() if found.fixed_cuts else over_bins(known, NO_JET_PASSES)

    listed = {
        "qg_scaleFactor": (
            "The efficiency in data over that in simulation; 1 ± 1 where it is not measured",
            "variation working_point flavour pt abs_y",
            by_variation(factors),
        ),
        "qg_shapeWeight": (
            "The tagger's density in data over that in simulation; 1 where it is not measured",
            "variation flavour pt abs_y value",
            by_variation(weights),
        ),
        "qg_cut": (
            "A jet passes if the tagger is above this",
            "working_point pt abs_y",
            category("working_point", {name: cut(name) for name in found.working_points}),
        ),
        "qg_simulatedEfficiency": (
            "The share of simulated jets that pass; -1 where there is no scale factor",
            "working_point flavour pt abs_y",
            by_cut(lambda factor: factor.simulation, -1.0),
        ),
        "qg_isMeasured": (
            "1 in the bins that have scale factors, else 0",
            "pt abs_y",
            by_bin(lambda _: 1.0, 0.0),
        ),
    }
    description = f"qg_root scale factors for {found.tagger}, with {found.fractions} fractions"
    return correction_set(description, [correction(k, *own, _INPUTS) for k, own in listed.items()])


def write_scale_factors(results: ResultsDocument, folder: Path) -> None:
    both = {"": results.scale_factors, "_label_free": results.label_free_scale_factors}
    for suffix, found in both.items():
        if found and found.sources:
            (folder / f"scale_factors{suffix}.json").write_text(
                to_json(corrections(found, results.bins))
            )
