"""The parts of results.json that every command has: what was read, and how."""

from typing import Any

from qg_root.outputs.results import Results
from qg_root.processors.histograms import Summary
from qg_root.processors.records import Records
from qg_root.processors.tagging import STATUSES, Tally
from qg_root.stages.job import Job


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


def make_results(job: Job, records: Records, **content: Any) -> Results:
    inputs = [
        {
            "path": source.file.path,
            "identity": source.file.identity,
            "entries": source.file.entries,
            "tree": source.file.tree,
            "layout": source.option.name,
            "jets": source.file.jets,
            "puppi": source.option.puppi,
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
            "config": job.config.model_dump(),
            "seed": job.config.seed,
            "radius": job.radius,
            "inputs": inputs,
            "skipped": [{"path": path, "reason": why} for path, why in job.skipped.items()],
            "chunks": {"total": len(records.stored), "reused": records.reused},
            "notes": job.notes,
            "samples": [{"name": name} for name in job.samples],
        }
        | content
    )
