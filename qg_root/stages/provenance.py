"""The parts of results.json that every command has: what was read, and how."""

from typing import Any

from qg_root.errors import without_credentials
from qg_root.outputs.results import Results
from qg_root.processors.histograms import Summary
from qg_root.processors.records import Records
from qg_root.processors.tagging import STATUSES, Tally
from qg_root.stages.job import Job
from qg_root.stages.reading import input_doubts


def bin_sizes(summary: Summary) -> list[dict[str, Any]]:
    binning = summary.binning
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
            "input_doubts": input_doubts(records),
            "skipped": _public([{"path": p, "reason": why} for p, why in job.skipped.items()]),
            "chunks": {"total": len(records.stored), "reused": records.reused},
            "notes": job.notes,
            "samples": [{"name": name} for name in job.samples],
        }
        | content
    )
