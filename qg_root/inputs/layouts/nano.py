"""CMS NanoAOD with constituents: PFNano, BTVNano and NanoAOD v15."""

from qg_root.inputs.layouts import candidate as common
from qg_root.inputs.layouts.candidate import ARRAY, Candidate, Rank, Schema
from qg_root.schema.reading import Columns, JetColumns

# For each jet collection: its radius, and the (link table, particles) that it may have.
_COLLECTIONS = {
    "Jet": (0.4, (("JetPFCands", "PFCands"), ("JetPFCand", "PFCand"))),
    "FatJet": (0.8, (("FatJetPFCands", "PFCands"), ("FatJetPFCand", "PFCand"))),
    "GenJet": (0.4, (("GenJetCands", "GenCands"), ("GenJetGenPartCand", "GenPartCand"))),
    "GenJetAK8": (0.8, (("GenFatJetCands", "GenCands"), ("GenJetAK8GenPartCand", "GenPartCand"))),
}
_JET_INDICES = ("jetIdx", "genJetIdx")
_PARTICLE_INDICES = ("pFCandsIdx", "pfCandIdx", "GenPartCandIdx", "genPartCandIdx")


def with_generator_labels(schema: Schema, jets: str, columns: JetColumns) -> JetColumns:
    """A large jet has the label of the generated one that it matches."""
    labels = {"flavour": "GenJetAK8_partonFlavour", "flavour_index": f"{jets}_genJetAK8Idx"}
    return columns.model_copy(update=labels) if set(labels.values()) <= set(schema) else columns


def _columns(schema: Schema, jets: str, table: str, particles: str) -> Columns | None:
    jet_columns = with_generator_labels(schema, jets, common.jet_columns(schema, f"{jets}_", ARRAY))
    jet_index = common.first(schema, ARRAY, *(f"{table}_{name}" for name in _JET_INDICES))
    index = common.first(schema, ARRAY, *(f"{table}_{name}" for name in _PARTICLE_INDICES))
    # Early PFNano has the momenta in the link table itself.
    constituents = common.particle_columns(schema, f"{particles if index else table}_")
    if not (jet_columns.pt and jet_index and constituents):
        return None
    return Columns(
        link="table" if index else "index",
        constituents=(constituents,),
        jets=jet_columns,
        jet_index=jet_index,
        constituent_index=index,
        event=common.event_ids(schema),
    )


def collections(schema: Schema) -> dict[str, list[Candidate]]:
    found = {}
    for jets, (radius, tables) in _COLLECTIONS.items():
        for table, particles in tables:
            if not (columns := _columns(schema, jets, table, particles)):
                continue
            found[jets] = [
                Candidate(
                    "PFNano" if particles.endswith("s") else "NanoAOD v15",
                    columns,
                    radius,
                    common.weight(schema, f"{jets}_"),
                    Rank(jets.startswith("Gen"), radius),
                    stored_weighted=particles == "PFCand" and not columns.constituents[0].weight,
                )
            ]
    return found
