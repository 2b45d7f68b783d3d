"""The parts of results.json that describe fits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qg_root.files import plain
from qg_root.models import validation
from qg_root.models.bin_fit import BinFit
from qg_root.models.em import log_poisson
from qg_root.models.goodness import goodness
from qg_root.models.histogram import Floats, Histogram, ratio
from qg_root.models.lund import lund_plane_weights
from qg_root.models.lund.types import Fraction
from qg_root.models.mixture import PARAMETERS, MixtureFit, log_density, responsibilities
from qg_root.models.posterior import Posterior
from qg_root.models.scan import choose_point, lowest_kl, rank_correlation

Section = dict[str, Any]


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
    return validation.performance(responsibilities(fit.parameters, truth.length), truth.sum_w)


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
    choices = {"chosen": choose_point(fit.scan), "lowest_kl": lowest_kl(fit.scan)}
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
    return section


def tag_validation(p_quark: Floats, tally: Histogram) -> Section | None:
    """Of the friends' qg_pQuark, given its tally as (trained on or scored, flavour, cell)."""
    fraction = validation.gluon_fraction(tally.sum_w.sum((0, 2)))
    if fraction is None:
        return None
    scored = tally[1]
    found = validation.performance(p_quark, scored.sum_w)
    section = headline(found) | {
        "gluon_fraction": fraction,
        "flavours": validation.by_flavour(p_quark, scored.sum_w),
        "reliability": validation.reliability(p_quark, scored.sum_w, scored.sum_w2),
    }
    if found:
        section |= validation.errors(found, scored.sum_w.sum(-1), scored.sum_w2.sum(-1))
        every = np.unique(np.linspace(0, found.thresholds.size - 1, 120).astype(int))
        curves = ("thresholds", "quark_efficiency", "gluon_efficiency", "accuracies")
        section |= {name: getattr(found, name)[every].round(5) for name in curves}
    return section


def overall_fraction(fractions: Sequence[Fraction | None], sum_w: Floats) -> Section | None:
    """One sample's gluon fraction over its fitted bins, whose errors are taken to go together."""
    known = [(f, w) for f, w in zip(fractions, sum_w, strict=True) if f]
    if not known:
        return None
    shares = ratio([w for _, w in known], sum(w for _, w in known))
    values = {
        key: np.array([getattr(fraction, key) for fraction, _ in known])
        for key in ("value", "stat", "model", "low", "high")
    }
    bounds = [fraction.bound for fraction, _ in known]
    leading = max(set(bounds), key=lambda kind: (shares @ [b == kind for b in bounds], str(kind)))
    section = {key: shares @ value for key, value in values.items()}
    return section | {"bound": leading}
