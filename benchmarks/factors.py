"""How close scale factors come to the truth: the table in docs/scale_factors.md.

    python benchmarks/factors.py DATA [ENSEMBLE]

DATA holds generated/ and detector/. ENSEMBLE is the folder of ensemble/make.py, which has other
generators in a detector. The tagger is ours, fitted once to the simulation without labels. Data and
simulation are drawn with replacement from labelled jets, whose own efficiencies are the truth.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import uproot
from labelled import Labelled
from numpy.typing import NDArray

import qg_root
from qg_root.models.calibrated.types import TrainingJets
from qg_root.models.validation import GLUON

MANY, FEW, TOYS = 500_000, 10_000, 20  # jets a sample
PDG_CODES = np.array([1, 4, 5, 21, 0], np.int32)
MIXES = (0.7, 0.15)

Case = tuple[str, Labelled, Labelled, tuple[float, float]]


def mixed(jets: Labelled) -> Labelled:
    """Two samples of the same jets, whose weights give them the gluon fractions MIXES."""
    jets = jets[jets.flavour <= GLUON]
    twice = jets[np.tile(np.arange(jets.flavour.size), 2)]
    twice.jets.sample[:] = np.repeat([0, 1], jets.flavour.size)
    gluon, share = twice.flavour == GLUON, np.take(MIXES, twice.jets.sample)
    twice.jets.weight[:] = np.where(gluon, share / gluon.mean(), (1 - share) / (~gluon).mean())
    return twice


def from_ensemble(folder: Path, name: str, pt: tuple[float, float]) -> Labelled:
    sys.path.append(str(Path(__file__).parents[1] / "ensemble"))
    from jets import Jets

    from qg_root.models.validation import flavour_class

    found = Jets.read(folder / "jets" / f"{name}_0.4.jets")
    pts, abs_y = found.jets["pt"].astype(float), np.abs(found.jets["y"]).astype(float)
    zeros = np.zeros(pts.size, np.intp)
    jets = TrainingJets(found.features(), pts, abs_y, zeros + 1.0, zeros, zeros.copy(), 0.4)
    flavour = flavour_class(np.abs(found.jets["flavour"]).astype(np.int16))
    return mixed(Labelled(jets, flavour)[(pts >= pt[0]) & (pts < pt[1]) & (abs_y < 2.1)])


def cases(data: Path, ensemble: Path | None) -> Iterator[Case]:
    pythia, herwig = (
        mixed(Labelled.read([data / "generated" / f"{name}.root"])) for name in ("pythia", "herwig")
    )
    yield "Herwig | Pythia | No detector, 500 GeV", herwig, pythia, (500, 550)
    yield "Pythia | Herwig | No detector, 500 GeV", pythia, herwig, (500, 550)
    for pt in ((50, 120), (150, 400)) if ensemble else ():
        for one, other, view in (("herwig", "a14", "puppi"), ("sherpa", "herwig", "chs")):
            assert ensemble
            pair = [from_ensemble(ensemble, f"{name}-cms_{view}", pt) for name in (one, other)]
            names = " | ".join(name.replace("a14", "pythia").title() for name in (one, other))
            yield f"{names} | `{view}`, {pt[0]}–{pt[1]} GeV", pair[0], pair[1], pt
    for pt in ((50, 80), (150, 220), (500, 650)):
        pair = [
            Labelled.read(
                [data / "detector" / f"{name}_{pt[0]}_{view}.root" for name in ("dijet", "zjet")],
                selection={"pt": pt, "abs_y": [0, 2.1]},
            )
            for view in ("chs", "puppi")
        ]
        yield (
            f"Pythia, `chs` | Pythia, `puppi` | Dijet and Z+jet, {pt[0]}–{pt[1]} GeV",
            pair[0],
            pair[1],
            pt,
        )


def write(path: Path, jets: Labelled, llr: NDArray[np.float64], rows: NDArray[np.intp]) -> Path:
    columns = {
        "pt": jets.jets.pt,
        "eta": jets.jets.abs_y,
        "llr": llr,
        "flavour": PDG_CODES[jets.flavour],
    }
    branches = {f"jet_{key}": x[rows] for key, x in columns.items()} | {
        "event": np.arange(rows.size)
    }
    path.unlink(missing_ok=True)
    with uproot.create(path, compression=None) as file:
        file.mktree("tree", {key: x.dtype for key, x in branches.items()}).extend(branches)
    return path


def trial(
    folder: Path, case: Case, llrs: list[NDArray[np.float64]], size: int, seed: int
) -> NDArray[np.float64]:
    """As (cut, flavour; truth, factor, statistical error, total error)."""
    random, config = np.random.default_rng(seed), {}
    for key, jets, llr in zip(("input", "simulation"), case[1:3], llrs, strict=True):
        samples = {}
        for sample in (0, 1):
            weight = jets.jets.weight * (jets.jets.sample == sample)
            rows = random.choice(weight.size, size, p=weight / weight.sum())
            samples[f"s{sample}"] = write(folder / f"{key}{sample}.root", jets, llr, rows)
        config[key] = {"samples": samples, "units": "GeV", "jet_units": "GeV"}
    settings = {"bins": {"pt": case[3], "abs_y": [0, 2.5]}, "output": folder / "out"}
    with mock.patch("qg_root.report.figures.plots", return_value=[]):
        results = qg_root.calibrate_job(
            config | settings | {"calibrate": {"tagger": "jet_llr", "label_free": False}}
        )
    found = []
    assert results.content.scale_factors
    for factor in results.content.scale_factors.bins[0].factors:
        data, simulation = (
            np.average(
                llr[own] > factor.cut,
                weights=(
                    jets.jets.weight
                    / np.bincount(jets.jets.sample, jets.jets.weight)[jets.jets.sample]
                )[own],
            )
            for jets, llr in zip(case[1:3], llrs, strict=True)
            for own in [
                jets.flavour == GLUON if factor.flavour == "gluon" else jets.flavour < GLUON
            ]
        )
        stat = np.hypot(factor.shifts["stat_data_up"], factor.shifts["stat_simulation_up"])
        found.append((data / simulation, factor.value, stat, factor.error))
    return np.reshape(found, (-1, 2, 4))


def main() -> None:
    print("| Data | Simulation | Jets | Worst error: quarks | Gluons | rms pull: stat. | Total |")
    print("| --- " * 7 + "|")
    with TemporaryDirectory() as folder:
        for case in cases(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None):
            tagger = case[2].fit()
            llrs = [jets.llr(tagger) for jets in case[1:3]]
            truth, value, _, _ = np.moveaxis(trial(Path(folder), case, llrs, MANY, 0), -1, 0)
            toys = np.array(
                [trial(Path(folder), case, llrs, FEW, seed) for seed in range(1, TOYS + 1)]
            )
            pulls = (toys[..., 1:2] - toys[..., :1]) / toys[..., 2:]
            cells = [f"{error:.1%}" for error in np.abs(value / truth - 1).max(0)]
            cells += [f"{rms:.2f}" for rms in np.sqrt(np.mean(pulls**2, (0, 1, 2)))]
            print("|", " | ".join([case[0], *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
