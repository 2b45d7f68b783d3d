"""The parts of results.json that describe fits."""

from dataclasses import replace
from typing import Any

import numpy as np

from qg_root.files import plain
from qg_root.models import validation
from qg_root.models.bin_fit import BinFit
from qg_root.models.calibrated.fractions import Fractions
from qg_root.models.calibrated.plane import lund_plane_weights
from qg_root.models.em import log_poisson
from qg_root.models.goodness import goodness
from qg_root.models.histogram import Floats, Histogram
from qg_root.models.mixture import PARAMETERS, MixtureFit, log_density, responsibilities
from qg_root.models.posterior import Posterior
from qg_root.models.scan import choose_point, lowest_kl, rank_correlation
from qg_root.models.validation import LLR, P_CELLS, P_QUARK

Section = dict[str, Any]

CURVE_POINTS = 120
MOST_BY_SOURCE = 200  # fractions, above which only their total covariance is stored


def named(values: Floats) -> Section:
    return dict(zip(PARAMETERS, values, strict=True))


def mixture(fit: MixtureFit) -> Section:
    length = fit.histogram.length
    themes = np.exp(log_poisson(length, fit.parameters[1:]))
    return named(fit.parameters) | {
        "errors": named(fit.errors),
        "covariance": fit.covariance,
        "valid": fit.valid,
        "flags": fit.flags,
        "gain": fit.gain,
        "goodness": fit.goodness,
        "effective_jets": fit.histogram.effective_jets,
        "histogram": fit.histogram,
        "quark_theme": themes[0],
        "gluon_theme": themes[1],
        "p_quark": responsibilities(fit.parameters, length),
    }


def posterior(found: Posterior, length: int) -> Section:
    p_quark, spread = found.p_quark(length)
    predictive, predictive_spread = found.predictive(length)
    return {
        "mean": named(found.draws.mean(0)),
        "std": named(found.draws.std(0)),
        "map": named(found.mode),
        "interval_68": named(np.quantile(found.draws, [0.15865, 0.84135], axis=0).T),
        "autocorrelation_time": found.autocorrelation_time,
        "steps": found.steps,
        "converged": found.converged,
        "p_quark": p_quark,
        "p_quark_spread": spread,
        "predictive": predictive,
        "predictive_spread": predictive_spread,
        "draws": found.draws.round(7),
    }


def mle_performance(fit: MixtureFit, truth: Histogram | None) -> validation.Performance | None:
    """Of Eq. 3, given labelled histograms (flavour, n)."""
    if not truth:
        return None
    # Eq. 3 falls with nSD, but a collapsed fit leaves that order to rounding.
    p_quark = responsibilities(fit.parameters, truth.length) - 1e-12 * np.arange(truth.length)
    return validation.performance(p_quark, truth.sum_w)


def headline(performance: validation.Performance | None) -> Section:
    keys = ("accuracy", "auc", "rejection", "majority")
    return {key: getattr(performance, key) for key in keys} if performance else {}


def scan(fit: BinFit, truth: Histogram | None) -> Section:
    """Every point of the grid, given labelled histograms (flavour, point, n)."""
    rows = [
        plain(point)
        | named(found.parameters)
        | {"valid": found.valid, "gain": found.gain, "histogram": found.histogram}
        | {"kl": found.goodness.kl, "hellinger": found.goodness.hellinger}
        | {"density": np.exp(log_density(found.parameters, found.histogram.length)).round(6)}
        | headline(mle_performance(found, truth and truth[:, index]))
        for index, (point, found) in enumerate(zip(fit.points, fit.scan, strict=True))
    ]
    scored = [row for row in rows if "accuracy" in row]
    agreement = {
        key: rank_correlation([row[key] for row in scored], [row["accuracy"] for row in scored])
        for key in ("kl", "hellinger", "gain")
        if len(scored) > 2
    }
    choices = {
        "chosen": fit.chosen if fit.lund else choose_point(fit.scan),
        "lowest_kl": lowest_kl(fit.scan),
    }
    return {"points": rows, "agreement": agreement} | choices


def classes(truth: Histogram) -> Section:
    """The true nSD densities and means, given labelled histograms (flavour, n)."""
    densities = {"quark": truth[validation.QUARKS].sum().density} | {
        name: truth[index].density for index, name in enumerate(validation.FLAVOURS)
    }
    return {
        name: {"density": density, "mean": density @ np.arange(truth.length)}
        for name, density in densities.items()
        if density.any()
    }


def poisson_validation(fit: BinFit, truth: Histogram) -> Section | None:
    mle = mle_performance(fit.mixture, truth)
    if not mle:
        return None
    section = {"classes": classes(truth), "mle": mle}
    if fit.posterior:
        p_quark = fit.posterior.p_quark(truth.length)[0]
        section["posterior"] = validation.performance(p_quark, truth.sum_w)
    return section


def fitted_bin(fit: BinFit, test: Histogram, truth: Histogram | None) -> Section:
    """Given the test histograms (point, n), and labelled ones (flavour, point, n)."""
    held_out = test[fit.chosen].trimmed()
    model = np.exp(log_density(fit.mixture.parameters, held_out.length))
    section: Section = {
        "softdrop": fit.point,
        "problem": fit.problem,
        "mixture": mixture(fit.mixture),
        "test_goodness": goodness(held_out, model, 0) if held_out.effective_jets else None,
    }
    if truth:
        section["poisson_validation"] = poisson_validation(fit, truth[:, fit.chosen].trimmed())
    if len(fit.points) > 1:
        section["scan"] = scan(fit, truth)
    if fit.roofit:
        section["roofit"] = named(fit.roofit.parameters) | {
            "errors": named(np.sqrt(np.diag(fit.roofit.covariance))),
            "covariance": fit.roofit.covariance,
            "converged": fit.roofit.converged,
            "distance_from_em": fit.roofit.distance,
        }
    if fit.svi is not None:
        section["svi"] = named(fit.svi)
    if fit.posterior:
        section["posterior"] = posterior(fit.posterior, fit.mixture.histogram.length)
    if fit.lund:
        section["lund"] = plain(fit.lund) | {"plane": lund_plane_weights(fit.lund)}
        del section["lund"]["fits"]  # they go with the samples
        section["poisson"] = {
            k: v for k, v in plain(fit.poisson).items() if not isinstance(v, list)
        }
    return section


def _thinned(found: validation.Performance, *curves: str) -> Section:
    every = np.linspace(0, found.thresholds.size - 1, CURVE_POINTS).round().astype(int)
    return {name: getattr(found, name)[every].round(5) for name in curves}


def tag_validation(tally: Histogram) -> Section | None:
    """Of the friends' tags, given their tally as (tag, trained on or scored, flavour, cell).

    Jets are ranked by qg_llr, since qg_pQuark also knows each jet's sample and bin.
    """
    fraction = validation.gluon_fraction(tally.sum_w[P_QUARK].sum((0, 2)))
    if fraction is None:
        return None
    scored = tally[P_QUARK, 1]
    section: Section = {
        "gluon_fraction": fraction,
        "flavours": validation.by_flavour(P_CELLS, scored.sum_w),
        "reliability": validation.reliability(P_CELLS, scored.sum_w, scored.sum_w2),
    }
    called, ranked = (validation.performance(P_CELLS, tally.sum_w[k, 1]) for k in (P_QUARK, LLR))
    if called and ranked:
        found = replace(called, auc=ranked.auc, rejection=ranked.rejection)
        section |= headline(found)
        section |= validation.errors(found, scored.sum_w.sum(-1), scored.sum_w2.sum(-1))
        section |= _thinned(called, "thresholds", "accuracies")
        section |= _thinned(ranked, "quark_efficiency", "gluon_efficiency")
    return section


def covariance(fractions: Fractions) -> Section:
    """Of the gluon fractions, before the limits of 0 and 1 cut it short."""
    by_source = fractions.sources if fractions.bin.size <= MOST_BY_SOURCE else {}
    return {
        "bin": fractions.bin,
        "sample": fractions.sample,
        "total": fractions.covariance.astype(float).round(9),
        "sources": {name: matrix.astype(float).round(9) for name, matrix in by_source.items()},
    }
