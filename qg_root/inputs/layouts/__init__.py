"""Finds, from column names alone, the ways in which a file may be read.

A layout is a module with `collections(schema)`, which gives the candidates for each jet
collection that it recognises, the usual one first. To add one, write it and list it in LAYOUTS.
"""

from collections.abc import Iterator

from qg_root.config import Columns, Reading
from qg_root.errors import UserError, suggest
from qg_root.inputs.layouts import delphes, nano, nested, one_jet, particles
from qg_root.inputs.layouts.candidate import Candidate, Schema, event_ids, event_weight

LAYOUTS = (nano, delphes, one_jet, nested, particles)


def collections(schema: Schema) -> dict[str, list[Candidate]]:
    found: dict[str, list[Candidate]] = {}
    for layout in LAYOUTS:
        for jets, options in layout.collections(schema).items():
            found.setdefault(jets, []).extend(options)
    return found


def candidates(schema: Schema, reading: Reading) -> tuple[str | None, list[Candidate]]:
    """The jet collection, and every way to read it that the names and the settings allow."""
    jets = None
    if reading.columns:
        columns = reading.columns
        for name in column_names(columns):
            require_column(schema, name, "input.columns")
        columns = columns.model_copy(update={"event": columns.event or event_ids(schema)})
        options = [Candidate("columns from the config", columns, weight=event_weight(schema))]
    else:
        found = collections(schema)
        jets = reading.jets or next(iter(found), None)
        if jets is None or jets not in found:
            raise UserError(_no_constituents(schema, jets, list(found)))
        options = found[jets]

    if reading.puppi and not any(option.puppi for option in options):
        raise UserError("input.puppi is true, but the constituents have no weights; remove the key")
    if reading.puppi is False:
        options = [option.without_puppi() for option in options]
    elif reading.puppi is None and not reading.columns:
        options = [option.without_puppi() for option in options if option.puppi] + options
    return jets, options


def column_names(columns: Columns) -> Iterator[str]:
    for section in (columns, columns.jets, *columns.constituents):
        yield from (
            v for k, v in section.model_dump().items() if isinstance(v, str) and k != "link"
        )
    yield from columns.event


def require_column(schema: Schema, name: str, key: str) -> None:
    if name not in schema:
        hint = suggest(name, schema) or " Check the name against the file's branches."
        raise UserError(f"there is no column of numbers '{name}', which {key} names.{hint}")


def _no_constituents(schema: Schema, jets: str | None, known: list[str]) -> str:
    if known:
        return f"'{jets}' has no constituents here; set input.jets to one of: {', '.join(known)}"
    # A known layout that lacks one branch, perhaps through a slip in skimming.
    tables = [
        name.removesuffix("_jetIdx") for name in schema if "Cand" in name and "_jetIdx" in name
    ]
    for prefix in ("part_", "PFCands_", "PFCand_"):
        if not any(name.startswith(prefix) for name in schema):
            continue
        needed = [prefix + x for x in ("pt", "eta", "phi")]
        if f"{prefix}px" in schema or f"{prefix}py" in schema:
            needed = [prefix + x for x in ("px", "py", "pz", "energy")]
        if prefix != "part_":
            table = tables[0] if tables else f"Jet{prefix[:-1]}"
            needed += [f"{table}_jetIdx", f"{table}_pFCandsIdx", "Jet_pt"]
        for name in needed:
            if name not in schema:
                others = set(schema) - set(needed)
                return (
                    f"the branch '{name}' is missing.{suggest(name, others)} "
                    "Restore it, or name the columns under input.columns"
                )
    if "Jet.PT" in schema:
        return (
            "this Delphes file holds no jet constituents, which nSD needs. Have the card write "
            "EFlowTrack, EFlowPhoton and EFlowNeutralHadron"
        )
    if "Jet_pt" in schema:
        return (
            "this NanoAOD holds no jet constituents, which nSD needs. Use a PFNano or BTVNano "
            "production (PFCands and JetPFCands), or FatJet in NanoAOD v15"
        )
    if any(name.startswith("AnalysisJets") for name in schema):
        return (
            "DAOD_PHYSLITE holds no constituents for its small-R jets, and nSD needs them. Make "
            "an ntuple from a derivation that keeps them, with a vector<vector<float>> each for "
            "their pT, η, φ and mass"
        )
    return (
        "no jet constituents were recognised, and nSD needs their four-momenta. "
        "Name their columns under input.columns, as docs/inputs.md shows"
    )


__all__ = ["Candidate", "Schema", "candidates", "collections", "column_names", "require_column"]
