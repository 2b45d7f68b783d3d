"""CMS NanoAOD with constituents: PFNano, BTVNano and NanoAOD v15."""

from qg_root.config import Columns
from qg_root.inputs.layouts import candidate as common
from qg_root.inputs.layouts.candidate import ARRAY, Candidate, Schema

# For each jet collection: its radius, and the (link table, particles) that it may have.
_COLLECTIONS = {
    "Jet": (0.4, (("JetPFCands", "PFCands"), ("JetPFCand", "PFCand"))),
    "FatJet": (0.8, (("FatJetPFCands", "PFCands"), ("FatJetPFCand", "PFCand"))),
    "GenJet": (0.4, (("GenJetCands", "GenCands"),)),
    "GenJetAK8": (0.8, (("GenFatJetCands", "GenCands"),)),
}


def collections(schema: Schema) -> dict[str, list[Candidate]]:
    found = {}
    for jets, (radius, tables) in _COLLECTIONS.items():
        jet_columns = common.jet_columns(schema, f"{jets}_", ARRAY)
        labels = {"flavour": "GenJetAK8_partonFlavour", "flavour_index": f"{jets}_genJetAK8Idx"}
        if all(name in schema for name in labels.values()):
            jet_columns = jet_columns.model_copy(update=labels)
        for table, particles in tables:
            constituents = common.particle_columns(schema, f"{particles}_")
            index = common.first(schema, ARRAY, f"{table}_pFCandsIdx", f"{table}_pfCandIdx")
            if not (jet_columns.pt and constituents and index and f"{table}_jetIdx" in schema):
                continue
            columns = Columns(
                link="table",
                constituents=(constituents,),
                jets=jet_columns,
                jet_index=f"{table}_jetIdx",
                constituent_index=index,
                event=common.event_ids(schema),
            )
            name = "NanoAOD v15" if particles == "PFCand" else "PFNano"
            found[jets] = [Candidate(name, columns, radius, common.event_weight(schema))]
    return found
