"""What the data settled about the inputs, and what casts doubt on them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from qg_root.inputs import closure
from qg_root.processors.records import Records
from qg_root.processors.sources import Source
from qg_root.schema.errors import without_credentials
from qg_root.schema.results import Doubt


def _doubts(source: Source, incomplete: int) -> Iterator[tuple[str, str]]:
    if incomplete:
        yield (
            "incomplete_jets",
            f"{incomplete:,} selected jets lack constituents or do not sum to their pT, so they "
            "have status 6 and the rest may be a biased sample. Use a production with all "
            "constituents, or set input.keep_partial_jets: true to count them as stored.",
        )
    if source.file.reading.keep_partial_jets and source.evidence["lacking"].any():
        yield "partial_jets_kept", "jets that lack constituents are counted, so nSD is too low."
    if source.puppi_against_data:
        yield (
            "puppi_against_data",
            f"the constituents sum to their jets {'without' if source.option.puppi else 'with'} "
            "PUPPI weights, against input.puppi; remove that key unless you mean it.",
        )
    elif closure.falls_short(source.option, source.pt_ratios):
        yield (
            "unclosed",
            f"the constituents sum to {np.median(source.pt_ratios):.3g} of the jets' pT, so they "
            "may be incomplete or wrongly weighted; check how the file was made.",
        )
    if source.file.weight_like and not source.option.weight:
        yield (
            "unused_weights",
            f"jets are unweighted, though it has {', '.join(source.file.weight_like[:3])}; set "
            "input.weight to the weight, or to null for none.",
        )


def input_doubts(records: Records) -> list[Doubt]:
    return [
        Doubt(flag=flag, path=without_credentials(source.file.path), text=text)
        for source in records.sources
        for flag, text in _doubts(source, records.incomplete[source.file.path])
    ]


def _way(source: Source, radius: float) -> str:
    option, (unit, jet_unit) = source.option, source.units
    named = f"{option.jets}, " if option.jets not in (None, "jet") else ""
    if option.columns.link == "none":
        return f"{option.jets or 'jets'} without constituents, in {jet_unit}"
    parts = [f"{option.name} ({named}R = {source.radius or radius:g})"]
    parts += [f"in {unit}" if unit == jet_unit else f"constituents in {unit}, jets in {jet_unit}"]
    if option.stored_weighted:
        parts += ["PUPPI-weighted as stored"]
    elif any(other.puppi for other in source.file.options):
        parts += [f"{'with' if option.puppi else 'without'} PUPPI weights"]
    if option.columns.event and not source.layout.event:
        parts += [f"with events told apart by content, since {option.columns.event[-1]} repeats"]
    return ", ".join(parts)


def settled(sources: Sequence[Source], radius: float) -> list[str]:
    """A sentence for each way in which files are read."""
    ways: Mapping[str, list[Source]] = {_way(source, radius): [] for source in sources}
    for source in sources:
        ways[_way(source, radius)].append(source)
    sentences = []
    for way, alike in ways.items():
        which = "" if len(ways) == 1 else f" {len(alike)} of {len(sources)} files"
        ratios = np.concatenate([source.pt_ratios for source in alike])
        ratios = ratios if alike[0].option.columns.constituents else ratios[:0]
        sums = f" Constituents sum to {np.median(ratios):.3f} of the pT." if ratios.size else ""
        sentences.append(f"Read{which} as {way}.{sums}")
    taken = {source.option.jets for source in sources}
    others = [
        name
        for name in sources[0].file.collections
        if name not in taken and all(name in source.file.collections for source in sources)
    ]
    if others:
        sentences[-1] += f" input.jets could also be {', '.join(others)}."
    return sentences
