"""Delphes, whose jets refer to their constituents by unique id. Needs no libDelphes."""

import re

from qg_root.inputs.layouts.candidate import ARRAY, Candidate, Rank, Schema, first
from qg_root.schema.reading import Columns, JetColumns, ParticleColumns

# What cards cluster most often comes first, which saves trying the rest.
_USUAL_INPUTS = ("ParticleFlowCandidate", "Tower", "Particle")


def _particles(schema: Schema, name: str) -> ParticleColumns:
    is_tower = f"{name}.PT" not in schema
    # The EFlow branches are taken as massless, since only some versions give tracks a mass.
    has_mass = not name.startswith("EFlow")
    return ParticleColumns(
        pt=f"{name}.ET" if is_tower else f"{name}.PT",
        eta=f"{name}.Eta",
        phi=f"{name}.Phi",
        mass=first(schema, ARRAY, f"{name}.Mass") if has_mass else None,
        charge=first(schema, ARRAY, f"{name}.Charge"),
        neutral=is_tower and name.startswith("EFlow"),
        id=f"{name}.fUniqueID",
    )


def _inputs(stored: list[str]) -> list[tuple[str, ...]]:
    """What a card may have clustered: the EFlow branches together, or any other one alone."""
    flow = tuple(sorted((name for name in stored if name.startswith("EFlow")), reverse=True))
    others = [name for name in stored if name not in flow]
    others.sort(key=lambda name: name not in _USUAL_INPUTS)
    return [flow] * bool(flow) + [(name,) for name in others]


def _radius(jets: str) -> float | None:
    digits = re.search(r"AK(\d\d?)(?!\d)", jets)
    return int(digits[1]) / 10 if digits else None


def _rank(jets: str) -> Rank:
    size = 0 if jets in ("Jet", "GenJet") else _radius(jets) or (0.8 if "Fat" in jets else 0.4)
    return Rank("Gen" in jets, size)


def collections(schema: Schema) -> dict[str, list[Candidate]]:
    def has(name: str, *members: str) -> bool:
        return any(f"{name}.{member}" in schema for member in members)

    branches = [name.removesuffix(".Eta") for name in schema if name.endswith(".Eta")]
    moving = [name for name in branches if has(name, "PT", "ET") and has(name, "Phi")]
    jet_branches = [name for name in moving if has(name, "Constituents")]
    inputs = _inputs([n for n in moving if n not in jet_branches and has(n, "fUniqueID")])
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
                        mass=first(schema, ARRAY, f"{jets}.Mass"),
                    ),
                    event=("Event.Number",) if "Event.Number" in schema else (),
                ),
                _radius(jets),
                weight="Event.Weight[0]" if "Event.Weight" in schema else None,
                rank=_rank(jets),
            )
            for names in inputs
        ]
        for jets in jet_branches
        if inputs
    }
