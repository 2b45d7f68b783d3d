"""All that is fitted in one kinematic bin."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from qg_root.config import Fit, Priors, SoftDrop
from qg_root.models.binning import Bin
from qg_root.models.histogram import Floats, Histogram
from qg_root.models.lund.types import LundTagger
from qg_root.models.mixture import MixtureFit, fit_mixtures
from qg_root.models.posterior import Posterior, sample_posterior
from qg_root.models.priors import Prior, leading_log_rate
from qg_root.models.roofit import RooFitResult, fit_with_roofit
from qg_root.models.scan import choose_point
from qg_root.models.svi import fit_with_svi

TABLE_LENGTH = 64  # of P(quark | nSD), at the least


@dataclass(frozen=True)
class BinFit:
    bin: Bin
    points: tuple[SoftDrop, ...]
    scan: tuple[MixtureFit, ...]  # at each point
    chosen: int
    problem: str | None  # why the bin's jets are not tagged
    roofit: RooFitResult | None = None
    svi: Floats | None = None
    posterior: Posterior | None = None
    lund: LundTagger | None = None

    @property
    def point(self) -> SoftDrop:
        return self.points[self.chosen]

    @property
    def mixture(self) -> MixtureFit:
        return self.scan[self.chosen]

    @property
    def table_length(self) -> int:
        return max(TABLE_LENGTH, 2 * self.mixture.histogram.length)

    def at(self, point: SoftDrop | None) -> "BinFit":
        """The EM fit at one of the points or, for None, at the best of them."""
        chosen = choose_point(self.scan) if point is None else self.points.index(point)
        best, problem = self.scan[chosen], self.scan[chosen].problem
        if problem and point is None and len(self.points) > 1 and best.flags.enough_jets:
            problem = (
                f"the fit collapsed at all {len(self.points)} SoftDrop points of the grid: add "
                "jets, widen scan.z_cut, or select jets of higher pT"
            )
        return BinFit(self.bin, self.points, self.scan, chosen, problem)

    def prior(self, settings: Priors, radius: float) -> Prior:
        low = max(self.bin.pt[0], 1)
        typical_pt = math.sqrt(low * min(self.bin.pt[1], 3 * low))  # spectra fall steeply
        return Prior(settings, leading_log_rate(self.point, typical_pt, radius))

    def with_lund(self, outcome: LundTagger | str) -> "BinFit":
        if self.problem:
            return self
        if isinstance(outcome, str):
            return replace(self, problem=f"{outcome} (fit.tagger: poisson needs fewer jets)")
        return replace(self, lund=outcome)


def scan_bin(bin: Bin, points: Sequence[SoftDrop], histograms: Histogram) -> BinFit:
    """EM at every point, given histograms (point, n), and the choice among them."""
    return BinFit(bin, tuple(points), tuple(fit_mixtures(histograms)), 0, None).at(None)


def complete(fit: BinFit, index: int, settings: Fit, radius: float, seed: int) -> BinFit:
    """Add the other fits of the mixture at the chosen point, and its posterior."""
    if fit.problem:
        return fit
    posterior = sample_posterior(fit.mixture, fit.prior(settings.priors, radius), seed)
    unfinished = "the posterior's chain did not converge: loosen the priors, or add jets"
    return replace(
        fit,
        roofit=fit_with_roofit(fit.mixture, f"workspace_bin{index}"),
        svi=fit_with_svi(fit.mixture.histogram) if settings.svi else None,
        posterior=posterior,
        problem=None if posterior.converged else unfinished,
    )
