"""Lets a function of Awkward arrays take those of dask-awkward too, which coffea may give."""

from collections.abc import Callable
from functools import partial
from typing import Any


def _is_lazy(value: Any) -> bool:
    return type(value).__module__.startswith("dask_awkward")


def _on_partition(
    function: Callable[..., Any], given: dict[str, Any], names: list[str], *lazy: Any
) -> Any:
    import awkward as ak

    # Dask first asks for the result's type, with arrays that have no data.
    real = [ak.typetracer.length_zero_if_typetracer(array) for array in lazy]
    found = function(**given | dict(zip(names, real, strict=True)))
    if ak.backend(*lazy) == "typetracer":
        return ak.Array(found.layout.to_typetracer(forget_length=True))
    return found


def call(function: Callable[..., Any], **arguments: Any) -> Any:
    """`function(**arguments)`, put off until the graph is computed if any of them is lazy."""
    names = [name for name, value in arguments.items() if _is_lazy(value)]
    if not names:
        return function(**arguments)
    import dask_awkward

    lazy = [arguments[name] for name in names]
    task = partial(_on_partition, function, arguments | dict.fromkeys(names), names)
    return dask_awkward.map_partitions(task, *lazy, label="qg-root")
