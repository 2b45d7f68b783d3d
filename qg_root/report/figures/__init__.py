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
from qg_root.schema.results import ResultsDocument

TAGGER, MIXTURE, FACTORS = tagger.CHAPTER, mixture.CHAPTER, factors.CHAPTER


def plots(results: ResultsDocument) -> Iterator[Plot]:
    if results.command == "compare":
        yield from bayes.comparison(results)
    elif results.scale_factors:
        yield from factors.plots(results, results.scale_factors)
    else:
        for module in (tagger, data_and_fit, distributions, mixture, scan, bayes, studies):
            yield from module.plots(results)
