"""The grid of SoftDrop points: the paper's Fig. 3, and the lower row of its Fig. 2."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from qg_root.report.figures import canvas
from qg_root.report.figures.canvas import SERIES, Plot, floats
from qg_root.report.labels import Section, main_bin

CHAPTER = "The SoftDrop point"
METRICS = {
    "gain": "Gain over one Poisson",
    "kl": "KL divergence",
    "hellinger": "Hellinger distance",
    "accuracy": "Accuracy",
    "auc": "AUC",
}
CHOICES = {"chosen": ("*", "Chosen"), "lowest_kl": ("o", "Lowest KL")}


def _maps(scan: Section, keys: list[str], panels: list[Axes]) -> None:
    points = scan["points"]
    z_cuts, x = np.unique([point["z_cut"] for point in points], return_inverse=True)
    betas, y = np.unique([point["beta"] for point in points], return_inverse=True)
    invalid = ~np.array([point["valid"] for point in points])
    for key, axes in zip(keys, panels, strict=True):
        values = np.full((betas.size, z_cuts.size), np.nan)
        values[y, x] = floats([point.get(key) for point in points])
        if key in ("kl", "hellinger"):
            image = axes.pcolormesh(np.maximum(values, 1e-6), cmap="viridis_r", norm=LogNorm())
        else:
            image = axes.pcolormesh(values, cmap="viridis")
        axes.figure.colorbar(image, ax=axes, pad=0.02).minorticks_off()
        axes.plot(x[invalid] + 0.5, y[invalid] + 0.5, "x", color="grey")
        for choice, (marker, _) in CHOICES.items():
            at = scan[choice]
            axes.plot(x[at] + 0.5, y[at] + 0.5, marker, ms=11, color="white", mec="black")
        for axis, ticks, most in ((axes.xaxis, z_cuts, 4), (axes.yaxis, betas, 8)):
            shown = np.arange(ticks.size)[:: -(-ticks.size // most)]
            axis.set_ticks(shown + 0.5, [f"{ticks[i]:.2g}" for i in shown])
        axes.set(xlabel=r"$z_\mathrm{cut}$", ylabel=r"$\beta$", title=METRICS[key])


def _agreement(scan: Section, panels: list[Axes]) -> None:
    points = scan["points"]
    accuracy = floats([point.get("accuracy") for point in points])
    for key, axes in zip(("kl", "gain"), panels, strict=True):
        values = np.maximum(floats([point[key] for point in points]), 1e-6)
        axes.plot(values, accuracy, "o", color=SERIES[0], alpha=0.6)
        for choice, (marker, label) in CHOICES.items():
            at = scan[choice]
            axes.plot(values[at], accuracy[at], marker, ms=11, c=SERIES[1], mec="k", label=label)
        axes.set(xlabel=METRICS[key], ylabel="Accuracy")
        axes.set_title(f"Rank correlation {scan['agreement'][key]:+.2f}")
    panels[0].set_xscale("log")
    panels[1].legend(loc="lower right")


def _choices(bin: Section, panels: list[Axes]) -> None:
    for (choice, (_, label)), axes in zip(CHOICES.items(), panels, strict=True):
        point = bin["scan"]["points"][bin["scan"][choice]]
        canvas.nsd_data(axes, point["histogram"], label="Data")
        canvas.steps(axes, point["density"], color=canvas.FIT, label=f"KL = {point['kl']:.2g}")
        axes.set_title(canvas.title(bin, point))
        score = f", accuracy {point['accuracy']:.3f}" if "accuracy" in point else ""
        canvas.headroom(axes, 1.35, title=label + score)


def plots(results: Section) -> Iterator[Plot]:
    bin = main_bin(results)
    if not (scan := bin.get("scan")) or results["command"] not in ("run", "scan", "paper"):
        return
    thorough = results["command"] != "run"
    wanted = METRICS if thorough else ("gain", "kl", "accuracy")
    keys = [key for key in wanted if key in scan["points"][0]]
    caption = (
        f"The grid at {canvas.title(bin)}. The star is the chosen point, "
        "the circle the paper's lowest KL; crosses are fits that collapsed."
    )
    yield Plot("scan", CHAPTER, caption, partial(_maps, scan, keys), len(keys), panel=(5.3, 3.9))
    if thorough:
        caption = "Data and mixture at both choices. A low KL alone does not make a good tagger."
        yield Plot("scan_choices", CHAPTER, caption, partial(_choices, bin), 2)
    if thorough and scan["agreement"]:
        caption = "How well each label-free metric foretells the accuracy."
        yield Plot("scan_agreement", CHAPTER, caption, partial(_agreement, scan), 2)
