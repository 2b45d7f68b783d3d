"""The calibrated tagger: what it weighs, what it finds, and how right it is."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm

from qg_root import native
from qg_root.models.histogram import Floats
from qg_root.report.figures import canvas
from qg_root.report.figures.canvas import CLASSES, SERIES, Plot, floats, literal
from qg_root.report.labels import main_bin
from qg_root.schema.results import BinResult, ResultsDocument, SampleResult
from qg_root.schema.tagger import CalibratedTagger
from qg_root.schema.validation import Reliability

CHAPTER = "The tagger"


def _fractions_of(axes: Axes, bins: list[BinResult], index: int, name: str, colour: str) -> None:
    known = [bin for bin in bins if bin.samples[index].gluon_fraction]
    if not known:
        return
    found = [bin.samples[index] for bin in known]
    fractions = [sample.gluon_fraction for sample in found if sample.gluon_fraction]
    value, low, high, lowest, highest = floats(
        [(f.value, f.low, f.high, f.low_95, f.high_95) for f in fractions]
    ).T
    centre, reach = canvas.pt_points(known)
    band = centre - reach[0], highest - lowest, reach.sum(0), lowest
    axes.bar(*band, align="edge", color=colour, alpha=0.2)
    errors = np.abs([low - value, high - value])
    axes.errorbar(centre, value, errors, reach, "o", color=colour, label=name)
    true = floats([each.validation.gluon_fraction if each.validation else None for each in found])
    axes.plot(centre, true, "x", ms=7, mew=1.5, color=colour)


def _fractions(
    samples: list[SampleResult], rows: dict[str, list[BinResult]], panels: list[Axes]
) -> None:
    for (row_name, row), axes in zip(rows.items(), panels, strict=True):
        for (index, sample), colour in zip(enumerate(samples), cycle(SERIES)):
            name = literal(sample.name) if len(samples) > 1 else "Fitted"
            _fractions_of(axes, row, index, name, colour)
        if any(sample.validation for sample in samples):
            axes.plot([], [], "kx", label="Truth labels")
        axes.set(ylabel="Gluon fraction", ylim=(0, 1.2), yticks=np.linspace(0, 1, 6))
        axes.set_title(row_name)
        canvas.pt_axis(axes)
        axes.legend(loc="upper center", ncols=3, columnspacing=0.8)


def _shapes(bin: BinResult, lund: CalibratedTagger, panels: list[Axes]) -> None:
    (axes,) = panels
    for density, (name, colour) in zip(
        (lund.quark_density, lund.gluon_density), CLASSES, strict=True
    ):
        axes.plot(lund.knots, density, color=colour, label=f"{name.title()} jets")
    for point in lund.working_points:
        cut = float(np.interp(point.llr, lund.llr, lund.knots))
        axes.axvline(cut, ymax=0.75, color="grey", ls=":")
    axes.set(xlabel="Score", ylabel="Density", title=canvas.title(bin))
    canvas.headroom(axes, 1.25)


def _cell_edges(centres: tuple[float, ...]) -> Floats:
    step = np.log(centres[1] / centres[0])
    return np.asarray(np.log(centres[0]) + step * (np.arange(len(centres) + 1) - 0.5))


def _plane(bin: BinResult, lund: CalibratedTagger, panels: list[Axes]) -> None:
    (axes,), angles, kts = panels, native.core.LUND_ANGLES, native.core.LUND_KTS
    cells = (
        _cell_edges(angles).clip(0),
        _cell_edges(kts),
        lund.lund_plane.reshape(len(angles), -1).T,
    )
    image = axes.pcolormesh(*cells, cmap="RdBu", norm=CenteredNorm())
    bar = axes.figure.colorbar(image, ax=axes, pad=0.02, fraction=0.25)
    bar.set_label(r"Shift of the score [$\sigma$]", size=11)
    axes.set(xlabel=r"$\ln(R_0 / \Delta R)$", ylabel=r"$\ln(k_T\,/\,\mathrm{GeV})$")
    axes.set_title(canvas.title(bin))


def _reliability(curves: dict[str, Reliability], panels: list[Axes]) -> None:
    (axes,) = panels
    axes.plot([0, 1], [0, 1], color="grey", ls=":", label="Perfect calibration")
    for (name, curve), colour in zip(curves.items(), cycle(SERIES)):
        label = literal(name) if len(curves) > 1 else "Test jets"
        axes.errorbar(
            curve.predicted,
            curve.observed,
            curve.error,
            fmt="o-",
            color=colour,
            label=label,
        )
    axes.set(xlabel="qg_pQuark", ylabel="Share of true quarks", xlim=(0, 1), ylim=(0, 1))
    axes.legend(loc="upper left")


def plots(results: ResultsDocument) -> Iterator[Plot]:
    bin, bins = main_bin(results), [bin for bin in results.bins if bin.lund]
    if bin.lund:
        caption = "Gluon fractions, with their 68% intervals as bars and the 95% ones as bands."
        rows = canvas.by_rapidity(bins)
        draw = partial(_fractions, results.samples, rows)
        yield Plot("fractions", CHAPTER, caption, draw, len(rows))
        caption = (
            "The score of pure quark and gluon jets, found without labels, and the working points."
        )
        yield Plot("class_shapes", CHAPTER, caption, partial(_shapes, bin, bin.lund))
        caption = (
            "How one more emission of each angle and kT moves the score. Red is towards gluons."
        )
        yield Plot("lund_plane", CHAPTER, caption, partial(_plane, bin, bin.lund))
    checked = {
        sample.name: own.reliability
        for sample in results.samples
        if (own := sample.validation) and own.auc is not None and own.reliability
    }
    if checked:
        caption = "Reliability: how often test jets of a given qg_pQuark are quarks."
        yield Plot("reliability", CHAPTER, caption, partial(_reliability, checked))
