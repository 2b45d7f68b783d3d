"""What every command starts with: checked inputs, workers, and a place for its outputs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qg_root.jobs import samples
from qg_root.jobs.input_notes import settled
from qg_root.jobs.normalisation import check_weights, normalise
from qg_root.jobs.samples import Part
from qg_root.models.binning import Bin, Binning
from qg_root.outputs.folder import OutputFolder, open_folder
from qg_root.processors.executor import Workers, open_workers, start_helpers
from qg_root.processors.histograms import Split, Summary, bin_jets, summarise
from qg_root.processors.records import Records, measure
from qg_root.processors.sources import Source, common_radius, open_sources
from qg_root.processors.survey import Needs
from qg_root.processors.weights import HeavyJet, heavy_jets
from qg_root.schema.config import Config, SoftDrop
from qg_root.schema.errors import UserError, without_credentials
from qg_root.schema.model import ConstituentRecipe, SelectionRecipe
from qg_root.schema.reading import Reading
from qg_root.support.progress import LOG, Progress, silent

#: Columns of `distributions` that come from the constituents, and not from the file.
OWN_COLUMNS = ("qg_nSD", "qg_nConstituents")


@dataclass
class Setting:
    """What the fits need to know, whether the jets come from files or from arrays."""

    config: Config
    workers: Workers
    radius: float  # R0
    jet_radius: float
    notes: list[str] = field(default_factory=list, kw_only=True)
    heavy_jets: list[HeavyJet] = field(default_factory=list, kw_only=True)

    @property
    def samples(self) -> list[str]:
        return list(self.config.input.named_samples)

    @property
    def split(self) -> Split:
        return Split(self.config.seed, self.config.fit.test_fraction)

    @property
    def points(self) -> tuple[SoftDrop, ...]:
        """Those among which a fit chooses."""
        softdrop = self.config.softdrop
        return self.config.scan.points if softdrop == "auto" else (softdrop,)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def recipe(
        self, points: Sequence[SoftDrop], *, features: bool = False, smearing: float | None = None
    ) -> ConstituentRecipe:
        config = self.config
        return ConstituentRecipe(
            radius=self.radius,
            points=tuple(points),
            features=features,
            charges=features,
            rounded=features,
            engine=config.engine,
            min_constituent_pt=config.constituents.min_pt,
            charged_only=config.constituents.charged_only,
            smearing=config.smearing if smearing is None else smearing,
            seed=config.seed,
            skip_bad_jets=config.input.skip_bad_jets,
        )


@dataclass
class Job(Setting):
    """The work on the files of one data set: a config's `input`."""

    command: str
    folder: OutputFolder
    sources: Sequence[Source]
    parts: dict[str, list[Part]]  # by path: the samples that the file's jets may belong to
    extras: tuple[str, ...]  # expressions that are recorded beside each jet
    skipped: dict[str, str]

    @property
    def has_labels(self) -> bool:
        return any(source.option.columns.jets.flavour for source in self.sources)

    def measure(
        self, recipe: ConstituentRecipe, bins: Sequence[Bin] = ()
    ) -> tuple[Records, Summary]:
        """Record the jets, and reduce them to what the fits see."""
        records, binning = self.record(recipe, bins)
        self.require_jets(records, binning)
        labels = self.has_labels
        return records, summarise(records, binning, self.split, self.workers, labels=labels)

    def require_jets(self, records: Records, binning: Binning) -> None:
        totals = binning.weights.sum_w.sum((0, 2))
        for name, jets, total in zip(self.samples, binning.jets.sum(0), totals, strict=True):
            several, marked = len(self.samples) > 1, sum(records.incomplete.values())
            if not jets:
                raise UserError(
                    f"sample '{name}': "
                    * several
                    + f"no jet {'with constituents ' * bool(records.recipe.points)}passes the "
                    "selection and lies in a bin; check the files, the selection and the bins (pT "
                    "is in GeV)"
                    + f". {marked:,} jets are incomplete: see input.keep_partial_jets"
                    * bool(marked),
                    path="" if several else self.sources[0].file.path,
                )
            groups = self.config.input.named_samples[name].groups.values()
            if total <= 0 and any(group.subtract for group in groups):
                raise UserError(
                    f"sample '{name}': more is subtracted than there is; check its "
                    "luminosity_ifb, and its groups' cross_section_pb and sum_weights"
                )

    def record(
        self, recipe: ConstituentRecipe, bins: Sequence[Bin] = ()
    ) -> tuple[Records, Binning]:
        """Read the jets, or an earlier run's records of them. Without `bins`, choose them."""
        config, count = self.config, len(self.samples)
        common = SelectionRecipe(
            selection=config.selection, extras=self.extras, skip_bad_jets=recipe.skip_bad_jets
        )
        sources = [
            (source, samples.selections(source, self.parts[source.file.path], common))
            for source in self.sources
        ]
        records = measure(
            sources, recipe, self.workers, self.folder.cache, skip_bad=config.input.skip_bad_files
        )
        self.sources, self.skipped = records.sources, self.skipped | records.skipped
        self.folder.keep(records.files)
        scale = normalise(self.sources, self.parts, count, self.workers)
        records = records.scaled(scale.scales, scale.unlabelled)
        for text in scale.notes:
            self.note(text)
        binning = bin_jets(records, bins or config.bins, count, self.workers)
        self.heavy_jets = heavy_jets(records, binning, self.workers)
        return records, binning


def _check_copies(job: Job) -> None:
    by_identity = defaultdict(list)
    for source in job.sources:
        if source.file.entries:
            by_identity[source.file.identity].append(without_credentials(source.file.path))
    for first, *copies in by_identity.values():
        if copies and job.command != "count":
            raise UserError(
                f"{copies[0]}: is a copy of {first}, so a fit would count their jets twice; list "
                "only one of them"
            )
        if copies:
            times = len(copies) + 1
            job.notes.append(f"{copies[0]} is a copy of {first}, so its jets count {times} times.")


def start_job(
    config: Config,
    command: str,
    parts: dict[str, list[Part]],
    workers: Workers,
    folder: OutputFolder,
    tagger: str | None = None,
) -> Job:
    """Check the files. Given a `tagger`, record that expression and read no constituents."""
    reading = Reading(**{key: getattr(config.input, key) for key in Reading.model_fields})
    observed = [own.expression for own in config.distributions if command == "run"]
    extras = [("distributions", text) for text in observed if text not in OWN_COLUMNS]
    extras += [("calibrate.tagger", tagger)] if tagger else []

    def needs(own: list[Part]) -> Needs:
        cuts = [config.selection, *(s for p in own for s in (p.selection, p.group.selection))]
        return Needs(
            reading,
            auto_weight=any(part.group.weight == samples.AUTO for part in own),
            cuts=tuple(text for selection in cuts for text in selection.expressions),
            values=(*samples.named_values(own), *extras),
            charged_only=config.constituents.charged_only and not tagger,
            tagger=tagger,
        )

    files = {path: needs(own) for path, own in parts.items()}
    skip_bad = config.input.skip_bad_files
    sources, skipped = open_sources(files, workers, folder.cache, skip_bad=skip_bad)
    folder.keep(path for source in sources for path in source.file.stored)
    folder.require_free(f"friends/{source.friend}" for source in sources if not tagger)
    radii = (1.0, 1.0) if tagger else common_radius(sources, reading.radius)
    texts = tuple(text for _, text in extras)
    job = Job(config, workers, *radii, command, folder, sources, parts, texts, skipped)
    for source in sources:
        path, entries = without_credentials(source.file.path), source.file.entries
        LOG.debug("%s: %s entries of %s", path, f"{entries:,}", source.option.name)
    check_weights(sources, parts)
    job.notes += settled(sources, job.jet_radius)
    _check_copies(job)
    if job.radius != job.jet_radius:
        job.note(f"R0 is {job.radius:g} as set, but the jets' radius is {job.jet_radius:g}.")
    return job


@contextmanager
def open_job(
    config: Config, command: str, client: Any = None, progress: Progress = silent
) -> Iterator[Job]:
    """The outputs replace earlier ones only if the block succeeds."""
    parts = samples.parts_by_file(config.input)
    if command != "count":
        start_helpers(config.threads, config.executor, client)
    with (
        open_folder(Path(config.output), command, list(parts)) as folder,
        open_workers(config.threads, config.executor, client, progress) as workers,
    ):
        yield start_job(config, command, parts, workers, folder)
