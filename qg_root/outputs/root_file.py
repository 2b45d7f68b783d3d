"""histograms.root: the nSD histograms, and a RooWorkspace for each fitted bin."""

from collections.abc import Sequence
from pathlib import Path

from qg_root import native
from qg_root.models.binning import Bin
from qg_root.models.histogram import Histogram
from qg_root.schema.config import SoftDrop


def write_root_file(
    folder: Path,
    bins: Sequence[tuple[Bin, SoftDrop, Histogram]],
    samples: Sequence[str],
    roofits: Sequence["native.io.MixtureFit"] = (),
) -> None:
    """Each bin comes with its SoftDrop point and its histograms as (sample, train or test, n)."""
    io = native.io
    histograms = []
    for index, (bin, point, by_sample) in enumerate(bins):
        where = "{:g} #leq p_{{T}} < {:g} GeV, {:g} #leq |y| < {:g}".format(*bin.edges)
        cut = f"z_{{cut}} = {point.z_cut:g}, #beta = {point.beta:g}"
        for number, sample in enumerate(samples):
            name = f"nSD_bin{index}" + (f"_sample{number}" if len(samples) > 1 else "")
            title = f"{sample.replace(';', ',')}: {where}, {cut}"
            split = by_sample[number].trimmed()
            for suffix, part in (("", split.sum()), ("_train", split[0]), ("_test", split[1])):
                histograms.append(io.Histogram(name + suffix, title, part.sum_w, part.sum_w2))
    io.write_histograms(str(folder / "histograms.root"), histograms, list(roofits))
