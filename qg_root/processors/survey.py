"""Checks one file before the long work starts, and gathers evidence on how to read it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from qg_root import native
from qg_root.inputs import closure, layouts, paths
from qg_root.inputs.closure import Evidence
from qg_root.inputs.layouts import Candidate, Schema
from qg_root.inputs.layouts.candidate import weight_like
from qg_root.processors.cache import Stored, Task
from qg_root.schema.errors import BadFileError, UserError, suggest
from qg_root.schema.reading import Reading
from qg_root.schema.record import plain, to_json

PROBE_ENTRIES = (256, 4096, 65536)  # more are read only if the first hold too few jets
PROBE_JETS = 200


@dataclass(frozen=True)
class Needs:
    """What a job will ask of every file."""

    reading: Reading
    auto_weight: bool = False  # whether the layout's own weight is taken
    cuts: tuple[str, ...] = ()  # expressions
    values: tuple[tuple[str, str], ...] = ()  # more of them, each after what it is
    charged_only: bool = False
    tagger: str | None = None  # an expression that stands in for the constituents
    #: Keys of `reading` that come from a model. They hold only for files like the model's.
    inherited: tuple[str, ...] = ()


@dataclass(frozen=True)
class Probed:
    option: Candidate
    evidence: Evidence
    jets_per_entry: float
    stored: Path | None


@dataclass(frozen=True)
class Survey:
    path: str
    tree: str
    identity: str
    stamp: int
    entries: int
    clusters: tuple[int, ...]  # their first entries
    trees: tuple[str, ...]
    jets: str | None  # the collection
    collections: tuple[str, ...]  # all that have constituents
    rivals: tuple[Candidate, ...]  # other jets that may be taken if these are not whole
    options: tuple[Candidate, ...]
    evidence: tuple[Evidence, ...]  # for each option
    reading: Reading
    jets_per_entry: float
    #: The columns that expressions may name, with their types. Files that agree share the code.
    signature: tuple[tuple[str, str], ...]
    weight_like: tuple[str, ...]  # columns that `weight: auto` passes over
    stored: tuple[Path, ...]


def survey(path: str, needs: Needs, cache: Path | None) -> Survey:
    stamp = paths.stamp(path)
    info = _inspect(path, needs)
    schema = info.columns
    needs = replace(needs, reading=_applicable(needs, schema))
    try:
        options = layouts.candidates(schema, needs.reading, needs.tagger)
    except UserError as error:
        raise error.about(path, BadFileError) from None
    try:
        layouts.with_puppi(options, needs.reading.puppi)
        _check_names(schema, needs)
    except UserError as error:
        raise error.about(path) from None
    if needs.charged_only:  # with none left, the probe says what is missing
        options = [option for option in options if option.knows_charge] or options

    whole_file = Task(path, info.tree, info.identity, stamp, 0, info.entries, "", "")
    probed: list[Probed] = []
    for option in options:
        probed.append(_probe(whole_file, option, needs, cache))
        if option.columns.link == "references" and closure.all_found(probed[-1].evidence):
            probed = probed[-1:]
            break
    texts = " ".join([*needs.cuts, *(text for _, text in needs.values)])
    return Survey(
        path,
        info.tree,
        info.identity,
        stamp,
        info.entries,
        tuple(info.clusters),
        tuple(info.trees),
        options[0].jets,
        () if needs.tagger else tuple(layouts.linked(schema)),
        () if needs.tagger else layouts.rivals(schema, needs.reading),
        tuple(found.option for found in probed),
        tuple(found.evidence for found in probed),
        needs.reading,
        max(found.jets_per_entry for found in probed),
        tuple((name, kind) for name, kind in schema.items() if name in texts),
        weight_like(schema) if needs.auto_weight else (),
        tuple(found.stored for found in probed if found.stored),
    )


def _inspect(path: str, needs: Needs) -> "native.io.FileInfo":
    try:
        return native.io.inspect(path, needs.reading.tree or "")
    except BadFileError:
        if not (needs.reading.tree and "tree" in needs.inherited):
            raise
        return native.io.inspect(path, "")


def _applicable(needs: Needs, schema: Schema) -> Reading:
    """The reading, less what it inherits from a model whose files had another layout."""
    if needs.tagger:
        return needs.reading.model_copy(update={"puppi": None, "units": needs.reading.jet_units})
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
    for key, text in needs.values:
        if text.isidentifier():
            layouts.require_column(schema, text, key)
    for expression in (*needs.cuts, *(text for _, text in needs.values)):
        if ";" in expression:  # a function body, which may declare names of its own
            continue
        for name in re.findall(r"(?<![\w.:\"])[A-Za-z]\w*_\w+(?![\w.:(<])", expression):
            if name not in schema and not name.isupper() and suggest(name, schema):
                layouts.require_column(schema, name, f"the expression '{expression}'")


def _probe(file: Task, option: Candidate, needs: Needs, cache: Path | None) -> Probed:
    """The closure of the file's first jets."""
    recipe = {"radius": needs.reading.radius or 0.4, "charged_only": needs.charged_only}
    layout = plain(option.columns) | {"min_jet_pt": 0}
    task = replace(file, layout=to_json(layout), recipe=to_json(recipe))
    stored = cache and Stored.of(cache, "probe", task)
    if stored and stored.is_whole():
        evidence, saved = stored.load("evidence", "density")
        density = float(saved)
    else:
        evidence, density = _first_jets(task)
        if stored:
            stored.save({"evidence": evidence, "density": density})
    return Probed(option, evidence, density, stored.path if stored else None)


def _first_jets(task: Task) -> tuple[Evidence, float]:
    """Their evidence, and how many jets an entry holds."""
    for most in PROBE_ENTRIES:
        end = min(most, task.end)
        evidence = native.io.probe(*replace(task, end=end).arguments)
        if evidence.size >= PROBE_JETS or end == task.end:
            break
    return evidence[: 5 * PROBE_JETS], evidence.size / max(end, 1)
