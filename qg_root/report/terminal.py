"""The progress bar and the summary in a terminal."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import rich.box
import rich.table
from rich.console import Console

from qg_root.report.summary import summarise
from qg_root.report.verdict import verdict
from qg_root.schema.results import ResultsDocument
from qg_root.support.progress import Progress, silent

STYLES = {"good": "green", "caution": "yellow", "failed": "bold red"}
WIDTH = 140  # where there is no terminal to fit


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Progress]:
    if not (wanted and sys.stderr.isatty()):
        yield silent
        return
    import rich.progress

    with rich.progress.Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)

        def update(stage: str, done: int, total: int) -> None:
            if not done:
                bar.reset(task)
            bar.update(task, description=stage, completed=done, total=total)

        yield update


def _print(results: ResultsDocument, console: Console) -> None:
    summary = summarise(results)
    for table in summary.tables:
        shown = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for heading in table.header:
            shown.add_column(heading, overflow="fold")
        for row in table.rows:
            shown.add_row(*row)
        console.print(table.title, style="bold")
        console.print(shown)
    judged = summary.verdict
    for line in (*summary.answer, *summary.notes):
        console.print(line, soft_wrap=True)
    for line in filter(None, (judged.headline, *judged.reasons)):
        console.print(line, style=STYLES[judged.level], soft_wrap=True)
    page = "" if results.command == "count" else "; start with report.html"
    if results.output:
        console.print(f"Outputs are in {results.output}{page}", soft_wrap=True)


def show(results: ResultsDocument, *, quiet: bool) -> None:
    """If `quiet`, only the doubts."""
    if quiet:
        judged = verdict(results)
        for line in filter(None, (judged.headline, *judged.reasons)) if judged.reasons else ():
            print(line)
        return
    width = None if sys.stdout.isatty() else WIDTH
    _print(results, Console(markup=False, emoji=False, highlight=False, width=width))


def as_text(results: ResultsDocument) -> str:
    text = io.StringIO()
    console = Console(file=text, markup=False, emoji=False, width=WIDTH, force_jupyter=False)
    _print(results, console)
    return text.getvalue()
