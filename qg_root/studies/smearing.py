"""The paper's Figs. 5 and 6: the fit as angular smearing grows."""

from qg_root.jobs.bin_results import mle_performance, named, true_classes
from qg_root.jobs.fitting import Fitted, scan_bins
from qg_root.jobs.job import Job
from qg_root.models.bin_fit import BinFit
from qg_root.models.histogram import Histogram
from qg_root.schema.results import BinResult
from qg_root.schema.studies import SmearedFit, Smearing, SmearingScale


def _at_point(fit: BinFit, truth: Histogram | None) -> SmearedFit:
    mixture, labelled = fit.mixture, truth and truth[:, fit.chosen].trimmed()
    return SmearedFit(
        **dict(named(mixture.parameters)),
        softdrop=fit.point,
        valid=mixture.valid,
        density=mixture.histogram.density,
        errors=named(mixture.errors),
        kl=mixture.goodness.kl,
        classes=true_classes(labelled) if labelled else {},
    ).scored(mle_performance(mixture, labelled))


def study(job: Job, fitted: Fitted, bins: list[BinResult]) -> None:
    """At each scale: at the point that suits unsmeared jets, and with the point chosen again."""

    def smeared(scale: float) -> Fitted:
        if scale == job.config.smearing:
            return fitted
        return scan_bins(
            job, *job.measure(job.recipe(fitted.records.recipe.points, smearing=scale))
        )

    scales = {scale: smeared(scale) for scale in dict.fromkeys((0, *job.config.studies.smearing))}
    for index, (bin, sharp) in enumerate(zip(bins, scales[0].fits, strict=True)):
        point = sharp.point if job.config.softdrop == "auto" else job.config.softdrop
        bin.smearing = Smearing(scales=[])
        for scale, result in scales.items():
            fit, truth = result.fits[index], result.summary.truth and result.summary.truth[index]
            fixed, again = (_at_point(fit.at(own), truth) for own in (point, None))
            bin.smearing.scales.append(SmearingScale(scale=scale, fixed=fixed, chosen_again=again))
