"""`qg-root count`: nSD friends and histograms, with no fit."""

from typing import Any

from qg_root.jobs.config_file import ConfigSource, load_config
from qg_root.jobs.job import open_job
from qg_root.jobs.provenance import bin_samples, jets_by_status, job_results, stored
from qg_root.outputs.results import Results
from qg_root.outputs.root_file import write_root_file
from qg_root.processors.histograms import sample_histograms
from qg_root.processors.tagging import write_friends
from qg_root.schema.config import SoftDrop
from qg_root.schema.results import BinResult
from qg_root.support.progress import Progress, silent


def count_job(config: ConfigSource, *, client: Any = None, progress: Progress = silent) -> Results:
    """Write each jet's nSD to a friend, and histograms of it, as `qg-root count` does.

    Args:
        config: A config file's path, or its keys in a mapping.
        client: A `distributed.Client`, to run on Dask.
        progress: Is told each stage, how many of its steps are done, and how many there are.

    Examples:
        >>> results = qg_root.count_job({"input": {"files": "jets.root"}, "output": "counted"})
        >>> results["jets"]["total"]
        2000
    """
    with open_job(load_config(config), "count", client, progress) as job:
        point = job.config.softdrop
        if point == "auto":
            point = SoftDrop()
            job.notes.append(f"Only a fit can choose the SoftDrop point, so this is at {point}.")
        records, binning = job.record(job.recipe([point]))
        tally = write_friends(records, None, job.folder.stage, job.workers)

        columns = [0] * len(binning.bins)
        data, varied = sample_histograms(records, binning, columns, job.split, job.workers)
        bins = []
        for index, bin in enumerate(binning.bins):
            samples = bin_samples(binning, index)
            for number, sample in enumerate(samples):
                sample.histogram = stored(data[index, number].sum().trimmed())
            bins.append(BinResult(pt=bin.pt, abs_y=bin.abs_y, softdrop=point, samples=samples))
        content = job_results(job, records, bins)
        content.jets = jets_by_status(tally)
        write_root_file(job.folder.stage, content, data, varied)
        results = Results(content)
        results.save(job.folder.stage)
    return results
