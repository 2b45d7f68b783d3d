"""Takes the numbers out of a user's array, and puts results back in its shape and under its mask.

An array is a scalar, a list, or a NumPy or Awkward array, which may be masked or jagged.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qg_root.schema.errors import UserError

#: Gives one result for each value that was taken out the shape that the values had.
Restore = Callable[[NDArray[Any]], Any]


def is_scalar(array: Any) -> bool:
    return np.isscalar(array) or getattr(array, "ndim", None) == 0


def is_rectangular(array: Any) -> bool:
    return is_scalar(array) or (isinstance(array, np.ndarray) and array.dtype != object)


def as_awkward(array: Any) -> Any:
    """With lists of any length on every axis, so that nothing broadcasts by accident."""
    import awkward as ak

    if is_scalar(array):
        return np.asarray(array).item()
    try:
        ragged = isinstance(array, np.ndarray) and array.dtype == object
        in_bulk = isinstance(array, ak.Array) or (hasattr(array, "dtype") and not ragged)
        found = ak.Array(array if in_bulk else list(array))
    except (TypeError, ValueError) as error:
        raise UserError(f"a {type(array).__name__} is no array of numbers ({error})") from None
    if found.fields or found.layout.minmax_depth[0] != found.layout.minmax_depth[1]:
        raise UserError(f"give numbers in lists of one depth, not {found.type}")
    return ak.from_regular(found, axis=None)


def refill(template: Any, values: Any) -> Any:
    """Flat values, or records, in the lists of the Awkward array `template`."""
    import awkward as ak

    missing = ak.is_none(template).to_numpy()
    present = ak.drop_none(template, axis=0)
    filled = ak.Array(values)
    if template.ndim > 1:
        filled = ak.unflatten(refill(ak.flatten(present), values), ak.num(present))
    if not missing.any():
        return filled
    index = np.where(missing, -1, np.cumsum(~missing) - 1)
    return ak.Array(ak.contents.IndexedOptionArray(ak.index.Index64(index), filled.layout))


def real(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind not in "biuf":
        raise UserError(f"give real numbers, not values of the type {values.dtype}")
    return values


def take_values(array: Any) -> tuple[NDArray[Any], Restore]:
    """The values that are not masked, in order."""
    if is_rectangular(array):
        given = np.ma.asarray(array)
        mask = np.ma.getmaskarray(given)

        def restore(results: NDArray[Any]) -> Any:
            filled = np.zeros(given.shape, results.dtype)
            filled[~mask] = results
            return (np.ma.array(filled, mask=mask) if np.ma.isMA(array) else filled)[()]

        return real(given.data[~mask]), restore
    import awkward as ak

    jagged = as_awkward(array)
    values = real(ak.to_numpy(ak.flatten(jagged, axis=None), allow_missing=False))
    if jagged.ndim == 1 and not isinstance(array, ak.Array) and values.size == len(jagged):
        return values, np.asarray
    return values, lambda results: refill(jagged, results)
