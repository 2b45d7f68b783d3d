"""Labelled jets for benchmarks. Labels compose samples and score tags; no fit sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from threadpoolctl import threadpool_limits

from qg_root.jobs.config_file import load_config
from qg_root.jobs.job import open_job
from qg_root.jobs.tagger_fit import training_jets
from qg_root.models.binning import Bin
from qg_root.models.calibrated.demixing import tags
from qg_root.models.calibrated.fit import fit_taggers
from qg_root.models.calibrated.prior import load_ensemble
from qg_root.models.calibrated.types import TrainingJets
from qg_root.models.histogram import Floats
from qg_root.models.validation import GLUON, flavour_class
from qg_root.processors.histograms import Subsample, find_bins
from qg_root.schema.config import Fit, SoftDrop
from qg_root.schema.section import NO_LIMIT
from qg_root.schema.tagger import CalibratedTagger

EVERYTHING = Bin((0, NO_LIMIT), (0, NO_LIMIT))


@dataclass(frozen=True)
class Labelled:
    jets: TrainingJets
    flavour: NDArray[np.intp]  # an index into FLAVOURS

    @classmethod
    def read(cls, paths: Sequence[Path], **settings: Any) -> "Labelled":
        """Each file as a sample, in one bin and in order. `settings` are keys of a config."""
        samples = {str(index): path for index, path in enumerate(paths)}
        with TemporaryDirectory() as scratch:
            config = settings | {
                "input": {"samples": samples, "weight": None} | settings.get("input", {}),
                "output": Path(scratch) / "out",
                "bins": {"pt": EVERYTHING.pt, "abs_y": EVERYTHING.abs_y},
            }
            with open_job(load_config(config), "run") as job:
                records, _ = job.record(job.recipe([SoftDrop()], features=True))
                names = "jets", "counts", "features", "extras"
                stored = [own.load(*names) for own in records.stored]
        jets, *rows = map(np.concatenate, zip(*stored, strict=True))
        found = Subsample(jets, find_bins(jets, [EVERYTHING]), np.zeros(jets.size, bool), *rows)
        found = found[found.bin >= 0]
        return cls(training_jets(found, job.jet_radius), flavour_class(found.jets["flavour"]))

    def __getitem__(self, rows: Any) -> "Labelled":
        return Labelled(self.jets[rows], self.flavour[rows])

    @property
    def gluon_fractions(self) -> Floats:
        """Of each sample's jets that match a parton."""
        matched, sample = self.jets.weight * (self.flavour <= GLUON), self.jets.sample
        return np.bincount(sample, matched * (self.flavour == GLUON)) / np.bincount(sample, matched)

    def composed(
        self, truths: Sequence[float], most: int, seed: int, spare: float = 0
    ) -> tuple["Labelled", "Labelled"]:
        """Samples of equal size and these gluon fractions, and a balanced set of spare jets."""
        random = np.random.default_rng(seed)
        quarks, gluons = (
            random.permutation(np.flatnonzero(own))
            for own in (self.flavour < GLUON, self.flavour == GLUON)
        )
        spared = int(spare * min(quarks.size, gluons.size))
        test, quarks, gluons = (
            np.r_[quarks[:spared], gluons[:spared]],
            quarks[spared:],
            gluons[spared:],
        )
        demand = np.array([len(truths) - sum(truths), sum(truths)]).clip(1e-9)
        size = min(most / len(truths), *([quarks.size, gluons.size] / demand))
        rows = []
        for truth in truths:
            g, q = int(size * truth), int(size * (1 - truth))
            rows.append(np.r_[gluons[:g], quarks[:q]])
            gluons, quarks = gluons[g:], quarks[q:]
        train = self[np.concatenate(rows)]
        train.jets.sample[:] = np.repeat(np.arange(len(rows)), [own.size for own in rows])
        return train, self[test]

    def fit(self, settings: Fit | None = None, without: str = "") -> CalibratedTagger:
        """`without` names a generator, or a family of them, to leave out of the prior."""
        settings, sum_w = settings or Fit(), np.bincount(self.jets.sample, self.jets.weight)[None]
        ensemble = load_ensemble(settings.features).without(without)
        with threadpool_limits(1):
            (tagger,) = fit_taggers(self.jets, [EVERYTHING], sum_w, settings, (), ensemble).taggers
        if isinstance(tagger, str):
            raise SystemExit(tagger)
        return tagger

    def llr(self, tagger: CalibratedTagger) -> Floats:
        return tags(tagger, self.jets)["llr"].astype(float)

    def auc(self, llr: Floats) -> float:
        matched = self.flavour <= GLUON
        quark = self.flavour[matched] < GLUON
        return float(
            (rankdata(llr[matched])[quark].mean() - (quark.sum() + 1) / 2) / (~quark).sum()
        )
