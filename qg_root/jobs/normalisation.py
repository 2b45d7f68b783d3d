"""Puts the groups of each sample on one scale: cross sections, luminosity and subtraction."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from qg_root.jobs.samples import Part
from qg_root.processors.executor import Workers
from qg_root.processors.generated_weight import generated_weight
from qg_root.processors.sources import Source
from qg_root.schema.errors import UserError

IPB_PER_IFB = 1000


@dataclass(frozen=True)
class Normalisation:
    scales: dict[str, tuple[float, ...]]  # by path and sample, for the files that have any
    unlabelled: set[str]  # backgrounds, whose labels would pass for those of the data
    notes: list[str]


def _members(
    sources: Sequence[Source], parts: Mapping[str, list[Part]]
) -> dict[Part, list[Source]]:
    found = defaultdict(list)
    for source in sources:
        for part in parts[source.file.path]:
            found[part].append(source)
    return found


def check_weights(sources: Sequence[Source], parts: Mapping[str, list[Part]]) -> None:
    """Refuse weights that mean nothing beside each other."""
    members = _members([source for source in sources if source.file.entries], parts)
    alike: dict[object, dict[bool, tuple[Source, str]]] = defaultdict(dict)
    for part, own in members.items():
        group = part.group
        others = [other for other in members if other.sample == part.sample and other is not part]
        scaled = any(other.group.cross_section_pb for other in others if not other.group.subtract)
        if scaled and not (group.cross_section_pb or part.own_weight or part.luminosity_ifb):
            raise UserError(f"{part.title}: other groups have a cross_section_pb; give it one too")
        data = [o for o in others if not (o.group.cross_section_pb or o.group.subtract)]
        if group.subtract and group.cross_section_pb and data and not part.luminosity_ifb:
            raise UserError(f"{part.title}: to subtract it, give the sample its luminosity_ifb")
        if group.subtract and not (group.cross_section_pb or part.own_weight):
            raise UserError(
                f"{part.title}: to subtract it, give its cross_section_pb, or a weight that "
                "already scales it to the data"
            )
        apart = group.cross_section_pb or part.own_weight
        for source in own:
            weight = part.weight(source)
            alike[part if apart else part.sample][bool(weight)] = source, weight
            generator = source.option.weight
            divided = generator and group.cross_section_pb and not group.sum_weights
            if divided and not re.search(rf"\b{re.escape(generator or '')}\b", weight):
                raise UserError(
                    f"{part.title}: its cross section is divided by the sum of {generator}, which "
                    f"its weight lacks; multiply the weight by {generator}, or give sum_weights"
                )
    for kinds in alike.values():
        if len(kinds) > 1:
            (weighted, weight), (plain, _) = kinds[True], kinds[False]
            raise UserError(
                f"has no event weight, but {weighted.file.path} has {weight}; put them in "
                "separate samples, or set input.weight: null to use no weights",
                path=plain.file.path,
            )


def _sum_weights(part: Part, sources: list[Source], workers: Workers) -> tuple[float, str]:
    """And where the sum comes from."""
    if part.group.sum_weights:
        return part.group.sum_weights, "as given"
    sums = list(workers.map("Summing weights", generated_weight, sources))
    by_kind = {own.before_skim: source for own, source in zip(sums, sources, strict=True)}
    if len(by_kind) > 1:
        raise UserError(
            f"has no Runs tree with summed weights, but other files of {part.title} have; give "
            "sum_weights",
            path=by_kind[False].file.path,
        )
    total = sum(own.total for own in sums)
    if not 0 < total < float("inf"):
        raise UserError(f"{part.title}: its weights sum to {total:g}; check them, or its files")
    stored = "from the stored events; give sum_weights if the files are skimmed"
    return total, "from the Runs trees" if True in by_kind else stored


def normalise(
    sources: Sequence[Source], parts: Mapping[str, list[Part]], samples: int, workers: Workers
) -> Normalisation:
    """`parts` also has the files that were skipped, and `sources` has not."""
    scales: dict[str, list[float]] = defaultdict(lambda: [1.0] * samples)
    members, notes = _members(sources, parts), []
    for path in parts.keys() - {source.file.path for source in sources}:
        for part in parts[path]:
            if part.group.sum_weights or (part.group.cross_section_pb and part not in members):
                raise UserError(
                    f"is at fault, and without it {part.title} would not have its cross section; "
                    "mend the file, or leave it out of the group and of its sum_weights",
                    path=path,
                )
    for part, own in members.items():
        scale, words = 1.0, []
        if cross_section := part.group.cross_section_pb:
            total, origin = _sum_weights(part, own, workers)
            scale = cross_section * IPB_PER_IFB * (part.luminosity_ifb or 1 / IPB_PER_IFB) / total
            words.append(f"has {cross_section:g} pb over summed weights of {total:.6g} ({origin})")
        if part.group.subtract:
            scale, words = -scale, [*words, "is subtracted"]
        notes += [f"The {part.title} {' and '.join(words)}."] * bool(words)
        for source in own if words else ():
            scales[source.file.path][part.sample] = scale
    blind = {
        part.sample
        for part, own in members.items()
        if not all(source.option.columns.jets.flavour for source in own)
    }
    unlabelled = {
        source.file.path
        for part, own in members.items()
        for source in own
        if part.group.subtract and part.sample in blind
    }
    return Normalisation({path: tuple(own) for path, own in scales.items()}, unlabelled, notes)
