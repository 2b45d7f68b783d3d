"""The Poisson mixture by stochastic variational inference with Pyro, as the paper fits it."""

import numpy as np

from qg_root.models.histogram import Floats, Histogram
from qg_root.schema.errors import import_optional

STEPS = 1500


def fit_with_svi(histogram: Histogram) -> Floats:
    """(π_g, λ_q, λ_g). With no latent variable left to guide, the ELBO is the log-likelihood."""
    pyro = import_optional("pyro", "the fit by SVI", "pyro-ppl")
    torch = import_optional("torch", "the fit by SVI", "pytorch")
    distributions, constraints = pyro.distributions, pyro.distributions.constraints
    density = torch.tensor(histogram.density)
    nsd = torch.arange(histogram.length, dtype=torch.float64)

    def parameters() -> tuple[object, object]:
        even = torch.full((2,), 0.5, dtype=torch.float64)
        spread = (density @ nsd) * torch.tensor([0.5, 1.5], dtype=torch.float64)
        return (
            pyro.param("weights", even, constraint=constraints.simplex),
            pyro.param("rates", spread, constraint=constraints.positive),
        )

    def model() -> None:
        weights, rates = parameters()
        mixture = distributions.MixtureSameFamily(
            distributions.Categorical(weights), distributions.Poisson(rates)
        )
        pyro.factor("jets", density @ mixture.log_prob(nsd))

    # A short memory for the step size lets Adam follow the flat valley to its end.
    settings = {"lr": 0.05, "lrd": 0.002 ** (1 / STEPS), "betas": (0.9, 0.95)}
    store = pyro.get_param_store()
    with store.scope():
        svi = pyro.infer.SVI(
            model, lambda: None, pyro.optim.ClippedAdam(settings), pyro.infer.Trace_ELBO()
        )
        for _ in range(STEPS):
            svi.step()
        weights, rates = (store[name].detach().numpy() for name in ("weights", "rates"))
    return np.array([weights[rates.argmax()], *np.sort(rates)])
