"""What every command starts with: checked inputs, workers, and a place for its outputs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qg_root.inputs.paths import expand
from qg_root.jobs.input_notes import settled
from qg_root.models.binning import Binning
from qg_root.outputs.folder import OutputFolder, open_folder
from qg_root.processors.executor import Workers, open_workers
from qg_root.processors.histograms import Split, Summary, bin_jets, summarise
from qg_root.processors.records import Records, measure
from qg_root.processors.sources import Source, common_radius, open_sources
from qg_root.processors.survey import Needs
from qg_root.processors.weights import HeavyJet, heavy_jets
from qg_root.schema.config import Config, Reading, Selection, SoftDrop
from qg_root.schema.errors import UserError, without_credentials
from qg_root.schema.model import Recipe, Region
from qg_root.support.progress import Progress, silent


@dataclass
class Job:
    command: str
    config: Config
    workers: Workers
    folder: OutputFolder
    sources: Sequence[Source]
    regions: dict[str, list[Region]]  # by path: the samples that the file's jets may belong to
    radius: float  # R0
    jet_radius: float
    skipped: dict[str, str]
    notes: list[str] = field(default_factory=list)
    heavy_jets: list[HeavyJet] = field(default_factory=list)

    @property
    def samples(self) -> list[str]:
        return list(self.config.input.named_samples)

    @property
    def has_labels(self) -> bool:
        return any(source.option.columns.jets.flavour for source in self.sources)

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

    def measure(
        self, points: Sequence[SoftDrop], *, features: bool = False, smearing: float | None = None
    ) -> tuple[Records, Summary]:
        """Record the jets, and reduce them to what the fits see."""
        records, binning = self.record(points, features=features, smearing=smearing)
        self._require_jets(records, binning)
        labels = self.has_labels
        return records, summarise(records, binning, self.split, self.workers, labels=labels)

    def _require_jets(self, records: Records, binning: Binning) -> None:
        for name, jets in zip(self.samples, binning.jets.sum(0), strict=True):
            if not jets:
                several, marked = len(self.samples) > 1, sum(records.incomplete.values())
                raise UserError(
                    f"sample '{name}': "
                    * several
                    + "no jet with constituents passes the selection and lies in a bin; check the "
                    "files, the selection and the bins (pT is in GeV)"
                    + f". {marked:,} jets are incomplete: see input.keep_partial_jets"
                    * bool(marked),
                    path="" if several else self.sources[0].file.path,
                )

    def record(
        self, points: Sequence[SoftDrop], *, features: bool = False, smearing: float | None = None
    ) -> tuple[Records, Binning]:
        """Read the constituents, or an earlier run's records of them, and choose the bins."""
        config = self.config
        recipe = Recipe(
            radius=self.radius,
            points=tuple(points),
            features=features,
            charges=features,
            engine=config.engine,
            min_constituent_pt=config.constituents.min_pt,
            charged_only=config.constituents.charged_only,
            smearing=config.smearing if smearing is None else smearing,
            seed=config.seed,
            selection=config.selection,
            extras=config.distributions,
            skip_bad_jets=config.input.skip_bad_jets,
        )
        sources = [(source, self.regions[source.file.path]) for source in self.sources]
        records = measure(
            sources, recipe, self.workers, self.folder.cache, skip_bad=config.input.skip_bad_files
        )
        self.sources, self.skipped = records.sources, self.skipped | records.skipped
        self.folder.keep(record.path for record in records.stored)
        binning = bin_jets(records, config.bins, len(self.samples), self.workers)
        self.heavy_jets = heavy_jets(records, binning, self.workers)
        return records, binning


def expressions(*selections: Selection) -> tuple[str, ...]:
    return tuple(text for s in selections for text in (s.jets, s.events) if text)


def _reading(config: Config) -> Reading:
    return Reading(**{key: getattr(config.input, key) for key in Reading.model_fields})


def _regions(config: Config) -> dict[str, list[Region]]:
    regions = defaultdict(list)
    for index, sample in enumerate(config.input.named_samples.values()):
        for path in expand(sample.files):
            regions[path].append(Region(sample=index, selection=sample.selection))
    for path, listed in regions.items():
        if len({region.selection for region in listed}) < len(listed):
            raise UserError(
                "is listed twice, in two samples; list it once, or give those samples "
                "selections that do not overlap",
                path=path,
            )
    expand(regions)  # one file under two names
    return dict(regions)


def _check_weights(job: Job) -> None:
    """Unit weights beside generator weights would mean nothing."""
    for index in range(len(job.samples)):
        kinds = {
            bool(source.option.weight): source
            for source in job.sources
            if source.file.entries and any(r.sample == index for r in job.regions[source.file.path])
        }
        if len(kinds) > 1:
            raise UserError(
                f"has no event weight, but {kinds[True].file.path} has "
                f"{kinds[True].option.weight}; put them in separate samples, or set "
                "input.weight: null to use no weights",
                path=kinds[False].file.path,
            )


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


@contextmanager
def open_job(
    config: Config, command: str, client: Any = None, progress: Progress = silent
) -> Iterator[Job]:
    """The outputs replace earlier ones only if the block succeeds."""
    regions, reading = _regions(config), _reading(config)
    needs = {
        path: Needs(
            reading,
            config.input.weight,
            expressions(config.selection, *(region.selection for region in listed)),
            config.distributions,
            config.constituents.charged_only,
        )
        for path, listed in regions.items()
    }
    with (
        open_folder(Path(config.output), command, list(regions)) as folder,
        open_workers(config.threads, config.executor, client, progress) as workers,
    ):
        skip_bad = config.input.skip_bad_files
        sources, skipped = open_sources(needs, workers, folder.cache, skip_bad=skip_bad)
        folder.keep(path for source in sources for path in source.file.stored)
        folder.require_free(f"friends/{source.friend}" for source in sources)
        radii = common_radius(sources, config.input.radius)
        job = Job(command, config, workers, folder, sources, regions, *radii, skipped)
        _check_weights(job)
        job.notes += settled(sources, job.jet_radius)
        _check_copies(job)
        if job.radius != job.jet_radius:
            job.notes.append(
                f"R0 is {job.radius:g} as set, but the jets' radius is {job.jet_radius:g}."
            )
        yield job
