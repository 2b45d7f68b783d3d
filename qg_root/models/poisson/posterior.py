"""The posterior of the Poisson mixture, by emcee, and the tagger that averages over it."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from qg_root.models.histogram import Floats
from qg_root.models.poisson.mixture import MixtureFit, log_density, responsibilities
from qg_root.models.poisson.priors import Prior, allowed
from qg_root.schema.errors import UserError

WALKERS = 48
FIRST_STEPS, MAX_STEPS = 400, 20_000
LENGTH_IN_TAUS, BURN_IN_TAUS = 50, 5
DRAWS = 2000


@dataclass(frozen=True)
class Posterior:
    draws: Floats  # (draws, 3), nearly independent: π_g, λ_q, λ_g
    mode: Floats  # the MAP estimate
    autocorrelation_time: float  # in steps, of the slowest parameter
    steps: int
    converged: bool  # the chain is 50 autocorrelation times long after its burn-in

    def p_quark(self, length: int) -> tuple[Floats, Floats]:
        """Eq. 7 for nSD below `length`, and its standard deviation over the posterior."""
        tables = responsibilities(self.draws, length)
        return tables.mean(0), tables.std(0)

    def predictive(self, length: int) -> tuple[Floats, Floats]:
        """The posterior predictive p(n), and its standard deviation over the posterior."""
        densities = np.exp(log_density(self.draws, length))
        return densities.mean(0), densities.std(0)


def sample_posterior(fit: MixtureFit, prior: Prior | None = None, seed: int = 1) -> Posterior:
    """Run emcee on the histogram of a valid fit until the autocorrelation time says it is done."""
    import emcee  # it loads all of scipy.stats, which many jobs can do without

    if fit.problem:
        raise UserError(f"this fit has no useful posterior: {fit.problem}")
    prior = prior or Prior()
    counts = fit.histogram.density * fit.likelihood_jets

    def log_posterior(parameters: Floats) -> Floats:
        inside = allowed(parameters)
        values = np.full(len(parameters), -np.inf)
        kept = parameters[inside]
        values[inside] = log_density(kept, counts.size) @ counts + prior.log_density(kept)
        return values

    # Search in units of the MLE's errors, in which a weak prior leaves the peak round.
    axes = np.linalg.cholesky(fit.covariance)
    peak = minimize(
        lambda x: -log_posterior((fit.parameters + axes @ x)[None])[0],
        np.zeros(3),
        method="Nelder-Mead",
        options={"initial_simplex": np.eye(4, 3), "xatol": 1e-3, "maxiter": 3000},
    )
    mode = fit.parameters + axes @ peak.x

    random = np.random.default_rng(seed)
    start = mode + 0.1 * random.normal(size=(20 * WALKERS, 3)) @ axes.T
    sampler = emcee.EnsembleSampler(
        WALKERS, 3, log_posterior, moves=emcee.moves.DEMove(), vectorize=True
    )
    legacy = np.random.RandomState(random.integers(2**32))  # the kind that emcee takes
    state = emcee.State(start[allowed(start)][:WALKERS], random_state=legacy.get_state())
    more = FIRST_STEPS
    while more > 0:
        state = sampler.run_mcmc(state, more)
        steps = sampler.iteration
        tau = float(
            np.nan_to_num(sampler.get_autocorr_time(discard=steps // 10, tol=0), nan=steps).max()
        )
        needed = int((LENGTH_IN_TAUS + BURN_IN_TAUS) * tau)
        more = min(int(1.1 * needed), 4 * steps, MAX_STEPS) - steps if steps < needed else 0

    chain = sampler.get_chain(discard=min(int(BURN_IN_TAUS * tau), steps // 2))
    kept = chain[np.linspace(0, len(chain) - 1, -(-DRAWS // WALKERS)).astype(int)]
    return Posterior(kept.reshape(-1, 3), mode, tau, steps, converged=steps >= needed)
