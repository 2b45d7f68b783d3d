"""Checks one file before the long work starts, and gathers evidence on how to read it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qg_root.config import Reading
from qg_root.errors import BadFileError, UserError, suggest
from qg_root.files import plain, to_json
from qg_root.inputs import layouts, paths
from qg_root.inputs.closure import Evidence
from qg_root.inputs.layouts import Candidate, Schema
from qg_root.native import load_io
from qg_root.processors.cache import Stored

PROBE_ENTRIES = (256, 4096, 65536)  # more are read only if the first hold too few jets
PROBE_JETS = 200


@dataclass(frozen=True)
class Needs:
    """What a job will ask of every file."""

    reading: Reading
    weight: str | None = None  # an expression, or "auto" for the layout's own
    expressions: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    charged_only: bool = False
    #: Keys of `reading` that come from a model. They hold only for files like the model's.
    inherited: tuple[str, ...] = ()


@dataclass(frozen=True)
class Survey:
    path: str
    tree: str
    identity: str
    stamp: int
    entries: int
    jets: str | None  # the collection
    collections: tuple[str, ...]  # all that have constituents
    options: tuple[Candidate, ...]
    evidence: tuple[Evidence, ...]  # for each option
    reading: Reading
    jets_per_entry: float
    stored: Path | None


def survey(path: str, needs: Needs, cache: Path | None) -> Survey:
    stamp = paths.stamp(path)
    info = _inspect(path, needs)
    schema = info.columns
    needs = replace(needs, reading=_applicable(needs, schema))
    try:
        jets, options = layouts.candidates(schema, needs.reading)
        _check_names(schema, needs)
    except UserError as error:
        raise BadFileError(f"{path}: {error}") from None
    if needs.charged_only:  # with none left, the probe says what is missing
        options = [option for option in options if option.knows_charge] or options
    if needs.weight != "auto":
        options = [replace(option, weight=needs.weight) for option in options]

    stored = cache and Stored.at(cache, path, info.identity, stamp, info.tree, options, needs)
    names = [f"{kind}{i}" for i in range(len(options)) for kind in ("evidence", "density")]
    if stored and stored.is_whole():
        found = stored.load(*names)
    else:
        found = [part for option in options for part in _probe(path, info, option, needs)]
        if stored:
            stored.save(dict(zip(names, found, strict=True)))
    return Survey(
        path,
        info.tree,
        info.identity,
        stamp,
        info.entries,
        jets,
        tuple(layouts.collections(schema)),
        tuple(options),
        tuple(found[::2]),
        needs.reading,
        float(max(found[1::2])),
        stored.path if stored else None,
    )


def _inspect(path: str, needs: Needs) -> Any:
    try:
        return load_io().inspect(path, needs.reading.tree or "")
    except BadFileError:
        if not (needs.reading.tree and "tree" in needs.inherited):
            raise
        return load_io().inspect(path, "")


def _applicable(needs: Needs, schema: Schema) -> Reading:
    """The reading, less what it inherits from a model whose files had another layout."""
    reading, found = needs.reading, layouts.collections(schema)
    if reading.columns:
        alike = set(layouts.column_names(reading.columns)) <= set(schema)
    else:
        alike = reading.jets in found
    if alike or not found:
        return reading
    dropped = {"columns", "jets", "units", "jet_units", "puppi"}.intersection(needs.inherited)
    return reading.model_copy(update=dict.fromkeys(dropped))


def _check_names(schema: Schema, needs: Needs) -> None:
    """Catch misspelt columns here, where near names can be offered, and not in the compiler."""
    for name in needs.extras:
        layouts.require_column(schema, name, "distributions")
    if needs.weight and needs.weight != "auto" and needs.weight.isidentifier():
        layouts.require_column(schema, needs.weight, "input.weight")
    for expression in (*needs.expressions, needs.weight or ""):
        if ";" in expression:  # a function body, which may declare names of its own
            continue
        for name in re.findall(r"(?<![\w.:\"])[A-Za-z]\w*_\w+(?![\w.:(<])", expression):
            if name not in schema and not name.isupper() and suggest(name, schema):
                layouts.require_column(schema, name, f"the expression '{expression}'")


def _probe(path: str, info: Any, option: Candidate, needs: Needs) -> tuple[Evidence, float]:
    """The closure of the file's first jets, and how many jets an entry holds."""
    io = load_io()
    recipe = {
        "radius": needs.reading.radius or 0.4,
        "charged_only": needs.charged_only,
        "weight": option.weight or "",
        "extras": needs.extras,
        "regions": [{"selection": {"jets": expression}} for expression in needs.expressions],
    }
    layout = to_json(plain(option.columns) | {"min_jet_pt": 0})
    for most in PROBE_ENTRIES:
        end = min(most, info.entries)
        evidence = io.probe(io.EntryRange(path, info.tree, 0, end), layout, to_json(recipe))
        if evidence.size >= PROBE_JETS or end == info.entries:
            break
    return evidence[: 5 * PROBE_JETS], evidence.size / max(end, 1)
