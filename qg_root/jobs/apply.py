"""`qg-root apply`: tags other files from a model alone."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from qg_root import native
from qg_root.inputs import closure
from qg_root.inputs.paths import Files, expand
from qg_root.jobs.input_notes import input_doubts, settled
from qg_root.jobs.provenance import jets_by_status
from qg_root.outputs.folder import WORK, check_places, staging
from qg_root.outputs.model_file import Model
from qg_root.outputs.shared_folder import add_friends, replaced_friends
from qg_root.processors.chunks import NOMINAL
from qg_root.processors.executor import open_workers
from qg_root.processors.records import measure
from qg_root.processors.sources import Source, open_sources
from qg_root.processors.survey import Needs
from qg_root.processors.tagging import Tagger, write_friends
from qg_root.schema.config import Executor
from qg_root.schema.dataset import Selection
from qg_root.schema.errors import UserError
from qg_root.schema.model import Region, SelectionRecipe
from qg_root.schema.reading import Reading
from qg_root.schema.results import Doubt
from qg_root.support.progress import Progress, silent


@dataclass(frozen=True)
class Applied:
    friends: list[Path]
    jets: dict[str, int]  # by status
    notes: list[str]
    doubts: list[Doubt]
    reading: list[str]  # how the files were read


def _check_radius(source: Source, model: Model, stated: float | None) -> None:
    expected, own = model.content.jet_radius, stated or source.radius
    if own and own != expected:
        found = f"have radius {own:g}"
    elif own or source.clustered_here or not source.evidence.size:
        return
    else:
        reach = closure.reach(source.evidence)
        many = source.evidence.size >= closure.ENOUGH_JETS
        if not (reach > 1.15 * expected or (many and reach < 0.7 * expected)):
            return
        found = f"reach out to about {reach:.2f}"
    raise UserError(
        f"its jets {found}, but the model was made for radius {expected:g}; "
        "fit a model to jets of that radius, choose another collection with --jets or, if they "
        f"do have radius {expected:g}, say so with --radius",
        path=source.file.path,
    )


def _regions(model: Model, source: Source, sample: str | None, all_jets: bool) -> list[Region]:
    if sample:
        return [Region(sample=native.core.Model(model.text).sample(sample))]
    # A file that the model was fitted to keeps its sample.
    identity = source.file.identity
    regions = [
        Region(sample=index, selection=own.selection, group=own.groups.get(identity, Selection()))
        for index, own in enumerate(model.content.samples)
        if identity in own.files
    ] or list(model.content.recipe.regions)
    return [Region(sample=regions[0].sample if len(regions) == 1 else -1)] if all_jets else regions


def apply_model(
    model: Model | str | PathLike[str],
    files: Files,
    output: str | PathLike[str],
    *,
    sample: str | None = None,
    reading: dict[str, Any] | None = None,
    all_jets: bool = False,
    smearing: bool = True,
    trusted: bool = False,
    threads: int | None = None,
    client: Any = None,
    progress: Progress = silent,
) -> Applied:
    """Tag files with a fitted model, and write their friends, as `qg-root apply` does.

    Args:
        model: A model, its model.json, or the output folder that holds one.
        files: Paths, globs, lists or URLs.
        output: The friends go to its subfolder `friends`.
        sample: The model's sample whose gluon fraction applies.
        reading: Keys of a config's `input`, such as `jets`, that replace the model's.
        all_jets: Leaves out the model's selection, and so needs none of its columns.
        smearing: If false, a model's smearing is left out.
        trusted: Lets the model's selection run any C++, and not only compute on columns.
        threads: By default, all usable cores.
        client: A `distributed.Client`, to run on Dask.
        progress: Is told each stage, how many of its steps are done, and how many there are.

    Examples:
        >>> applied = qg_root.apply_model("out/jets", ["jets.root"], "tagged")
        >>> applied.jets["tagged"], applied.friends[0].name
        (2000, 'jets.root')
    """
    model = model if isinstance(model, Model) else Model.load(model)
    paths = expand(files)
    folder = Path(output).expanduser().absolute()
    check_places(paths, [folder / "friends"])

    work: dict[str, Any] = {
        "points": tuple(dict.fromkeys(model.points)),
        "features": model.is_calibrated,
    }
    work |= {} if smearing else {"smearing": 0}
    recipe = model.content.recipe.for_constituents.model_copy(update=work)
    selection = Selection() if all_jets else model.content.recipe.selection
    stated = {key: value for key, value in (reading or {}).items() if value is not None}
    needs = Needs(
        Reading(**dict(model.content.reading) | stated),
        cuts=selection.expressions,
        charged_only=recipe.charged_only,
        inherited=tuple(key for key in Reading.model_fields if key not in stated),
    )
    with (
        staging(folder / WORK, "apply-") as stage,
        open_workers(threads, Executor(), client, progress) as workers,
    ):
        sources, _ = open_sources(dict.fromkeys(paths, needs), workers, None)
        known = {identity for listed in model.content.samples for identity in listed.files}
        for source in sources:
            if source.file.identity not in known or source.file.jets != model.content.reading.jets:
                _check_radius(source, model, stated.get("radius"))
        replaced_friends(folder, sources, model.digest)  # to refuse before the work
        regions = [tuple(_regions(model, source, sample, all_jets)) for source in sources]
        chosen = [
            {
                NOMINAL: SelectionRecipe(
                    selection=selection, regions=own, skip_bad_jets=recipe.skip_bad_jets
                )
            }
            for own in regions
        ]
        records = measure(
            list(zip(sources, chosen, strict=True)),
            recipe,
            workers,
            stage / "records",
            trusted=trusted,
        )
        tagger = Tagger(model.text, model.digest, model.points)
        tally = write_friends(records, tagger, stage, workers)
        friends = add_friends(folder, stage, sources, model.digest)

    notes = []
    if not sample and any(region.sample < 0 for listed in regions for region in listed):
        notes.append(
            "qg_pQuark assumes the gluon fraction of the model's samples together; --sample "
            f"takes that of one ({', '.join(model.samples)}). qg_llr is the same either way."
        )
    if all_jets:
        notes.append(
            "qg_pQuark assumes the gluon fraction of the jets that the model selected. For other "
            "jets use qg_llr, or fit their own fraction with fit.model."
        )
    if recipe.smearing:
        notes.append(
            f"Constituents were smeared by {recipe.smearing:g} σ₀, as in the model's run; "
            "--no-smearing leaves them as they are."
        )
    how = settled(sources, model.content.jet_radius)
    return Applied(friends, jets_by_status(tally), notes, input_doubts(records), how)
