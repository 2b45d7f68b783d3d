"""From the files that a job names to checked sources, each with its way of being read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from qg_root.config import Reading, Units
from qg_root.errors import BadFileError, UserError
from qg_root.files import plain
from qg_root.inputs import closure, paths
from qg_root.inputs.closure import Evidence
from qg_root.inputs.layouts import Candidate
from qg_root.processors.executor import Workers
from qg_root.processors.survey import Needs, Survey, survey

T = TypeVar("T")
R = TypeVar("R")


def native_layout(
    option: Candidate, units: tuple[Units, Units], reading: Reading
) -> dict[str, Any]:
    """As `qg::Layout` takes it, given the units of constituents and of jets."""
    unit, jet_unit = (closure.GEV_PER_UNIT[name] for name in units)
    settled = {"unit": unit, "jet_unit": jet_unit, "min_jet_pt": reading.min_jet_pt}
    return dict(plain(option.columns)) | settled


@dataclass(frozen=True)
class Source:
    file: Survey
    friend: str  # the name of its friend
    option: Candidate
    units: tuple[Units, Units]  # of constituents and of jets
    evidence: Evidence

    @property
    def layout(self) -> dict[str, Any]:
        no_ids: dict[str, Any] = {} if closure.has_event_numbers(self.evidence) else {"event": []}
        return native_layout(self.option, self.units, self.file.reading) | no_ids

    @property
    def clustered_here(self) -> bool:
        return self.option.columns.link == "cluster"

    @property
    def radius(self) -> float | None:
        """Where the names or this file's jets show it."""
        return self.option.radius or (
            None if self.clustered_here else closure.radius(self.evidence)
        )


def tolerating(task: Callable[[T], R], item: T) -> R | BadFileError:
    """Give back the fault of a file, for the caller to skip it."""
    try:
        return task(item)
    except BadFileError as error:
        return error


def open_sources(
    files: Mapping[str, Needs], workers: Workers, cache: Path | None, *, skip_bad: bool = False
) -> tuple[list[Source], dict[str, str]]:
    """The sources, and why each skipped file was skipped."""
    task = partial(_survey, cache=cache)
    outcomes = workers.map("Checking files", partial(tolerating, task), list(files.items()))
    surveys, skipped = [], {}
    for path, outcome in zip(files, outcomes, strict=True):
        if isinstance(outcome, Survey):
            surveys.append(outcome)
        elif skip_bad:
            skipped[path] = str(outcome)
        else:
            raise outcome
    if not surveys:
        raise UserError(f"no input file can be used. {next(iter(skipped.values()))}")
    _refuse_mixed_collections(surveys)

    friends = paths.friend_names(files)
    pooled = _pool(surveys)
    return [_settle(file, friends[file.path], pooled[file.options]) for file in surveys], skipped


def _survey(item: tuple[str, Needs], cache: Path | None) -> Survey:
    return survey(*item, cache)


def _refuse_mixed_collections(surveys: Sequence[Survey]) -> None:
    named = [file for file in surveys if file.options[0].radius]
    for file in named:
        if file.jets != named[0].jets:
            raise UserError(
                f"{file.path}: has constituents for {file.jets} but not for {named[0].jets}, "
                f"which {named[0].path} has; set input.jets to a collection that all files have"
            )


def _pool(surveys: Iterable[Survey]) -> dict[tuple[Candidate, ...], tuple[Evidence, ...]]:
    """The evidence of all files with the same columns, for those that have few jets."""
    alike: dict[tuple[Candidate, ...], list[tuple[Evidence, ...]]] = {}
    for file in surveys:
        alike.setdefault(file.options, []).append(file.evidence)
    return {
        options: tuple(np.concatenate(rows)[:5000] for rows in zip(*evidence, strict=True))
        for options, evidence in alike.items()
    }


def _settle(file: Survey, friend: str, pooled: tuple[Evidence, ...]) -> Source:
    evidence = file.evidence if file.evidence[0].size >= closure.ENOUGH_JETS else pooled
    try:
        best = closure.choose(file.options, evidence)
        option = file.options[best]
        if option.columns.link == "references":
            closure.require_constituents(evidence[best])
        units = closure.units(evidence[best], file.reading)
    except UserError as error:
        raise UserError(f"{file.path}: {error}") from None
    return Source(file, friend, option, units, evidence[best])


def common_radius(sources: Sequence[Source], stated: float | None) -> tuple[float, float]:
    """R0, and the jets' own radius: the same unless the config states another."""
    known = {source.radius: source for source in sources if source.radius}
    if len(known) > 1:
        (small, one), (large, other) = min(known.items()), max(known.items())
        # Sparse jets stop short of their edge, so neighbouring estimates prove nothing.
        if not stated or large > 1.4 * small:
            raise UserError(
                f"{other.file.path}: has jets of radius {large}, but {one.file.path} of {small}; "
                "run them apart or, if they do share a radius, set input.radius"
            )
    own = max(known, default=None)
    if stated or own:
        return stated or own or 0, own or stated or 0
    source = sources[0]
    if source.clustered_here:
        cause = "holds particles but no jets, and anti-kT needs a radius"
    elif np.isfinite(reach := closure.reach(source.evidence)):
        cause = f"does not show the jet radius (its constituents reach out to about {reach:.2f})"
    else:
        cause = "holds no valid jet from which to tell the radius"
    raise UserError(f"{source.file.path}: {cause}; set input.radius")
