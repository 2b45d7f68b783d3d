"""What a terminal, a notebook and the top of the page all show."""

from dataclasses import dataclass

from qg_root.report import factor_words, mixture_tables, tagger_tables
from qg_root.report.notes import notes
from qg_root.report.table import Table
from qg_root.report.verdict import Verdict, verdict
from qg_root.report.words import answer
from qg_root.schema.results import ResultsDocument


@dataclass(frozen=True)
class Summary:
    answer: list[str]
    verdict: Verdict
    notes: list[str]
    tables: list[Table]


def summarise(results: ResultsDocument) -> Summary:
    tables = [*tagger_tables.summary(results), *mixture_tables.summary(results)]
    if results.scale_factors:
        tables = list(factor_words.summary(results, results.scale_factors))
    return Summary(answer(results), verdict(results), notes(results), tables)
