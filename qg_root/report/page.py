"""report.html, which needs no other file, and the same summary for notebooks."""

import gc
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from qg_root.report import mixture_tables, tagger_tables
from qg_root.report.summary import Summary, summarise
from qg_root.report.table import Table
from qg_root.schema.record import plain
from qg_root.schema.results import ResultsDocument
from qg_root.support.progress import Progress, silent, track

if TYPE_CHECKING:
    from qg_root.report.figures.canvas import Plot


@dataclass
class Chapter:
    figures: list[tuple["Plot", str]] = field(default_factory=list)  # each with its PNG
    tables: list[Table] = field(default_factory=list)


def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("qg_root.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return environment.get_template(name)


def notebook_view(results: ResultsDocument) -> str:
    return _template("summary.html").render(summary=summarise(results))


def draw_chapters(plots: Iterable["Plot"], folder: Path, progress: Progress) -> dict[str, Chapter]:
    """Also writes each figure as a PDF in `folder`/figures."""
    from qg_root.report.figures.canvas import save

    chapters: dict[str, Chapter] = {}
    for plot in track(progress, "Drawing figures", list(plots)):
        png = save(plot, folder / "figures")
        gc.collect(1)  # a figure is a cycle of references, and some ten megabytes
        chapters.setdefault(plot.chapter, Chapter()).figures.append((plot, png))
    return chapters


def write_page(
    results: ResultsDocument, summary: Summary, chapters: dict[str, Chapter], folder: Path
) -> None:
    page = _template("report.html").render(
        results=results,
        summary=summary,
        chapters=chapters,
        name=Path(results.output).name,
        settings=json.dumps(results.config or plain(results.runs), indent=2, ensure_ascii=False),
    )
    (folder / "report.html").write_text(page, "utf-8")


def write_report(results: ResultsDocument, folder: Path, progress: Progress = silent) -> None:
    """The recommended tagger comes first, and the Poisson mixture has a chapter of its own."""
    from qg_root.report.figures import MIXTURE, TAGGER, plots

    summary, chapters = summarise(results), draw_chapters(plots(results), folder, progress)
    of_mixture = list(mixture_tables.details(results))
    if len(summary.tables) > 1:
        of_mixture.insert(0, summary.tables.pop())
    for name, tables in ((TAGGER, list(tagger_tables.details(results))), (MIXTURE, of_mixture)):
        if tables:
            chapters.setdefault(name, Chapter()).tables = tables
    write_page(results, summary, chapters, folder)
