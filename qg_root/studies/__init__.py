"""The paper's studies, on any input. Each adds a section to every bin of the results."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from qg_root.config_file import ConfigSource, load_config
from qg_root.errors import UserError
from qg_root.outputs.results import Results
from qg_root.outputs.sections import Section
from qg_root.progress import Progress, silent
from qg_root.report.page import write_report
from qg_root.stages.findings import fitted_bins
from qg_root.stages.fitting import Fitted, complete_bins, scan_bins
from qg_root.stages.job import Job, open_job
from qg_root.stages.provenance import make_results
from qg_root.studies import bayes, imbalance, smearing, themes

SECTIONS: dict[str, Callable[[Job, Fitted], list[Section | None]]] = {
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
    fitted = scan_bins(job, *job.measure(points, features=name in ("imbalance", "paper")))
    if name != "scan" and fixed != "auto":
        fitted = replace(fitted, fits=tuple(fit.at(fixed) for fit in fitted.fits))
    return complete_bins(job, fitted) if name in ("bayes", "paper") else fitted


def run_study(
    name: str, config: ConfigSource, *, client: Any = None, progress: Progress = silent
) -> Results:
    """Run "scan", one of SECTIONS, or "paper" for all, into a subfolder of the output."""
    if name not in ("scan", "paper", *SECTIONS):
        raise UserError(f"there is no study '{name}'; use scan, paper, {', '.join(SECTIONS)}")
    with open_job(load_config(config), name, client, progress) as job:
        if name == "imbalance" and not job.has_labels:
            raise UserError(
                f"{job.sources[0].file.path}: has no truth labels, from which this study mixes "
                "samples of known gluon fraction; use simulation, such as `qg-root generate` makes"
            )
        fitted = _fit(job, name)
        bins = fitted_bins(fitted)
        for key, study in SECTIONS.items():
            if name in (key, "paper"):
                for bin, section in zip(bins, study(job, fitted), strict=True):
                    bin[key] = section
        results = make_results(job, fitted.records, bins=bins)
        results.save(job.folder.stage)
        write_report(results, job.folder.stage, progress)
    return results
