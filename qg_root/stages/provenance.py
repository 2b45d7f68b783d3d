"""The parts of results.json that every command has: what was read, and how."""

from typing import Any

from qg_root.errors import without_credentials
from qg_root.models.binning import Binning
from qg_root.outputs.results import Results
from qg_root.processors.records import Records
from qg_root.processors.tagging import STATUSES, Tally
from qg_root.stages.job import Job
from qg_root.stages.reading import Doubt, input_doubts


def bin_sizes(binning: Binning) -> list[dict[str, Any]]:
    return [
        {
            "pt": bin.pt,
            "abs_y": bin.abs_y,
            "samples": [
                {"jets": int(jets), "sum_w": sums.sum_w[0], "effective_jets": sums.effective_jets}
                for sample, jets in enumerate(binning.jets[index])
                for sums in [binning.weights[index, sample]]
            ],
        }
        for index, bin in enumerate(binning.bins)
    ]


def statuses(tally: Tally) -> dict[str, int]:
    counts = {name: int(count) for name, count in zip(STATUSES, tally.statuses, strict=True)}
    return {"total": sum(counts.values())} | counts


def _public(value: Any) -> Any:
    """Settings or inputs, without the credentials of any URL in them."""
    if isinstance(value, dict):
        return {key: _public(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_public(item) for item in value]
    return without_credentials(value) if isinstance(value, str) else value


def _weight_doubts(job: Job) -> list[Doubt]:
    heaviest = {jet.path: jet for jet in reversed(job.heavy_jets)}
    return [
        Doubt(
            "dominant_weight",
            without_credentials(jet.path),
            f"entry {jet.entry} has the weight {jet.weight:g}, which outweighs the other jets of "
            "its bin, so that few effective ones are left. Check that event, and drop it with "
            "selection.events or cap input.weight.",
        )
        for jet in sorted(heaviest.values(), key=job.heavy_jets.index)
    ]


def make_results(job: Job, records: Records, **content: Any) -> Results:
    inputs = [
        {
            "path": source.file.path,
            "identity": source.file.identity,
            "entries": source.file.entries,
            "tree": source.file.tree,
            "layout": source.option.name,
            "jets": source.file.jets,
            "puppi": source.option.puppi or source.option.stored_weighted,
            "units": source.units[0],
            "weight": source.option.weight,
            "labels": source.option.columns.jets.flavour,
            "samples": [job.samples[region.sample] for region in job.regions[source.file.path]],
            "friend": f"friends/{source.friend}",
        }
        for source in job.sources
    ]
    return Results.new(
        **{
            "command": job.command,
            "output": str(job.folder.path),
            "config": _public(job.config.model_dump()),
            "seed": job.config.seed,
            "radius": job.radius,
            "inputs": _public(inputs),
            "input_doubts": input_doubts(records) + _weight_doubts(job),
            "skipped": _public([{"path": p, "reason": why} for p, why in job.skipped.items()]),
            "chunks": {"total": len(records.stored), "reused": records.reused},
            "notes": job.notes,
            "samples": [{"name": name} for name in job.samples],
        }
        | content
    )
