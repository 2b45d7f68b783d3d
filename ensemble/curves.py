"""The classes' parameters in each setting of the ensemble, as smooth curves in ln pT."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from jets import Setting, settings
from numpy.polynomial import chebyshev

from qg_root.models.calibrated import classes, weighted
from qg_root.models.calibrated.features import FeatureSet
from qg_root.models.calibrated.jets import BinJets
from qg_root.models.calibrated.observed import moments
from qg_root.models.calibrated.prior import PT_RANGE, position
from qg_root.models.calibrated.types import TrainingJets
from qg_root.models.histogram import Floats

WINDOWS = tuple(pairwise(np.geomspace(*PT_RANGE, 13)))
WINDOW_WIDTH = np.log(WINDOWS[0][1] / WINDOWS[0][0])
#: Ranges of |y|: inside the tracker, across its edge, and beyond it.
REGIONS = {"central": (0, 2.3), "edge": (1.7, 3), "forward": (2.5, 4.7)}
FEWEST_JETS = 100  # effective ones of each class in a window
SPECTRUM = 4  # jets were made evenly in ln pT, whereas real ones fall about as this power
TREND_DEGREE, OWN_DEGREE = 7, 3


@dataclass(frozen=True)
class Window:
    """The jets of one setting in one range of pT and |y|."""

    index: int  # into WINDOWS
    jets: TrainingJets  # sample 0 are quarks, 1 gluons, and 2 the jets that match no parton

    def bin_jets(self, samples: int = 2) -> BinJets:
        return BinJets.of(
            self.jets, [np.flatnonzero(self.jets.sample == k) for k in range(samples)]
        )

    def parameters(self, features: FeatureSet) -> Floats:
        both = self.bin_jets().by_sample(features)
        shapes = np.array([classes.fit_shape(own.radiation, own.weight) for own in both])
        low, high = classes.inner_range(shapes)
        controls = [
            moments(own.controls, own.weight * (own.radiation > low) * (own.radiation <= high))
            for own in both
        ]
        return classes.from_rows(np.hstack([shapes, controls]))


def windows(setting: Setting, region: str) -> Iterator[Window]:
    jets, (inner, outer) = setting.jets, REGIONS[region]
    abs_y = np.abs(jets["y"]).astype(float)
    kind = np.select([jets["flavour"] == 0, jets["flavour"] == 21], [2, 1], 0)
    for index, (low, high) in enumerate(WINDOWS):
        rows = (jets["pt"] >= low) & (jets["pt"] < high) & (abs_y >= inner) & (abs_y < outer)
        if rows.sum() < FEWEST_JETS:
            continue
        pt = jets["pt"][rows].astype(float)
        weight = (pt / jets["hard_pt"][rows]) ** SPECTRUM
        weight = np.minimum(weight, 3 * np.median(weight))
        if min(weighted.effective_size(weight[kind[rows] == k]) for k in (0, 1)) >= FEWEST_JETS:
            columns = pt, abs_y[rows], weight, kind[rows], np.zeros(pt.size, int), setting.radius
            yield Window(index, TrainingJets(setting.features[rows], *columns))


@dataclass(frozen=True)
class Curve:
    """One setting in one region: a row of the prior's table."""

    setting: Setting
    region: str

    @property
    def view(self) -> str:
        return f"{self.setting.view}_{self.setting.radius}_{self.region}"

    def windows(self) -> list[Window]:
        return list(windows(self.setting, self.region))


def every_curve(top: Path) -> Iterator[Curve]:
    for setting in settings(top):
        for region in ("central",) if setting.view.startswith("none") else REGIONS:
            if len(Curve(setting, region).windows()) > OWN_DEGREE:
                yield Curve(setting, region)


@dataclass(frozen=True)
class Points:
    """One setting's parameters in one region, window by window."""

    pt: Floats
    jets: Floats
    parameters: Floats  # (window, parameter)

    @classmethod
    def of(cls, found: list[Window], features: FeatureSet) -> "Points":
        binned = [window.bin_jets() for window in found]
        return cls(
            np.array([jets.pt for jets in binned]),
            np.array([jets.weight.sum() for jets in binned]),
            np.array([window.parameters(features) for window in found]),
        )


def smoothed(curves: list[Points]) -> tuple[Floats, Floats]:
    """Chebyshev coefficients of a detailed trend that all share, and of each one's distance to it.

    A setting's own jets can fix only a few coefficients.
    """
    whole = [points for points in curves if points.pt.size == len(WINDOWS)]
    trend = np.mean(
        [chebyshev.chebfit(position(p.pt), p.parameters, TREND_DEGREE) for p in whole], 0
    )
    own = np.zeros((len(curves), OWN_DEGREE + 1, trend.shape[1]))
    for row, points in zip(own, curves, strict=True):
        x, degree = position(points.pt), min(OWN_DEGREE, points.pt.size // 3)
        distance = points.parameters - chebyshev.chebval(x, trend).T
        row[: degree + 1] = chebyshev.chebfit(x, distance, degree, w=np.sqrt(points.jets))
    return trend, own
