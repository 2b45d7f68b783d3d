"""The calibrated tagger on jets from a detector: the table in docs/closure.md.

    python benchmarks/tagging.py FOLDER

FOLDER holds {dijet,zjet}_{50,150,500}_{gen,chs,puppi,ak8}.root, which that page describes. Neither
their tune nor their pile-up is among those that the prior was fitted to.
"""

import argparse
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from labelled import Labelled

import qg_root
from qg_root.schema.tagger import Fraction

WINDOWS = {50: (50, 80), 150: (150, 220), 500: (500, 650)}  # GeV
PROCESSES = ("dijet", "zjet")
CENTRAL, FORWARD = (0, 2.1), (2.7, 4.7)
#: Jets of R = 0.8 are too wide to be of use at 50 GeV.
CASES = [c for c in product(WINDOWS, ("gen", "chs", "puppi", "ak8")) if c != (50, "ak8")]
JETS, FOLDS = 5000, 5


@dataclass(frozen=True)
class Found:
    window: int
    truth: float
    fraction: Fraction

    @property
    def error(self) -> float:
        return self.fraction.value - self.truth


def read(folder: Path, window: int, kind: str, abs_eta: tuple[float, float] = CENTRAL) -> Labelled:
    paths = [folder / f"{process}_{window}_{kind}.root" for process in PROCESSES]
    return Labelled.read(paths, selection={"pt": WINDOWS[window], "abs_eta": abs_eta})


def tagged_share(path: Path) -> float:
    with TemporaryDirectory() as output:
        selection = {"pt": [30, None], "abs_eta": [0, 4.7]}
        config = {"input": {"files": path}, "output": output, "selection": selection}
        jets = qg_root.run_job(config)["jets"]
    return jets["tagged"] / (jets["total"] - jets["not_selected"])


def auc(jets: Labelled, *, together: bool) -> float:
    """The mean over the samples, with each fifth of the jets tagged by a fit to the others."""
    llr, sample = np.empty(jets.flavour.size), jets.jets.sample
    fold = np.arange(llr.size) % FOLDS
    for fitted in [sample >= 0] if together else [sample == 0, sample == 1]:
        for test in (fold == number for number in range(FOLDS)):
            llr[fitted & test] = jets[fitted & test].llr(jets[fitted & ~test].fit())
    return float(np.mean([jets[sample == k].auc(llr[sample == k]) for k in (0, 1)]))


def errors(found: list[Found], *windows: int) -> tuple[float, float]:
    """The rms and the worst."""
    own = np.array([each.error for each in found if each.window in windows])
    return float(np.sqrt(np.mean(own**2))), float(np.abs(own).max())


def coverage(found: list[Found]) -> tuple[float, float]:
    inner = [each.fraction.low <= each.truth <= each.fraction.high for each in found]
    outer = [each.fraction.low_95 <= each.truth <= each.fraction.high_95 for each in found]
    return float(np.mean(inner)), float(np.mean(outer))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    jets = {case: read(folder, *case) for case in CASES}
    one = [
        Found(window, truth, own.composed([truth], JETS, seed)[0].fit().pooled)
        for (window, _), own in jets.items()
        for seed, truth in enumerate(np.linspace(0, 1, 11))
    ]
    two = [
        Found(window, truth, fraction)
        for (window, _), own in jets.items()
        for truth, fraction in zip(own.gluon_fractions, own.fit().fractions, strict=True)
        if fraction
    ]
    shares = [tagged_share(path) for path in sorted(folder.glob("*_50_*.root"))]
    widths = [(f.fraction.high - f.fraction.low) / 2 for f in two if f.window >= 150]
    rows = {
        "Least share tagged, of jets above 30 GeV": ("≥ 0.95", [min(shares)]),
        "One sample above 90 GeV: rms and worst error": ("0.05; 0.12", errors(one, 150, 500)),
        "One sample at 50–80 GeV: rms error": ("0.10", errors(one, 50)[:1]),
        "Dijet with Z+jet, worst error: above 90 GeV; below": (
            "0.04; 0.06",
            [errors(two, 150, 500)[1], errors(two, 50)[1]],
        ),
        "AUC, two samples, `puppi` at 50; 150; 500 GeV": (
            "0.785; 0.838; 0.860",
            [auc(jets[window, "puppi"], together=True) for window in WINDOWS],
        ),
        "AUC, one sample, `ak8` at 150; 500 GeV": (
            "0.815; 0.845",
            [auc(jets[window, "ak8"], together=False) for window in (150, 500)],
        ),
        "AUC, two samples, forward `puppi` at 50–80 GeV": (
            "0.68",
            [auc(read(folder, 50, "puppi", FORWARD), together=True)],
        ),
        "68% half-width, two samples above 150 GeV: median; largest": (
            "0.04",
            [np.median(widths), max(widths)],
        ),
        f"Coverage of {len(one)} one-sample intervals": ("0.68; 0.95", coverage(one)),
        f"Coverage of {len(two)} two-sample intervals": ("0.68; 0.95", coverage(two)),
    }
    print("| | Target | Measured |\n| --- | --- | --- |")
    for name, (target, values) in rows.items():
        print(f"| {name} | {target} | {'; '.join(f'{value:.3f}' for value in values)} |")


if __name__ == "__main__":
    main()
