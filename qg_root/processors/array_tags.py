"""A friend's values, for jets in arrays."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qg_root import native
from qg_root.inputs.arrays import JetArrays
from qg_root.native import Rows
from qg_root.schema.dataset import Selection
from qg_root.schema.model import ModelDocument, Region


@lru_cache(maxsize=4)
def _parsed(text: str) -> "native.core.Model":
    return native.core.Model(text)


def _in_ranges(cuts: Selection, jets: Rows, abs_eta: NDArray[np.float32]) -> NDArray[np.bool_]:
    kept = jets["pt"] > 0
    for limits, values in (
        (cuts.pt, jets["pt"]),
        (cuts.abs_eta, abs_eta),
        (cuts.abs_y, jets["abs_y"]),
    ):
        if limits:
            kept &= (values >= np.float64(limits[0])) & (values < np.float64(limits[1]))
    return np.asarray(kept)


def _regions(content: ModelDocument, text: str, sample: str | None, all_jets: bool) -> list[Region]:
    regions = list(content.recipe.regions)
    cuts = [own for region in regions for own in (region.selection, region.group)]
    by_ranges = not (all_jets or any(own.expressions or own.leading or own.dijet for own in cuts))
    unknown = regions[0].sample < 0 and any(bin.lund for bin in content.bins)
    if sample or unknown or (len(regions) > 1 and not by_ranges):
        return [Region(sample=_parsed(text).sample(sample or ""))]
    return [Region(sample=regions[0].sample)] if all_jets else regions


def tag_arrays(
    content: ModelDocument,
    text: str,
    sample: str | None,
    all_jets: bool,
    *,
    pt: Any,
    eta: Any,
    phi: Any,
    mass: Any,
    charge: Any,
    jet_pt: Any,
    jet_eta: Any,
    jet_mass: Any,
    **ids: Any,
) -> Any:
    """`text` is the model as JSON, and `ids` identify an event. `Model.tag` describes the rest."""
    import awkward as ak

    regions, arrays = (
        _regions(content, text, sample, all_jets),
        JetArrays.of(pt, eta, phi, mass, charge),
    )
    jets, abs_eta = arrays.describe(jet_pt, jet_eta, jet_mass)
    if ids:
        jets["event_key"] = arrays.event_keys(*ids.values())
    jets["status"], jets["sample"] = native.core.STATUSES.index("not_selected"), -1
    selected = _in_ranges(Selection() if all_jets else content.recipe.selection, jets, abs_eta)
    for region in regions:
        own = (
            selected
            & _in_ranges(region.selection, jets, abs_eta)
            & _in_ranges(region.group, jets, abs_eta)
        )
        jets["status"][own], jets["sample"][own] = 0, region.sample

    points = tuple(dict.fromkeys(bin.softdrop for bin in content.bins))
    work = {"points": points, "features": any(bin.lund for bin in content.bins)}
    counts, features = arrays.analyse(content.recipe.for_constituents.model_copy(update=work), jets)
    columns = [points.index(bin.softdrop) for bin in content.bins]
    tags = _parsed(text).tag(jets, counts, columns, features)
    branches = {
        name: np.ascontiguousarray(tags[field]) for name, field in native.core.BRANCHES.items()
    }
    if not ids:
        del branches["qg_heldOut"]
    return arrays.shaped(ak.zip(branches))
