"""report.html, which needs no other file, and the same summary for notebooks."""

import gc
import json
from pathlib import Path
from typing import Any

import jinja2

from qg_root.progress import Progress, silent, track
from qg_root.report import tables, words
from qg_root.report.labels import Section
from qg_root.report.notes import notes
from qg_root.report.verdict import verdict


def _render(template: str, results: Section, **more: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("qg_root.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return environment.get_template(template).render(
        results=results,
        answer=words.answer(results),
        verdict=verdict(results),
        notes=notes(results),
        summary=list(tables.summary_tables(results)),
        **more,
    )


def notebook_view(results: Section) -> str:
    return _render("summary.html", results)


def write_report(results: Section, folder: Path, progress: Progress = silent) -> None:
    """The page, and each of its figures as a PDF in figures/."""
    from qg_root.report.figures import plots
    from qg_root.report.figures.canvas import save

    chapters: dict[str, list[dict[str, Any]]] = {}
    for plot in track(progress, "Drawing figures", list(plots(results))):
        png = save(plot, folder / "figures")
        gc.collect(1)  # a figure is a cycle of references, and some ten megabytes
        chapters.setdefault(plot.chapter, []).append({"plot": plot, "png": png})
    settings = results.get("config") or results["runs"]
    page = _render(
        "report.html",
        results,
        chapters=chapters,
        details=list(tables.detail_tables(results)),
        name=Path(results["output"]).name,
        settings=json.dumps(settings, indent=2, ensure_ascii=False),
    )
    (folder / "report.html").write_text(page, "utf-8")
