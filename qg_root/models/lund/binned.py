"""One bin's jets, checked and made ready for the fit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qg_root.models.lund import weighted
from qg_root.models.lund.features import WITNESS, FeatureSet, haze, symmetrised, too_coarse
from qg_root.models.lund.shape import Multiplicities
from qg_root.models.lund.types import TrainingJets
from qg_root.models.lund.weighted import Floats, Indices

MIN_BIN_JETS = 400  # effective
MIN_SAMPLE_JETS = 100
FOLDS = 5

# Added to the variance of ln pT, so that a bin with no spread in pT gets no slope.
_LN_PT_VARIANCE_FLOOR = 1e-4
# Relative to a feature's size. Less spread than this is the rounding of 32-bit floats.
_NO_SPREAD = 1e-5


class UnfittableError(Exception):
    """A bin cannot be fitted. The message tells the user why, and what to change."""


@dataclass(frozen=True)
class BinJets:
    """x = (feature - centre - slope * (ln pT - mean_ln_pt)) / scale has mean 0 and variance 1."""

    names: tuple[str, ...]
    x: NDArray[np.float32]  # (jets, features)
    centre: Floats
    slope: Floats
    scale: Floats
    mean_ln_pt: float
    seed: Floats  # x @ seed is the one-sample score: variance 1, larger for quarks
    multiplicities: Multiplicities  # scaled to the bin's mean pT
    ln_pt: Floats
    abs_y: Floats
    weight: Floats  # as counts
    sample: Indices  # into `sample_ids`
    sample_ids: Indices  # the samples that have enough jets here
    sample_shares: Floats  # of the total weight as given
    fold: Indices

    def score(self, direction: Floats) -> Floats:
        return np.asarray(self.x @ direction.astype(np.float32), float)

    def on_raw_features(self, direction: Floats) -> tuple[dict[str, float], float]:
        """The weights by name and the offset that give `score(direction)` from a jet as stored."""
        weights = direction / self.scale
        per_ln_pt = -float(weights @ self.slope)
        named = {name: float(w) for name, w in zip(self.names, weights, strict=True) if w != 0}
        offset = -float(weights @ self.centre) - per_ln_pt * self.mean_ln_pt
        return named | {"ln_pt": per_ln_pt}, offset


def select_bin(jets: TrainingJets, index: int, features: FeatureSet) -> BinJets:
    """Raises UnfittableError."""
    if missing := features.required - set(jets.feature_names):
        raise UnfittableError(
            f"The jets lack the features {', '.join(sorted(missing))}. "
            "Compute their features again with this version."
        )
    rows = _in_large_samples(jets, _checked_rows(jets, index))
    sample_ids, sample = np.unique(jets.sample[rows], return_inverse=True)
    weight = weighted.as_counts(jets.weight[rows], sample)
    totals = np.bincount(sample, jets.weight[rows])

    # The trend is taken within samples: between them, pT and flavour may differ together.
    ln_pt = np.log(jets.pt[rows])
    mean_ln_pt = weighted.mean(ln_pt, weight)
    within = ln_pt - weighted.sample_means(ln_pt, weight, sample)[sample]
    variance = weighted.deviation(within, weight) ** 2 + _LN_PT_VARIANCE_FLOOR
    to_slope = weight * within / (weight.sum() * variance)
    shift = ln_pt - mean_ln_pt

    columns = [c for c, name in enumerate(jets.feature_names) if features.admits(name)]
    names = tuple(jets.feature_names[c] for c in columns)
    x = np.asfortranarray(jets.features[np.ix_(rows, np.array(columns, np.intp))])

    roots = np.array(
        [m.root(x[:, names.index(m.name)].astype(float)) for m in features.multiplicities]
    )
    witness = x[:, names.index(WITNESS)].astype(float)
    for root in (*roots, witness):
        # Widths grow with pT as means do, so divide the trend out.
        root *= np.exp(-shift * (to_slope @ root) / (weighted.mean(root, weight) or 1.0))
    roots = symmetrised(roots, mean_ln_pt)
    roots /= [[weighted.deviation(root, weight) or 1.0] for root in roots]

    centre, slope, scale = np.zeros(len(names)), np.zeros(len(names)), np.ones(len(names))
    for c, name in enumerate(names):
        values = x[:, c].astype(float)
        centre[c], slope[c] = weighted.mean(values, weight), to_slope @ values
        values -= centre[c] + slope[c] * shift
        spread = weighted.deviation(values, weight)
        if spread > _NO_SPREAD * (1 + abs(centre[c])):
            scale[c] = spread
            x[:, c] = values / spread
        elif name in features.required:
            raise UnfittableError(
                f"The jets do not vary in {name}, so they show no substructure to tag. "
                "Check that the constituents are read, and that their momenta are in GeV."
            )
        else:
            x[:, c] = 0

    means = dict(zip(names, centre.tolist(), strict=True))
    return BinJets(
        names=names,
        x=x,
        centre=centre,
        slope=slope,
        scale=scale,
        mean_ln_pt=mean_ln_pt,
        seed=_seed(x, np.isin(names, features.seed), jets.nsd[rows].astype(float), weight),
        multiplicities=Multiplicities(
            roots, witness, features.shape_error, too_coarse(means), haze(means)
        ),
        ln_pt=ln_pt,
        abs_y=jets.abs_y[rows],
        weight=weight,
        sample=sample,
        sample_ids=sample_ids,
        sample_shares=totals / totals.sum(),
        fold=(jets.event[rows] % np.uint64(FOLDS)).astype(np.intp),
    )


def _checked_rows(jets: TrainingJets, index: int) -> Indices:
    """The bin's jets, sorted so that the input's order is lost."""
    rows = np.flatnonzero((jets.bin == index) & (jets.weight != 0))
    columns = (jets.features, jets.weight, jets.pt, jets.abs_y)
    if not all(np.isfinite(column[rows]).all() for column in columns) or (jets.pt[rows] <= 0).any():
        raise UnfittableError(
            "Some jets have a weight, a momentum or a feature that is not finite, or no pT. "
            "Remove them with a selection."
        )
    return rows[np.lexsort((jets.pt[rows], jets.event[rows], jets.sample[rows]))]


def _in_large_samples(jets: TrainingJets, rows: Indices) -> Indices:
    sample = jets.sample[rows]
    sizes = {k: weighted.effective_size(jets.weight[rows[sample == k]]) for k in np.unique(sample)}
    enough = {k: size for k, size in sizes.items() if size >= MIN_SAMPLE_JETS}
    if sum(enough.values()) < MIN_BIN_JETS:
        raise UnfittableError(
            f"The {len(rows):,} jets count as {sum(sizes.values()):,.0f} after their weights. "
            f"The fit needs {MIN_BIN_JETS}, from samples of at least {MIN_SAMPLE_JETS} each. "
            "Widen the bin or add events."
        )
    return rows[np.isin(sample, list(enough))]


def _seed(
    x: NDArray[np.float32], is_seed: NDArray[np.bool_], nsd: Floats, weight: Floats
) -> Floats:
    """Minus the seed features' sum. Gluons radiate more, so this must fall as nSD rises."""
    score = -x[:, is_seed].sum(axis=1, dtype=float)
    spread, nsd_spread = weighted.deviation(score, weight), weighted.deviation(nsd, weight)
    chance = 4 * spread * nsd_spread / np.sqrt(weight.sum())
    if spread < 1 or weighted.mean(score * nsd, weight) > chance + _NO_SPREAD:
        raise UnfittableError(
            "The measures of radiation do not rise together with nSD, as they do in quark and "
            "gluon jets. Check the constituents, and the jet radius."
        )
    return -is_seed.astype(float) / spread
