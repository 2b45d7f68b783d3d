"""Puts a job's fits, and how it read its jets, into a model."""

from collections.abc import Sequence
from typing import TypeVar

from qg_root import native
from qg_root.jobs.job import Job, Setting
from qg_root.models.bin_fit import BinFit
from qg_root.outputs.model_file import Model
from qg_root.processors.records import Records
from qg_root.schema.dataset import Selection
from qg_root.schema.model import (
    ConstituentRecipe,
    ModelBin,
    ModelDocument,
    ModelSample,
    Recipe,
    Region,
)
from qg_root.schema.reading import Columns

C = TypeVar("C", bound=Columns)


def _unlabelled(columns: C) -> C:
    """Files to be tagged need no labels."""
    jets = columns.jets.model_copy(update={"flavour": None, "flavour_index": None})
    return columns.model_copy(update={"jets": jets})


def describe_bin(fit: BinFit) -> ModelBin:
    return ModelBin(
        pt=fit.bin.pt,
        abs_y=fit.bin.abs_y,
        softdrop=fit.point,
        problem=fit.problem,
        poisson=fit.poisson,
        lund=fit.lund,
        working_points=fit.lund.working_points if fit.lund else [],
    )


def recipe_of(
    job: Setting, recorded: ConstituentRecipe, regions: tuple[Region, ...], bins: Sequence[ModelBin]
) -> Recipe:
    """The points and the need for features follow from the bins, and so are not stored twice."""
    charges = any(bin.lund and bin.lund.without_charge for bin in bins)
    own = {"points": (), "features": False, "charges": charges}
    return Recipe(**dict(recorded) | own, selection=job.config.selection, regions=regions)


def make_model(job: Job, records: Records, bins: Sequence[ModelBin]) -> Model:
    source = max(records.sources, key=lambda source: source.file.entries > 0)
    # Where all files hold the same samples, a selection tells a new jet's sample. Else nothing can.
    regions = [
        [part.region(own).model_copy(update={"weight": ""}) for part in job.parts[own.file.path]]
        for own in records.sources
    ]
    shared = regions[0] if all(own == regions[0] for own in regions) else [Region(sample=-1)]
    groups: list[dict[str, Selection]] = [{} for _ in job.samples]
    for each, listed in zip(records.sources, regions, strict=True):
        for region in listed:
            groups[region.sample][each.file.identity] = region.group
    samples = [
        ModelSample(
            name=name,
            selection=sample.selection,
            files=list(own),
            groups={identity: group for identity, group in own.items() if group != Selection()},
        )
        for (name, sample), own in zip(job.config.input.named_samples.items(), groups, strict=True)
    ]
    reading = source.file.reading
    columns = reading.columns and _unlabelled(reading.columns)
    return Model(
        ModelDocument(
            format=native.core.MODEL_FORMAT,
            jet_radius=job.jet_radius,
            reading=reading.model_copy(update={"jets": source.file.jets, "columns": columns}),
            layout=_unlabelled(source.layout),
            recipe=recipe_of(job, records.recipe, tuple(shared), bins),
            test_fraction=job.config.fit.test_fraction,
            samples=samples,
            bins=list(bins),
        )
    )
