"""The score: a count of radiation, corrected by what tells a bin's samples from each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from qg_root import native
from qg_root.models.calibrated import classes, weighted
from qg_root.models.calibrated.features import USUAL_PILE_UP, FeatureSet
from qg_root.models.calibrated.jets import RAPIDITY_KNOTS, BinJets
from qg_root.models.calibrated.likelihood import whitener
from qg_root.models.calibrated.weighted import combined, products
from qg_root.models.histogram import Floats
from qg_root.schema.tagger import LinearScore

_NO_SPREAD = 1e-5  # relative to a feature's size; less is the rounding of 32-bit floats
_HALF_PILE_UP = 60  # constituents a unit of area, at the jets' edge
_PUREST = 1e-3
_LEAST_VARIANCE = 1e-3  # keeps features that nearly repeat each other from magnifying noise
_LONGEST_STEP = 1.3  # the most, in usual steps, that is put down to flavour


@dataclass(frozen=True)
class Score:
    linear: LinearScore
    without_charge: LinearScore | None
    values: Floats  # of the bin's jets
    centre: float  # the radiation that a score of 0 stands for
    unit: float  # and how much less of it a score of 1 does
    gain: float  # the variance that learning has added to the llr
    slope: float  # of the llr in the score


@dataclass(frozen=True)
class Lesson:
    """What a bin's jets say about a change to the llr's weights on standardised features."""

    gradient: Floats
    information: Floats

    def along(self, axes: Floats) -> "Lesson":
        """About the weights of these combinations of features, which are the rows."""
        return Lesson(axes @ self.gradient, axes @ self.information @ axes.T)

    def misfit(self, widths: Floats) -> Floats:
        """−2 ln L of the gradient, were the best change drawn from Gaussians of these widths."""
        information, axes = np.linalg.eigh(self.information)
        information = information.clip(1e-6)
        variance = information * (1 + information * widths[:, None] ** 2)
        return np.asarray(((self.gradient @ axes) ** 2 / variance + np.log(variance)).sum(1))


def pile_up(jets: BinJets, features: FeatureSet) -> float:
    """From 0 to 1, as the jets' outer quarter of the radius fills with particles."""
    if not features.admits("sqrt_constituents_edge"):
        return USUAL_PILE_UP
    root = weighted.mean(jets.columns(("sqrt_constituents_edge",))[:, 0], jets.weight)
    density = root**2 / (0.42 * np.pi * jets.radius**2)
    return float(density**2 / (density**2 + _HALF_PILE_UP**2))


class Learner:
    """One bin's features, less their kinematic trends and standardised, and its first score."""

    def __init__(
        self, jets: BinJets, features: FeatureSet, parameters: Floats, fractions: Floats
    ) -> None:
        """Given the classes' fitted `parameters`, and each sample's gluon fraction."""
        self.jets, self.fractions = jets, fractions.clip(_PUREST, 1 - _PUREST)
        self.names = tuple(filter(features.admits, native.core.FEATURES))
        self.x, self.slopes, self.centre = jets.residuals(self.names)
        spread = weighted.deviation(self.x, jets.weight)
        self.scale = np.where(spread > _NO_SPREAD * (1 + np.abs(self.centre)), spread, np.inf)
        self.x /= self.scale

        terms = features.radiation(jets.pt, pile_up(jets, features))
        seed = -spread * [terms.get(name, 0) for name in self.names]
        self.seed = seed / weighted.deviation(combined(self.x, seed), jets.weight)
        radiation = np.concatenate([own.radiation for own in jets.by_sample(features)])
        self.radiation = (
            weighted.mean(radiation, jets.weight),
            weighted.deviation(radiation, jets.weight),
        )

        self.first = combined(self.x, self.seed)
        grid = np.linspace(-4, 4, 81)
        table = classes.llr(self.radiation[0] - self.radiation[1] * grid, classes.rows(parameters))
        self.llr = np.interp(self.first, grid, table)

    @cached_property
    def axes(self) -> Floats:
        """Combinations of the features that are uncorrelated and have a variance of 1."""
        weight = np.abs(self.jets.weight)
        covariance = products(self.x, weight, self.x) / weight.sum()
        return whitener(covariance + _LEAST_VARIANCE * np.eye(self.seed.size))

    @cached_property
    def lesson(self) -> Lesson:
        """From the likelihood of which sample each jet is in, given its features and kinematics.

        Where only one sample has jets of some pT and |y|, those jets say nothing.
        """
        jets, gluons = self.jets, self.fractions[:, None]
        p_quark = expit(self.llr - logit(gluons))
        origin = jets.local_sizes() * ((1 - gluons) * np.exp(self.llr) + gluons)
        origin /= origin.sum(0)
        expected = (origin * p_quark).sum(0)
        surprise = jets.weight * (p_quark[jets.sample, np.arange(jets.sample.size)] - expected)
        variance = jets.weight * (origin * (p_quark - expected) ** 2).sum(0)
        # The first score's own slope and offset are not at issue.
        known = np.column_stack([np.ones_like(self.first), self.first])
        shared, spread = products(known, variance, self.x), products(known, variance, known)
        explained = np.linalg.solve(spread + 1e-9 * np.eye(2), shared)
        return Lesson(
            products(np.ones_like(surprise), surprise, self.x) - surprise @ known @ explained,
            products(self.x, variance, self.x) - shared.T @ explained,
        )

    def _on_stored_features(self, direction: Floats) -> LinearScore:
        weights = direction / self.scale
        per_ln_pt, *per_ramp = -self.slopes @ weights
        named = {name: float(w) for name, w in zip(self.names, weights, strict=True) if w}
        trend = np.append(0, np.cumsum(np.diff(RAPIDITY_KNOTS) * per_ramp))
        offset = -float(weights @ self.centre)
        return LinearScore(
            weights=named | {"ln_pt": float(per_ln_pt)},
            offset=offset,
            rapidity_knots=RAPIDITY_KNOTS,
            rapidity_trend=trend,
        )

    def _without_charge(self, score: Floats) -> LinearScore | None:
        """The score as well as the other features foretell it, which keeps it calibrated."""
        kept = np.array([FeatureSet("no_charge").admits(name) for name in self.names])
        if kept.all():
            return None
        weight = self.jets.weight
        spread = products(self.x, weight, self.x) * np.outer(kept, kept) + np.eye(kept.size)
        direction = np.linalg.solve(spread, products(self.x, weight, score) * kept)
        return self._on_stored_features(direction)

    def learn(self, lessons: Sequence[Lesson], shares: Floats, step: float) -> Score:
        """With the likeliest change, under a Gaussian prior of width `step` along each axis.

        Samples may differ by far more than such a change explains. The excess is then put down to
        something other than flavour, and the lessons count for that much less.
        """
        gradient = shares @ [lesson.gradient for lesson in lessons]
        information = np.tensordot(shares, [lesson.information for lesson in lessons], 1)
        lesson = Lesson(gradient, information).along(self.axes)
        widths = step * np.geomspace(1, 100, 25)
        width = widths[lesson.misfit(widths).argmin()]
        damping = np.eye(gradient.size) + width**2 * lesson.information
        change = np.linalg.solve(damping, lesson.gradient) * min(width, _LONGEST_STEP * step) ** 2
        return self._score(change @ self.axes)

    def _score(self, change: Floats) -> Score:
        """With `change` added to the llr's weights, less what it shares with the first score."""
        weight = self.jets.weight
        change = change - self.seed * weighted.mean(combined(self.x, change) * self.first, weight)
        slope = max(float(weighted.mean(self.first * self.llr, weight)), 0.1)
        direction = self.seed + change / slope
        values = combined(self.x, direction)
        return Score(
            linear=self._on_stored_features(direction),
            without_charge=self._without_charge(values),
            values=values,
            centre=float(self.radiation[0]),
            unit=float(self.radiation[1]),
            gain=float(weighted.deviation(combined(self.x, change), weight) ** 2),
            slope=slope,
        )
