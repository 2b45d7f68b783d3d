"""All that is fitted in one kinematic bin."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from qg_root.models.binning import Bin
from qg_root.models.histogram import Floats, Histogram
from qg_root.models.poisson.mixture import MIN_RATE, MixtureFit, fit_mixtures, responsibilities
from qg_root.models.poisson.posterior import Posterior
from qg_root.models.poisson.priors import Prior, leading_log_rate
from qg_root.models.poisson.roofit import RooFitResult, fit_with_roofit
from qg_root.models.poisson.scan import choose_by_rank, choose_point, estimated_aucs
from qg_root.models.poisson.svi import fit_with_svi
from qg_root.schema.config import Priors, SoftDrop
from qg_root.schema.tagger import CalibratedTagger, Parameters, PoissonTagger

TABLE_LENGTH = 64  # of P(quark | nSD), at the least


@dataclass(frozen=True)
class BinFit:
    bin: Bin
    points: tuple[SoftDrop, ...]
    scan: tuple[MixtureFit, ...]  # at each point
    chosen: int
    mixture_problem: str | None  # why the free mixture cannot tag the bin's jets
    roofit: RooFitResult | None = None
    svi: Floats | None = None
    posterior: Posterior | None = None
    lund: CalibratedTagger | None = None
    lund_problem: str | None = None
    #: π_g, λ_q and λ_g of the calibrated classes: nominal, and at the ends of the interval.
    class_rates: Floats | None = None

    @property
    def problem(self) -> str | None:
        """Why the bin's jets are not tagged."""
        return None if self.lund else self.lund_problem or self.mixture_problem

    @property
    def point(self) -> SoftDrop:
        return self.points[self.chosen]

    @property
    def mixture(self) -> MixtureFit:
        return self.scan[self.chosen]

    @property
    def table_length(self) -> int:
        return max(TABLE_LENGTH, 2 * self.mixture.histogram.length)

    @property
    def poisson(self) -> PoissonTagger | None:
        if self.problem:
            return None
        source: Literal["mixture", "calibrated_classes"]
        if self.posterior and not self.mixture_problem:
            source, rates = "mixture", self.mixture.parameters
            p_quark, spread = self.posterior.p_quark(self.table_length)
        elif self.class_rates is not None:
            source, rates = "calibrated_classes", self.class_rates[0]
            p_quark, up, down = responsibilities(self.class_rates, self.table_length)
            spread = np.abs(up - down) / 2
        else:
            return None
        named = dict(zip(Parameters.model_fields, rates, strict=True))
        return PoissonTagger(**named, rates_from=source, p_quark=p_quark, spread=spread)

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

    def with_classes(self, tagger: CalibratedTagger, by_class: Histogram) -> "BinFit":
        """Given the nSD of the tagger's classes, as (nominal, up or down; class, point, n)."""
        chosen = choose_by_rank(self.scan, estimated_aucs(by_class[0]))
        own, pooled = by_class[:, :, chosen], tagger.pooled
        rates = np.maximum(own.density @ np.arange(own.length), MIN_RATE)
        class_rates = np.column_stack([(pooled.value, pooled.high, pooled.low), rates])
        return replace(self.at(self.points[chosen]), lund=tagger, class_rates=class_rates)


def scan_bin(bin: Bin, points: Sequence[SoftDrop], histograms: Histogram) -> BinFit:
    """EM at every point, given histograms (point, n), and the choice among them."""
    return BinFit(bin, tuple(points), tuple(fit_mixtures(histograms)), 0, None).at(None)


def complete(fit: BinFit, index: int, posterior: Posterior, *, svi: bool, roofit: bool) -> BinFit:
    """Add the posterior of the mixture at the chosen point, and its other fits."""
    unfinished = "the posterior's chain did not converge: loosen the priors, or add jets"
    return replace(
        fit,
        roofit=fit_with_roofit(fit.mixture, f"workspace_bin{index}") if roofit else None,
        svi=fit_with_svi(fit.mixture.histogram) if svi else None,
        posterior=posterior,
        mixture_problem=None if posterior.converged else unfinished,
    )
