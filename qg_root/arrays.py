"""nSD and fits on NumPy and Awkward arrays. Nothing here imports ROOT."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qg_root.errors import UserError
from qg_root.files import to_json
from qg_root.models.histogram import Histogram
from qg_root.native import load_core

if TYPE_CHECKING:
    from qg_root.models.mixture import MixtureFit

COORDINATES = {
    "pt_eta_phi_m": "PtEtaPhiM",
    "pt_y_phi_m": "PtYPhiM",
    "pt_eta_phi_e": "PtEtaPhiE",
    "px_py_pz_e": "PxPyPzE",
}


def _flatten(column: Any) -> tuple[NDArray[Any], NDArray[np.int64], Any]:
    """The values, each jet's number of them, and the outer shape: a tuple, or lists' lengths."""
    if isinstance(column, np.ndarray) and column.dtype != object:
        sizes = np.full(int(np.prod(column.shape[:-1])), column.shape[-1])
        return np.ma.filled(column, 0).ravel(), sizes, column.shape[:-1]
    import awkward as ak

    jets = ak.Array(list(column) if isinstance(column, np.ndarray) else column)
    jets, outer = ak.fill_none(jets, 0, axis=-1), []
    if jets.ndim == 1:
        return _flatten(jets.to_numpy())
    while jets.ndim > 2:
        outer.append(ak.to_numpy(ak.fill_none(ak.num(jets), 0)))
        jets = ak.flatten(jets)
    return ak.flatten(jets).to_numpy(), ak.fill_none(ak.num(jets), 0).to_numpy(), outer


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
    NumPy. The result has the other axes. `radius` is R0. With `coordinates` the four arrays may
    be "pt_y_phi_m", "pt_eta_phi_e" or "px_py_pz_e" instead.

    >>> nsd([[400, 100], [500]], [[0, 0.2], [0]], [[0, 0], [0]], radius=0.4).tolist()
    [1, 0]
    """
    if coordinates not in COORDINATES:
        raise UserError(f"coordinates must be one of {', '.join(COORDINATES)}")
    if mass is None and coordinates.endswith("e"):
        raise UserError(f"{coordinates} needs the energy as the fourth array")
    given = [_flatten(column) for column in (pt, eta, phi, mass) if column is not None]
    _, sizes, outer = given[0]
    if not all(np.array_equal(sizes, other) for _, other, _ in given):
        raise UserError("the arrays differ in shape; give each a value for every constituent")
    columns = [values for values, _, _ in given] + [np.zeros(sizes.sum())] * (mass is None)

    core = load_core()
    kind = getattr(core.Coordinates, COORDINATES[coordinates])
    point = {"z_cut": z_cut, "beta": beta, "theta_cut": theta_cut}
    if not np.isfinite([radius, *point.values()]).all():
        raise UserError("radius, z_cut, beta and theta_cut must be finite")
    recipe = to_json({"radius": radius, "points": [point], "engine": engine})
    offsets = np.append(0, np.cumsum(sizes))
    counts = core.FlatJets(columns, offsets, kind).count(recipe)[0][:, 0].astype(np.int32)
    if isinstance(outer, tuple):
        return counts.reshape(outer)[()]
    import awkward as ak

    for lengths in reversed(outer):
        counts = ak.unflatten(counts, lengths)
    return ak.Array(counts)


def fit(nsd: Any, weights: ArrayLike | None = None) -> "MixtureFit":
    """Fit the paper's Poisson mixture to the nSD of some jets of similar pT.

    >>> counts = np.random.default_rng(1).poisson([2, 6], size=(20_000, 2)).ravel()
    >>> found = fit(counts)
    >>> found.valid, round(found.lambda_q), round(found.lambda_g)
    (True, 2, 6)
    """
    from qg_root.models.mixture import fit_mixture

    if getattr(nsd, "ndim", 1) > 1:
        import awkward as ak

        if weights is not None:
            weights = ak.ravel(ak.broadcast_arrays(ak.from_regular(ak.Array(nsd)), weights)[1])
        nsd = ak.ravel(nsd)
    return fit_mixture(Histogram.of_jets(nsd, weights))


def fit_histogram(histogram: Any, variances: ArrayLike | None = None) -> "MixtureFit":
    """Fit the mixture to bin contents for nSD = 0, 1, 2…, with Σw² as `variances` if weighted.

    A histogram from hist, boost-histogram, uproot or PyROOT brings its own variances.
    """
    from qg_root.models.mixture import fit_mixture

    if hasattr(histogram, "axes"):
        edges = np.array([histogram.axes[0][i] for i in range(len(histogram.axes[0]))], float)
        lower = edges.reshape(len(edges), -1)[:, 0]
        if len(histogram.axes) != 1 or (np.ceil(lower) != np.arange(lower.size)).any():
            raise UserError("the histogram needs one axis, with a bin for each nSD from 0")
        if _overflows(histogram):
            raise UserError("the nSD histogram overflows; give it more bins")
        histogram, variances = histogram.values(), histogram.variances()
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
