"""From the records of data and simulation to what the matrix method sees in each bin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qg_root.jobs.job import Job
from qg_root.jobs.tagger_fit import known_fractions
from qg_root.models.binning import Bin, Binning
from qg_root.models.calibrated.fractions import Fractions
from qg_root.models.factors.cells import Cells
from qg_root.models.factors.matrix import Counts
from qg_root.models.factors.uncertainties import Composition
from qg_root.models.histogram import Histogram
from qg_root.models.validation import GLUON
from qg_root.processors.records import Records
from qg_root.processors.tagger_values import Values, count_values, draw_values, matching, spectra
from qg_root.schema.errors import UserError


def choose_cells(
    job: Job, values: Values, simulation: Records, simulated: Binning, data: Binning
) -> list[Cells]:
    bin, flavour, value, weight = draw_values(simulation, values, simulated, job.workers)
    weights = np.array([flavour < GLUON, flavour == GLUON]) * weight
    known = np.isfinite(value)
    if weights[:, known].sum(1).min() > 0:
        quarks, gluons = (
            weights[:, known] @ value[known].argsort().argsort() / weights[:, known].sum(1)
        )
        if gluons - quarks > 0.05 * known.sum():
            raise UserError(
                "calibrate.tagger is larger for gluons in the simulation, and must be so for "
                "quarks; put a minus before it, and before its cuts"
            )
    jets = np.minimum(*(own.weights.effective_jets.sum(1) for own in (simulated, data)))
    cuts = job.config.calibrate.cuts
    return [
        Cells.of(value[bin == i], weights[:, bin == i], cuts, size) for i, size in enumerate(jets)
    ]


@dataclass(frozen=True)
class Counted:
    bins: list[Counts]
    kinematics_differ: NDArray[np.bool_]
    undefined: tuple[int, int]  # the jets of data and of simulation whose value is NaN


def _as_counts(histogram: Histogram) -> Histogram:
    """Each sample, along the first axis, scaled to its effective number of jets."""
    return histogram.scaled(histogram.sum(1).effective_scale)


def count_jets(
    job: Job, values: Values, cells: Sequence[Cells], data: Records, simulation: Records
) -> Counted:
    factors, differ = matching(*(spectra(own, values, job.workers) for own in (data, simulation)))
    observed, _, in_data = count_values(data, values, cells, None, job.workers)
    given, matched, in_simulation = count_values(simulation, values, cells, factors, job.workers)
    bins = []
    for index, own in enumerate(cells):
        seen, at_data, plain = (
            _as_counts(x[index].resized(own.edges.size + 1)) for x in (observed, matched, given)
        )
        bins.append(Counts(seen.sum(1), at_data, plain.sum_w))  # the data's labels end here
    return Counted(bins, differ, (in_data, in_simulation))


def stated_compositions(job: Job, bins: Sequence[Bin]) -> list[Composition]:
    names = job.samples
    values, errors = np.full((len(bins), len(names)), np.nan), np.zeros((len(bins), len(names)))
    for known in known_fractions(job.config.calibrate.fractions, names, bins):
        place = list(known.bins), known.sample
        if errors[place].any():
            raise UserError(
                f"calibrate.fractions gives two for one bin of {names[known.sample]}; keep one"
            )
        values[place], errors[place] = known.value, known.error
    return [
        Composition(own, _by_sample(names, np.diag(error)))
        for own, error in zip(values, errors, strict=True)
    ]


def _by_sample(
    names: Sequence[str], rows: NDArray[np.float64]
) -> Mapping[str, NDArray[np.float64]]:
    return {f"fraction_{name}": row for name, row in zip(names, rows, strict=True) if row.any()}


def fitted_compositions(fractions: Fractions, names: Sequence[str], bins: int) -> list[Composition]:
    """A sample that was not fitted in a bin has an infinite fraction there, and is left out."""
    found = []
    for index in range(bins):
        picks = fractions.by_sample(index, len(names))
        values = np.array(
            [fractions.of_entry(row.argmax()).value if row.any() else np.inf for row in picks]
        )
        variances, axes = np.linalg.eigh(picks @ fractions.covariance @ picks.T)
        root = axes * np.sqrt(variances.clip(0)) @ axes.T * np.outer(picks.any(1), picks.any(1))
        found.append(Composition(values, _by_sample(names, root)))
    return found
