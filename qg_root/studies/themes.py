"""Whether two themes are the right number."""

from qg_root.jobs.fitting import Fitted
from qg_root.jobs.job import Job
from qg_root.models.poisson.themes import compare_themes
from qg_root.schema.results import BinResult
from qg_root.schema.studies import Themes


def study(job: Job, fitted: Fitted, bins: list[BinResult]) -> None:
    for bin, fit in zip(bins, fitted.fits, strict=True):
        if fit.mixture.flags.enough_jets:
            fits = compare_themes(fit.mixture.histogram, job.config.studies.themes)
            bin.themes = Themes(fits=fits, best=min(fits, key=lambda found: found.bic).themes)
