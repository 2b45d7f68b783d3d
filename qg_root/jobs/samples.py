"""Which samples each file of a data set belongs to, and with which weights and variations."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from qg_root.inputs.paths import expand
from qg_root.processors.chunks import NOMINAL
from qg_root.processors.sources import Source
from qg_root.schema.dataset import INHERIT, Group, Input, Selection, Variation
from qg_root.schema.errors import UserError
from qg_root.schema.model import Region, SelectionRecipe

AUTO = "auto"


@dataclass(frozen=True, eq=False)
class Part:
    """A sample's own files, or one of its groups, with all that it inherits filled in."""

    sample: int
    title: str  # for messages
    selection: Selection  # the sample's
    group: Group
    luminosity_ifb: float | None
    own_weight: bool  # whether the group states one

    def weight(self, source: Source) -> str:
        return (source.option.weight if self.group.weight == AUTO else self.group.weight) or ""

    def region(self, source: Source) -> Region:
        own = {"selection": self.selection, "group": self.group.selection}
        return Region(sample=self.sample, weight=self.weight(source), **own)


def _parts(dataset: Input) -> Iterator[Part]:
    for index, (name, sample) in enumerate(dataset.named_samples.items()):
        weight = dataset.weight if sample.weight == INHERIT else sample.weight
        own = sample.model_copy(update={"selection": Selection(), "weight": INHERIT})
        groups: dict[str, Group] = {f"sample '{name}'": own} if sample.files else {}
        groups |= {f"group '{key}' of sample '{name}'": g for key, g in sample.groups.items()}
        for title, group in groups.items():
            stated = group.weight != INHERIT
            filled = {
                "weight": group.weight if stated else weight,
                "variations": dataset.variations | sample.variations | group.variations,
            }
            group = group.model_copy(update=filled)
            yield Part(index, title, sample.selection, group, sample.luminosity_ifb, stated)


def parts_by_file(dataset: Input) -> dict[str, list[Part]]:
    found = defaultdict(list)
    for part in _parts(dataset):
        for path in expand(part.group.files):
            found[path].append(part)
    for path, parts in found.items():
        if len({part.sample for part in parts}) < len(parts):
            raise UserError("is listed twice, in two groups of a sample; list it once", path=path)
        if len({(part.selection, part.group.selection) for part in parts}) < len(parts):
            raise UserError(
                "is listed twice, in two samples; list it once, or give those samples "
                "selections that do not overlap",
                path=path,
            )
        if any(part.group.variations != parts[0].group.variations for part in parts):
            raise UserError("is in two samples whose variations differ; give both the same", path)
    expand(found)  # one file under two names
    return dict(found)


def _varied(variations: Mapping[str, Variation]) -> Iterator[tuple[str, dict[str, str]]]:
    for name, variation in variations.items():
        shifts = {"varied_pt": variation.pt, "weight_factor": variation.weight_factor}
        for way in ("up", "down"):
            yield f"{name}_{way}", {key: getattr(own, way) for key, own in shifts.items() if own}


def named_values(parts: Sequence[Part]) -> list[tuple[str, str]]:
    """The expressions that give a file's jets a number, each after what it is."""
    found = [("the weight", w) for part in parts if (w := part.group.weight) and w != AUTO]
    for name, texts in _varied(parts[0].group.variations):
        found += [(f"the variation {name}", text) for text in texts.values()]
    return found


def selections(
    source: Source, parts: Sequence[Part], common: SelectionRecipe
) -> dict[str, SelectionRecipe]:
    """The nominal one, and one for each direction of each variation."""
    nominal = common.model_copy(update={"regions": tuple(part.region(source) for part in parts)})
    varied = _varied(parts[0].group.variations)
    return {NOMINAL: nominal} | {name: nominal.model_copy(update=own) for name, own in varied}
