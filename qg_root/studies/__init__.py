"""The paper's studies, on any input. Each adds a section to every bin of the results."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from qg_root.jobs.bin_results import describe_bins
from qg_root.jobs.config_file import ConfigSource, load_config
from qg_root.jobs.fitting import Fitted, complete_bins, scan_bins
from qg_root.jobs.job import Job, open_job
from qg_root.jobs.provenance import job_results
from qg_root.outputs.results import Results
from qg_root.report.page import write_report
from qg_root.schema.errors import UserError
from qg_root.schema.results import BinResult
from qg_root.studies import bayes, imbalance, smearing, themes
from qg_root.support.progress import Progress, silent

SECTIONS: dict[str, Callable[[Job, Fitted, list[BinResult]], None]] = {
    "smearing": smearing.study,
    "imbalance": imbalance.study,
    "bayes": bayes.study,
    "themes": themes.study,
}


def _fit(job: Job, name: str) -> Fitted:
    """On the whole grid where a study needs it, and then at the config's point if it has one."""
    fixed = job.config.softdrop
    points = job.config.scan.points if name in ("scan", "smearing", "paper") else job.points
    if name != "scan" and fixed != "auto" and fixed not in points:
        points = (*points, fixed)
    fitted = scan_bins(
        job, *job.measure(job.recipe(points, features=name in ("imbalance", "paper")))
    )
    if name != "scan" and fixed != "auto":
        fitted = replace(fitted, fits=tuple(fit.at(fixed) for fit in fitted.fits))
    return complete_bins(job, fitted) if name in ("bayes", "paper") else fitted


def run_study(
    name: str, config: ConfigSource, *, client: Any = None, progress: Progress = silent
) -> Results:
    """Run one of the paper's studies into a subfolder of the output, as `qg-root study` does.

    Args:
        name: "scan", "smearing", "imbalance", "bayes", "themes", or "paper" for all.
        config: A config file's path, or its keys in a mapping.
        client: A `distributed.Client`, to run on Dask.
        progress: Is told each stage, how many of its steps are done, and how many there are.

    Examples:
        >>> config = {"input": {"files": "jets.root"}, "output": "out/jets"}
        >>> qg_root.studies.run_study("themes", config)["bins"][0]["themes"]["best"]
        2
    """
    if name not in ("scan", "paper", *SECTIONS):
        raise UserError(f"there is no study '{name}'; use scan, paper, {', '.join(SECTIONS)}")
    with open_job(load_config(config), name, client, progress) as job:
        if name == "imbalance" and not job.has_labels:
            raise UserError(
                "has no truth labels, from which this study mixes "
                "samples of known gluon fraction; use simulation, such as `qg-root generate` makes",
                path=job.sources[0].file.path,
            )
        fitted = _fit(job, name)
        bins = describe_bins(fitted)
        for key, study in SECTIONS.items():
            if name in (key, "paper"):
                study(job, fitted, bins)
        results = Results(job_results(job, fitted.records, bins))
        results.save(job.folder.stage)
        write_report(results.content, job.folder.stage, job.workers.compute)
    return results
