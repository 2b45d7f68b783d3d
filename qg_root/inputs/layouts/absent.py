"""Says why a file has no jets with constituents, and what would have them."""

from collections.abc import Sequence

from qg_root.inputs.layouts.candidate import Schema
from qg_root.schema.errors import suggest


def _missing_branch(schema: Schema) -> str | None:
    """Of a known layout that lacks one, perhaps through a slip in skimming."""
    tables = [name.rpartition("_")[0] for name in schema if "Cand" in name and name.endswith("Idx")]
    for prefix in ("part_", "PFCands_", "PFCand_"):
        if not any(name.startswith(prefix) for name in schema):
            continue
        needed = [prefix + x for x in ("pt", "eta", "phi")]
        if f"{prefix}px" in schema or f"{prefix}py" in schema:
            needed = [prefix + x for x in ("px", "py", "pz", "energy")]
        if table := next((name for name in tables if prefix[:-1] in name), None):
            index = "pFCandsIdx" if prefix == "PFCands_" else "pfCandIdx"
            needed += [f"{table}_jetIdx", f"{table}_{index}", f"{table.partition('PF')[0]}_pt"]
        for name in needed:
            if name not in schema:
                return (
                    f"the branch '{name}' is missing.{suggest(name, set(schema) - set(needed))} "
                    "Restore it, or name the columns under input.columns"
                )
    return None


def no_constituents(schema: Schema, particles: Sequence[str]) -> str:
    """`particles` are the collections in which jets could be found."""
    if missing := _missing_branch(schema):
        return missing
    if particles:
        return (
            f"nothing links its jets to their constituents, but anti-kT can find jets in "
            f"{particles[0]}; to have it do so, set input.jets to {particles[0]} and set "
            "input.radius. If the file does have a link, name it under input.columns"
        )
    if any(name.endswith(".Constituents") for name in schema):
        return (
            "this Delphes file holds no jet constituents, which nSD needs. Have the card write "
            "what it clusters, such as EFlowTrack, EFlowPhoton and EFlowNeutralHadron"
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
