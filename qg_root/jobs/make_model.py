"""Puts a job's fits, and how it read its jets, into a model."""

from collections.abc import Sequence
from typing import TypeVar

from qg_root import native
from qg_root.jobs.job import Job
from qg_root.models.bin_fit import BinFit
from qg_root.outputs.model_file import Model
from qg_root.processors.records import Records
from qg_root.schema.config import Columns
from qg_root.schema.model import ModelBin, ModelDocument, ModelSample, Region

C = TypeVar("C", bound=Columns)


def _unlabelled(columns: C) -> C:
    """Files to be tagged need no labels."""
    jets = columns.jets.model_copy(update={"flavour": None, "flavour_index": None})
    return columns.model_copy(update={"jets": jets})


def _describe_bin(fit: BinFit) -> ModelBin:
    return ModelBin(
        pt=fit.bin.pt,
        abs_y=fit.bin.abs_y,
        softdrop=fit.point,
        problem=fit.problem,
        poisson=fit.poisson,
        lund=fit.lund,
        working_points=fit.lund.working_points if fit.lund else [],
    )


def make_model(job: Job, records: Records, fits: Sequence[BinFit]) -> Model:
    source = max(records.sources, key=lambda source: source.file.entries > 0)
    # Where all files hold the same samples, a selection tells a new jet's sample. Else nothing can.
    regions = [job.regions[source.file.path] for source in records.sources]
    shared = regions[0] if all(own == regions[0] for own in regions) else [Region(sample=-1)]
    charges = any(fit.lund and fit.lund.without_charge for fit in fits)
    recipe = {
        "points": (),
        "features": False,
        "extras": (),
        "charges": charges,
        "regions": tuple(shared),
    }
    samples = [
        ModelSample(
            name=name,
            selection=sample.selection,
            files=[
                source.file.identity
                for source, own in zip(records.sources, regions, strict=True)
                if any(region.sample == index for region in own)
            ],
        )
        for index, (name, sample) in enumerate(job.config.input.named_samples.items())
    ]
    reading = source.file.reading
    columns = reading.columns and _unlabelled(reading.columns)
    return Model(
        ModelDocument(
            format=native.core.MODEL_FORMAT,
            jet_radius=job.jet_radius,
            reading=reading.model_copy(update={"jets": source.file.jets, "columns": columns}),
            layout=_unlabelled(source.layout),
            recipe=records.recipe.model_copy(update=recipe),
            test_fraction=job.config.fit.test_fraction,
            samples=samples,
            bins=[_describe_bin(fit) for fit in fits],
        )
    )
