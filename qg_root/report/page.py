"""report.html, which needs no other file, and the same summary for notebooks."""

import gc
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from qg_root.native import release_memory
from qg_root.report import factor_words, mixture_tables, tagger_tables
from qg_root.report.measurements import measurements
from qg_root.report.summary import Summary, summarise
from qg_root.report.table import Table
from qg_root.schema.config import Figures
from qg_root.schema.record import plain
from qg_root.schema.results import ResultsDocument
from qg_root.support.progress import Map, in_turn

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


def _render(plot: "Plot", look: Figures) -> tuple[bytes, str]:
    from qg_root.report.figures.canvas import render

    found = render(plot, look)
    # A figure is a cycle of references. A large one has reached the oldest generation by now.
    gc.collect(2 if plot.panels > 6 else 1)
    release_memory()
    return found


def _draw_chapters(
    results: ResultsDocument, folder: Path, each: Map, meanwhile: Callable[[], object]
) -> dict[str, Chapter]:
    """Also writes each figure as a PDF in `folder`/figures."""
    from qg_root.report.figures import plots

    listed = list(plots(results))
    chapters = {plot.chapter: Chapter() for plot in listed}
    task = partial(_render, look=Figures.model_validate((results.config or {}).get("figures")))
    largest = sorted(listed, key=lambda plot: -plot.panels)  # first, so that none is left for last
    drawing = each("Drawing figures", task, largest)
    meanwhile()
    drawn = dict(zip((plot.name for plot in largest), drawing, strict=True))
    for plot in listed:
        (folder / "figures").mkdir(exist_ok=True)
        (folder / "figures" / f"{plot.name}.pdf").write_bytes(drawn[plot.name][0])
        chapters[plot.chapter].figures.append((plot, drawn[plot.name][1]))
    return chapters


def _write_page(
    results: ResultsDocument, summary: Summary, chapters: dict[str, Chapter], folder: Path
) -> None:
    page = _template("report.html").stream(
        results=results,
        summary=summary,
        chapters=chapters,
        measurements=measurements(results) if results.command in ("run", "calibrate") else [],
        name=Path(results.output).name,
        settings=json.dumps(results.config or plain(results.runs), indent=2, ensure_ascii=False),
    )
    page.dump(str(folder / "report.html"), "utf-8")


def write_report(
    results: ResultsDocument,
    folder: Path,
    each: Map = in_turn,
    meanwhile: Callable[[], object] = list,
) -> None:
    """The recommended tagger comes first, and the Poisson mixture has a chapter of its own.

    `meanwhile` is work for this process, while any helpers of `each` start on the figures.
    """
    from qg_root.report.figures import FACTORS, MIXTURE, TAGGER

    summary, chapters = summarise(results), _draw_chapters(results, folder, each, meanwhile)
    of_mixture = list(mixture_tables.details(results))
    if len(summary.tables) > 1:
        of_mixture.insert(0, summary.tables.pop())
    factors = results.scale_factors
    for name, tables in (
        (FACTORS, list(factor_words.details(results, factors)) if factors else []),
        (TAGGER, list(tagger_tables.details(results))),
        (MIXTURE, of_mixture),
    ):
        if tables:
            chapters.setdefault(name, Chapter()).tables = tables
    _write_page(results, summary, chapters, folder)
