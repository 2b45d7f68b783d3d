"""histograms.root: nSD, the pure distributions, and a RooWorkspace for each fitted bin."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from qg_root import native
from qg_root.models.histogram import Histogram
from qg_root.schema.results import BinResult, ResultsDocument


def _plain(text: str) -> str:
    """ROOT would end a title at a semicolon."""
    return text.replace(";", ",")


def _where(bin: BinResult) -> str:
    return "{:g} #leq p_{{T}} < {:g} GeV, {:g} #leq |y| < {:g}".format(*bin.pt, *bin.abs_y)


def _nsd(
    results: ResultsDocument, data: Histogram, varied: Mapping[str, Histogram]
) -> Iterator["native.io.Histogram"]:
    for index, bin in enumerate(results.bins):
        cut = f"z_{{cut}} = {bin.softdrop.z_cut:g}, #beta = {bin.softdrop.beta:g}"
        for number, sample in enumerate(results.samples):
            name = f"nSD_bin{index}" + f"_sample{number}" * (len(results.samples) > 1)
            title = f"{_plain(sample.name)}: {_where(bin)}, {cut};n_{{SD}};Jets"
            split = data[index, number].trimmed()
            parts = {"": split.sum(), "_train": split[0], "_test": split[1]}
            for key, other in varied.items():
                own = other[index, number].sum()
                parts[f"_{key}"] = own.resized(max(own.trimmed().length, split.length))
            for suffix, part in parts.items():
                yield native.io.Histogram(name + suffix, title, part.sum_w, part.sum_w2)


def _pure(results: ResultsDocument) -> Iterator["native.io.Histogram"]:
    names: set[str] = set()
    for number, (key, by_bin) in enumerate(results.distributions.items()):
        name = re.sub(r"\W+", "_", key, flags=re.ASCII).strip("_")
        names.add(name := f"{name}_{number}" if name in names else name)
        for index, (bin, found) in enumerate(zip(results.bins, by_bin, strict=True)):
            for flavour in ("quark", "gluon") if found else ():
                assert found
                shares, unit = getattr(found, flavour), f" [{found.unit}]" * bool(found.unit)
                title = f"{flavour} jets: {_where(bin)};{_plain(key + unit)};Share of jets"
                yield native.io.Histogram(
                    f"{flavour}_{name}_bin{index}",
                    title,
                    shares.share,
                    shares.error**2,
                    found.edges,
                )


def write_root_file(
    folder: Path,
    results: ResultsDocument,
    data: Histogram,
    varied: Mapping[str, Histogram],
    roofits: Sequence["native.io.MixtureFit"] = (),
) -> None:
    """Given nSD as (bin, sample, train or test, n), and the same under each variation."""
    histograms = [*_nsd(results, data, varied), *_pure(results)]
    native.io.write_histograms(str(folder / "histograms.root"), histograms, list(roofits))
