"""What the classes may look like, from an ensemble of generators, detectors and radii.

ensemble/fit_prior.py makes the table and fits every number of its Tuning.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.resources import files
from typing import Self

import numpy as np
from numpy.polynomial.chebyshev import chebval
from numpy.typing import NDArray

from qg_root.models.calibrated import classes
from qg_root.models.calibrated.features import Choice
from qg_root.models.calibrated.weighted import Indices
from qg_root.models.histogram import Floats

PT_RANGE = (26.0, 2200.0)  # GeV
RADII = (0.2, 1.0)
TABLE = files("qg_root") / "data" / "prior.npz"

SETTING = np.dtype(
    [
        *((name, "U48") for name in ("family", "generator", "view")),
        *((name, "f4") for name in ("lowest_pt", "highest_pt")),
        ("pile_up", "?"),  # with neutral pile-up left in the jets
    ]
)


def position(pt: Floats | float) -> Floats:
    """ln pT, scaled to run from −1 to 1 over PT_RANGE."""
    return np.asarray(2 * np.log(pt / PT_RANGE[0]) / np.log(PT_RANGE[1] / PT_RANGE[0]) - 1)


@dataclass(frozen=True)
class Tuning:
    #: A setting at the distance d from the user's jets has the weight (d² + reach²)^−falloff.
    reach: float
    falloff: float
    spread: float  # the factor on the settings' scatter
    #: Each parameter varies on its own too: by this share of its scatter, and by these shares of
    #: the generators' scatter, for shapes, the controls' means, their widths, and gaps in those.
    local_floor: float
    floors: tuple[float, float, float, float]
    tails: float  # the prior's degrees of freedom, as Student's t
    #: Classes that lie d widths apart may each hold a share a d^−b more or less of the other.
    overlap: tuple[float, float]
    shape_jets: float  # it takes so many jets to tell a class's curve from the truth
    coherence: float  # the distance in ln pT over which the prior's errors go together
    #: Jets without a hard parton raise a fraction by up to a (pT / 100 GeV)^−b.
    unmatched: tuple[float, float]
    step: float  # the size of a learned weight, in llr for one σ of the features
    lending: float  # the distance in ln pT over which bins learn their scores together


@dataclass(frozen=True)
class Prior:
    """A Gaussian for one bin's parameters. Each row of a `by_` is an independent variation."""

    mean: Floats
    by_generator: Floats  # (generator, parameter)
    by_setting: Floats  # (setting, parameter): what is left, which the detectors dominate
    floor: Floats
    overlap: float  # how much of one class may pass for the other
    process: Floats  # the covariance of one sample's classes that comes from its hard process

    @cached_property
    def covariance(self) -> Floats:
        scatter = np.vstack([self.by_generator, self.by_setting])
        return np.asarray(scatter.T @ scatter + np.diag(self.floor**2))

    def condensed(self) -> Self:
        """With the same covariance from fewer variations, which no longer stand for settings."""
        return replace(self, by_setting=np.linalg.qr(self.by_setting).R)

    def widened(self, factor: float) -> Self:
        parts = ("by_generator", "by_setting", "floor", "overlap")
        return replace(self, **{name: factor * getattr(self, name) for name in parts})


@dataclass(frozen=True)
class Neighbours:
    """How a sample relates to the settings of the ensemble."""

    weight: Floats  # of each setting; they sum to 1
    gluons: float  # the fraction at which the near settings come nearest


@dataclass(frozen=True)
class Slice:
    """The ensemble at one pT."""

    ensemble: "Ensemble"
    tuning: Tuning
    parameters: Floats  # (setting, parameter)
    share: Floats  # of each setting before any jets are seen: the same for each family

    def neighbours(self, ln_means: Floats) -> Neighbours:
        """Given the logarithms of a sample's mean controls."""
        controls = classes.rows(self.parameters)[..., len(classes.SHAPE) :][..., : ln_means.size]
        quarks, gluons = np.moveaxis(controls, 1, 0)
        unit = quarks[self.share > 0].std(0) + 1e-3
        offset, gap = (ln_means - quarks) / unit, (gluons - quarks) / unit
        fraction = np.clip((offset * gap).sum(1) / (gap * gap).sum(1), 0, 1)
        distance2 = np.mean((offset - fraction[:, None] * gap) ** 2, axis=1)
        tuning = self.tuning
        weight = self.share * (distance2 + tuning.reach**2) ** -tuning.falloff
        weight /= weight.sum()
        return Neighbours(weight, float(weight @ fraction))

    def pile_up(self, near: Neighbours, parameters: Floats) -> float:
        """From about 0 for classes like those of settings without pile-up, to 1 with it."""
        prior, known = self.prior([near]), self.ensemble.settings["pile_up"]
        together = (near.weight * known) @ (self.parameters - prior.mean) * self.tuning.spread**2
        change = together @ np.linalg.solve(prior.covariance, parameters - prior.mean)
        return float(near.weight @ known + change)

    def prior(self, samples: Sequence[Neighbours]) -> Prior:
        tuning, weight = self.tuning, np.mean([near.weight for near in samples], axis=0)
        mean = weight @ self.parameters
        scatter = tuning.spread * (self.parameters - mean) / np.sqrt(1 - weight @ weight)
        generator = self.ensemble.generators
        members = np.eye(generator.max() + 1)[generator].T * weight
        totals = members.sum(1, keepdims=True) + 1e-300
        centres = members @ scatter / totals
        rest = np.sqrt(weight)[:, None] * (scatter - centres[generator])

        shape, means, widths, gap = tuning.floors
        controls = (mean.size // 2 - len(classes.SHAPE)) // 2
        sizes = np.tile([len(classes.SHAPE), controls, controls], 2)
        floor = np.repeat([shape, means, widths, shape, gap, gap], sizes) * self.ensemble.unit
        floor = np.sqrt(floor**2 + tuning.local_floor**2 * (weight @ scatter**2) + 1e-8)
        overlap = tuning.overlap[0] * classes.separation(mean) ** -tuning.overlap[1]

        dijet, zjet = self.ensemble.twins
        near = weight[dijet] + weight[zjet]
        gaps = self.parameters[dijet] - self.parameters[zjet]
        # The gap between two samples has twice the variance of each one's own.
        process = gaps.T * near @ gaps / (2 * near.sum() + 1e-300)
        # So few pairs hold much noise, whose pattern must not pass for a way to tell them apart.
        process = (process + np.diag(process.diagonal())) / 2
        return Prior(mean, np.sqrt(totals) * centres, rest, floor, overlap, process)


@dataclass(frozen=True)
class Ensemble:
    settings: NDArray[np.void]  # each a SETTING
    trend: Floats  # Chebyshev coefficients in `position`, as (degree, parameter)
    curves: Floats  # those of each setting's distance to the trend: (setting, degree, parameter)
    unit: Floats  # each parameter's scatter between generators
    tuning: Tuning

    @cached_property
    def generators(self) -> Indices:
        return np.unique(self.settings["generator"], return_inverse=True)[1]

    @cached_property
    def twins(self) -> Indices:
        """As (dijet or Z+jet, pair): the settings that differ in nothing but the hard process."""
        place = {key: row for row, key in enumerate(self.settings[["generator", "view"]].tolist())}
        pairs = [
            (row, place.get((f"{name}_zjet", view), -1)) for (name, view), row in place.items()
        ]
        return np.array([pair for pair in pairs if pair[1] >= 0], np.intp).reshape(-1, 2).T

    def without(self, name: str) -> Self:
        """Less a generator or a family of them, so that it can be judged on those."""
        kept = ~np.isin(self.settings["generator"], [name, f"{name}_zjet"])
        kept &= self.settings["family"] != name
        return replace(self, settings=self.settings[kept], curves=self.curves[kept])

    def at(self, pt: float) -> Slice:
        """Beyond PT_RANGE, the curves go straight on."""

        def values(x: Floats) -> Floats:
            return np.asarray(chebval(x, self.trend) + chebval(x, self.curves.swapaxes(0, 1)))

        inside = float(np.clip(pt, *PT_RANGE))
        x = position(inside)
        parameters = values(x)
        if pt != inside:
            parameters += (parameters - values(0.8 * x)) * (position(pt) - x) / (0.2 * x)
        settings = self.settings
        known = (settings["lowest_pt"] <= inside) & (inside <= settings["highest_pt"])
        _, family = np.unique(settings["family"], return_inverse=True)
        share = known / np.bincount(family, known).clip(1)[family]
        return Slice(self, self.tuning, parameters, share)


@cache
def load_ensemble(choice: Choice) -> Ensemble:
    with TABLE.open("rb") as file, np.load(file) as table:
        trend, curves, unit = (
            table[f"{choice}_{k}"].astype(float) for k in ("trend", "curves", "unit")
        )
        tuning = Tuning(**json.loads(str(table[f"{choice}_tuning"])))
        return Ensemble(table["settings"], trend, curves, unit, tuning)
