"""Jets in a user's NumPy or Awkward arrays, made flat for the C++ library."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from qg_root import native
from qg_root.inputs.closure import ENOUGH_JETS, PLAUSIBLE
from qg_root.native import Rows
from qg_root.schema.errors import UserError
from qg_root.schema.model import ConstituentRecipe
from qg_root.schema.record import to_json
from qg_root.support import jagged

DIFFERENT_SHAPES = "the arrays differ in shape; give each a value for every constituent"


def _padded(given: list[Any]) -> tuple[list[NDArray[Any]], Any]:
    shapes = {column.shape for column in given if not jagged.is_scalar(column)}
    if len(shapes) > 1:
        raise UserError(DIFFERENT_SHAPES)
    (shape,) = shapes
    columns = [np.broadcast_to(np.ma.getdata(column), shape) for column in given]
    masked = reduce(np.logical_or, map(np.ma.getmask, given))
    if masked.any():
        columns = [np.where(masked, 0, column) for column in columns]
    return [jagged.real(column.ravel()) for column in columns], np.full(shape[:-1], shape[-1])


def flatten(given: list[Any]) -> tuple[list[NDArray[Any]], Any]:
    """The columns, flat, and each jet's number of rows in them.

    A constituent that is masked in any column is left out, or becomes padding.
    """
    if all(map(jagged.is_scalar, given)):
        given = [np.ma.atleast_1d(column) for column in given]
    if all(map(jagged.is_rectangular, given)):
        return _padded(given)
    import awkward as ak

    arrays = [jagged.as_awkward(column) for column in given]
    depths = {array.ndim for array in arrays if not jagged.is_scalar(array)}
    try:
        (depth,) = depths
        columns = [ak.drop_none(column, axis=-1) for column in ak.broadcast_arrays(*arrays)]
    except ValueError:
        raise UserError(DIFFERENT_SHAPES) from None
    sizes = ak.num(columns[0], axis=-1) if depth > 1 else len(columns[0])
    return [jagged.take_values(column)[0] for column in columns], sizes


@dataclass(frozen=True)
class JetArrays:
    """Every array of this class has a value for each jet that is not missing, in order."""

    constituents: "native.core.FlatJets"
    knows_charge: bool
    template: Any  # the numbers of constituents, as an Awkward array of the jets' shape
    summed_pt: NDArray[np.float64]  # as scalars

    @classmethod
    def of(cls, pt: Any, eta: Any, phi: Any, mass: Any, charge: Any) -> Self:
        if jagged.is_scalar(pt) or getattr(pt, "ndim", 2) < 2:
            raise UserError("give a list of constituents for each jet, also if there is one jet")
        given = [pt, eta, phi, 0.0 if mass is None else mass, *[charge] * (charge is not None)]
        columns, shaped = flatten(given)
        template = jagged.as_awkward(shaped)
        offsets = np.append(0, np.cumsum(jagged.take_values(template)[0], dtype=np.int64))
        charged, kind = None if charge is None else columns[4] != 0, native.core.Coordinates
        sums = np.diff(np.append(0, np.cumsum(columns[0], dtype=float))[offsets])
        flat = native.core.FlatJets(columns[:4], offsets, kind.PtEtaPhiM, charged)
        return cls(flat, charge is not None, template, sums)

    def for_jets(self, name: str, values: Any, *, by_event: bool = False) -> NDArray[Any]:
        """Given for each jet or as a scalar; with `by_event`, also for each list of jets."""
        import awkward as ak

        given = jagged.as_awkward(values)
        try:
            if not (jagged.is_scalar(given) or by_event or given.ndim == self.template.ndim):
                raise ValueError
            found = jagged.take_values(ak.broadcast_arrays(self.template, given)[1])[0]
            if found.size != self.summed_pt.size:
                raise ValueError
        except ValueError:
            raise UserError(
                f"{name} needs a value for each jet; mask or select it as you do the constituents"
            ) from None
        return found

    def event_keys(self, *event: Any) -> NDArray[np.uint64]:
        """As `qg::JetReader` makes them, from numbers of which the event's own is the last."""
        *first, last = event
        ids = [
            self.for_jets("event", own, by_event=True).astype(np.uint64) for own in (last, *first)
        ]
        return reduce(native.core.mix, ids, np.zeros(self.summed_pt.size, np.uint64))

    def describe(self, pt: Any, eta: Any, mass: Any) -> tuple[Rows, NDArray[np.float32]]:
        """A `qg::Jet` for each, and their |η|."""
        named = {"jet_pt": pt, "jet_eta": eta, "jet_mass": mass}
        pt, eta, mass = (self.for_jets(name, own).astype(float) for name, own in named.items())
        if (bad := np.flatnonzero(~(np.isfinite(pt + eta + mass) & (pt >= 0)))).size:
            raise UserError(
                f"jet {bad[0]}: its pT, η or mass is NaN, infinite or negative; drop it"
            )
        known = (pt > 0) & (self.summed_pt > 0)
        if np.count_nonzero(known) >= ENOUGH_JETS:
            ratio = np.median(self.summed_pt[known] / pt[known])
            if not PLAUSIBLE[0] < ratio < PLAUSIBLE[1]:
                raise UserError(
                    f"the constituents sum to {ratio:.3g} times jet_pt; give both in GeV, and each "
                    "jet its own constituents, multiplied by any PUPPI weights"
                )
        jets = np.zeros(pt.size, native.core.JET)
        jets["pt"], jets["abs_y"], jets["weight"] = (
            pt,
            np.abs(native.core.rapidity(pt, eta, mass)),
            1,
        )
        return jets, np.abs(eta).astype(np.float32)

    def analyse(
        self, recipe: ConstituentRecipe, jets: Rows
    ) -> tuple[NDArray[np.int16], NDArray[np.float32]]:
        """Their counts and features. Marks the `jets` that have no constituents."""
        if recipe.charged_only and not self.knows_charge:
            raise UserError("only charged constituents are to be used, so give their charge")
        counts, features = self.constituents.count(to_json(recipe), jets["event_key"])
        jets["status"][counts[:, 0] < 0] = native.core.STATUSES.index("no_constituents")
        return counts, features

    def shaped(self, values: Any) -> Any:
        return jagged.refill(self.template, values)
