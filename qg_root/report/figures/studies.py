"""Smearing (the paper's Figs. 5 and 6), imbalance, and the number of themes."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from qg_root.report.figures import canvas
from qg_root.report.figures.canvas import CLASSES, FIT, SERIES, Plot, floats, steps
from qg_root.report.labels import Section, main_bin

COMPACT: dict[str, Any] = {"fontsize": 8.5, "columnspacing": 0.8, "handlelength": 3}
POINTS = {"fixed": ("-", "fixed"), "chosen_again": ("--", "chosen again")}


def _smeared(bin: Section, kinds: list[str], panels: list[Axes]) -> None:
    rows = bin["smearing"]["scales"]
    for kind, axes in zip(kinds, panels, strict=True):
        for row, colour in zip(rows, cycle(SERIES)):
            density = (row["fixed"] if kind == "all" else row["fixed"]["classes"][kind])["density"]
            steps(axes, density, color=colour, label=rf"{row['scale']:g} $\sigma_0$")
        canvas.nsd_axes(axes, density)
        axes.set_title(canvas.title(bin, rows[0]["fixed"]["softdrop"]))
        canvas.headroom(axes, title=f"{kind.title()} jets")


def _smearing_trends(rows: list[Section], panels: list[Axes]) -> None:
    rates, scores = panels
    scales, labelled = [row["scale"] for row in rows], "auc" in rows[0]["fixed"]
    metrics = {"accuracy": "Accuracy", "auc": "AUC"} if labelled else {"pi_g": r"$\pi_g$"}
    for key, (line, name) in POINTS.items():
        for kind, colour in CLASSES:
            rate = f"lambda_{kind[0]}"
            values = floats([row[key][rate] if row[key]["valid"] else None for row in rows])
            rates.plot(
                scales, values, "o" + line, c=colour, label=f"{canvas.SYMBOLS[rate]}, {name}"
            )
        for (metric, label), colour in zip(metrics.items(), (FIT, SERIES[1]), strict=False):
            values = floats([row[key][metric] for row in rows])
            scores.plot(scales, values, "o" + line, color=colour, label=f"{label}, {name}")
    for kind, colour in CLASSES if labelled else ():
        means = [row["fixed"]["classes"][kind]["mean"] for row in rows]
        rates.plot(scales, means, "x:", color=colour, label=f"True {kind} mean")
    for axes, label in ((rates, "Rate"), (scores, " and ".join(metrics.values()))):
        axes.set(xlabel=r"Smearing [$\sigma_0$]", ylabel=label)
    canvas.headroom(rates, 1.55, ncols=2, loc="upper left", **COMPACT)
    scores.set_ylim(0.3 * labelled, 1)
    scores.legend(loc="lower left", ncols=2, **COMPACT)


def _imbalance(rows: list[Section], panels: list[Axes]) -> None:
    fraction, accuracy = panels
    true = [row["true"] for row in rows]

    def column(tagger: str, key: str) -> np.typing.NDArray[np.float64]:
        return floats([(row[tagger] or {}).get(key) for row in rows])

    low, high = column("calibrated", "low"), column("calibrated", "high")
    fraction.fill_between(true, low, high, color=SERIES[1], alpha=0.2, linewidth=0)
    fraction.plot([0, 1], [0, 1], color="grey", ls=":")
    accuracy.plot(
        true, [row["majority"] for row in rows], ":", c="grey", label="Guess the majority"
    )
    for tagger, label, colour in (
        ("poisson", "Poisson mixture", FIT),
        ("calibrated", "Calibrated tagger", SERIES[1]),
    ):
        value, stat = column(tagger, "value"), column(tagger, "stat")
        fraction.errorbar(true, value, stat, fmt="o-", color=colour, label=label)
        accuracy.plot(true, column(tagger, "accuracy"), "o-", color=colour, label=label)
    fraction.set(xlabel="True gluon fraction", ylabel=r"Fitted fraction, or $\pi_g$", ylim=(0, 1))
    accuracy.set(xlabel="True gluon fraction", ylabel="Accuracy", ylim=(0.4, 1))
    fraction.legend(loc="upper left")
    accuracy.legend(loc="lower right")


def _themes(bin: Section, panels: list[Axes]) -> None:
    (density, criteria), fits = panels, bin["themes"]["fits"]
    canvas.nsd_data(density, bin["mixture"]["histogram"], label="Data")
    for fit, colour, line in zip(fits, SERIES, ("-", "-", "--"), strict=False):
        steps(density, fit["density"], color=colour, ls=line, label=f"K = {fit['themes']}")
    density.set_title(canvas.title(bin, bin["softdrop"]))
    canvas.headroom(density)
    themes = [fit["themes"] for fit in fits]
    for key, colour in zip(("bic", "aic"), SERIES, strict=False):
        values = floats([fit[key] for fit in fits])
        criteria.plot(themes, values - values.min(), "o-", color=colour, label=key.upper())
    criteria.set_yscale("symlog", linthresh=10)
    criteria.set(xlabel="Themes K", ylabel="Excess over the best", xticks=themes, ylim=(-1, None))
    criteria.legend(loc="upper right")


def plots(results: Section) -> Iterator[Plot]:
    bin = main_bin(results)
    if bin.get("smearing"):
        rows = bin["smearing"]["scales"]
        kinds = ["all", *(kind for kind, _ in CLASSES if kind in rows[0]["fixed"]["classes"])]
        caption = "nSD under the angular smearing of Eq. 6, at a fixed SoftDrop point."
        yield Plot("smeared", "Smearing", caption, partial(_smeared, bin, kinds), len(kinds))
        caption = "The fit against the smearing, at a fixed point and with the point chosen again."
        yield Plot("smearing", "Smearing", caption, partial(_smearing_trends, rows), 2)
    if found := bin.get("imbalance"):
        caption = "Both taggers on samples mixed to a known fraction; the band is the 68% interval."
        caption += "" if found["heavy_flavour"] else " These jets include no c or b jets."
        yield Plot("imbalance", "Imbalance", caption, partial(_imbalance, found["fractions"]), 2)
    if bin.get("themes"):
        caption = (
            "Mixtures of K Poissons. Themes beyond two model the shape, not more kinds of jet."
        )
        yield Plot("themes", "The number of themes", caption, partial(_themes, bin), 2)
