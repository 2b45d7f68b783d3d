"""The order of the stages.

    ntuples ─► records ─► histograms ─► fits ─► model.json ─► friends ─► results, report

The fits and the report are imported where they are used: `count` starts without them.
"""

from typing import Any

from qg_root.config import SoftDrop
from qg_root.config_file import ConfigSource, load_config
from qg_root.errors import UserError
from qg_root.outputs.results import Results
from qg_root.outputs.root_file import write_root_file
from qg_root.processors.histograms import sample_histograms
from qg_root.processors.tagging import Tagger, write_friends
from qg_root.progress import Progress, silent
from qg_root.stages.job import Job, open_job
from qg_root.stages.provenance import bin_sizes, make_results, statuses


def run_job(config: ConfigSource, *, client: Any = None, progress: Progress = silent) -> Results:
    """The whole job, as `qg-root run` does it; on Dask if given a `distributed.Client`."""
    from qg_root.report.page import write_report

    settings = load_config(config)
    if settings.distributions and settings.fit.tagger == "poisson":
        raise UserError("distributions need the calibrated tagger; remove them, or fit.tagger")
    with open_job(settings, "run", client, progress) as job:
        results = _fit_and_tag(job)
        results.save(job.folder.stage)
        write_report(results, job.folder.stage, progress)
    return results


def _fit_and_tag(job: Job) -> Results:
    from qg_root.stages.findings import tagged_findings
    from qg_root.stages.fitting import fit_bins, make_model

    # Features are recorded for either tagger, so that a change of fit reads no constituents.
    records, summary = job.measure(job.points, features=True)
    fitted = fit_bins(job, records, summary)
    model = make_model(job, records, fitted.fits)
    tagger = Tagger(model.text, model.digest, model.points, len(job.samples), job.split)
    tally = write_friends(records, tagger, job.folder.stage, job.workers)

    (job.folder.stage / "model.json").write_text(model.text)
    chosen = [fit.chosen for fit in fitted.fits]
    data = sample_histograms(records, summary.binning, chosen, job.split, job.workers)
    write_root_file(
        job.folder.stage,
        [(fit.bin, fit.point, data[index]) for index, fit in enumerate(fitted.fits)],
        job.samples,
        [fit.roofit.native for fit in fitted.fits if fit.roofit],
    )
    findings = tagged_findings(job, fitted, tally)
    return make_results(job, records, model=model.digest, jets=statuses(tally), **findings)


def count_job(config: ConfigSource, *, client: Any = None, progress: Progress = silent) -> Results:
    """nSD friends and histograms with no fit, as `qg-root count` makes them."""
    with open_job(load_config(config), "count", client, progress) as job:
        point = job.config.softdrop
        if point == "auto":
            point = SoftDrop()
            job.notes.append(f"Only a fit can choose the SoftDrop point, so this is at {point}.")
        records, binning = job.record([point])
        tally = write_friends(records, None, job.folder.stage, job.workers)

        data = sample_histograms(records, binning, [0] * len(binning.bins), job.split, job.workers)
        bins = [(bin, point, data[index]) for index, bin in enumerate(binning.bins)]
        write_root_file(job.folder.stage, bins, job.samples)
        described = bin_sizes(binning)
        for index, bin in enumerate(described):
            bin["softdrop"] = point
            for number, sample in enumerate(bin["samples"]):
                sample["histogram"] = data[index, number].sum().trimmed()
        results = make_results(job, records, jets=statuses(tally), bins=described)
        results.save(job.folder.stage)
    return results
