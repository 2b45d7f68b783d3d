"""Reads a stored model or results, and brings one of an older format up to the present.

A migration takes the JSON of one format to that of the next, in place.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from qg_root.schema.errors import UserError
from qg_root.schema.record import Record

Json = dict[str, Any]
T = TypeVar("T", bound=Record)


def _tagger_1(lund: Json) -> str:
    """Returns its note."""
    lund |= {"rapidity_knots": [0], "rapidity_trend": [0]}
    lund.pop("plane", None)  # `lund_plane` on its grid
    return str(lund.pop("note"))


def _model_1(model: Json) -> None:
    # NanoAOD v15 may be said to have `puppi: false`, which had no effect there.
    if model["layout"]["constituents"][0].get("pt") == "PFCand_pt":
        model["reading"].pop("puppi", None)
    for bin in model["bins"]:
        if bin["poisson"]:
            bin["poisson"]["rates_from"] = "mixture"
        if bin["lund"]:
            _tagger_1(bin["lund"])
            bin["lund"]["working_points"] = bin["working_points"]


def _results_1(results: Json) -> None:
    for bin in results["bins"]:
        note = _tagger_1(bin["lund"]) if bin.get("lund") else ""
        results["notes"] += [note] * (note not in ("", *results["notes"]))
        for sample in bin.get("samples", ()):
            sample["flags"] = ["bound"] * bool((sample.get("gluon_fraction") or {}).get("bound"))


#: By kind, and by the format that they start from.
MIGRATIONS: Mapping[str, Mapping[int, Callable[[Json], None]]] = {
    "model": {1: _model_1},
    "results": {1: _results_1},
}


def read_stored(path: Path, kind: str, schema: type[T]) -> tuple[Json, T]:
    """A "model" or "results" as it is stored, and migrated to its schema."""
    remedy = f"give a run's {kind}.json"
    try:
        content = path.read_bytes()
        stored = json.loads(content)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it is not whole JSON"
        raise UserError(f"cannot be read ({cause}); {remedy}", path=path) from None
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        raise UserError(f"is not from qg_root; {remedy}", path=path)
    if stored.get("kind") != f"qg_root {kind}":
        raise UserError(f"holds no {kind}; {remedy}", path=path)
    newest = max(MIGRATIONS[kind]) + 1
    if stored["format"] > newest:
        raise UserError(
            f"has format {stored['format']}, newer than format {newest} that this release reads; "
            "upgrade qg_root",
            path=path,
        )
    try:
        current = stored if stored["format"] == newest else json.loads(content)
        for older in range(stored["format"], newest):
            MIGRATIONS[kind][older](current)
        return stored, schema.model_validate(current | {"format": newest})
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise UserError(f"is damaged at '{place}'; make it again", path=path) from None
    except (LookupError, TypeError, AttributeError):
        raise UserError("is damaged; make it again", path=path) from None
