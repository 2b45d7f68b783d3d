"""The figures that apply to some results. Each module offers those whose data are there."""

from collections.abc import Iterator

from qg_root.report.figures import bayes, data_and_fit, mixture, scan, studies, tagger
from qg_root.report.figures.canvas import Plot
from qg_root.schema.results import ResultsDocument

TAGGER, MIXTURE = tagger.CHAPTER, mixture.CHAPTER


def plots(results: ResultsDocument) -> Iterator[Plot]:
    if results.command == "compare":
        yield from bayes.comparison(results)
        return
    for module in (tagger, data_and_fit, mixture, scan, bayes, studies):
        yield from module.plots(results)
