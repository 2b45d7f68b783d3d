"""One bin's scale factors and shape weights, or the reason why it can have none."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from qg_root.models.factors.cells import Cells
from qg_root.models.factors.matrix import Counts, Matrix, Solution, density
from qg_root.models.factors.uncertainties import Composition, Uncertainties
from qg_root.models.histogram import Floats, ratio
from qg_root.models.validation import GLUON, QUARKS
from qg_root.schema.factors import (
    FLAVOURS,
    Factor,
    FactorBin,
    FactorFlag,
    SampleComparison,
    ShapeWeights,
)

FEWEST_JETS = 30  # effective ones: of a sample, and of a simulated flavour
LEAST_CONTRAST = 0.05  # between the samples' gluon fractions
SIGMAS = 3
_WAYS = {"up": 1, "down": -1}


@dataclass(frozen=True)
class BinInputs:
    names: list[str]  # of the samples
    cells: Cells
    counts: Counts
    composition: Composition
    alternatives: Mapping[str, Counts]  # with other simulations
    variations: Mapping[str, Counts]  # under `jes_up` and the like
    kinematics_differ: bool


def _enough(counts: Counts) -> NDArray[np.bool_]:
    sizes = counts.data.sum_w.sum(-1), counts.given[:, : GLUON + 1].sum((1, 2))
    return np.asarray(np.minimum(*sizes) >= FEWEST_JETS)


def _too_alike(matrix: Matrix, shifts: Mapping[str, Floats]) -> str | None:
    gluons = matrix.solve().design[:, 1]
    ends = [gluons.argmax(), gluons.argmin()]
    variance = (gluons * (1 - gluons) / matrix.sizes)[ends].sum()
    error = np.sqrt(abs(variance) + sum((x[ends[0]] - x[ends[1]]) ** 2 for x in shifts.values()))
    if np.ptp(gluons) > max(LEAST_CONTRAST, SIGMAS * error):
        return None
    return (
        f"the samples are too alike to solve: their gluon fractions differ by {np.ptp(gluons):.3f} "
        f"± {error:.3f}. Add a sample with another fraction, or widen the bin"
    )


def _factors(
    cells: Cells, found: Uncertainties
) -> tuple[list[Factor], Floats, list[FactorFlag]] | str:
    """With their statistical covariance and their flags; or why there are none."""

    def efficiency(own: Floats) -> Floats:
        passed = (own @ cells.passing).swapaxes(-1, -2)
        return np.asarray(passed.reshape(*passed.shape[:-2], -1))

    def factor(data: Floats, simulation: Floats) -> Floats:
        return ratio(efficiency(data), efficiency(simulation))

    rows = [(name, cut, flavour) for name, cut in cells.cuts.items() for flavour in FLAVOURS]
    data, simulation = map(efficiency, found.nominal)
    data_error = found.error(lambda own, _: efficiency(own))
    outside = np.abs(data - data.clip(0, 1)).round(9)
    if (outside > SIGMAS * data_error).any():
        worst = int(np.argmax(outside - SIGMAS * data_error))
        return (
            f"the {rows[worst][2]} efficiency of the cut '{rows[worst][0]}' comes out as "
            f"{data[worst]:.3f} ± {data_error[worst]:.3f}, outside [0, 1]. The data then differ "
            "from the simulation in more than the tagger: check the selections and the fractions"
        )
    covariances, passes = found.statistical(factor), simulation > 0
    stat = {name: np.sqrt(own.diagonal()) for name, own in covariances.items()}
    stat["stat_simulation"] = np.where(passes, stat["stat_simulation"], 1)
    shifts = {f"{k}_{way}": sign * x for k, x in stat.items() for way, sign in _WAYS.items()}
    shifts |= found.shifts(factor)
    columns = {
        "data": data.clip(0, 1),
        "data_error": data_error,
        "simulation": simulation,
        "simulation_error": np.sqrt(
            found.statistical(lambda _, own: efficiency(own))["stat_simulation"].diagonal()
        ),
        "value": np.where(passes, ratio(data.clip(0, 1), simulation), 1),
        "error": np.sqrt(sum(shift**2 for shift in shifts.values()) / 2),
    }
    factors = [
        Factor(
            working_point=name,
            flavour=flavour,
            cut=cut,
            shifts={source: shift[row] for source, shift in shifts.items()},
            **{key: values[row] for key, values in columns.items()},
        )
        for row, (name, cut, flavour) in enumerate(rows)
    ]
    raised: dict[FactorFlag, bool] = {"clipped": outside.any(), "no_jet_passes": not passes.all()}
    covariance = sum(covariances.values()) + np.diag(1.0 * ~passes)
    return factors, covariance, [flag for flag, applies in raised.items() if applies]


def _shape(cells: Cells, found: Uncertainties, flavour: int) -> ShapeWeights:
    merging = cells.merging(cells.shapes[flavour])
    simulated = found.nominal[1][flavour] @ merging

    def weights(data: Floats, simulation: Floats) -> Floats:
        top, bottom = (own[..., flavour, :] @ merging for own in (data, simulation))
        return np.where(bottom > 0, ratio(top, bottom), 1)

    def normalised(values: Floats, like: Floats = simulated) -> Floats:
        return np.asarray(values.clip(0) / (values.clip(0) @ like)).round(7)

    values, error = weights(*found.nominal), found.error(weights)
    # All cells moved the same way would be no change, so "up" is more quark-like at both ends.
    side = np.where(simulated.cumsum() - simulated / 2 > 0.5, 1, -1)
    errors = {f"{k}_": np.sqrt(x.diagonal()) for k, x in found.statistical(weights).items()}
    varied = {
        f"{prefix}{way}": normalised(values + sign * side * own)
        for prefix, own in ({"": error} | errors).items()
        for way, sign in _WAYS.items()
    }
    varied |= {
        k: normalised(weights(*own), own[1][flavour] @ merging) for k, own in found.varied.items()
    }
    return ShapeWeights(
        flavour=FLAVOURS[flavour],
        edges=cells.shapes[flavour],
        values=normalised(values),
        error=error,
        varied=varied,
    )


def _chi2(misses: Floats, counts: Counts, merging: Floats) -> tuple[Floats, Floats]:
    """Of each sample, given its data less its simulation; and its degrees of freedom."""
    variance = sum(_errors(counts, merging) ** 2)
    return ratio(misses**2, variance).sum(-1), np.count_nonzero(variance, axis=-1) - 1


def _errors(counts: Counts, merging: Floats) -> Floats:
    """Of the densities, as (data or simulation, sample, cell)."""
    both = counts.data, counts.matched.sum(1)
    return np.array([np.sqrt(own.sum_w2 @ merging) / own.sum_w.sum(-1)[:, None] for own in both])


def _comparisons(
    names: list[str],
    cells: Cells,
    counts: Counts,
    solution: Solution,
    shapes: list[ShapeWeights],
    gluon_errors: Floats,
) -> list[SampleComparison]:
    shown, parts = cells.merging(cells.shown), solution.parts
    weights = np.array([cells.merging(own.edges) @ own.values for own in shapes])
    weighted = (parts[:, :2] * weights).sum(1) + parts[:, 2]
    data, before, after = (density(x) @ shown for x in (counts.data.sum_w, parts.sum(1), weighted))
    (chi2_before, ndf), (chi2_after, _) = (_chi2(data - x, counts, shown) for x in (before, after))
    data_error, simulation_error = _errors(counts, shown)
    return [
        SampleComparison(
            name=name,
            gluon_fraction=solution.gluons[k],
            gluon_fraction_error=gluon_errors[k],
            unmatched=parts[k, 2].sum(),
            data=data[k],
            data_error=data_error[k],
            simulation_error=simulation_error[k],
            before=before[k],
            after=after[k],
            chi2_before=chi2_before[k],
            chi2_after=chi2_after[k],
            ndf=int(ndf[k]),
        )
        for k, name in enumerate(names)
    ]


def _disagree(cells: Cells, counts: Counts, solution: Solution, found: list[Solution]) -> bool:
    """Whether more than two samples leave more unexplained than chance and their fractions do."""
    merging, spare = cells.merging(cells.shapes[0]), len(solution.gluons) - 2
    allowed = sum(((own.residuals - solution.residuals) @ merging) ** 2 for own in found)
    variance = sum(_errors(counts, merging) ** 2) + allowed
    chi2 = ratio((solution.residuals @ merging) ** 2, variance).sum()
    return bool(spare and chdtrc(spare * (merging.shape[1] - 1), chi2) < 1e-3)


def bin_factors(inputs: BinInputs) -> FactorBin:
    cells = inputs.cells

    def refused(problem: str) -> FactorBin:
        return FactorBin(problem=problem, cuts=cells.cuts)

    usable = np.flatnonzero(_enough(inputs.counts) & ~np.isinf(inputs.composition.values))
    if usable.size < 2:
        return refused(
            f"fewer than two samples have {FEWEST_JETS} effective jets in both data and labelled "
            "simulation; widen the bin, or add events"
        )
    counts, composition = inputs.counts[usable], inputs.composition.of(usable)
    if min(counts.given[:, QUARKS].sum(), counts.given[:, GLUON].sum()) < FEWEST_JETS:
        return refused(f"the simulation has under {FEWEST_JETS} effective quarks or gluons here")
    others = {k: own[usable] for k, own in {**inputs.alternatives, **inputs.variations}.items()}
    for name, own in others.items():
        if not (np.minimum(own.data.sum_w.sum(-1), own.given.sum((1, 2))) > 0).all():
            return refused(f"'{name}' has no jets of one of the samples here")

    names, matrix = [inputs.names[k] for k in usable], Matrix(counts, composition.values)
    solution = matrix.solve()
    shifts = composition.all_shifts(solution.gluons, names)
    if problem := _too_alike(matrix, shifts):
        return refused(problem)
    alternatives, variations = (
        {k: others[k] for k in own} for own in (inputs.alternatives, inputs.variations)
    )
    found = Uncertainties.of(matrix, shifts, alternatives, variations)
    if isinstance(outcome := _factors(cells, found), str):
        return refused(outcome)

    factors, covariance, flags = outcome
    shapes = [_shape(cells, found, flavour) for flavour in range(len(FLAVOURS))]
    moved = [matrix.but(gluon_shifts=own).solve() for own in shifts.values()]
    raised: dict[FactorFlag, bool] = {
        "samples_disagree": _disagree(cells, counts, solution, moved),
        "kinematics_differ": inputs.kinematics_differ,
    }
    gluon_errors = np.linalg.norm(list(shifts.values()), axis=0)
    return FactorBin(
        cuts=cells.cuts,
        flags=flags + [flag for flag, applies in raised.items() if applies],
        factors=factors,
        stat_covariance=covariance,
        shapes=shapes,
        edges=cells.shown,
        samples=_comparisons(names, cells, counts, solution, shapes, gluon_errors),
    )
