"""Facts about a result that a reader should know, and that cast no doubt on it."""

from collections.abc import Iterator

from qg_root.report.labels import valid_mixtures
from qg_root.schema.results import ResultsDocument

TIES = {
    "smoothness": "each sample's fraction is taken to be smooth in pT",
    "shared_score": "bins of similar pT learn their scores together",
    "borrowed_jets": "a bin with very few jets borrows the nearest ones",
}

#: By the end of a column's name.
LABELS = {
    "_partonFlavour": "in CMS's NanoAOD, that is the hardest parton in the jet after the shower",
    "PartonTruthLabelID": "in ATLAS, that is the most energetic parton in the jet after the shower",
    "jet_flavour": "in files from qg-root generate and convert, that is the hard process's parton",
}


def _weights(results: ResultsDocument) -> Iterator[str]:
    by_sample: dict[str, dict[str | None, None]] = {}
    for source in results.inputs:
        for name in source.samples if source.entries else ():
            name = f"simulated {name}" if source.simulation else name
            by_sample.setdefault(name, {})[source.weight] = None
    ways = {
        name: f"weighted by {', '.join(filter(None, used))}" if any(used) else "unweighted"
        for name, used in by_sample.items()
    }
    if len(set(ways.values())) > 1:
        yield f"Jets are {'; '.join(f'{way} in {name}' for name, way in ways.items())}."
    elif any(map(any, by_sample.values())):
        yield f"Jets are {next(iter(ways.values()))}."


def _labels(results: ResultsDocument) -> Iterator[str]:
    used = [own for own in results.inputs if own.simulation or not results.scale_factors]
    for column in dict.fromkeys(source.labels for source in used):
        if column:
            known = [text for end, text in LABELS.items() if column.endswith(end)]
            yield (
                f"Truth labels come from {column}: {(known or ['its definition is unknown'])[0]}. "
                "Fractions fitted without labels refer to the hard process's parton, which "
                "differs from the parton after the shower for about one jet in five."
            )
    if any(s.layout.startswith("Delphes") and not s.labels for s in results.inputs):
        yield "Delphes' Jet.Flavor calls most gluon jets quarks, so it is not used as truth."


def _tagger(results: ResultsDocument) -> Iterator[str]:
    ties = results.ties
    if named := [text for name, text in TIES.items() if name in ties]:
        yield f"Bins are tied together: {', and '.join(named)}. fit.tie_bins: false unties them."
    if "known_fractions" in ties:
        yield "The fractions in fit.known_fractions constrain all that are correlated with them."
    sources = [bin.poisson.rates_from for bin in results.bins if bin.poisson]
    if borrowed := sources.count("calibrated_classes"):
        yield (
            f"In {borrowed} of {len(sources)} bins two free Poissons give no usable fit, so "
            "qg_pQuarkPoisson takes its rates from the calibrated tagger's classes."
        )


def notes(results: ResultsDocument) -> list[str]:
    found = [*results.notes, *_weights(results)]
    if results.command not in ("count", "compare"):
        found += [*_labels(results), *_tagger(results)]
    if any(mixture.goodness.p_value < 1e-3 for _, mixture in valid_mixtures(results)):
        found.append(
            "There are enough jets to see that nSD is not exactly a sum of two Poissons. The "
            "mixture's errors leave that out. The calibrated tagger does not assume Poissons."
        )
    return found
