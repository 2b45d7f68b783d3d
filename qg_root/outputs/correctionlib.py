"""A model as corrections for correctionlib."""

import gzip
import math
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np

from qg_root.models.histogram import Floats
from qg_root.outputs.corrections import (
    Json,
    Node,
    binning,
    category,
    correction,
    correction_set,
    over_bins,
)
from qg_root.outputs.model_file import Model
from qg_root.schema.errors import UserError
from qg_root.schema.record import to_json
from qg_root.schema.tagger import CalibratedTagger, Fraction, PoissonTagger, WorkingPoint
from qg_root.support.files import whole_file

SIGNS = {"nominal": 0, "up": 1, "down": -1}
NO_LLR = -999.0


def _poisson(tagger: PoissonTagger, nsd: str, sign: int) -> Node:
    values = np.clip(tagger.p_quark + sign * tagger.spread, 0, 1)
    edges = [-1.5, *(n - 0.5 for n in range(values.size + 1))]
    return binning(nsd, edges, [-1.0, *values], "clamp")


def _gluons(fraction: Fraction, sign: int) -> float:
    return (fraction.low, fraction.value, fraction.high)[1 + sign]


def _llr(tagger: CalibratedTagger, sign: int) -> Floats:
    """Up is for more quarks, and so goes with the low end of the gluon fraction."""
    return (tagger.llr_up, tagger.llr, tagger.llr_down)[1 + sign]


def _of_score(knots: Floats, llr: Floats, outer: str = "{}") -> Node:
    """`outer` applied to the llr, which is linear between the knots and constant beyond."""
    slopes = [(b - a) / (y - x) for (x, a), (y, b) in pairwise(zip(knots, llr, strict=True))]
    inner = zip(knots, llr, slopes, strict=False)
    formulas: list[Node] = [
        {
            "nodetype": "formula",
            "parser": "TFormula",
            "expression": outer.format("([1]+[2]*(x-[0]))"),
            "variables": ["score"],
            "parameters": piece,
        }
        for piece in [(knots[0], llr[0], 0.0), *inner, (knots[-1], llr[-1], 0.0)]
    ]
    return binning("score", [knots[0] - 1, *knots, knots[-1] + 1], formulas, "clamp")


def _p_quark(tagger: CalibratedTagger, fraction: Fraction, sign: int) -> Node:
    gluons = _gluons(fraction, -sign)
    if gluons in (0, 1):
        return 1.0 - gluons
    outer = f"1/(1+exp(({math.log(gluons / (1 - gluons)):.15f})-{{}}))"
    return _of_score(tagger.knots, _llr(tagger, sign), outer)


def _varied(name: str, text: str, inputs: str, node: Callable[[int], Node]) -> Json:
    data = category("variation", {variation: node(sign) for variation, sign in SIGNS.items()})
    return correction(name, text, f"variation {inputs}", data)


def _calibrated(model: Model) -> list[Json]:
    taggers = [(bin, bin.lund) for bin in model.content.bins if bin.lund]

    def by_bin(node: Callable[[CalibratedTagger], Node], missing: float = -1.0) -> Node:
        return over_bins([(bin, node(tagger)) for bin, tagger in taggers], missing)

    def by_sample(node: Callable[[CalibratedTagger, Fraction], Node]) -> Node:
        def of(index: int) -> Node:
            return by_bin(lambda tagger: node(tagger, tagger.fractions[index] or tagger.pooled))

        named = {name: of(index) for index, name in enumerate(model.samples)}
        return category("sample", named | {"pooled": by_bin(lambda t: node(t, t.pooled))})

    def by_point(value: Callable[[WorkingPoint], float], missing: float = -1.0) -> Node:
        def of(index: int) -> Node:
            return by_bin(lambda tagger: value(tagger.working_points[index]), missing)

        points = enumerate(taggers[0][1].working_points)
        return category(
            "working_point", {round(100 * p.quark_efficiency): of(i) for i, p in points}
        )

    def rate(value: float, error: float) -> float:
        return min(1.0, max(0.0, value + error))

    return [
        _varied(
            "qg_pQuark",
            "The calibrated P(quark); -1 outside the fitted bins",
            "sample pt abs_y score",
            lambda sign: by_sample(lambda tagger, fraction: _p_quark(tagger, fraction, sign)),
        ),
        _varied(
            "qg_llr",
            "ln L(quark)/L(gluon), as in the same variation of qg_pQuark",
            "pt abs_y score",
            lambda sign: by_bin(lambda tagger: _of_score(tagger.knots, _llr(tagger, sign)), NO_LLR),
        ),
        _varied(
            "qg_gluonFraction",
            "The gluon fraction, and the ends of its 68% interval",
            "sample pt abs_y",
            lambda sign: by_sample(lambda _, fraction: _gluons(fraction, sign)),
        ),
        correction(
            "qg_workingPoint",
            "A jet passes if its qg_llr is at least this; none does outside the fitted bins",
            "working_point pt abs_y",
            by_point(lambda point: point.llr, -NO_LLR),
        ),
        _varied(
            "qg_quarkEfficiency",
            "The share of quark jets that pass",
            "working_point pt abs_y",
            lambda sign: by_point(
                lambda p: rate(p.quark_efficiency, sign * p.quark_efficiency_error)
            ),
        ),
        _varied(
            "qg_gluonMistag",
            "The share of gluon jets that pass",
            "working_point pt abs_y",
            lambda sign: by_point(lambda p: rate(p.gluon_mistag, sign * p.gluon_mistag_error)),
        ),
    ]


def corrections(model: Model) -> Json:
    taggers = [(bin, bin.poisson) for bin in model.content.bins if bin.poisson]
    if not taggers:
        raise UserError("the model has no fitted bin; its run's report says what to change")

    def poisson(name: str, nsd: str) -> Json:
        return _varied(
            name,
            "The paper's P(quark), varied by its spread; -1 outside the fitted bins",
            f"pt abs_y {nsd}",
            lambda sign: over_bins([(bin, _poisson(own, nsd, sign)) for bin, own in taggers], -1.0),
        )

    # A scalar input of correctionlib is either a real or an integer, and refuses the other.
    found = [poisson("qg_pQuarkPoisson", "nsd"), poisson("qg_pQuarkPoissonInt", "nsd_int")]
    found += _calibrated(model) if model.is_calibrated else []
    return correction_set(f"Quark/gluon tagger from qg_root, model {model.digest}", found)


def write_corrections(model: Model, path: Path) -> None:
    """As JSON, gzipped if the name ends in .gz."""
    if path.exists():
        raise UserError("already exists; choose another name, or remove it", path=path)
    content = to_json(corrections(model)).encode()
    with whole_file(path) as partial:
        partial.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
