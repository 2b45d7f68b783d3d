"""Closure of the calibrated tagger on generator jets: a row of a table in docs/closure.md a file.

A file holds labelled jets of one narrow pT range, as `qg-root generate` writes them.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from labelled import Labelled

from qg_root import native
from qg_root.models.calibrated.demixing import class_weights
from qg_root.models.calibrated.frozen import refit_taggers
from qg_root.models.calibrated.prior import load_ensemble
from qg_root.models.histogram import Floats
from qg_root.models.validation import GLUON
from qg_root.schema.config import Fit
from qg_root.schema.tagger import CalibratedTagger, Fraction

ONE_SAMPLE = (0.2, 0.35, 0.5, 0.65, 0.8)
PURE = (0.0, 1.0)
TWO_SAMPLES = (0.7, 0.3)
TEST_SHARE = 0.2

CLOSURE_COLUMNS = (
    *("AUC (1)", "Accuracy (1)", "Bias (1)", "Worst (1)"),
    *("AUC (2)", "Accuracy (2)", "Bias (2)", "Worst (2)"),
    *("Calibration", "Half-width", "Misses"),
)
DEMIXING_COLUMNS = tuple(
    f"{name} ({samples})" for name in ("Constituents", "Width", "Toy column") for samples in (1, 2)
)

#: From gluon fractions, a fit for each draw, with its jets and the jets that test it.
Fits = Callable[..., list[tuple[CalibratedTagger, Labelled, Labelled]]]


@dataclass(frozen=True)
class Trial:
    truths: Sequence[float]
    fractions: Sequence[Fraction]
    auc: float
    accuracy: float
    miscalibration: float

    @classmethod
    def of(cls, truths: Sequence[float], tagger: CalibratedTagger, test: Labelled) -> "Trial":
        llr, quark = test.llr(tagger), test.flavour != GLUON
        p_quark, deciles = 1 / (1 + np.exp(-llr)), np.array_split(np.argsort(llr), 10)
        return cls(
            truths,
            [fraction for fraction in tagger.fractions if fraction],
            test.auc(llr),
            float(np.mean((llr >= 0) == quark)),
            float(np.mean([abs(np.mean(p_quark[d] - quark[d])) for d in deciles])),
        )


def scores(settings: Sequence[Sequence[Trial]]) -> list[str]:
    """AUC, accuracy, bias and the worst error."""
    auc, accuracy = np.mean([(t.auc, t.accuracy) for trials in settings for t in trials], axis=0)
    error = np.array(
        [[np.subtract([f.value for f in t.fractions], t.truths) for t in own] for own in settings]
    )
    bias, worst = np.abs(error.mean(axis=1)).max(), np.abs(error).max()
    return [f"{auc:.3f}", f"{accuracy:.3f}", f"{bias:.2f}", f"{worst:.2f}"]


def closure_cells(fits: Fits) -> list[str]:
    def repeat(*truths: float) -> list[Trial]:
        return [Trial.of(truths, tagger, test) for tagger, _, test in fits(*truths)]

    one, two = [repeat(truth) for truth in ONE_SAMPLE], repeat(*TWO_SAMPLES)
    mixed = [trial for trials in (*one, two) for trial in trials]
    every = mixed + [trial for truth in PURE for trial in repeat(truth)]
    misses = sum(
        not fraction.low_95 <= truth <= fraction.high_95
        for trial in every
        for fraction, truth in zip(trial.fractions, trial.truths, strict=True)
    )
    widths = [f.high_95 - f.low_95 for trial in mixed for f in trial.fractions]
    return [
        *scores(one),
        *scores([two]),
        f"{np.mean([trial.miscalibration for trial in mixed]):.2f}",
        f"{np.median(widths) / 2:.2f}",
        str(misses),
    ]


def demixing_errors(tagger: CalibratedTagger, train: Labelled) -> list[float]:
    """By column: the largest gap between a class's extracted and true cumulative distribution."""
    jets, gluon = train.jets, train.flavour == GLUON
    extracted, true = np.array(class_weights(tagger, jets)), np.array([~gluon, gluon])
    excess = extracted / extracted.sum(1, keepdims=True) - true / true.sum(1, keepdims=True)
    features = dict(zip(native.core.FEATURES, jets.features.T, strict=True))
    toy = gluon + np.random.default_rng(0).normal(size=len(gluon))
    columns = features["sqrt_constituents"], features["ln_width"], toy
    ranks = [np.unique(column, return_inverse=True)[1] for column in columns]
    return [max(np.abs(np.bincount(rank, own).cumsum()).max() for own in excess) for rank in ranks]


def demixing_cells(fits: Fits) -> list[str]:
    def mean_errors(*truths: float) -> Floats:
        return np.mean([demixing_errors(tagger, train) for tagger, train, _ in fits(*truths)], 0)

    return [f"{x:.2f}" for x in np.transpose([mean_errors(0.5), mean_errors(*TWO_SAMPLES)]).ravel()]


def frozen_cells(fits: Fits) -> list[str]:
    def worst(*truths: float) -> str:
        errors = []
        for tagger, _, test in fits(*truths):
            for truth in (*PURE, *ONE_SAMPLE):
                jets, tuning = test.composed([truth], 10**6, 0)[0].jets, load_ensemble("all").tuning
                (found,) = refit_taggers([tagger], jets, np.ones((1, 1)), tuning).taggers
                assert isinstance(found, CalibratedTagger)
                errors.append(abs(found.pooled.value - truth))
        return f"{max(errors):.3f}"

    return [worst(0.5), worst(*TWO_SAMPLES)]


def fit_draws(
    jets: Labelled, options: argparse.Namespace, *truths: float
) -> list[tuple[CalibratedTagger, Labelled, Labelled]]:
    draws = (jets.composed(truths, options.jets, seed, TEST_SHARE) for seed in range(options.draws))
    settings = Fit(features=options.features)
    return [(train.fit(settings, options.without), train, test) for train, test in draws]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--smearing", type=float, default=0, help="the scale of angular smearing")
    parser.add_argument("--features", choices=("all", "no_charge", "irc_safe"), default="all")
    parser.add_argument("--without", default="", help="a generator to leave out of the prior")
    parser.add_argument("--charged-only", action="store_true", help="drop neutral constituents")
    parser.add_argument("--min-pt", type=float, default=0, help="of a constituent, in GeV")
    parser.add_argument("--radius", type=float, default=0.4, help="of the jets")
    parser.add_argument("--jets", type=int, default=20_000, help="the most that a fit is given")
    parser.add_argument("--draws", type=int, default=10, help="at each gluon fraction")
    parser.add_argument("--demixing", action="store_true", help="test the pure distributions")
    parser.add_argument("--frozen", action="store_true", help="test fit.model")
    options = parser.parse_args()

    names, measure = CLOSURE_COLUMNS, closure_cells
    if options.demixing:
        names, measure = DEMIXING_COLUMNS, demixing_cells
    if options.frozen:
        names, measure = ("A model of one sample", "Of two"), frozen_cells
    columns = ("Jets", *names)
    print(f"| {' | '.join(columns)} |\n{'| --- ' * len(columns)}|")
    for path in options.files:
        cuts = {"charged_only": options.charged_only, "min_pt": options.min_pt}
        jets = Labelled.read(
            [path], input={"radius": options.radius}, constituents=cuts, smearing=options.smearing
        )
        cells = measure(partial(fit_draws, jets, options))
        print(f"| {path.stem} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
