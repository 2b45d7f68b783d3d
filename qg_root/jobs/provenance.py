"""The parts of the results that every command has: what was read, and how."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from qg_root import native
from qg_root.jobs.input_notes import input_doubts
from qg_root.jobs.job import Job
from qg_root.models.binning import Binning
from qg_root.models.histogram import Histogram
from qg_root.processors.records import Records
from qg_root.processors.sources import Source
from qg_root.processors.tagging import Tally
from qg_root.schema.errors import without_credentials
from qg_root.schema.mixture import StoredHistogram
from qg_root.schema.record import plain
from qg_root.schema.results import (
    BinResult,
    BinSample,
    Chunks,
    Doubt,
    InputFile,
    ResultsDocument,
    SampleResult,
    Skipped,
)


def stored(histogram: Histogram) -> StoredHistogram:
    return StoredHistogram(sum_w=histogram.sum_w, sum_w2=histogram.sum_w2)


def bin_samples(binning: Binning, index: int) -> list[BinSample]:
    weights = binning.weights[index]
    sizes = zip(binning.jets[index], weights.sum_w[:, 0], weights.effective_jets, strict=True)
    return [BinSample(jets=int(n), sum_w=sum_w, effective_jets=size) for n, sum_w, size in sizes]


def jets_by_status(tally: Tally) -> dict[str, int]:
    counts = dict(zip(native.core.STATUSES, map(int, tally.statuses), strict=True))
    return {"total": sum(counts.values())} | counts


def _public(value: Any) -> Any:
    """Settings, without the credentials of any URL in them."""
    if isinstance(value, dict):
        return {key: _public(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_public(item) for item in value]
    return without_credentials(value) if isinstance(value, str) else value


def _weight_doubts(job: Job) -> list[Doubt]:
    heaviest = {jet.path: jet for jet in reversed(job.heavy_jets)}
    return [
        Doubt(
            flag="dominant_weight",
            path=without_credentials(jet.path),
            text=f"entry {jet.entry} has the weight {jet.weight:g}, which outweighs the other jets "
            "of its bin, so that few effective ones are left. Check that event, and drop it with "
            "selection.events or cap input.weight.",
        )
        for jet in sorted(heaviest.values(), key=job.heavy_jets.index)
    ]


def _describe_input(job: Job, source: Source) -> InputFile:
    file, option, parts = source.file, source.option, job.parts[source.file.path]
    return InputFile(
        path=without_credentials(file.path),
        identity=file.identity,
        entries=file.entries,
        tree=file.tree,
        layout=option.name,
        jets=file.jets,
        puppi=option.puppi or option.stored_weighted,
        units=source.units[0],
        weight=", ".join(filter(None, dict.fromkeys(part.weight(source) for part in parts)))
        or None,
        labels=option.columns.jets.flavour,
        samples=[job.samples[part.sample] for part in parts],
        friend=f"friends/{source.friend}",
    )


def new_results(
    command: str, output: str, radius: float | None, bins: list[BinResult]
) -> ResultsDocument:
    versions = {name: version(name) for name in ("qg_root", "numpy", "scipy", "emcee")} | {
        "python": platform.python_version(),
        "FastJet": native.core.FASTJET,
        "kernel": next(iter(native.core.KERNELS), "fastjet"),
    }
    return ResultsDocument(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        versions=versions,
        command=command,
        output=output,
        radius=radius,
        inputs=[],
        bins=bins,
    )


def job_results(job: Job, records: Records, bins: list[BinResult]) -> ResultsDocument:
    results = new_results(job.command, str(job.folder.path), job.radius, bins)
    results.versions["ROOT"] = native.io.ROOT
    results.config, results.seed = _public(plain(job.config.model_dump())), job.config.seed
    results.inputs = [_describe_input(job, source) for source in job.sources]
    results.input_doubts = input_doubts(records) + _weight_doubts(job)
    results.skipped = [
        Skipped(path=without_credentials(path), reason=why) for path, why in job.skipped.items()
    ]
    results.chunks = Chunks(total=len(records.stored), reused=records.reused)
    results.notes = job.notes
    results.samples = [SampleResult(name=name) for name in job.samples]
    return results
