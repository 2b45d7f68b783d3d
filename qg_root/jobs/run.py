"""`qg-root run`: ntuples ─► records ─► histograms ─► fits ─► model.json ─► friends ─► report."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from qg_root.jobs.config_file import ConfigSource, load_config
from qg_root.jobs.distributions import pure_distributions
from qg_root.jobs.job import Job, open_job
from qg_root.jobs.provenance import jets_by_status, job_results
from qg_root.jobs.run_results import add_tagger_results, add_validation
from qg_root.jobs.training import train
from qg_root.native import release_memory
from qg_root.outputs.results import Results
from qg_root.outputs.root_file import write_root_file
from qg_root.outputs.tables import write_tables
from qg_root.processors.histograms import sample_histograms
from qg_root.processors.tagging import write_friends
from qg_root.report.measurements import measurements
from qg_root.report.page import write_report
from qg_root.schema.errors import UserError
from qg_root.schema.results import ResultsDocument
from qg_root.support.progress import Progress, silent


def run_job(config: ConfigSource, *, client: Any = None, progress: Progress = silent) -> Results:
    """Fit the tagger, and write friends, model, results and report, as `qg-root run` does.

    Args:
        config: A config file's path, or its keys in a mapping.
        client: A `distributed.Client`, to run on Dask.
        progress: Is told each stage, how many of its steps are done, and how many there are.

    Examples:
        >>> results = qg_root.run_job({"input": {"files": "jets.root"}, "output": "out/again"})
        >>> round(results["samples"][0]["gluon_fraction"]["value"], 1)
        0.5
    """
    settings = load_config(config)
    if settings.distributions and settings.fit.tagger == "poisson":
        raise UserError("distributions need the calibrated tagger; remove them, or fit.tagger")
    with open_job(settings, "run", client, progress) as job:
        content, write_histograms = _fit_and_tag(job)
        results, stage = Results(content), job.folder.stage
        release_memory()

        def write_numbers() -> None:
            results.save(stage)
            write_histograms()
            write_tables(measurements(content), stage)

        write_report(content, stage, job.workers.compute, write_numbers)
    return results


def _fit_and_tag(job: Job) -> tuple[ResultsDocument, Callable[[], None]]:
    """Writes the model and the friends. The function that it gives writes the ROOT file."""
    trained = train(job)
    model, records, binning = trained.model, trained.records, trained.summary.binning
    tagger = replace(trained.tagger, samples=len(job.samples), split=job.split)
    tally = write_friends(records, tagger, job.folder.stage, job.workers)
    assert tally.tags
    (job.folder.stage / "model.json").write_text(model.text)

    distributions = pure_distributions(job, trained)
    results = job_results(job, records, trained.bins)
    results.model, results.jets = model.digest, jets_by_status(tally)
    results.distributions = distributions
    add_tagger_results(results, trained)
    add_validation(results, binning, tally.tags)
    nsd = sample_histograms(records, binning, trained.columns, job.split, job.workers)
    return results, partial(write_root_file, job.folder.stage, results, *nsd, trained.roofits)
