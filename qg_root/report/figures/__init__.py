"""The figures that apply to some results. Each module offers those whose data are there."""

from collections.abc import Iterator

from qg_root.report.figures import (
    bayes,
    data_and_fit,
    distributions,
    factors,
    mixture,
    scan,
    studies,
    tagger,
)
from qg_root.report.figures.canvas import Plot
from qg_root.report.labels import main_bin
from qg_root.schema.results import ResultsDocument

TAGGER, MIXTURE, FACTORS = tagger.CHAPTER, mixture.CHAPTER, factors.CHAPTER


def _lightened(results: ResultsDocument) -> ResultsDocument:
    """A plot's bins are copied to the process that draws it. One scan and chain are drawn."""
    main, left_out = main_bin(results), {"scan": None, "posterior": None}
    bins = [bin if bin is main else bin.model_copy(update=left_out) for bin in results.bins]
    return results.model_copy(update={"bins": bins})


def plots(results: ResultsDocument) -> Iterator[Plot]:
    if results.command == "compare":
        yield from bayes.comparison(results)
    elif results.scale_factors:
        yield from factors.plots(results, results.scale_factors)
    else:
        light = _lightened(results)
        for module in (tagger, data_and_fit, distributions, mixture, scan, bayes, studies):
            yield from module.plots(light)
