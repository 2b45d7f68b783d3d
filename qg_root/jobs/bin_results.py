"""Turns each bin's fits of the Poisson mixture into its part of the results."""

import numpy as np

from qg_root.jobs.fitting import Fitted
from qg_root.jobs.provenance import bin_samples, stored
from qg_root.models import validation
from qg_root.models.bin_fit import BinFit
from qg_root.models.histogram import Floats, Histogram
from qg_root.models.poisson.em import log_poisson
from qg_root.models.poisson.goodness import goodness
from qg_root.models.poisson.mixture import MixtureFit, log_density, responsibilities
from qg_root.models.poisson.posterior import Posterior
from qg_root.models.poisson.roofit import RooFitResult
from qg_root.models.poisson.scan import choose_point, lowest_kl, rank_correlation
from qg_root.processors.histograms import TEST
from qg_root.schema.config import SoftDrop
from qg_root.schema.mixture import (
    Intervals,
    Mixture,
    PosteriorSummary,
    RooFitMixture,
    Scan,
    ScanPoint,
)
from qg_root.schema.results import BinResult
from qg_root.schema.tagger import Parameters
from qg_root.schema.validation import Performance, PoissonValidation, TrueClass


def named(values: Floats) -> Parameters:
    return Parameters(pi_g=values[0], lambda_q=values[1], lambda_g=values[2])


def describe_mixture(fit: MixtureFit) -> Mixture:
    length = fit.histogram.length
    themes = np.exp(log_poisson(length, fit.parameters[1:]))
    return Mixture(
        **dict(named(fit.parameters)),
        errors=named(fit.errors),
        covariance=fit.covariance,
        valid=fit.valid,
        flags=fit.flags,
        gain=fit.gain,
        goodness=fit.goodness,
        effective_jets=float(fit.histogram.effective_jets),
        histogram=stored(fit.histogram),
        quark_theme=themes[0],
        gluon_theme=themes[1],
        p_quark=responsibilities(fit.parameters, length),
    )


def describe_posterior(found: Posterior, length: int, *, draws: bool = True) -> PosteriorSummary:
    p_quark, spread = found.p_quark(length)
    predictive, predictive_spread = found.predictive(length)
    pi_g, lambda_q, lambda_g = np.quantile(found.draws, [0.15865, 0.84135], axis=0).T
    return PosteriorSummary(
        mean=named(found.draws.mean(0)),
        std=named(found.draws.std(0)),
        map=named(found.mode),
        interval_68=Intervals(pi_g=pi_g, lambda_q=lambda_q, lambda_g=lambda_g),
        autocorrelation_time=found.autocorrelation_time,
        steps=found.steps,
        converged=found.converged,
        p_quark=p_quark,
        p_quark_spread=spread,
        predictive=predictive,
        predictive_spread=predictive_spread,
        draws=found.draws.round(7) if draws else None,
    )


def _describe_roofit(found: RooFitResult) -> RooFitMixture:
    return RooFitMixture(
        **dict(named(found.parameters)),
        errors=named(np.sqrt(np.diag(found.covariance))),
        covariance=found.covariance,
        converged=found.converged,
        distance_from_em=found.distance,
    )


def mle_performance(fit: MixtureFit, truth: Histogram | None) -> Performance | None:
    """Of Eq. 3, given labelled histograms (flavour, n)."""
    if not truth:
        return None
    # Eq. 3 falls with nSD, but a collapsed fit leaves that order to rounding.
    p_quark = responsibilities(fit.parameters, truth.length) - 1e-12 * np.arange(truth.length)
    return validation.performance(p_quark, truth.sum_w)


def _scan_point(point: SoftDrop, fit: MixtureFit, truth: Histogram | None) -> ScanPoint:
    return ScanPoint(
        **dict(point),
        **dict(named(fit.parameters)),
        valid=fit.valid,
        gain=fit.gain,
        histogram=stored(fit.histogram),
        kl=fit.goodness.kl,
        hellinger=fit.goodness.hellinger,
        density=np.exp(log_density(fit.parameters, fit.histogram.length)).round(6),
    ).scored(mle_performance(fit, truth))


def _describe_scan(fit: BinFit, truth: Histogram | None) -> Scan:
    """Every point of the grid, given labelled histograms (flavour, point, n)."""
    points = [
        _scan_point(point, found, truth and truth[:, index])
        for index, (point, found) in enumerate(zip(fit.points, fit.scan, strict=True))
    ]
    scored = [(p.kl, p.hellinger, p.gain, p.accuracy) for p in points if p.accuracy is not None]
    agreement = {}
    if len(scored) > 2:
        *metrics, accuracy = zip(*scored, strict=True)
        pairs = zip(("kl", "hellinger", "gain"), metrics, strict=True)
        agreement = {name: rank_correlation(metric, accuracy) for name, metric in pairs}
    chosen = fit.chosen if fit.lund else choose_point(fit.scan)
    return Scan(points=points, agreement=agreement, chosen=chosen, lowest_kl=lowest_kl(fit.scan))


def true_classes(truth: Histogram) -> dict[str, TrueClass]:
    """Given labelled histograms (flavour, n)."""
    densities = {"quark": truth[validation.QUARKS].sum().density} | {
        name: truth[index].density for index, name in enumerate(validation.FLAVOURS)
    }
    return {
        name: TrueClass(density=density, mean=density @ np.arange(truth.length))
        for name, density in densities.items()
        if density.any()
    }


def _poisson_validation(fit: BinFit, truth: Histogram) -> PoissonValidation | None:
    mle = mle_performance(fit.mixture, truth)
    if not mle:
        return None
    found = PoissonValidation(classes=true_classes(truth), mle=mle)
    if fit.posterior:
        p_quark = fit.posterior.p_quark(truth.length)[0]
        found.posterior = validation.performance(p_quark, truth.sum_w)
    return found


def describe_bins(fitted: Fitted) -> list[BinResult]:
    summary, bins = fitted.summary, []
    for index, fit in enumerate(fitted.fits):
        truth, length = summary.truth and summary.truth[index], fit.mixture.histogram.length
        test = summary.data[index, TEST, fit.chosen].trimmed()
        expected = np.exp(log_density(fit.mixture.parameters, test.length))
        found = BinResult(
            pt=fit.bin.pt,
            abs_y=fit.bin.abs_y,
            softdrop=fit.point,
            samples=bin_samples(summary.binning, index),
            problem=fit.problem,
            mixture=describe_mixture(fit.mixture),
            test_goodness=goodness(test, expected, 0) if test.effective_jets else None,
            scan=_describe_scan(fit, truth) if len(fit.points) > 1 else None,
            roofit=_describe_roofit(fit.roofit) if fit.roofit else None,
            svi=None if fit.svi is None else named(fit.svi),
            posterior=describe_posterior(fit.posterior, length) if fit.posterior else None,
        )
        if truth:
            found.poisson_validation = _poisson_validation(fit, truth[:, fit.chosen].trimmed())
        bins.append(found)
    return bins
