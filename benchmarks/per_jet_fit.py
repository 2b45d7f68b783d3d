"""The paper's way to fit: a likelihood over jets, with Pyro for the MLE and then emcee.

Both are timed for a few steps on all jets, on one core.
"""

import time

import emcee
import numpy as np
import pyro
import torch
from pyro import distributions
from scipy.special import gammaln

TIMED_SVI_STEPS, TIMED_EMCEE_STEPS = 10, 2


def seconds_per_svi_step(nsd: np.ndarray) -> float:
    torch.set_num_threads(1)
    data, constraints = torch.tensor(nsd, dtype=torch.float32), distributions.constraints

    def model() -> None:
        weights = pyro.param("weights", torch.full((2,), 0.5), constraint=constraints.simplex)
        rates = pyro.param("rates", torch.tensor([2.0, 5.0]), constraint=constraints.positive)
        themes = distributions.Categorical(weights), distributions.Poisson(rates)
        with pyro.plate("jets", len(data)):
            pyro.sample("nsd", distributions.MixtureSameFamily(*themes), obs=data)

    svi = pyro.infer.SVI(
        model, lambda: None, pyro.optim.Adam({"lr": 0.05}), pyro.infer.Trace_ELBO()
    )
    svi.step()
    start = time.perf_counter()
    for _ in range(TIMED_SVI_STEPS):
        svi.step()
    return (time.perf_counter() - start) / TIMED_SVI_STEPS


def seconds_per_emcee_step(nsd: np.ndarray, walkers: np.ndarray) -> float:
    ln_factorial = gammaln(nsd + 1)

    def log_likelihood(parameters: np.ndarray) -> float:
        pi_g, *rates = parameters
        quark, gluon = (np.exp(nsd * np.log(rate) - rate - ln_factorial) for rate in rates)
        return float(np.log((1 - pi_g) * quark + pi_g * gluon).sum())

    sampler = emcee.EnsembleSampler(len(walkers), 3, log_likelihood)
    state = sampler.run_mcmc(walkers, 1)
    start = time.perf_counter()
    sampler.run_mcmc(state, TIMED_EMCEE_STEPS)
    return (time.perf_counter() - start) / TIMED_EMCEE_STEPS
