"""Priors over (π_g, λ_q, λ_g)."""

from dataclasses import dataclass, field

import numpy as np

from qg_root.models.histogram import MAX_NSD, Floats
from qg_root.schema.config import Priors, SoftDrop

C_F, C_A = 4 / 3, 3
ALPHA_S_MZ, M_Z = 0.118, 91.19
FREEZE_KT = 1.0  # GeV; the coupling stops running here
HADRON_KT = 0.2  # GeV; no emission is softer than this

# Widths in the logarithm: leading logarithms get the ratio of the rates better than the rates.
RATE_WIDTH, RATIO_WIDTH = 0.5, 0.2


def leading_log_rate(point: SoftDrop, pt: float, radius: float) -> float:
    """λ_q = ∫ dθ/θ ∫ dz/z 2 α_s(z θ pT) C_F/π over the emissions that count, at one loop."""
    step = 0.02
    depth = np.arange(step / 2, 12, step)
    z, theta = np.meshgrid(0.5 * np.exp(-depth), radius * np.exp(-depth), sparse=True)
    kt = z * theta * pt
    running = 23 / (6 * np.pi) * np.log(np.maximum(kt, FREEZE_KT) / M_Z)
    alpha_s = ALPHA_S_MZ / (1 + ALPHA_S_MZ * running)
    counted = (z > point.z_cut * (theta / radius) ** point.beta) & (theta > point.theta_cut)
    return float(2 * C_F / np.pi * (alpha_s * (counted & (kt > HADRON_KT))).sum() * step**2)


@dataclass(frozen=True)
class Prior:
    """Uniform on 0 < π_g < 1 and 0 < λ_q < λ_g, times whatever the settings add."""

    settings: Priors = field(default_factory=Priors)
    leading_log_rate: float = 1.0  # the centre for λ_q, with `kind: leading_log`

    def log_density(self, parameters: Floats) -> Floats:
        """Up to a constant, for parameters of shape (walkers, 3) within the allowed region."""
        pi_g, lambda_q, lambda_g = parameters.T
        total = np.zeros(len(parameters))
        settings = self.settings
        if settings.kind == "leading_log":
            total -= 0.5 * (np.log(lambda_q / max(self.leading_log_rate, 0.01)) / RATE_WIDTH) ** 2
            total -= 0.5 * (np.log(lambda_g / lambda_q / (C_A / C_F)) / RATIO_WIDTH) ** 2
            total -= np.log(lambda_q * lambda_g)
        for values, gaussian in (
            (pi_g, settings.pi_g),
            (lambda_q, settings.lambda_q),
            (lambda_g, settings.lambda_g),
        ):
            if gaussian:
                total -= 0.5 * ((values - gaussian.mean) / gaussian.width) ** 2
        return total


def allowed(parameters: Floats) -> np.typing.NDArray[np.bool_]:
    pi_g, lambda_q, lambda_g = parameters.T
    rates_ordered = (lambda_q > 0) & (lambda_q < lambda_g) & (lambda_g < MAX_NSD)
    return np.asarray((pi_g > 0) & (pi_g < 1) & rates_ordered)
