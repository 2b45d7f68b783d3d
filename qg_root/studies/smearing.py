"""The paper's Figs. 5 and 6: the fit as angular smearing grows."""

from qg_root.models.bin_fit import BinFit
from qg_root.models.histogram import Histogram
from qg_root.outputs import sections
from qg_root.outputs.sections import Section
from qg_root.stages.fitting import Fitted, scan_bins
from qg_root.stages.job import Job


def _at_point(fit: BinFit, truth: Histogram | None) -> Section:
    mixture, labelled = fit.mixture, truth and truth[:, fit.chosen].trimmed()
    return (
        {"softdrop": fit.point, "valid": mixture.valid, "density": mixture.histogram.density}
        | sections.named(mixture.parameters)
        | {"errors": sections.named(mixture.errors), "kl": mixture.goodness.kl}
        | sections.headline(sections.mle_performance(mixture, labelled))
        | {"classes": sections.classes(labelled) if labelled else {}}
    )


def study(job: Job, fitted: Fitted) -> list[Section | None]:
    """At each scale: at the point that suits unsmeared jets, and with the point chosen again."""

    def smeared(scale: float) -> Fitted:
        if scale == job.config.smearing:
            return fitted
        return scan_bins(job, *job.measure(fitted.records.recipe.points, smearing=scale))

    scales = {scale: smeared(scale) for scale in dict.fromkeys((0, *job.config.studies.smearing))}
    found: list[Section | None] = []
    for index, sharp in enumerate(scales[0].fits):
        fixed = sharp.point if job.config.softdrop == "auto" else job.config.softdrop
        rows = []
        for scale, result in scales.items():
            fit, summary = result.fits[index], result.summary
            truth = summary.truth and summary.truth[index]
            at_points = {"fixed": fit.at(fixed), "chosen_again": fit.at(None)}
            rows.append({"scale": scale} | {k: _at_point(f, truth) for k, f in at_points.items()})
        found.append({"scales": rows})
    return found
