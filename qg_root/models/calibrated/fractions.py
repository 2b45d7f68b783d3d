"""All gluon fractions as one Gaussian, with each source of uncertainty kept apart."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.linalg import eigh, solve
from scipy.sparse import csr_array, diags_array, vstack

from qg_root.models.calibrated.bin_fit import BinSolution
from qg_root.models.calibrated.covariance import Source
from qg_root.models.calibrated.prior import PT_RANGE, Tuning
from qg_root.models.calibrated.weighted import Indices
from qg_root.models.histogram import Floats
from qg_root.schema.tagger import Fraction

#: How far a fraction's slope in ln pT may wander over one unit of it. The data choose among these.
#: The least is about what parton densities alone do.
BENDS = np.geomspace(0.05, 5, 9)


def summarise(mean: float, errors: Mapping[str, float]) -> Fraction:
    """The posterior of a Gaussian measurement, under a prior that is flat on [0, 1].

    A measurement far outside that range is taken to lie one σ outside, or it would seem precise.

    >>> found = summarise(0.5, {"stat": 0.03, "generator": 0.04})
    >>> round(found.low, 3), round(found.high_95, 3)
    (0.45, 0.598)
    """
    error = float(np.linalg.norm(list(errors.values())))
    mean = float(np.clip(mean, -error, 1 + error))
    grid = np.linspace(max(mean - 6 * error, 0), min(mean + 6 * error, 1), 4001)
    density = np.exp(-0.5 * ((grid - mean) / error) ** 2)
    density /= density.sum()
    order = np.argsort(-density, kind="stable")
    inner, outer = (grid[order[density[order].cumsum() <= level]] for level in (0.6827, 0.95))
    median = np.interp(0.5, density.cumsum() - density / 2, grid)
    model = float(np.sqrt(max(error**2 - errors["stat"] ** 2, 0)))
    return Fraction(
        value=float(median),
        low=inner.min(),
        high=inner.max(),
        low_95=outer.min(),
        high_95=outer.max(),
        stat=errors["stat"],
        model=model,
        sources=dict(errors),
    )


@dataclass(frozen=True)
class Fractions:
    """An entry for each sample in each bin where it is fitted."""

    bin: Indices
    sample: Indices
    ln_pt: Floats
    mean: Floats
    sources: dict[str, Source]
    covariance: Floats  # from all of them
    shifts: dict[str, Floats] = field(default_factory=dict)  # under `jes_up` and the like

    @classmethod
    def of(
        cls, bin: Indices, sample: Indices, ln_pt: Floats, mean: Floats, sources: dict[str, Source]
    ) -> Self:
        return cls(bin, sample, ln_pt, mean, {}, np.zeros((mean.size,) * 2)).with_sources(sources)

    def with_sources(self, more: Mapping[str, Source]) -> Self:
        covariance = self.covariance.copy() if more else self.covariance
        for source in more.values():
            covariance += source.matrix
        return replace(self, sources={**self.sources, **more}, covariance=covariance)

    @property
    def by_entry(self) -> dict[tuple[int, int], float]:
        """The means, by bin and sample."""
        entries = zip(self.bin.tolist(), self.sample.tolist(), strict=True)
        return dict(zip(entries, self.mean.tolist(), strict=True))

    def by_sample(self, bin: int, samples: int) -> Floats:
        """The matrix that picks a bin's entries, as (sample, entry)."""
        return np.asarray(1.0 * (self.bin == bin) * (self.sample == np.arange(samples)[:, None]))

    def of_entry(self, entry: int | np.integer) -> Fraction:
        return self.average(1.0 * (np.arange(self.bin.size) == entry))

    def average(self, weights: Floats) -> Fraction:
        """Of the entries, in these proportions."""
        shares = weights / weights.sum()
        errors = {name: max(own.variance(shares), 0) ** 0.5 for name, own in self.sources.items()}
        return summarise(float(shares @ self.mean), errors)

    def constrained(self, name: str, design: csr_array, values: Floats, errors: Floats) -> Self:
        """Given that `design @ fractions` is `values`, within independent `errors`."""
        design, values = diags_array(1 / errors) @ design, values / errors
        cross = design @ self.covariance
        noise = design @ cross.T
        noise[np.diag_indices(errors.size)] += 1
        gain = solve(noise, cross, overwrite_a=True, assume_a="pos").T
        del noise  # with thousands of fractions, each of these matrices is tens of megabytes
        change = gain @ cross
        sources = {key: own.constrained(gain, design) for key, own in self.sources.items()}
        return replace(
            self,
            mean=self.mean + gain @ (values - design @ self.mean),
            sources=sources | {name: Source.shared(gain)},
            covariance=np.subtract(self.covariance, change, out=change),
        )

    def smoothed(self, row: Indices) -> Self:
        """With each sample's fraction smooth in ln pT along the entries of one `row` of bins."""
        bends = []
        for pair in np.unique(np.transpose([row, self.sample]), axis=0):
            own = np.flatnonzero((row == pair[0]) & (self.sample == pair[1]))
            steps = np.diff(self.ln_pt[own]).clip(0.02)[:, None]
            slopes = np.diff(1.0 * (own[:, None] == np.arange(row.size)), axis=0) / steps
            bends.append(csr_array(np.diff(slopes, axis=0) / np.sqrt((steps[1:] + steps[:-1]) / 2)))
        design = vstack(bends, "csr")
        if not (size := design.shape[0]):
            return self
        errors = np.full(size, self._likeliest_bend(design))
        return self.constrained("smoothness", design, np.zeros(size), errors)

    def _likeliest_bend(self, design: csr_array) -> float:
        noise, axes = eigh(design @ (design @ self.covariance).T, overwrite_a=True)
        variance = noise.clip(0) + BENDS[:, None] ** 2
        misfit = ((design @ self.mean @ axes) ** 2 / variance + np.log(variance)).sum(1)
        return float(BENDS[misfit.argmin()])


def coherence(pt: Floats, tuning: Tuning) -> Floats:
    """How far the prior's errors go together, between each two of these pT."""
    return np.asarray(np.exp(-np.abs(np.log(pt / pt[:, None])) / tuning.coherence))


def unmatched_shift(pt: Floats | float, tuning: Tuning) -> Floats:
    """What jets without a hard parton add to a fraction: from none to twice this, by selection."""
    most, power = tuning.unmatched
    return np.asarray(most / 2 * (np.maximum(pt, PT_RANGE[0]) / 100) ** -power)


def collect(
    solved: Mapping[int, BinSolution], samples: Mapping[int, Indices], tuning: Tuning
) -> Fractions:
    """The bins' fractions as the likelihood gives them, before anything ties them together."""
    likelihoods = [solution.likelihood for solution in solved.values()]
    sample = np.concatenate([samples[index] for index in solved])
    sizes = [samples[index].size for index in solved]
    group = np.repeat(np.arange(len(solved)), sizes)
    pt = np.array([solution.jets.pt for solution in solved.values()])

    unmatched, together = unmatched_shift(pt[group], tuning), coherence(pt, tuning)
    mean = np.concatenate([found.unknowns[found.fractions] for found in likelihoods]) - unmatched

    own = [solution.own_covariances for solution in solved.values()]
    shared = [solution.prior_shifts for solution in solved.values()]
    sources = {name: Source.apart([found[name] for found in own]) for name in own[0]}
    shifts = {name: np.vstack([found[name] for found in shared]) for name in shared[0]}
    shifts["unmatched"] = unmatched[:, None] * np.eye(sample.max() + 1)[sample]
    sources |= {name: Source(x, group, together) for name, x in shifts.items()}
    return Fractions.of(np.repeat(list(solved), sizes), sample, np.log(pt[group]), mean, sources)
