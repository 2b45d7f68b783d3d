"""A model in correctionlib's schema v2. The JSON is written directly, so nothing is imported."""

import gzip
import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from qg_root.errors import UserError
from qg_root.files import to_json, whole_file
from qg_root.outputs.model_file import Model

Node = float | dict[str, Any]
Bin = dict[str, Any]

# A variation is named for what it does to P(quark): the table of the llr and the gluon fraction.
VARIATIONS = {"nominal": ("llr", "value"), "up": ("llr_down", "low"), "down": ("llr_up", "high")}
SIGNS = {"nominal": 0, "up": 1, "down": -1}
NO_LLR = -999.0
INPUTS = {
    "variation": ("string", "nominal, up or down"),
    "sample": ("string", "a sample of the fit, or pooled"),
    "working_point": ("int", "the quark efficiency in percent"),
    "pt": ("real", "the jet's pT in GeV"),
    "abs_y": ("real", "the jet's absolute rapidity"),
    "nsd": ("real", "qg_nSD"),
    "nsd_int": ("int", "qg_nSD"),
    "score": ("real", "qg_score"),
}


def _binning(name: str, edges: Sequence[float], content: Sequence[Node], flow: Node | str) -> Node:
    return {"nodetype": "binning", "input": name, "edges": edges, "content": content, "flow": flow}


def _category(name: str, content: dict[Any, Node]) -> Node:
    items = [{"key": key, "value": value} for key, value in content.items()]
    return {"nodetype": "category", "input": name, "content": items}


def _over_bins(model: Model, tagger: str, node: Callable[[Bin], Node], missing: float) -> Node:
    def along(axis: str, bins: list[Bin], inner: Callable[[list[Bin]], Node]) -> Node:
        edges = sorted({float(edge) for bin in bins for edge in bin[axis]})
        inside = [[b for b in bins if b[axis][0] <= low < b[axis][1]] for low in edges[:-1]]
        return _binning(axis, edges, [inner(b) if b else missing for b in inside], missing)

    fitted = [bin for bin in model.bins if bin[tagger]]
    return along("abs_y", fitted, lambda row: along("pt", row, lambda bins: node(bins[0])))


def _poisson(bin: Bin, nsd: str, sign: int) -> Node:
    table = zip(bin["poisson"]["p_quark"], bin["poisson"]["spread"], strict=True)
    values = [min(1.0, max(0.0, p + sign * spread)) for p, spread in table]
    edges = [-1.5, *(n - 0.5 for n in range(len(values) + 1))]
    return _binning(nsd, edges, [-1.0, *values], "clamp")


def _of_score(lund: Bin, table: str, outer: str = "{}") -> Node:
    """`outer` applied to the llr, which is linear between the knots and constant beyond."""
    knots, llr = lund["knots"], lund[table]
    slopes = [
        (y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(zip(knots, llr, strict=True))
    ]
    pieces = [
        (knots[0], llr[0], 0.0),
        *zip(knots, llr, slopes, strict=False),
        (knots[-1], llr[-1], 0.0),
    ]
    formulas: list[Node] = [
        {
            "nodetype": "formula",
            "parser": "TFormula",
            "expression": outer.format("([1]+[2]*(x-[0]))"),
            "variables": ["score"],
            "parameters": piece,
        }
        for piece in pieces
    ]
    return _binning("score", [knots[0] - 1, *knots, knots[-1] + 1], formulas, "clamp")


def _fractions(model: Model, node: Callable[[Bin, Bin], Node]) -> Node:
    """By sample and bin, `node(lund, fraction)`."""

    def for_sample(index: int | None) -> Node:
        def in_bin(bin: Bin) -> Node:
            own = None if index is None else bin["lund"]["fractions"][index]
            return node(bin["lund"], own or bin["lund"]["pooled"])

        return _over_bins(model, "lund", in_bin, -1.0)

    named = {name: for_sample(index) for index, name in enumerate(model.samples)}
    return _category("sample", named | {"pooled": for_sample(None)})


def _p_quark(model: Model, variation: str) -> Node:
    table, key = VARIATIONS[variation]

    def node(lund: Bin, fraction: Bin) -> Node:
        gluons = float(fraction[key])
        if gluons in (0, 1):
            return 1.0 - gluons
        return _of_score(lund, table, f"1/(1+exp(({math.log(gluons / (1 - gluons)):.15f})-{{}}))")

    return _fractions(model, node)


def _working_points(model: Model, key: str, sign: int, missing: float) -> Node:
    def at(index: int) -> Node:
        def value(bin: Bin) -> Node:
            point = bin["working_points"][index]
            varied = point[key] + sign * point.get(f"{key}_error", 0)
            return float(varied if key == "llr" else min(1, max(0, varied)))

        return _over_bins(model, "lund", value, missing)

    points = next(bin["working_points"] for bin in model.bins if bin["lund"])
    percents = [round(100 * point["quark_efficiency"]) for point in points]
    return _category("working_point", {percent: at(i) for i, percent in enumerate(percents)})


def _correction(name: str, text: str, inputs: str, data: Node) -> dict[str, Any]:
    variables = [
        {"name": key, "type": INPUTS[key][0], "description": INPUTS[key][1]}
        for key in inputs.split()
    ]
    output = {"name": name, "type": "real"}
    head = {"name": name, "description": text, "version": 1}
    return head | {"inputs": variables, "output": output, "data": data}


def corrections(model: Model) -> dict[str, Any]:
    def varied(name: str, text: str, inputs: str, node: Callable[[str], Node]) -> dict[str, Any]:
        data = _category("variation", {variation: node(variation) for variation in VARIATIONS})
        return _correction(name, text, f"variation {inputs}", data)

    if not any(bin["poisson"] for bin in model.bins):
        raise UserError("the model has no fitted bin; its run's report says what to change")

    def poisson(name: str, nsd: str) -> dict[str, Any]:
        return varied(
            name,
            "The paper's P(quark), varied by its spread; -1 outside the fitted bins",
            f"pt abs_y {nsd}",
            lambda v: _over_bins(model, "poisson", lambda bin: _poisson(bin, nsd, SIGNS[v]), -1.0),
        )

    # A scalar input of correctionlib is either a real or an integer, and refuses the other.
    found = [poisson("qg_pQuarkPoisson", "nsd"), poisson("qg_pQuarkPoissonInt", "nsd_int")]
    if any(bin["lund"] for bin in model.bins):
        gluon_keys = {"nominal": "value", "up": "high", "down": "low"}
        found += [
            varied(
                "qg_pQuark",
                "The calibrated P(quark); -1 outside the fitted bins",
                "sample pt abs_y score",
                lambda v: _p_quark(model, v),
            ),
            varied(
                "qg_llr",
                "ln L(quark)/L(gluon), as in the same variation of qg_pQuark",
                "pt abs_y score",
                lambda v: _over_bins(
                    model, "lund", lambda bin: _of_score(bin["lund"], VARIATIONS[v][0]), NO_LLR
                ),
            ),
            varied(
                "qg_gluonFraction",
                "The gluon fraction, and the ends of its 68% interval",
                "sample pt abs_y",
                lambda v: _fractions(model, lambda _, fraction: float(fraction[gluon_keys[v]])),
            ),
            _correction(
                "qg_workingPoint",
                "A jet passes if its qg_llr is at least this; none does outside the fitted bins",
                "working_point pt abs_y",
                _working_points(model, "llr", 0, -NO_LLR),
            ),
            varied(
                "qg_quarkEfficiency",
                "The share of quark jets that pass",
                "working_point pt abs_y",
                lambda v: _working_points(model, "quark_efficiency", SIGNS[v], -1.0),
            ),
            varied(
                "qg_gluonMistag",
                "The share of gluon jets that pass",
                "working_point pt abs_y",
                lambda v: _working_points(model, "gluon_mistag", SIGNS[v], -1.0),
            ),
        ]
    description = f"Quark/gluon tagger from qg_root, model {model.digest}"
    return {"schema_version": 2, "description": description, "corrections": found}


def write_corrections(model: Model, path: Path) -> None:
    """As JSON, gzipped if the name ends in .gz."""
    if path.exists():
        raise UserError(f"{path}: already exists; choose another name, or remove it")
    content = to_json(corrections(model)).encode()
    with whole_file(path) as partial:
        partial.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
