"""The calibrated tagger: what it weighs, what it finds, and how right it is."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm

from qg_root.report.figures import canvas
from qg_root.report.figures.canvas import CLASSES, SERIES, Plot, floats, literal
from qg_root.report.labels import Section, main_bin

CHAPTER = "The tagger"


def _fractions_of(axes: Axes, bins: list[Section], index: int, name: str, colour: str) -> None:
    known = [bin for bin in bins if bin["samples"][index]["gluon_fraction"]]
    if not known:
        return
    found = [bin["samples"][index] for bin in known]
    value, low, high, lowest, highest = (
        floats([each["gluon_fraction"].get(key) for each in found])
        for key in ("value", "low", "high", "low_95", "high_95")
    )
    centre, reach = canvas.pt_points(known)
    band = centre - reach[0], highest - lowest, reach.sum(0), lowest
    axes.bar(*band, align="edge", color=colour, alpha=0.2)
    errors = np.abs([low - value, high - value])
    axes.errorbar(centre, value, errors, reach, "o", color=colour, label=name)
    true = floats([(each["validation"] or {}).get("gluon_fraction") for each in found])
    axes.plot(centre, true, "x", ms=7, mew=1.5, color=colour)


def _fractions(samples: list[Section], rows: dict[str, list[Section]], panels: list[Axes]) -> None:
    for (row_name, row), axes in zip(rows.items(), panels, strict=True):
        for (index, sample), colour in zip(enumerate(samples), cycle(SERIES)):
            name = literal(sample["name"]) if len(samples) > 1 else "Fitted"
            _fractions_of(axes, row, index, name, colour)
        if any(sample["validation"] for sample in samples):
            axes.plot([], [], "kx", label="Truth labels")
        axes.set(ylabel="Gluon fraction", ylim=(0, 1.2), yticks=np.linspace(0, 1, 6))
        axes.set_title(row_name.lstrip(", "))
        canvas.pt_axis(axes)
        axes.legend(loc="upper center", ncols=3, columnspacing=0.8)


def _shapes(bin: Section, panels: list[Axes]) -> None:
    (axes,), lund = panels, bin["lund"]
    for name, colour in CLASSES:
        axes.plot(
            lund["knots"], lund[f"{name}_density"], color=colour, label=f"{name.title()} jets"
        )
    for point in lund["working_points"]:
        cut = float(np.interp(point["llr"], lund["llr"], lund["knots"]))
        axes.axvline(cut, ymax=0.75, color="grey", ls=":")
    axes.set(xlabel="Score", ylabel="Density", title=canvas.title(bin))
    canvas.headroom(axes, 1.25)


def _plane(bin: Section, panels: list[Axes]) -> None:
    (axes,), plane = panels, bin["lund"]["plane"]
    cells = plane["x_edges"], plane["y_edges"], floats(plane["values"])
    image = axes.pcolormesh(*cells, cmap="RdBu", norm=CenteredNorm())
    bar = axes.figure.colorbar(image, ax=axes, pad=0.02, fraction=0.25)
    bar.set_label(r"Shift of the score [$\sigma$]", size=11)
    axes.set(xlabel=plane["x_label"], ylabel=plane["y_label"], title=canvas.title(bin))


def _reliability(samples: list[Section], panels: list[Axes]) -> None:
    (axes,) = panels
    axes.plot([0, 1], [0, 1], color="grey", ls=":", label="Perfect calibration")
    for sample, colour in zip(samples, cycle(SERIES)):
        curve = sample["validation"]["reliability"]
        label = literal(sample["name"]) if len(samples) > 1 else "Test jets"
        axes.errorbar(
            curve["predicted"],
            curve["observed"],
            curve["error"],
            fmt="o-",
            color=colour,
            label=label,
        )
    axes.set(xlabel="qg_pQuark", ylabel="Share of true quarks", xlim=(0, 1), ylim=(0, 1))
    axes.legend(loc="upper left")


def _distributions(bin: Section, found: dict[str, Section], panels: list[Axes]) -> None:
    for (column, histograms), axes in zip(found.items(), panels, strict=True):
        edges = floats(histograms["edges"])
        for name, colour in CLASSES:
            share, error = histograms[name]["share"], histograms[name]["error"]
            centres = (edges[1:] + edges[:-1]) / 2
            axes.errorbar(
                centres, share, error, fmt="o", color=colour, label=f"{name.title()} jets"
            )
            if true := histograms.get(f"true_{name}"):
                axes.stairs(true["share"], edges, color=colour, label=f"True {name}s")
        axes.set(xlabel=literal(column), ylabel="Share of jets", title=canvas.title(bin))
        canvas.headroom(axes, 1.3)


def plots(results: Section) -> Iterator[Plot]:
    bin, bins = main_bin(results), [bin for bin in results["bins"] if bin.get("lund")]
    if bins:
        caption = "Gluon fractions, with their 68% intervals as bars and the 95% ones as bands."
        rows = canvas.by_rapidity(bins)
        draw = partial(_fractions, results["samples"], rows)
        yield Plot("fractions", CHAPTER, caption, draw, len(rows))
        caption = (
            "The score of pure quark and gluon jets, found without labels, and the working points."
        )
        yield Plot("class_shapes", CHAPTER, caption, partial(_shapes, bin))
        caption = "What one more primary emission does to the score. Red speaks for a gluon."
        yield Plot("lund_plane", CHAPTER, caption, partial(_plane, bin))
    if checked := [s for s in results["samples"] if "auc" in (s.get("validation") or {})]:
        caption = "Reliability: how often test jets of a given qg_pQuark are quarks."
        yield Plot("reliability", CHAPTER, caption, partial(_reliability, checked))
    index = next(i for i, other in enumerate(results["bins"]) if other is bin)
    if found := {k: v[index] for k, v in results.get("distributions", {}).items() if v[index]}:
        caption = (
            "Pure quark and gluon distributions, found without labels; errors are statistical."
        )
        yield Plot(
            "distributions", CHAPTER, caption, partial(_distributions, bin, found), len(found)
        )
