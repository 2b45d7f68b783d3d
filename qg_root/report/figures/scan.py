"""The grid of SoftDrop points: the paper's Fig. 3, and the lower row of its Fig. 2."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from qg_root.report.figures import canvas
from qg_root.report.figures.canvas import SERIES, Plot, floats
from qg_root.report.labels import main_bin
from qg_root.schema.mixture import Scan, ScanPoint
from qg_root.schema.results import BinResult, ResultsDocument

CHAPTER = "The SoftDrop point"
METRICS: dict[str, Callable[[ScanPoint], float | None]] = {
    "Gain over one Poisson": lambda point: point.gain,
    "KL divergence": lambda point: point.kl,
    "Hellinger distance": lambda point: point.hellinger,
    "Accuracy": lambda point: point.accuracy,
    "AUC": lambda point: point.auc,
}
GAIN, KL, HELLINGER, ACCURACY, AUC = METRICS


def _choices(scan: Scan) -> list[tuple[int, str, str]]:
    """Each one's index, marker and label."""
    return [(scan.chosen, "*", "Chosen"), (scan.lowest_kl, "o", "Lowest KL")]


def _maps(scan: Scan, titles: list[str], panels: list[Axes]) -> None:
    points = scan.points
    z_cuts, x = np.unique([point.z_cut for point in points], return_inverse=True)
    betas, y = np.unique([point.beta for point in points], return_inverse=True)
    invalid = ~np.array([point.valid for point in points])
    for title, axes in zip(titles, panels, strict=True):
        values = np.full((betas.size, z_cuts.size), np.nan)
        values[y, x] = floats([METRICS[title](point) for point in points])
        if title in (KL, HELLINGER):
            image = axes.pcolormesh(np.maximum(values, 1e-6), cmap="viridis_r", norm=LogNorm())
        else:
            image = axes.pcolormesh(values, cmap="viridis")
        axes.figure.colorbar(image, ax=axes, pad=0.02).minorticks_off()
        axes.plot(x[invalid] + 0.5, y[invalid] + 0.5, "x", color="grey")
        for at, marker, _ in _choices(scan):
            axes.plot(x[at] + 0.5, y[at] + 0.5, marker, ms=11, color="white", mec="black")
        for axis, ticks, most in ((axes.xaxis, z_cuts, 4), (axes.yaxis, betas, 8)):
            shown = np.arange(ticks.size)[:: -(-ticks.size // most)]
            axis.set_ticks(shown + 0.5, [f"{ticks[i]:.2g}" for i in shown])
        axes.set(xlabel=r"$z_\mathrm{cut}$", ylabel=r"$\beta$", title=title)


def _agreement(scan: Scan, panels: list[Axes]) -> None:
    accuracy = floats([point.accuracy for point in scan.points])
    for key, title, axes in zip(("kl", "gain"), (KL, GAIN), panels, strict=True):
        values = np.maximum(floats([METRICS[title](point) for point in scan.points]), 1e-6)
        axes.plot(values, accuracy, "o", color=SERIES[0], alpha=0.6)
        for at, marker, label in _choices(scan):
            axes.plot(values[at], accuracy[at], marker, ms=11, c=SERIES[1], mec="k", label=label)
        axes.set(
            xlabel=title, ylabel=ACCURACY, title=f"Rank correlation {scan.agreement[key]:+.2f}"
        )
    panels[0].set_xscale("log")
    panels[1].legend(loc="lower right")


def _at_choices(bin: BinResult, scan: Scan, panels: list[Axes]) -> None:
    for (at, _, label), axes in zip(_choices(scan), panels, strict=True):
        point = scan.points[at]
        canvas.nsd_data(axes, point.histogram, label="Data")
        canvas.steps(axes, point.density, color=canvas.FIT, label=f"KL = {point.kl:.2g}")
        axes.set_title(canvas.title(bin, point.softdrop))
        score = "" if point.accuracy is None else f", accuracy {point.accuracy:.3f}"
        canvas.headroom(axes, 1.35, title=label + score)


def plots(results: ResultsDocument) -> Iterator[Plot]:
    bin = main_bin(results)
    if not (scan := bin.scan) or results.command not in ("run", "scan", "paper"):
        return
    thorough = results.command != "run"
    wanted = METRICS if thorough else (GAIN, KL, ACCURACY)
    keys = [key for key in wanted if METRICS[key](scan.points[0]) is not None]
    caption = (
        f"The SoftDrop points that were tried at {canvas.title(bin)}. KL is the distance between "
        "the data and the fit, and the gain is how much a second Poisson lowers it. The star marks "
        "the chosen point, and the circle the lowest KL, which the paper would choose. At a cross, "
        "two Poissons fit no better than one."
    )
    yield Plot("scan", CHAPTER, caption, partial(_maps, scan, keys), len(keys), panel=(5.3, 3.9))
    if thorough:
        caption = "Data and mixture at both choices. A low KL alone does not make a good tagger."
        yield Plot("scan_choices", CHAPTER, caption, partial(_at_choices, bin, scan), 2)
    if thorough and scan.agreement:
        caption = (
            "Accuracy needs labels. This shows how well two measures without labels follow it."
        )
        yield Plot("scan_agreement", CHAPTER, caption, partial(_agreement, scan), 2)
