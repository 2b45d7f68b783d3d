"""From the files that a job names to checked sources, each with its way of being read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from qg_root.inputs import closure, layouts, paths
from qg_root.inputs.closure import Evidence, Ratios
from qg_root.inputs.layouts import Candidate
from qg_root.processors.collections import cohorts, pooled, survey_files
from qg_root.processors.executor import Workers
from qg_root.processors.survey import Needs, Survey
from qg_root.schema.errors import UserError
from qg_root.schema.model import Layout
from qg_root.schema.reading import Reading, Units


def native_layout(option: Candidate, units: tuple[Units, Units], reading: Reading) -> Layout:
    """Given the units of constituents and of jets."""
    return Layout(
        **dict(option.columns),
        unit=closure.GEV_PER_UNIT[units[0]],
        jet_unit=closure.GEV_PER_UNIT[units[1]],
        min_jet_pt=reading.min_jet_pt,
        keep_partial_jets=reading.keep_partial_jets,
    )


@dataclass(frozen=True)
class Source:
    file: Survey
    friend: str  # the name of its friend
    option: Candidate
    units: tuple[Units, Units]  # of constituents and of jets
    evidence: Evidence
    puppi_against_data: bool  # the config says one thing, and the jets close with the other

    @cached_property
    def pt_ratios(self) -> Ratios:
        return closure.pt_ratios(self.evidence, self.units)

    @property
    def layout(self) -> Layout:
        layout = native_layout(self.option, self.units, self.file.reading)
        if not closure.has_event_numbers(self.evidence, self.file.entries):
            layout = layout.model_copy(update={"event": ()})
        if not self.puppi_against_data:
            whole = closure.whole_range(self.option, self.pt_ratios)
            layout = layout.model_copy(update={"closure": whole})
        return layout

    @property
    def clustered_here(self) -> bool:
        return self.option.columns.link == "cluster"

    @property
    def radius(self) -> float | None:
        """Where the names or this file's jets show it."""
        return self.option.radius or (
            None if self.clustered_here else closure.radius(self.evidence)
        )


def open_sources(
    files: Mapping[str, Needs], workers: Workers, cache: Path | None, *, skip_bad: bool = False
) -> tuple[list[Source], dict[str, str]]:
    """The sources, and why each skipped file was skipped."""
    surveys, skipped = survey_files(files, workers, cache, skip_bad)
    _refuse_mixed_collections(surveys)
    friends = paths.friend_names(dict.fromkeys(files, "") | {f.path: f.identity for f in surveys})
    pools = {cohort[0].options: pooled(cohort) for cohort in cohorts(surveys)}
    return [_settle(file, friends[file.path], pools[file.options]) for file in surveys], skipped


def _refuse_mixed_collections(surveys: Sequence[Survey]) -> None:
    named = [file for file in surveys if file.options[0].radius]
    for file in named:
        if file.jets != named[0].jets:
            raise UserError(
                f"has constituents for {file.jets} but not for {named[0].jets}, "
                f"which {named[0].path} has; set input.jets to a collection that all files have",
                path=file.path,
                setting="jets",
            )


def _settle(file: Survey, friend: str, pool: tuple[Evidence, ...]) -> Source:
    """From the file's own jets or, if it has few, from those of all files with its columns."""
    enough = max(rows.size for rows in file.evidence) >= closure.ENOUGH_JETS
    evidence = dict(zip(file.options, file.evidence if enough else pool, strict=True))
    allowed = layouts.with_puppi(file.options, file.reading.puppi)
    try:
        option = allowed[closure.choose(allowed, [evidence[option] for option in allowed])]
        if option.columns.link == "references":
            closure.require_constituents(evidence[option])
        units = closure.units(evidence[option], file.reading)
    except UserError as error:
        raise error.about(file.path) from None
    against_data = any(
        closure.closes_exactly(closure.pt_ratios(rows, units))
        and closure.mismatch(rows) < closure.mismatch(evidence[option]) / 2
        for other, rows in evidence.items()
        if other not in allowed
    )
    file = replace(file, jets=option.jets)
    return Source(file, friend, option, units, evidence[option], against_data)


def common_radius(sources: Sequence[Source], stated: float | None) -> tuple[float, float]:
    """R0, and the jets' own radius: the same unless the config states another."""
    known = {source.radius: source for source in sources if source.radius}
    if len(known) > 1:
        (small, one), (large, other) = min(known.items()), max(known.items())
        # Sparse jets stop short of their edge, so neighbouring estimates prove nothing.
        if not stated or large > 1.4 * small:
            raise UserError(
                f"has jets of radius {large}, but {one.file.path} of {small}; "
                "run them apart or, if they do share a radius, set input.radius",
                path=other.file.path,
                setting="radius",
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
    raise UserError(f"{cause}; set input.radius", path=source.file.path, setting="radius")
