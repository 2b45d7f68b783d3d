"""A table of text, for the terminal, the page and the notebook alike."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

Row = dict[str, str]


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]


def table(title: str, rows: Iterable[Row]) -> Iterator[Table]:
    """Nothing if there are no rows; and no column that is empty throughout."""
    listed = list(rows)
    header = list(dict.fromkeys(k for row in listed for k, v in row.items() if v not in ("", "–")))
    if listed:
        yield Table(title, header, [[row.get(key, "–") for key in header] for row in listed])
