"""Settles from the data what names do not tell: the lists, PUPPI weights, units and the radius.

The evidence is a row for each of a file's first jets, with `stored_pt`, `summed_pt` (of its
constituents), `extent` (their largest distance from the axis), `event`, and `lacking` if it has
fewer constituents than it counts or refers to.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qg_root.inputs.layouts import Candidate
from qg_root.schema.errors import UserError
from qg_root.schema.reading import Reading, Units
from qg_root.schema.section import NO_LIMIT

Ratios = np.ndarray[Any, np.dtype[np.float64]]
Evidence = np.ndarray[Any, np.dtype[np.void]]

GEV_PER_UNIT: dict[Units, float] = {"GeV": 1.0, "MeV": 1e-3}
USUAL_RADII = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0, 1.2, 1.5)
ENOUGH_JETS = 20
CLOSED = 0.02  # the typical mismatch of an uncalibrated jet with the right constituents
PLAUSIBLE = (0.25, 2.0)  # summed over stored pT; calibration and track-only lists are within it
EXACT = 0.005  # what the rounding of stored momenta leaves of a typical jet's mismatch
#: Summed over stored pT that a jet must have: where most close exactly, and among calibrated jets.
WHOLE_EXACT, WHOLE_CALIBRATED = (0.97, 1.03), (0.5, NO_LIMIT)
LOWEST_CALIBRATED = 0.75  # a typical ratio below this is more than a calibration explains
MOST_JETS_AN_EVENT = 50
WIDER_THAN_A_JET = 2.0
# The median pT, in the stored unit, that jets in GeV do not exceed and jets in MeV do.
GEV_JETS, MEV_JETS = (5, 3000), 7000


def _median(values: np.ndarray[Any, Any]) -> float:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if known.size else np.nan


def _ratios(evidence: Evidence) -> tuple[np.ndarray[Any, Any], float]:
    """Summed over stored pT with any factor of 1000 taken out, and that factor."""
    with np.errstate(all="ignore"):
        ratios = evidence["summed_pt"] / evidence["stored_pt"]
    factor = 1000.0 ** np.nan_to_num(np.round(np.log10(_median(ratios) or 1) / 3))
    return ratios / factor, factor


def mismatch(evidence: Evidence) -> float:
    """0 if every jet has all its constituents and they sum to it, up to 2 if none does."""
    off = np.nan_to_num(np.abs(_ratios(evidence)[0] - 1), nan=1).clip(max=1)
    return float((off + evidence["lacking"]).mean()) if evidence.size else 2


def pt_ratios(evidence: Evidence, units: tuple[Units, Units]) -> Ratios:
    """Summed over stored pT, where both are known."""
    with np.errstate(all="ignore"):
        ratios = evidence["summed_pt"] / evidence["stored_pt"]
    return np.asarray(ratios[np.isfinite(ratios)] * GEV_PER_UNIT[units[0]] / GEV_PER_UNIT[units[1]])


def closes_exactly(ratios: Ratios) -> bool:
    return _median(np.abs(ratios - 1)) < EXACT


def all_found(evidence: Evidence) -> bool:
    return bool(evidence.size) and not evidence["lacking"].any()


def _mostly_lacking(evidence: Evidence) -> bool:
    return bool(evidence["lacking"].mean() > 0.5)


def falls_short(option: Candidate, ratios: Ratios) -> bool:
    """Whether typical constituents are further from their jet than its calibration explains."""
    if not np.isfinite(ratios).any() or option.columns.link == "references":
        return False
    if option.columns.jets.raw_factor:
        return not closes_exactly(ratios)
    return _median(ratios) < LOWEST_CALIBRATED


def is_whole(option: Candidate, evidence: Evidence) -> bool:
    """Whether there are jets, and a typical one has all its constituents."""
    return bool(evidence.size) and not (
        _mostly_lacking(evidence) or falls_short(option, _ratios(evidence)[0])
    )


def whole_range(option: Candidate, ratios: Ratios) -> tuple[float, float]:
    """The summed over stored pT outside which a jet is marked. References need no such check."""
    if option.columns.link in ("references", "none") or not _median(ratios) >= LOWEST_CALIBRATED:
        return 0, NO_LIMIT
    return WHOLE_EXACT if closes_exactly(ratios) else WHOLE_CALIBRATED


def _require_one_list(options: Sequence[Candidate]) -> None:
    """Without stored jets, nothing tells which particles are meant."""
    lists = (option.columns.constituents[0] for option in options)
    names = {(found.pt or found.px or "")[:-2].rstrip("_") or "particles" for found in lists}
    if len(names) > 1:
        raise UserError(
            "has several lists of particles and no jets; set input.jets to one of: "
            + ", ".join(sorted(names)),
            setting="jets",
        )


def choose(options: Sequence[Candidate], evidence: Sequence[Evidence]) -> int:
    """The candidate whose constituents sum to the jets."""
    if len(options) == 1 or not any(rows.size for rows in evidence):
        return 0
    if options[-1].columns.link == "cluster":
        jets = [i for i, option in enumerate(options) if option.columns.link != "cluster"]
        if not jets or _median(evidence[0]["extent"]) > WIDER_THAN_A_JET:
            jets = [i for i in range(len(options)) if i not in jets]
        if len(jets) < len(options):
            return jets[choose([options[i] for i in jets], [evidence[i] for i in jets])]
        if options[0].columns.link == "cluster":
            _require_one_list(options)

    best = int(np.argmin([mismatch(rows) for rows in evidence]))
    sums = [rows["summed_pt"] for rows in evidence]
    alike = all(np.array_equal(sums[0], other, equal_nan=True) for other in sums)
    closed = _median(np.abs(_ratios(evidence[best])[0] - 1)) < CLOSED
    undecided = len({option.puppi for option in options}) > 1
    # Jets that lack constituents cannot close, and are marked whichever way they are read.
    if undecided and not (closed or alike or _mostly_lacking(evidence[best])):
        cause = (
            "the constituents sum to the jet's pT neither with nor without their PUPPI weights"
            if options[best].columns.jets.pt
            else "the particles have PUPPI weights, and no stored jet to sum to"
        )
        raise UserError(
            f"{cause}, so the data do not tell which is meant; set input.puppi to true or false",
            setting="puppi",
        )
    return best


def require_constituents(evidence: Evidence) -> None:
    if evidence.size and np.isnan(evidence["summed_pt"]).all():
        raise UserError(
            "the jets refer to constituents that the file does not store; have the Delphes card "
            "write the collections that it clusters, such as the three EFlow branches"
        )


def units(evidence: Evidence, reading: Reading) -> tuple[Units, Units]:
    """Of the constituents, and of the jets."""
    if reading.units and reading.jet_units:
        return reading.units, reading.jet_units
    ratios, factor = _ratios(evidence)
    ratio = _median(ratios)
    if ratio < PLAUSIBLE[0] or ratio > PLAUSIBLE[1] or factor not in (1e-3, 1, 1e3):
        raise UserError(
            f"the constituents sum to {ratio * factor:.3g} times the jet's pT, so they are not "
            "this jet's or are in another unit; check the columns, or set both input.units and "
            "input.jet_units to accept them"
        )
    typical = _median(evidence["summed_pt"])
    found: tuple[Units, Units] | None = None
    if factor != 1:
        found = ("MeV", "GeV") if factor > 1 else ("GeV", "MeV")
    elif GEV_JETS[0] < typical < GEV_JETS[1]:
        found = ("GeV", "GeV")
    elif typical > MEV_JETS:
        found = ("MeV", "MeV")

    stated = reading.units or reading.jet_units
    if found and (reading.units or found[0], reading.jet_units or found[1]) != found:
        raise UserError(
            f"the data show constituents in {found[0]} and jets in {found[1]}, against the "
            "config; correct it, or set both input.units and input.jet_units to insist"
        )
    if not (found or stated or np.isnan(typical)):
        raise UserError(
            f"a typical jet has a pT of {typical:.4g}, which could be GeV or MeV; set input.units",
            setting="units",
        )
    return found or (stated or "GeV", stated or "GeV")


def reach(evidence: Evidence) -> float:
    """How far from the axis a typical jet's constituents go."""
    return _median(evidence["extent"])


def radius(evidence: Evidence) -> float | None:
    """The jets' radius, if they end sharply at a usual one, as soft particles make them do.

    Some reach further all the same, most of all where η stands in for the rapidity.
    """
    for usual in USUAL_RADII if evidence.size >= ENOUGH_JETS / 2 else ():
        extents = evidence["extent"] / usual
        at_edge = extents[(extents > 0.85) & (extents < 1.02)]
        beyond = int(np.count_nonzero((extents >= 1.02) & (extents < 1.19)))
        if at_edge.size > max(0.3 * extents.size, 3 * beyond) and np.quantile(at_edge, 0.9) > 0.945:
            return usual
    return None


def has_event_numbers(evidence: Evidence, entries: int) -> bool:
    """Some ntuples give many events one number, which would put them all in one split."""
    _, jets = np.unique(evidence["event"], return_counts=True)
    if entries < 2 or evidence.size < ENOUGH_JETS:
        return True
    return jets.size > 1 and bool(np.median(jets) <= MOST_JETS_AN_EVENT)
