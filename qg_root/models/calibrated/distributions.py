"""The pure quark and gluon distributions of an observable in one bin, with their errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from qg_root.models.calibrated import weighted
from qg_root.models.calibrated.demixing import class_weights, subtracted_weights
from qg_root.models.calibrated.types import TrainingJets
from qg_root.models.histogram import Floats, ratio
from qg_root.schema.results import Shares
from qg_root.schema.tagger import CalibratedTagger

DEFAULT_CELLS = 30
#: With one sample, the features must explain this share of an observable's variance.
LEAST_EXPLAINED = 0.5


def default_edges(values: Floats) -> Floats:
    values = values[np.isfinite(values)]
    low, high = np.quantile(values, [0.001, 0.999]) if values.size else (0, 1)
    if (values == values.round()).all():
        step = max(1, np.ceil((high - low + 1) / DEFAULT_CELLS))
        return np.arange(np.floor(low) - 0.5, np.ceil(high) + step, step)
    return np.linspace(low, high if high > low else low + 1, DEFAULT_CELLS + 1)


def explained(values: Floats, jets: TrainingJets) -> float:
    """The share of the variance of the values' ranks that is linear in the jets' features."""
    known = np.isfinite(values)
    ordered, weight = np.sort(values[known]), np.abs(jets.weight[known])
    ranks = ordered.searchsorted(values[known]) + ordered.searchsorted(values[known], "right")
    x, y = jets.features[known].astype(float), ranks.astype(float)
    x, y = x - weighted.mean(x, weight), y - weighted.mean(y, weight)
    fitted, _, rank, _ = np.linalg.lstsq((x.T * weight) @ x, (x.T * weight) @ y, rcond=1e-9)
    left = ratio(weight @ (y - x @ fitted) ** 2, weight @ y**2)
    return float(1 - min(left * known.sum() / max(known.sum() - rank - 1, 1e-9), 1))


def shifted(tagger: CalibratedTagger, shifts: Floats) -> CalibratedTagger:
    """Were each sample's gluon fraction so much larger, and the classes as goes with that."""
    own = [fraction or tagger.pooled for fraction in tagger.fractions]
    steps = np.mean([shift / (f.high - f.low) for shift, f in zip(shifts, own, strict=True)])
    fractions = [
        f.model_copy(update={"value": min(max(f.value + shift, 0), 1)})
        for shift, f in zip(shifts, own, strict=True)
    ]
    llr = tagger.llr + steps * (tagger.llr_up - tagger.llr_down)
    return tagger.model_copy(update={"fractions": fractions, "llr": llr})


def shares(values: Floats, weights: Floats, edges: Floats) -> tuple[Floats, Floats]:
    """As (class, cell), of the jets that have a value; and their statistical errors."""
    known = np.isfinite(values)
    cell = np.searchsorted(edges, values[known], "right")
    sum_w, sum_w2 = (
        np.array([np.bincount(cell, w, edges.size + 1) for w in weights[:, known] ** power])
        for power in (1, 2)
    )
    total = sum_w.sum(1, keepdims=True)
    share = ratio(sum_w, total)
    variance = sum_w2 * (1 - 2 * share) + share**2 * sum_w2.sum(1, keepdims=True)
    return share[:, 1:-1], ratio(np.sqrt(variance.clip(0)), np.abs(total))[:, 1:-1]


@dataclass(frozen=True)
class Demixed:
    """One bin's jets as quarks and as gluons."""

    jets: TrainingJets
    weights: Floats  # (class, jet)
    by_fraction: Sequence[tuple[Floats, Floats]]  # the same, 1σ up and down each axis of the errors
    subtracted: bool  # if not, the weights are probabilities

    @classmethod
    def of(cls, tagger: CalibratedTagger, jets: TrainingJets, covariance: Floats) -> Self:
        """`covariance` is that of the samples' gluon fractions."""
        variances, axes = np.linalg.eigh(covariance)
        steps = (axes * np.sqrt(variances.clip(0))).T[variances > 1e-3 * variances.max()]
        varied = [
            (
                class_weights(shifted(tagger, step), jets),
                class_weights(shifted(tagger, -step), jets),
            )
            for step in steps
        ]
        subtracted = subtracted_weights(tagger, jets) is not None
        return cls(jets, class_weights(tagger, jets), varied, subtracted)

    def pure(
        self, values: Floats, edges: Floats, more: Mapping[str, Floats]
    ) -> tuple[Shares, Shares]:
        """`more` are the shifts of the shares under each variation."""
        share, stat = shares(values, self.weights, edges)
        moved = [[shares(values, w, edges)[0] for w in pair] for pair in self.by_fraction]
        sources = {
            "stat": stat,
            "fractions": np.linalg.norm([(up - down) / 2 for up, down in moved], axis=0),
        }
        if not self.subtracted:
            # What the score does not know of the observable may set the classes further apart.
            mixed = shares(values, self.weights.sum(0, keepdims=True), edges)[0]
            sources["method"] = np.abs(share - mixed) * (1 - explained(values, self.jets))
        sources |= {name: np.abs(shift) for name, shift in more.items()}
        error = np.linalg.norm(list(sources.values()), axis=0)
        quark, gluon = (
            Shares(share=share[k], error=error[k], sources={n: x[k] for n, x in sources.items()})
            for k in (0, 1)
        )
        return quark, gluon
