"""`qg-root run`: ntuples ─► records ─► histograms ─► fits ─► model.json ─► friends ─► report."""

from typing import Any

from qg_root.jobs.bin_results import describe_bins
from qg_root.jobs.config_file import ConfigSource, load_config
from qg_root.jobs.fitting import fit_bins
from qg_root.jobs.job import Job, open_job
from qg_root.jobs.make_model import make_model
from qg_root.jobs.provenance import jets_by_status, job_results
from qg_root.jobs.run_results import add_tagger_results, add_validation
from qg_root.outputs.results import Results
from qg_root.outputs.root_file import write_root_file
from qg_root.processors.histograms import sample_histograms
from qg_root.processors.tagging import Tagger, write_friends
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
        results = Results(_fit_and_tag(job))
        results.save(job.folder.stage)
        write_report(results.content, job.folder.stage, progress)
    return results


def _fit_and_tag(job: Job) -> ResultsDocument:
    # Features are recorded for either tagger, so that a change of fit reads no constituents.
    records, summary = job.measure(job.points, features=True)
    fitted = fit_bins(job, records, summary)
    model = make_model(job, records, fitted.fits)
    tagger = Tagger(model.text, model.digest, model.points, len(job.samples), job.split)
    tally = write_friends(records, tagger, job.folder.stage, job.workers)
    assert tally.tags

    (job.folder.stage / "model.json").write_text(model.text)
    chosen = [fit.chosen for fit in fitted.fits]
    data = sample_histograms(records, summary.binning, chosen, job.split, job.workers)
    write_root_file(
        job.folder.stage,
        [(fit.bin, fit.point, data[index]) for index, fit in enumerate(fitted.fits)],
        job.samples,
        [fit.roofit.fit for fit in fitted.fits if fit.roofit],
    )
    results = job_results(job, records, describe_bins(fitted))
    results.model, results.jets = model.digest, jets_by_status(tally)
    add_tagger_results(results, job, fitted)
    add_validation(results, fitted, tally.tags)
    return results
