"""Fits each number of the prior's Tuning. Those that set its width see only left-out generators."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from curves import WINDOW_WIDTH, Curve, Window
from scipy.optimize import curve_fit, minimize
from scipy.special import ndtr
from trials import Outcome, Trial, mixture

from qg_root.models.calibrated import classes, weighted
from qg_root.models.calibrated.features import FeatureSet
from qg_root.models.calibrated.prior import Ensemble, Slice, Tuning
from qg_root.models.calibrated.score import Learner
from qg_root.models.histogram import Floats

#: Where the search starts.
START = Tuning(
    reach=0.2,
    falloff=2,
    spread=1,
    local_floor=0.1,
    floors=(0.3, 0.1, 0.7, 0.15),
    tails=10,
    overlap=(0.05, 2),
    shape_jets=3e4,
    coherence=1,
    unmatched=(0.02, 0.5),
    step=0.04,
    lending=1,
)
TRIALS = 900


@dataclass(frozen=True)
class Case:
    """A trial, and the ensemble without its generator: alone, or with its whole family."""

    trial: Trial
    ensemble: Slice
    family: str
    view: str
    pt: float

    def outcome(self, tuning: Tuning) -> Outcome:
        return self.trial.outcome(replace(self.ensemble, tuning=tuning))


@dataclass(frozen=True)
class Tuner:
    curves: list[Curve]
    features: FeatureSet
    ensemble: Ensemble

    def usual(self) -> Iterator[tuple[int, Curve]]:
        """What most users have: central jets of R = 0.4 in a detector."""
        for index, curve in enumerate(self.curves):
            if curve.view.endswith("puppi_0.4_central") or curve.view.endswith("chs_0.4_central"):
                yield index, curve

    def case(
        self, index: int, window: Window, gluons: float, left_out: str, tuning: Tuning
    ) -> Case:
        pt, setting = window.bin_jets().pt, self.ensemble.settings[index]
        truth, name = (
            self.ensemble.at(pt).parameters[index],
            setting[left_out].removesuffix("_zjet"),
        )
        trial = Trial.of(mixture(window, self.features, gluons), truth, gluons, tuning.shape_jets)
        others = self.ensemble.without(name)
        return Case(trial, others.at(pt), setting["family"], setting["view"], pt)

    def cases(self, left_out: str, count: int, tuning: Tuning) -> list[Case]:
        """Each family as often as another, and a usual setting five times as often as another."""
        random, chance = np.random.default_rng(1), np.ones(len(self.curves))
        chance[[index for index, _ in self.usual()]] = 5
        _, family = np.unique(self.ensemble.settings["family"], return_inverse=True)
        chance /= np.bincount(family, chance)[family]
        found = []
        for index, times in enumerate(random.multinomial(count, chance / chance.sum())):
            windows = self.curves[index].windows() if times else []
            for _ in range(times):
                window, gluons = windows[random.integers(len(windows))], random.integers(6) / 5
                found.append(self.case(index, window, gluons, left_out, tuning))
        return found

    def shape_jets(self) -> float:
        """From how pure classes miss their curves. Noise drops out between two generators."""
        shares = np.diff(ndtr(np.linspace(-2.4, 2.4, 17)), prepend=0, append=1)
        misses = defaultdict(dict)
        for _, curve in self.usual():
            for window in curve.windows():
                for kind, own in enumerate(window.bin_jets().by_sample(self.features)):
                    shape = classes.fit_shape(own.radiation, own.weight)
                    edges = classes.quantiles(shape, shares.cumsum()[:-1])
                    found = np.bincount(np.searchsorted(edges, own.radiation), own.weight, 18)
                    miss = (found / found.sum() - shares) / np.sqrt(shares)
                    misses[window.index, kind][curve.setting.generator] = miss
        pairs = (pair for own in misses.values() for pair in combinations(own.values(), 2))
        return float(1 / np.mean([one * other for one, other in pairs]))

    def widths(self, cases: list[Case], start: Tuning) -> Tuning:
        """The prior under which the true fractions are likeliest."""

        single = ("reach", "falloff", "spread", "local_floor", "tails")

        def tuned(logarithms: Floats) -> Tuning:
            values = np.exp(logarithms).round(4).tolist()
            named = dict(zip(single, values, strict=False))
            return replace(start, **named, floors=tuple(values[-6:-2]), overlap=tuple(values[-2:]))

        def loss(logarithms: Floats) -> float:
            tuning = tuned(logarithms)
            bias, stat, stated = np.transpose([case.outcome(tuning) for case in cases])
            return float(np.mean((bias**2 + stat) / stated + np.log(stated)))

        first = np.log([*(getattr(start, name) for name in single), *start.floors, *start.overlap])
        bounds = np.transpose([first - 2, first + 2])
        bounds[single.index("tails"), 0] = np.log(4)  # below that, Student's t has no kurtosis
        options = {"maxfev": 120, "initial_tr_radius": 0.5}
        return tuned(minimize(loss, first, method="COBYQA", bounds=bounds, options=options).x)

    def biases(self, index: int, tuning: Tuning) -> dict[int, float]:
        """Of a half-and-half sample with its generator left out, by window."""
        cases = {
            w.index: self.case(index, w, 0.5, "generator", tuning)
            for w in self.curves[index].windows()
        }
        return {window: case.outcome(tuning).bias for window, case in cases.items()}

    def coherence(self, tuning: Tuning) -> float:
        return _range([self.biases(index, tuning) for index, _ in self.usual()])

    def unmatched(self) -> tuple[float, float]:
        """From the share of such jets, and how much more than the others they radiate."""
        rows = []
        for index, curve in self.usual():
            if self.ensemble.settings[index]["family"] != "pythia":  # the others name no partons
                continue
            for window in curve.windows():
                sum_w = np.bincount(window.jets.sample, window.jets.weight, 3)
                jets = window.bin_jets(3 if sum_w[2] else 2)
                means = [
                    weighted.mean(s.radiation, s.weight) for s in jets.by_sample(self.features)
                ]
                excess = (means[-1] - weighted.mean(np.array(means[:2]), sum_w[:2])) * sum_w[2]
                rows.append((jets.pt, excess / sum_w.sum() / (means[1] - means[0])))
        found, _ = curve_fit(
            lambda pt, a, b: a * (pt / 100) ** -b, *np.transpose(rows), (0.02, 0.5)
        )
        return float(found[0]), float(found[1])

    def learning(self) -> dict[str, float]:
        """How far, and how alike from bin to bin, the best scores lie from the first one."""
        widths, misfit, changes = np.geomspace(0.01, 1, 61), 0, []
        for _, curve in self.usual():
            lessons = {}
            for window in curve.windows():
                parameters, fractions = window.parameters(self.features), np.array([0.0, 1])
                learner = Learner(window.bin_jets(), self.features, parameters, fractions)
                lessons[window.index] = learner.lesson.along(learner.axes)
            misfit += sum(lesson.misfit(widths) for lesson in lessons.values())
            changes.append({window: lesson.gradient for window, lesson in lessons.items()})
        return {"step": float(widths[np.argmin(misfit)]), "lending": _range(changes)}


def _range(series: list[dict[int, Floats]] | list[dict[int, float]]) -> float:
    """The distance in ln pT over which the product of two windows' values falls by e."""
    products = defaultdict(list)
    for values in series:
        for (a, one), (b, other) in combinations(values.items(), 2):
            products[b - a].append(np.dot(one, other))
    steps = np.arange(1, 6)
    means = np.array([np.mean(products[step]) for step in steps])
    found, _ = curve_fit(
        lambda x, a, b: a * np.exp(-x / b), steps * WINDOW_WIDTH, means / means[0], (1, 1)
    )
    return float(found[1])


def _report(cases: list[Case], tuning: Tuning, left_out: str) -> None:
    bias, stat, stated = np.transpose([case.outcome(tuning) for case in cases])
    error2 = bias**2 + stat
    for family in sorted({case.family for case in cases}):
        cells = []
        for low, high in ((26, 50), (50, 90), (90, 300), (300, 2200)):
            own = [c.family == family and low <= c.pt < high and "central" in c.view for c in cases]
            cells.append(f"{np.sqrt(error2[own].mean()):.3f} at {low}–{high} GeV")
        pull = np.sqrt((error2 / stated)[[case.family == family for case in cases]].mean())
        print(f"{family}, its {left_out} left out: rms {', '.join(cells)}; rms pull {pull:.2f}")


def fit(curves: list[Curve], features: FeatureSet, ensemble: Ensemble) -> Tuning:
    tuner = Tuner(curves, features, ensemble)
    tuning = replace(START, shape_jets=tuner.shape_jets(), unmatched=tuner.unmatched())
    cases = {kind: tuner.cases(kind, TRIALS // 2, tuning) for kind in ("family", "generator")}
    tuning = tuner.widths([*cases["family"], *cases["generator"]], tuning)
    for kind, own in cases.items():
        _report(own, tuning, kind)
    return replace(tuning, coherence=tuner.coherence(tuning), **tuner.learning())
