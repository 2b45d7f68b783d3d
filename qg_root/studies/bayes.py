"""The paper's Figs. 7 to 9, and how much the prior matters to them."""

from qg_root.jobs.bin_results import describe_posterior
from qg_root.jobs.fitting import Fitted
from qg_root.jobs.job import Job
from qg_root.models.poisson.posterior import sample_posterior
from qg_root.schema.config import Priors
from qg_root.schema.results import BinResult
from qg_root.schema.studies import Bayes


def study(job: Job, fitted: Fitted, bins: list[BinResult]) -> None:
    """The posterior under the uniform prior, the leading-log one and the config's."""
    priors = {"uniform": Priors(), "leading log": Priors(kind="leading_log")}
    if job.config.fit.priors not in priors.values():
        priors["configured"] = job.config.fit.priors
    for bin, fit in zip(bins, fitted.fits, strict=True):
        if not fit.posterior:
            continue
        rate, length = (
            fit.prior(Priors(), job.radius).leading_log_rate,
            fit.mixture.histogram.length,
        )
        bin.bayes = Bayes(leading_log_lambda_q=rate, priors={})
        for name, settings in priors.items():
            posterior = fit.posterior
            if settings != job.config.fit.priors:
                prior = fit.prior(settings, job.radius)
                posterior = sample_posterior(fit.mixture, prior, job.config.seed)
            bin.bayes.priors[name] = describe_posterior(posterior, length, draws=False)
