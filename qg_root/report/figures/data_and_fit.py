"""The data against the calibrated tagger's fit, in every bin."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from qg_root.report.figures import canvas
from qg_root.report.figures.canvas import DATA, SERIES, Plot, literal
from qg_root.schema.results import BinResult, ResultsDocument
from qg_root.schema.tagger import SampleFit

CAPTION = (
    "How much the jets radiate, in the data and in the fit, with their ratio below. The first and "
    "the last cell hold all jets beyond them. With one sample, the dashed lines are "
    "its quarks and its gluons."
)


def _sample(axes: Axes, ratio: Axes, fit: SampleFit, name: str, colour: str) -> None:
    edges = canvas.with_ends(fit.edges)
    step = edges[1] - edges[0]
    data, centres = fit.data, edges[1:] - step / 2
    total = fit.quarks + fit.gluons + fit.outliers
    error, unit = np.sqrt(data.clip(0)), data.sum() * step
    label = rf"{name}$\chi^2$/ndf = {fit.chi2:.0f}/{fit.ndf:.0f}, p = {fit.p_value:.2g}"
    axes.stairs(total / unit, edges, color=colour)
    axes.errorbar(centres, data / unit, error / unit, fmt=".", color=colour, label=label)
    for counts, own_colour in (
        () if name else ((fit.quarks, canvas.QUARK), (fit.gluons, canvas.GLUON))
    ):
        axes.stairs(counts / unit, edges, color=own_colour, ls="--")
    expected = np.where(total >= 1, total, np.nan)
    ratio.errorbar(centres, data / expected, error / expected, fmt=".", color=colour)


def _bins(bins: list[BinResult], panels: list[Axes], names: list[str]) -> None:
    several = len(names) > 1
    for bin, axes in zip(bins, panels, strict=True):
        ratio = canvas.with_ratio(axes, "Radiation", "Data / fit")
        for name, sample, colour in zip(names, bin.samples, cycle(SERIES if several else [DATA])):
            if sample.fit:
                _sample(axes, ratio, sample.fit, f"{literal(name)}: " * several, colour)
        axes.set(ylabel="Density", title=canvas.title(bin))
        ratio.set_xlim(axes.get_xlim())
        ratio.locator_params("x", nbins=4)
        canvas.headroom(axes, 1.25 + 0.1 * min(len(names), 5), fontsize=9)


def plots(results: ResultsDocument) -> Iterator[Plot]:
    bins = [bin for bin in results.bins if any(s.fit for s in bin.samples)]
    names = [sample.name for sample in results.samples]
    yield from canvas.pages("tagger_fit", "The tagger", CAPTION, partial(_bins, names=names), bins)
