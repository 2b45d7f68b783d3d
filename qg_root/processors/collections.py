"""Surveys a job's files, and takes for each kind of file the jets whose constituents are whole."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from qg_root.inputs import closure
from qg_root.inputs.closure import Evidence
from qg_root.inputs.paths import is_url
from qg_root.processors.executor import Workers
from qg_root.processors.survey import Needs, Survey, survey
from qg_root.schema.errors import BadFileError, UserError

POOLED_JETS = 5000


def _survey(item: tuple[str, Needs], cache: Path | None) -> Survey:
    return survey(*item, cache)


def _survey_all(
    files: Mapping[str, Needs], workers: Workers, cache: Path | None, skip_bad: bool
) -> tuple[list[Survey], dict[str, str]]:
    task = partial(_survey, cache=cache)
    outcomes = workers.attempt(
        "Checking files",
        task,
        list(files.items()),
        skip_bad=skip_bad,
        remote=any(map(is_url, files)),
    )
    found = dict(zip(files, outcomes, strict=True))
    return (
        [outcome for outcome in found.values() if isinstance(outcome, Survey)],
        {path: str(error) for path, error in found.items() if isinstance(error, BadFileError)},
    )


def cohorts(surveys: Iterable[Survey]) -> list[list[Survey]]:
    """The files that have the same columns."""
    alike: dict[object, list[Survey]] = {}
    for file in surveys:
        alike.setdefault(file.options, []).append(file)
    return list(alike.values())


def pooled(cohort: Sequence[Survey]) -> tuple[Evidence, ...]:
    """The evidence of all its files, for each option."""
    by_option = zip(*(file.evidence for file in cohort), strict=True)
    return tuple(np.concatenate(rows)[:POOLED_JETS] for rows in by_option)


def _is_whole(surveys: Sequence[Survey]) -> bool:
    return any(
        closure.is_whole(option, evidence)
        for cohort in cohorts(surveys)
        for option, evidence in zip(cohort[0].options, pooled(cohort), strict=True)
    )


def _whole_jets(
    cohort: list[Survey], files: Mapping[str, Needs], workers: Workers, cache: Path | None
) -> list[Survey]:
    """The cohort, surveyed for the most usual of its collections that is whole, if any is."""
    first = cohort[0]

    def surveyed(jets: str | None) -> list[Survey]:
        if jets == first.jets:
            return cohort
        stated = first.reading.model_copy(update={"jets": jets})
        needs = {file.path: replace(files[file.path], reading=stated) for file in cohort}
        try:
            found, _ = _survey_all(needs, workers, cache, skip_bad=False)
        except UserError:
            return []
        return [replace(file, reading=first.reading) for file in found]

    for _, equals in groupby((first.options[0], *first.rivals), lambda option: option.rank):
        whole = [found for option in equals if _is_whole(found := surveyed(option.jets))]
        if len(whole) > 1:
            raise UserError(
                "has several collections of whole jets; set input.jets to one of: "
                + ", ".join(str(found[0].jets) for found in whole),
                path=first.path,
                setting="jets",
            )
        if whole:
            return whole[0]
    return cohort


def survey_files(
    files: Mapping[str, Needs], workers: Workers, cache: Path | None, skip_bad: bool
) -> tuple[list[Survey], dict[str, str]]:
    """The surveys in the order of `files`, and why each skipped file was skipped."""
    surveys, skipped = _survey_all(files, workers, cache, skip_bad)
    if not surveys:
        raise UserError(f"no input file can be used. {next(iter(skipped.values()))}")
    by_path = {file.path: file for file in surveys}
    for cohort in cohorts(file for file in surveys if file.rivals):
        by_path |= {file.path: file for file in _whole_jets(cohort, files, workers, cache)}
    return list(by_path.values()), skipped
