"""`qg-root apply`: tags other files from a model alone."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from qg_root.config import Executor, Reading, Selection
from qg_root.errors import UserError
from qg_root.inputs import closure
from qg_root.inputs.paths import Files, expand
from qg_root.outputs.folder import WORK, check_places, staging
from qg_root.outputs.model_file import Model
from qg_root.outputs.shared_folder import add_friends, replaced_friends
from qg_root.processors.executor import open_workers
from qg_root.processors.records import Recipe, Region, measure
from qg_root.processors.sources import Source, open_sources
from qg_root.processors.survey import Needs
from qg_root.processors.tagging import Tagger, write_friends
from qg_root.progress import Progress, silent
from qg_root.stages.job import expressions
from qg_root.stages.provenance import statuses
from qg_root.stages.reading import Doubt, input_doubts, settled


@dataclass(frozen=True)
class Applied:
    friends: list[Path]
    jets: dict[str, int]  # by status
    notes: list[str]
    doubts: list[Doubt]
    reading: list[str]  # how the files were read


def _check_radius(source: Source, model: Model, stated: float | None) -> None:
    expected, own = model.jet_radius, stated or source.radius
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
        f"{source.file.path}: its jets {found}, but the model was made for radius {expected:g}; "
        "fit a model to jets of that radius, choose another collection with --jets or, if they "
        f"do have radius {expected:g}, say so with --radius"
    )


def _recipe(model: Model) -> Recipe:
    stored = dict(model.document["recipe"])
    del stored["regions"]
    stored["selection"] = Selection(**stored["selection"])
    features = any(bin["lund"] for bin in model.bins)
    return Recipe(**stored, points=tuple(dict.fromkeys(model.points)), features=features, extras=())


def _regions(model: Model, source: Source, sample: str | None) -> list[Region]:
    if sample:
        return [Region(model.native().sample(sample), Selection())]
    # A file that the model was fitted to keeps its sample.
    return [
        Region(index, Selection(**listed["selection"]))
        for index, listed in enumerate(model.document["samples"])
        if source.file.identity in listed["files"]
    ] or [
        Region(region["sample"], Selection(**region["selection"]))
        for region in model.document["recipe"]["regions"]
    ]


def _inherited(model: Model) -> dict[str, Any]:
    """How the model's files were read."""
    reading = dict(model.document["reading"])
    # Format 1 may say `puppi: false` of NanoAOD v15, where that had no effect.
    particles = model.document["layout"]["constituents"][0]
    if model.document["format"] == 1 and particles.get("pt") == "PFCand_pt":
        reading.pop("puppi", None)
    return reading


def apply_model(
    model: Model | str | PathLike[str],
    files: Files,
    output: str | PathLike[str],
    *,
    sample: str | None = None,
    reading: dict[str, Any] | None = None,
    smearing: bool = True,
    trusted: bool = False,
    threads: int | None = None,
    client: Any = None,
    progress: Progress = silent,
) -> Applied:
    """Write a friend for each file to `output`/friends.

    `sample` names the sample whose gluon fraction applies. `reading` overrides keys of the
    model's `input` section, such as `jets`. Without `smearing`, a model's smearing is left out.
    Unless `trusted`, the model's selection may only compute on columns.
    """
    model = model if isinstance(model, Model) else Model.load(model)
    paths = expand(files)
    folder = Path(output).expanduser().absolute()
    check_places(paths, [folder / "friends"])

    recipe = _recipe(model) if smearing else replace(_recipe(model), smearing=0)
    stated = {key: value for key, value in (reading or {}).items() if value is not None}
    needs = Needs(
        Reading(**_inherited(model) | stated),
        expressions=expressions(recipe.selection),
        charged_only=recipe.charged_only,
        inherited=tuple(key for key in Reading.model_fields if key not in stated),
    )
    with (
        staging(folder / WORK, "apply-") as stage,
        open_workers(threads, Executor(), client, progress) as workers,
    ):
        sources, _ = open_sources(dict.fromkeys(paths, needs), workers, None)
        known = {identity for listed in model.document["samples"] for identity in listed["files"]}
        for source in sources:
            if source.file.identity not in known or source.file.jets != model.reading.jets:
                _check_radius(source, model, stated.get("radius"))
        replaced_friends(folder, sources, model.digest)  # to refuse before the work
        regions = [(source, _regions(model, source, sample)) for source in sources]
        records = measure(regions, recipe, workers, stage / "records", trusted=trusted)
        tagger = Tagger(model.text, model.digest, model.points)
        tally = write_friends(records, tagger, stage, workers)
        friends = add_friends(folder, stage, sources, model.digest)

    notes = []
    if not sample and any(region.sample < 0 for _, listed in regions for region in listed):
        notes.append(
            "qg_pQuark assumes the gluon fraction of the model's samples together; --sample "
            f"takes that of one ({', '.join(model.samples)}). qg_llr is the same either way."
        )
    if recipe.smearing:
        notes.append(
            f"Constituents were smeared by {recipe.smearing:g} σ₀, as in the model's run; "
            "--no-smearing leaves them as they are."
        )
    how = settled(sources, model.jet_radius)
    return Applied(friends, statuses(tally), notes, input_doubts(records), how)
