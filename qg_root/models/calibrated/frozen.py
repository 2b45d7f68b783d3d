"""Fits only the gluon fractions of new jets, and keeps an earlier tagger's likelihood ratio."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import chdtrc

from qg_root.models.calibrated import weighted
from qg_root.models.calibrated.anchor import likeliest_fraction
from qg_root.models.calibrated.constraints import Known, with_known, with_variations
from qg_root.models.calibrated.covariance import Source
from qg_root.models.calibrated.demixing import tags
from qg_root.models.calibrated.fit import Calibration, method
from qg_root.models.calibrated.flags import FALSE_ALARMS, SIGMAS
from qg_root.models.calibrated.fractions import Fractions, coherence
from qg_root.models.calibrated.prior import Tuning
from qg_root.models.calibrated.types import TrainingJets
from qg_root.models.histogram import Floats
from qg_root.models.poisson.mixture import MIN_JETS
from qg_root.schema.tagger import CalibratedTagger, Flag, SampleFit

_CELLS = 20
_SHAPE_ERROR = 2.5  # of classes that are not fitted again, over that of those that are


def _scores(tagger: CalibratedTagger, jets: TrainingJets) -> Floats:
    return tags(tagger, jets, pooled=True)["score"].astype(float)


def _measure(tagger: CalibratedTagger, jets: TrainingJets) -> list[float]:
    """One sample's mean pT in a bin, its fraction, and that's statistical and model error."""
    score, (offset, slope) = _scores(tagger, jets), tagger.anchor
    (mean, stat), (up, _), (down, _) = (
        likeliest_fraction(np.interp(score, tagger.knots, table), jets.weight)
        for table in (tagger.llr, tagger.llr_up, tagger.llr_down)
    )
    # The model's own errors hold more than the change of its classes that its tables show.
    model = max(abs(up - down) / 2, tagger.pooled.model)
    return [jets.pt.mean(), offset + slope * mean, slope * stat, model]


def _fractions(
    taggers: Sequence[CalibratedTagger | str], jets: TrainingJets, tuning: Tuning
) -> Fractions | None:
    rows = {
        (index, sample): _measure(tagger, jets[(jets.bin == index) & (jets.sample == sample)])
        for index, tagger in enumerate(taggers)
        if not isinstance(tagger, str)
        for sample in np.unique(jets.sample[jets.bin == index])
    }
    if not rows:
        return None
    (bin, sample), (pt, mean, stat, model) = (
        np.transpose(list(rows)),
        np.transpose(list(rows.values())),
    )
    # The samples of a bin share its classes, and so their errors.
    _, first, group = np.unique(bin, return_index=True, return_inverse=True)
    sources = {
        "stat": Source(stat[:, None] * np.eye(sample.max() + 1)[sample], group, np.eye(first.size)),
        "model": Source(model[:, None], group, coherence(pt[first], tuning)),
    }
    return Fractions.of(bin, sample, np.log(pt), mean, sources)


def _judge(tagger: CalibratedTagger, jets: TrainingJets, shape_jets: float) -> SampleFit:
    """The histogram of minus the score, which rises with the radiation, beside the classes."""
    below = cumulative_trapezoid(
        [tagger.quark_density, tagger.gluon_density], tagger.knots, initial=0
    )
    below /= below[:, -1:]
    highest, lowest = np.interp([0.99, 0.01], below.mean(0), tagger.knots)
    edges = np.linspace(highest, lowest, _CELLS + 1)
    counts, score = weighted.as_counts(jets.weight), _scores(tagger, jets)
    gluons = np.clip(
        likeliest_fraction(np.interp(score, tagger.knots, tagger.llr), counts)[0], 0, 1
    )
    data = np.bincount(np.searchsorted(-edges, -score), counts, _CELLS + 2)
    quarks, gluon_jets = (
        np.diff(1 - np.interp(edges, tagger.knots, own), prepend=0, append=1) * share * counts.sum()
        for own, share in zip(below, (1 - gluons, gluons), strict=True)
    )
    miss = np.sqrt(data.clip(0) + 0.25) - np.sqrt(quarks + gluon_jets + 0.25)
    chi2 = float(miss @ miss / (0.25 + 0.25 * _SHAPE_ERROR**2 * counts.sum() / shape_jets))
    shapes = {"data": data, "quarks": quarks, "gluons": gluon_jets, "outliers": 0 * data}
    return SampleFit(edges=-edges, chi2=chi2, ndf=_CELLS, p_value=chdtrc(_CELLS, chi2), **shapes)


def refit_taggers(
    taggers: Sequence[CalibratedTagger | str],
    jets: TrainingJets,
    sum_w: Floats,
    tuning: Tuning,
    known: Sequence[Known] = (),
    varied: Iterable[tuple[str, TrainingJets]] = (),
) -> Calibration:
    """As `fit_taggers`, given each bin's earlier tagger, or why it has none."""
    rows = [np.flatnonzero(jets.bin == index) for index in range(len(taggers))]
    free = _fractions(taggers, jets, tuning)
    assert free, "a job has jets in its bins"

    def constrained(found: Fractions | None) -> Fractions | None:
        return found and with_known(found, sum_w, known)[0]

    fractions, disputed = with_known(free, sum_w, known)
    shifted = {name: constrained(_fractions(taggers, own, tuning)) for name, own in varied}
    fractions, found = with_variations(fractions, shifted), list(taggers)
    for index, tagger in enumerate(taggers):
        if isinstance(tagger, str):
            continue
        entries, samples = np.flatnonzero(fractions.bin == index), sum_w.shape[1]
        new = tagger.model_copy(update={"fractions": [None] * samples, "fits": [None] * samples})
        values, sizes = [], []
        for entry in entries:
            sample, own = fractions.sample[entry], fractions.of_entry(entry)
            theirs = jets[(jets.bin == index) & (jets.sample == sample)]
            fit, size = (
                _judge(tagger, theirs, tuning.shape_jets),
                weighted.effective_size(theirs.weight),
            )
            raised: dict[Flag, bool] = {
                "poor_fit": fit.p_value < FALSE_ALARMS,
                "unlike_model": abs(free.mean[entry] - 0.5)
                > 0.5 + SIGMAS * np.hypot(own.stat, own.model),
                "disputed": disputed[entry] > 0,
                "few_jets": size < MIN_JETS,
            }
            fit.flags = [name for name, applies in raised.items() if applies]
            new.fractions[sample], new.fits[sample] = own, fit
            values.append(own.value)
            sizes.append(size)
        if entries.size:
            new.pooled = fractions.average(
                np.abs(sum_w[fractions.bin, fractions.sample]) * (fractions.bin == index)
            )
            new.method = method(np.array(values), np.array(sizes))
        found[index] = new
    return Calibration(
        found, rows, None, fractions, ["known_fractions"] * ("known_fractions" in fractions.sources)
    )
