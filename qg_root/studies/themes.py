"""Whether two themes are the right number."""

from qg_root.models.themes import compare_themes
from qg_root.outputs.sections import Section
from qg_root.stages.fitting import Fitted
from qg_root.stages.job import Job


def study(job: Job, fitted: Fitted) -> list[Section | None]:
    found: list[Section | None] = []
    for fit in fitted.fits:
        if not fit.mixture.flags.enough_jets:
            found.append(None)
            continue
        fits = compare_themes(fit.mixture.histogram, job.config.studies.themes)
        found.append({"fits": fits, "best": min(fits, key=lambda found: found.bic).themes})
    return found
