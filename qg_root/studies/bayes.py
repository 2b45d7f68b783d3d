"""The paper's Figs. 7 to 9, and how much the prior matters to them."""

from qg_root.config import Priors
from qg_root.models.posterior import sample_posterior
from qg_root.outputs import sections
from qg_root.outputs.sections import Section
from qg_root.stages.fitting import Fitted
from qg_root.stages.job import Job


def study(job: Job, fitted: Fitted) -> list[Section | None]:
    """The posterior under the uniform prior, the leading-log one and the config's."""
    priors = {"uniform": Priors(), "leading log": Priors(kind="leading_log")}
    if job.config.fit.priors not in priors.values():
        priors["configured"] = job.config.fit.priors
    found: list[Section | None] = []
    for fit in fitted.fits:
        if not fit.posterior:
            found.append(None)
            continue
        posteriors = {}
        for name, settings in priors.items():
            posterior = fit.posterior
            if settings != job.config.fit.priors:
                prior = fit.prior(settings, job.radius)
                posterior = sample_posterior(fit.mixture, prior, job.config.seed)
            posteriors[name] = sections.posterior(posterior, fit.mixture.histogram.length)
            del posteriors[name]["draws"]
        rate = fit.prior(Priors(), job.radius).leading_log_rate
        found.append({"leading_log_lambda_q": rate, "priors": posteriors})
    return found
