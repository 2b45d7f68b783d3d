"""`qg-root calibrate`: data and labelled simulation ─► scale factors ─► correctionlib."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from qg_root.inputs.paths import friend_names
from qg_root.jobs import matrix_inputs
from qg_root.jobs.config_file import ConfigSource, load_config
from qg_root.jobs.frozen import model_bins, refit
from qg_root.jobs.job import Job, start_job
from qg_root.jobs.provenance import bin_samples, job_results
from qg_root.jobs.samples import parts_by_file
from qg_root.jobs.simulation import NOMINAL, check_simulation, simulations
from qg_root.jobs.tagger_fit import calibrate_bins, known_fractions, training_jets
from qg_root.jobs.training import train
from qg_root.models.binning import Binning
from qg_root.models.calibrated.fractions import Fractions
from qg_root.models.factors import correlations
from qg_root.models.factors.bin_factors import BinInputs, bin_factors
from qg_root.models.factors.uncertainties import Composition
from qg_root.outputs.folder import open_folder
from qg_root.outputs.model_file import Model
from qg_root.outputs.results import Results
from qg_root.outputs.scale_factors import write_scale_factors
from qg_root.outputs.tables import write_tables
from qg_root.processors.executor import open_workers, start_helpers
from qg_root.processors.records import Records
from qg_root.processors.tagger_values import Values
from qg_root.processors.tagging import Tagger, write_friends
from qg_root.report.labels import bin_name
from qg_root.report.measurements import measurements
from qg_root.report.page import write_report
from qg_root.schema.config import SoftDrop
from qg_root.schema.errors import UserError
from qg_root.schema.factors import FactorBin, ScaleFactors
from qg_root.schema.model import ConstituentRecipe
from qg_root.schema.results import BinResult, ResultsDocument
from qg_root.support.progress import Progress, silent


@dataclass(frozen=True)
class _Data:
    records: Records
    binning: Binning
    values: Values
    fractions: Fractions | None  # found without labels
    model: Model | None = None  # if the tagger is ours


def calibrate_job(
    config: ConfigSource, *, client: Any = None, progress: Progress = silent
) -> Results:
    """Derive a tagger's scale factors between data and simulation, as `qg-root calibrate` does.

    Args:
        config: A config file's path, or its keys in a mapping.
        client: A `distributed.Client`, to run on Dask.
        progress: Is told each stage, how many of its steps are done, and how many there are.

    Examples:
        >>> few = "(event % 4 == 0) == (jet_flavour == 21)"
        >>> samples = {
        ...     name: {"files": "jets.root", "selection": {"jets": cut}}
        ...     for name, cut in (("few_gluons", few), ("many_gluons", f"!({few})"))
        ... }
        >>> config = {"input": {"samples": samples}, "simulation": {"samples": samples}}
        >>> config |= {"calibrate": {"tagger": "-jet_mass"}, "output": "out/factors"}
        >>> factors = qg_root.calibrate_job(config).content.scale_factors
        >>> round(factors.bins[0].factors[0].value, 6)  # simulation against itself
        1.0
    """
    settings = load_config(config)
    configs = [settings, *(named := simulations(settings)).values()]
    parts = [parts_by_file(own.input) for own in configs]
    start_helpers(settings.threads, settings.executor, client)
    with (
        open_folder(
            Path(settings.output), "calibrate", [p for own in parts for p in own]
        ) as folder,
        open_workers(settings.threads, settings.executor, client, progress) as workers,
    ):
        data, *others = (
            start_job(own, "calibrate", listed, workers, folder, settings.calibrate.tagger)
            for own, listed in zip(configs, parts, strict=True)
        )
        results = Results(_calibrate(data, dict(zip(named, others, strict=True))))

        def write_numbers() -> None:
            results.save(folder.stage)
            write_scale_factors(results.content, folder.stage)
            write_tables(measurements(results.content), folder.stage)

        write_report(results.content, folder.stage, workers.compute, write_numbers)
    return results


def _with_our_tagger(job: Job) -> _Data:
    trained = train(job)
    binning, records = trained.summary.binning, trained.records
    values = Values(binning.bins, len(job.samples), trained.tagger, records.recipe.points)
    fractions = trained.calibration.fractions if trained.calibration else None
    return _Data(records, binning, values, fractions, trained.model)


def _with_an_expression(job: Job) -> _Data:
    model = Model.load(job.config.fit.model) if job.config.fit.model else None
    recipe = ConstituentRecipe(radius=job.radius, skip_bad_jets=job.config.input.skip_bad_jets)
    records, binning = job.record(recipe, model_bins(model) if model else ())
    job.require_jets(records, binning)
    fractions = None
    if job.config.calibrate.label_free:
        try:
            fractions = _label_free(job, binning, model)
        except UserError as error:
            job.note(f"There is no second result from label-free fractions. {error}.")
    return _Data(records, binning, Values(binning.bins, len(job.samples)), fractions)


def _label_free(bare: Job, binning: Binning, model: Model | None) -> Fractions | None:
    """From the constituents of the same jets."""
    jets = bare.config.input.model_copy(update={"jets": bare.sources[0].option.jets})
    config = bare.config.model_copy(update={"input": jets})
    job = start_job(config, bare.command, bare.parts, bare.workers, bare.folder)
    if model:
        return refit(job, model)[2].fractions
    summary = job.measure(job.recipe([SoftDrop()], features=True), binning.bins)[1]
    known = known_fractions(config.fit.known_fractions, job.samples, binning.bins)
    drawn, sum_w = (
        training_jets(summary.subsample, job.jet_radius),
        summary.binning.weights.sum_w,
    )
    return calibrate_bins(job, drawn, binning.bins, sum_w[..., 0], known).fractions


def _write_friends(job: Job, everything: Sequence[Records], tagger: Tagger) -> None:
    """Of data and simulation, into one folder. A file that is in both gets one."""
    identities = {s.file.path: s.file.identity for records in everything for s in records.sources}
    names = friend_names(identities)
    for records in everything:
        own = [
            replace(s, friend=names.pop(s.file.path))
            for s in records.sources
            if s.file.path in names
        ]
        if own:
            write_friends(
                replace(records, sources=tuple(own)), tagger, job.folder.stage, job.workers
            )


def _describe(job: Job, data: _Data, others: Mapping[str, tuple[Job, Records]]) -> ResultsDocument:
    points = data.model.points if data.model else [SoftDrop()] * len(data.binning.bins)
    bins = [
        BinResult(
            pt=bin.pt, abs_y=bin.abs_y, softdrop=point, samples=bin_samples(data.binning, index)
        )
        for index, (bin, point) in enumerate(zip(data.binning.bins, points, strict=True))
    ]
    results = job_results(job, data.records, bins)
    for name, (other, records) in others.items():
        theirs = job_results(other, records, [])
        results.inputs += [own.model_copy(update={"simulation": name}) for own in theirs.inputs]
        results.input_doubts += theirs.input_doubts
        results.skipped += theirs.skipped
        title = "Simulation" if name == NOMINAL else f"Simulation {name}"
        results.notes += [f"{title}: {text}" for text in theirs.notes if text not in results.notes]
    paths = [
        source.file
        for own in (job, *(other for other, _ in others.values()))
        for source in own.sources
    ]
    names = friend_names({file.path: file.identity for file in paths})
    for described, file in zip(results.inputs, paths, strict=True):
        described.friend = f"friends/{names[file.path]}" if data.model else None
    results.model, results.radius = (data.model.digest, job.radius) if data.model else (None, None)
    return results


def _calibrate(job: Job, simulated: Mapping[str, Job]) -> ResultsDocument:
    settings = job.config.calibrate
    for other in simulated.values():
        check_simulation(other, job, charges=False)
    data = _with_an_expression(job) if settings.tagger else _with_our_tagger(job)
    bins, values, records = data.binning.bins, data.values, {}
    for name, other in simulated.items():
        check_simulation(other, job, charges=bool(data.model and data.model.content.recipe.charges))
        recipe = data.records.recipe.model_copy(
            update={"skip_bad_jets": other.config.input.skip_bad_jets}
        )
        records[name], binning = other.record(recipe, bins)
        other.require_jets(records[name], binning)
        if name == NOMINAL:
            cells = matrix_inputs.choose_cells(job, values, records[name], binning, data.binning)

    def counted(observed: Records, simulation: Records) -> matrix_inputs.Counted:
        return matrix_inputs.count_jets(job, values, cells, observed, simulation)

    nominal = counted(data.records, records[NOMINAL])
    alternatives = {
        k: counted(data.records, own).bins for k, own in records.items() if k != NOMINAL
    }
    variations = {
        name: counted(data.records.varied(name), records[NOMINAL].varied(name)).bins
        for name in dict.fromkeys([*data.records.variations, *records[NOMINAL].variations])
    }

    def factors(
        kind: Literal["simulation", "stated", "label_free"], compositions: Sequence[Composition]
    ) -> ScaleFactors:
        inputs = [
            BinInputs(
                job.samples,
                cells[index],
                nominal.bins[index],
                composition,
                {name: own[index] for name, own in alternatives.items()},
                {name: own[index] for name, own in variations.items()},
                bool(nominal.kinematics_differ[index]),
            )
            for index, composition in enumerate(compositions)
        ]
        found = [bin_factors(own) for own in job.workers.track("Solving for the flavours", inputs)]
        for index, bin in enumerate(data.model.content.bins if data.model else ()):
            if bin.problem:
                found[index] = FactorBin(problem=f"the tagger is not fitted here: {bin.problem}")
        return ScaleFactors(
            tagger=settings.tagger or "qg_llr",
            label=settings.label or settings.tagger or "qg_llr",
            fractions=kind,
            working_points=list(cells[0].cuts),
            fixed_cuts=bool(settings.cuts),
            sources=correlations.sources(found),
            bins=found,
            covariance=correlations.covariance(found),
        )

    if any(nominal.undefined) and settings.tagger:
        job.note(
            "The tagger is NaN for {:,} jets of data and {:,} of simulation, which therefore "
            "pass no cut.".format(*nominal.undefined)
        )
    results = _describe(job, data, {name: (simulated[name], records[name]) for name in records})
    stated = matrix_inputs.stated_compositions(job, bins)
    results.scale_factors = main = factors("stated" if settings.fractions else "simulation", stated)
    if all(bin.problem for bin in main.bins):
        fullest = max(range(len(bins)), key=lambda index: results.bins[index].jets)
        raise UserError(
            f"no bin has scale factors. In {bin_name(results.bins[fullest])}, "
            f"{main.bins[fullest].problem}"
        )
    if data.fractions and settings.label_free:
        fitted = matrix_inputs.fitted_compositions(data.fractions, job.samples, len(bins))
        results.label_free_scale_factors = factors("label_free", fitted)
    if data.model and values.tagger:
        (job.folder.stage / "model.json").write_text(data.model.text)
        _write_friends(job, [data.records, *records.values()], values.tagger)
    return results
