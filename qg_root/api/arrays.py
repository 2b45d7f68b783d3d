"""nSD and fits on NumPy and Awkward arrays. Nothing here imports ROOT."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from qg_root import native
from qg_root.inputs.arrays import flatten
from qg_root.models.histogram import Histogram
from qg_root.schema.errors import UserError
from qg_root.schema.record import to_json
from qg_root.support import jagged, lazy

if TYPE_CHECKING:
    from qg_root.models.poisson.mixture import MixtureFit

COORDINATES = {
    "pt_eta_phi_m": "PtEtaPhiM",
    "pt_y_phi_m": "PtYPhiM",
    "pt_eta_phi_e": "PtEtaPhiE",
    "px_py_pz_e": "PxPyPzE",
}


def nsd(
    pt: Any,
    eta: Any,
    phi: Any,
    mass: Any = None,
    *,
    radius: float,
    z_cut: float = 0.007,
    beta: float = -1,
    theta_cut: float = 0,
    coordinates: str = "pt_eta_phi_m",
    engine: str = "auto",
) -> Any:
    """The SoftDrop multiplicity of each jet; -1 for a jet without constituents.

    The last axis runs over a jet's constituents: jagged in Awkward, or padded with zeros in
    NumPy. The result has the other axes. Masked constituents are left out, a missing jet stays
    missing, and a scalar holds for all.

    Args:
        pt: The constituents' transverse momenta.
        eta: Their pseudorapidities.
        phi: Their azimuths.
        mass: Their masses; by default 0.
        radius: R0, the jets' radius.
        z_cut: A splitting counts if z > z_cut (ΔR/R0)^β.
        beta: That β.
        theta_cut: The count stops at the first splitting below this angle.
        coordinates: What the four arrays are: "pt_eta_phi_m", "pt_y_phi_m", "pt_eta_phi_e" or
            "px_py_pz_e".
        engine: "fastjet" clusters every jet with FastJet. The result is the same.

    Examples:
        >>> nsd([[400, 100], [500]], [[0, 0.2], [0]], [[0, 0], [0]], radius=0.4).tolist()
        [1, 0]
    """
    if coordinates not in COORDINATES:
        raise UserError(f"coordinates must be one of {', '.join(COORDINATES)}")
    if mass is None and coordinates.endswith("e"):
        raise UserError(f"{coordinates} needs the energy as the fourth array")
    point = {"z_cut": z_cut, "beta": beta, "theta_cut": theta_cut}
    if not np.isfinite([radius, *point.values()]).all():
        raise UserError("radius, z_cut, beta and theta_cut must be finite")
    recipe = to_json({"radius": radius, "points": [point], "engine": engine})
    task = partial(_count, recipe, COORDINATES[coordinates])
    return lazy.call(task, pt=pt, eta=eta, phi=phi, mass=0.0 if mass is None else mass)


def _count(recipe: str, coordinates: str, pt: Any, eta: Any, phi: Any, mass: Any) -> Any:
    columns, shaped = flatten([pt, eta, phi, mass])
    sizes, restore = jagged.take_values(shaped)
    offsets, kind = np.append(0, np.cumsum(sizes)), getattr(native.core.Coordinates, coordinates)
    counts, _ = native.core.FlatJets(columns, offsets, kind).count(recipe)
    return restore(counts[:, 0].astype(np.int32))


def fit(nsd: Any, weights: Any = None) -> "MixtureFit":
    """Fit the paper's Poisson mixture to the nSD of some jets of similar pT.

    Args:
        nsd: Each jet's nSD, in an array of any shape. Masked jets are left out.
        weights: One for each jet, or for each list of jets.

    Examples:
        >>> counts = np.random.default_rng(1).poisson([2, 6], size=(20_000, 2)).ravel()
        >>> found = fit(counts)
        >>> found.valid, round(found.lambda_q), round(found.lambda_g)
        (True, 2, 6)
    """
    from qg_root.models.poisson.mixture import fit_mixture

    if weights is not None and not jagged.is_scalar(nsd):
        import awkward as ak

        try:
            counts, weights = jagged.as_awkward(nsd), jagged.as_awkward(weights)
            nsd, weights = ak.broadcast_arrays(counts, weights)
            if nsd.ndim != counts.ndim:
                raise ValueError
        except ValueError:
            raise UserError("give one weight for each jet, or for each list of jets") from None
    flat_weights = None if weights is None else jagged.take_values(weights)[0]
    return fit_mixture(Histogram.of_jets(jagged.take_values(nsd)[0], flat_weights))


def fit_histogram(histogram: Any, variances: ArrayLike | None = None) -> "MixtureFit":
    """Fit the paper's Poisson mixture to a histogram of nSD.

    Args:
        histogram: The bin contents for nSD = 0, 1, 2…, or a histogram from hist, boost-histogram,
            uproot or PyROOT, which brings its own variances.
        variances: Σw² of each bin, if the contents are weighted.

    Examples:
        >>> found = fit_histogram([689, 1428, 1576, 1348, 1120, 984, 863, 706, 521, 345, 207, 113])
        >>> found.valid, round(found.lambda_q)
        (True, 2)
    """
    from qg_root.models.poisson.mixture import fit_mixture

    if hasattr(histogram, "axes"):
        edges = np.array([histogram.axes[0][i] for i in range(len(histogram.axes[0]))], float)
        lower = edges.reshape(len(edges), -1)[:, 0]
        if len(histogram.axes) != 1 or (np.ceil(lower) != np.arange(lower.size)).any():
            raise UserError("the histogram needs one axis, with a bin for each nSD from 0")
        if _overflows(histogram):
            raise UserError("the nSD histogram overflows; give it more bins")
        histogram, variances = histogram.values(), histogram.variances()
    if np.ma.is_masked(histogram) or np.ma.is_masked(variances):
        raise UserError("a histogram has no masked bins; mask the jets, and give them to fit")
    sum_w = np.array(histogram, float)
    sum_w2 = sum_w if variances is None else np.array(variances, float)
    if variances is None and (sum_w != np.abs(sum_w).round()).any():
        raise UserError("these bin contents are not counts; give their Σw² as variances")
    if not (sum_w.ndim == 1 and sum_w.size and sum_w.shape == sum_w2.shape):
        raise UserError("give one bin content, and if any one variance, for each nSD from 0")
    if not (np.isfinite(sum_w + sum_w2).all() and (sum_w2 >= 0).all()):
        raise UserError("bin contents must be finite, and variances at least 0")
    return fit_mixture(Histogram(sum_w, sum_w2))


def _overflows(histogram: Any) -> bool:
    if hasattr(histogram, "GetBinContent"):
        return bool(histogram.GetBinContent(histogram.GetNbinsX() + 1))
    has_overflow_bin = getattr(histogram.axes[0].traits, "overflow", True)
    return bool(has_overflow_bin and histogram.values(flow=True)[-1])
