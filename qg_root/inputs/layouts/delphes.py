"""Delphes, whose jets refer to their constituents by unique id. Needs no libDelphes."""

from qg_root.config import Columns, JetColumns, ParticleColumns
from qg_root.inputs.layouts.candidate import ARRAY, Candidate, Schema, first

# What a card may have clustered. Track and Muon repeat some ids of EFlowTrack, so they stay out.
_INPUTS = (("EFlowTrack", "EFlowPhoton", "EFlowNeutralHadron"), ("Tower",), ("Particle",))


def _particles(schema: Schema, name: str) -> ParticleColumns:
    return ParticleColumns(
        pt=first(schema, ARRAY, f"{name}.PT") or f"{name}.ET",
        eta=f"{name}.Eta",
        phi=f"{name}.Phi",
        mass=first(schema, ARRAY, "Particle.Mass") if name == "Particle" else None,
        charge=first(schema, ARRAY, f"{name}.Charge"),
        neutral=name in ("EFlowPhoton", "EFlowNeutralHadron"),
        id=f"{name}.fUniqueID",
    )


def collections(schema: Schema) -> dict[str, list[Candidate]]:
    stored = [names for names in _INPUTS if all(f"{name}.Eta" in schema for name in names)]
    referring = [n.removesuffix(".Constituents") for n in schema if n.endswith(".Constituents")]
    return {
        jets: [
            Candidate(
                f"Delphes, {' + '.join(names)}",
                Columns(
                    link="references",
                    references=f"{jets}.Constituents",
                    constituents=tuple(_particles(schema, name) for name in names),
                    jets=JetColumns(
                        pt=f"{jets}.PT",
                        eta=f"{jets}.Eta",
                        mass=f"{jets}.Mass",
                        flavour=first(schema, ARRAY, f"{jets}.Flavor"),
                    ),
                    event=("Event.Number",) if "Event.Number" in schema else (),
                ),
                weight="Event.Weight[0]" if "Event.Weight" in schema else None,
            )
            for names in stored
        ]
        for jets in sorted(referring, key=len)
        if stored
    }
