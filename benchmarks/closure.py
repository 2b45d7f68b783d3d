"""Closure of the calibrated tagger: a row of a table in docs/tagger.md for each file.

A file holds labelled jets of one narrow pT range, as `qg-root generate` writes them. The labels
compose the samples and score the results, and the fit does not see them.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from qg_root.config import NO_LIMIT
from qg_root.config_file import load_config
from qg_root.models.histogram import Floats
from qg_root.models.lund import Fraction, class_weights
from qg_root.models.validation import FLAVOURS, GLUON, flavour_class, performance
from qg_root.processors.histograms import Draw
from qg_root.processors.tagging import Tagger
from qg_root.stages.fitting import (
    Fitted,
    calibrate,
    complete_bins,
    make_model,
    scan_bins,
    training_jets,
)
from qg_root.stages.job import Job, open_job

ONE_SAMPLE = (0.2, 0.35, 0.5, 0.65, 0.8)
PURE = (0.0, 1.0)
TWO_SAMPLES = (0.7, 0.3)
TEST_SHARE = 0.2

CLOSURE_HEADER = """\
| Jets | Fitted | One sample: AUC, accuracy | Bias, worst | Two samples: AUC, accuracy \
| Bias, worst | Calibration | Half-width | Misses |
| --- | --- | --- | --- | --- | --- | --- | --- | --- |"""
DEMIXING_HEADER = """\
| Jets | Constituents | Width | Toy column |
| --- | --- | --- | --- |"""


@dataclass(frozen=True)
class Trial:
    jets: int
    truths: Sequence[float]
    fractions: Sequence[Fraction]
    auc: float
    accuracy: float
    miscalibration: float


def compose(jets: Draw, truths: Sequence[float], most: int, seed: int) -> tuple[Draw, Draw]:
    """Samples of equal size and the given gluon fractions, and a balanced set of other jets."""
    rng, flavour = np.random.default_rng(seed), flavour_class(jets.jets["flavour"])
    quarks, gluons = (
        rng.permutation(np.flatnonzero(c)) for c in (flavour < GLUON, flavour == GLUON)
    )
    available = min(len(quarks), len(gluons))
    spared = int(TEST_SHARE * available)
    demand = max(sum(truths), len(truths) - sum(truths))
    size = int(min(most / len(truths), (available - spared) / demand))

    test, quarks, gluons = np.r_[quarks[:spared], gluons[:spared]], quarks[spared:], gluons[spared:]
    rows = []
    for truth in truths:
        g, q = int(size * truth), int(size * (1 - truth))
        rows.append(np.r_[gluons[:g], quarks[:q]])
        gluons, quarks = gluons[g:], quarks[q:]
    train = jets[np.concatenate(rows)]
    train.jets["sample"] = np.repeat(np.arange(len(rows)), [len(own) for own in rows])
    return train, jets[test]


def run_trial(job: Job, fitted: Fitted, truths: Sequence[float], most: int, seed: int) -> Trial:
    train, test = compose(fitted.summary.draw, truths, most, seed)
    (fit,) = calibrate(job, train, fitted.fits, samples=len(truths))
    if not fit.lund:
        raise SystemExit(f"{job.sources[0].file.path}: {fit.problem}")
    model = make_model(job, fitted.records, [fit])
    tagger = Tagger(model.text, model.digest, model.points)
    llr = tagger.tag(fit.points, test.jets, test.counts, test.features)["llr"].astype(float)

    p_quark, flavour = 1 / (1 + np.exp(-llr)), flavour_class(test.jets["flavour"])
    quark = flavour != GLUON
    scored = performance(p_quark, np.eye(len(FLAVOURS))[flavour].T)
    deciles = np.array_split(np.argsort(p_quark), 10)
    return Trial(
        jets=len(train.bin),
        truths=truths,
        fractions=[fraction for fraction in fit.lund.fractions if fraction],
        auc=scored.auc if scored else np.nan,
        accuracy=float(np.mean((p_quark >= 0.5) == quark)),
        miscalibration=float(np.mean([abs(np.mean(p_quark[d] - quark[d])) for d in deciles])),
    )


def errors(trials: Sequence[Trial]) -> Floats:
    """Fitted less true fraction, as (trial, sample)."""
    return np.array([np.subtract([f.value for f in t.fractions], t.truths) for t in trials])


def scores(settings: Sequence[Sequence[Trial]]) -> list[str]:
    """The cells "AUC, accuracy" and "Bias, worst"."""
    auc, accuracy = np.mean([(t.auc, t.accuracy) for trials in settings for t in trials], axis=0)
    error = np.array([errors(trials) for trials in settings])
    bias, worst = np.abs(error.mean(axis=1)).max(), np.abs(error).max()
    return [f"{auc:.3f}, {accuracy:.3f}", f"{bias:.2f}, {worst:.2f}"]


def closure_cells(job: Job, fitted: Fitted, most: int, draws: int) -> list[str]:
    def repeat(*truths: float) -> list[Trial]:
        return [run_trial(job, fitted, truths, most, seed) for seed in range(draws)]

    one, two = [repeat(truth) for truth in ONE_SAMPLE], repeat(*TWO_SAMPLES)
    mixed = [trial for trials in (*one, two) for trial in trials]
    every = mixed + [trial for truth in PURE for trial in repeat(truth)]
    misses = sum(
        not fraction.low <= truth <= fraction.high
        for trial in every
        for fraction, truth in zip(trial.fractions, trial.truths, strict=True)
    )
    sizes = sorted({round(pick(t.jets for t in mixed), -2) for pick in (min, max)})
    return [
        "\N{EN DASH}".join(f"{size:,}" for size in sizes),
        *scores(one),
        *scores([two]),
        f"{np.mean([trial.miscalibration for trial in mixed]):.2f}",
        f"{np.median([f.high - f.low for trial in mixed for f in trial.fractions]) / 2:.2f}",
        str(misses),
    ]


def demixing_errors(job: Job, fitted: Fitted, train: Draw, samples: int) -> list[float]:
    """By column: the largest gap between a class's extracted and true cumulative distribution."""
    (fit,) = calibrate(job, train, fitted.fits, samples)
    if not fit.lund:
        raise SystemExit(f"{job.sources[0].file.path}: {fit.problem}")
    jets, gluon = training_jets(train, [fit]), flavour_class(train.jets["flavour"]) == GLUON
    extracted, true = np.array(class_weights(fit.lund, jets)), np.array([~gluon, gluon])
    excess = extracted / extracted.sum(1, keepdims=True) - true / true.sum(1, keepdims=True)
    features = dict(zip(jets.feature_names, jets.features.T, strict=True))
    toy = gluon + np.random.default_rng(0).normal(size=len(gluon))
    columns = features["sqrt_constituents"], features["ln_width"], toy
    ranks = [np.unique(column, return_inverse=True)[1] for column in columns]
    return [max(np.abs(np.bincount(rank, own).cumsum()).max() for own in excess) for rank in ranks]


def demixing_cells(job: Job, fitted: Fitted, most: int, draws: int) -> list[str]:
    def mean_errors(*truths: float) -> Floats:
        trains = [compose(fitted.summary.draw, truths, most, seed)[0] for seed in range(draws)]
        return np.asarray(
            np.mean([demixing_errors(job, fitted, t, len(truths)) for t in trains], 0)
        )

    pairs = zip(mean_errors(0.5), mean_errors(*TWO_SAMPLES), strict=True)
    return [f"{one:.2f}, {two:.2f}" for one, two in pairs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--smearing", type=float, default=0, help="the scale of angular smearing")
    parser.add_argument("--features", choices=("all", "irc_safe"), default="all")
    parser.add_argument("--charged-only", action="store_true", help="drop neutral constituents")
    parser.add_argument("--min-pt", type=float, default=0, help="of a constituent, in GeV")
    parser.add_argument("--radius", type=float, default=0.4, help="of the jets")
    parser.add_argument("--jets", type=int, default=20_000, help="the most that a fit is given")
    parser.add_argument("--draws", type=int, default=10, help="at each gluon fraction")
    parser.add_argument("--demixing", action="store_true", help="test the pure distributions")
    options = parser.parse_args()

    measure = demixing_cells if options.demixing else closure_cells
    print(DEMIXING_HEADER if options.demixing else CLOSURE_HEADER)
    for path in options.files:
        with TemporaryDirectory() as scratch:
            settings = {
                "input": {"files": [path], "radius": options.radius, "weight": None},
                "output": Path(scratch) / "closure",
                "constituents": {"charged_only": options.charged_only, "min_pt": options.min_pt},
                "smearing": options.smearing,
                "bins": {"pt": [0, NO_LIMIT], "abs_y": [0, NO_LIMIT]},
                "fit": {"features": options.features, "test_fraction": 0},
                "threads": 1,
            }
            with open_job(load_config(settings), "run") as job:
                fitted = complete_bins(job, scan_bins(job, *job.measure(job.points, features=True)))
                cells = measure(job, fitted, options.jets, options.draws)
            print(f"| {path.stem} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
