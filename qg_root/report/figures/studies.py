"""Smearing (the paper's Figs. 5 and 6), imbalance, and the number of themes."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes

from qg_root.report.figures import canvas
from qg_root.report.figures.canvas import CLASSES, FIT, SERIES, Plot, floats, steps
from qg_root.report.labels import main_bin
from qg_root.schema.mixture import Mixture
from qg_root.schema.results import BinResult, ResultsDocument
from qg_root.schema.studies import KnownMix, ScoredFraction, ScoredWeight, SmearingScale, ThemeFit

COMPACT: dict[str, Any] = {"fontsize": 8.5, "columnspacing": 0.8, "handlelength": 3}


def _smeared(bin: BinResult, rows: list[SmearingScale], panels: list[Axes]) -> None:
    for kind, axes in zip(("all", "quark", "gluon"), panels, strict=False):
        for row, colour in zip(rows, cycle(SERIES)):
            density = row.fixed.density if kind == "all" else row.fixed.classes[kind].density
            steps(axes, density, color=colour, label=rf"{row.scale:g} $\sigma_0$")
        canvas.nsd_axes(axes, density)
        axes.set_title(canvas.title(bin, rows[0].fixed.softdrop))
        canvas.headroom(axes, title=f"{kind.title()} jets")


def _smearing_trends(rows: list[SmearingScale], panels: list[Axes]) -> None:
    rates, scores = panels
    scales, labelled = [row.scale for row in rows], rows[0].fixed.auc is not None
    metrics = ("Accuracy", "AUC") if labelled else (canvas.PI_G,)
    for fits, line, name in (
        ([row.fixed for row in rows], "o-", "fixed"),
        ([row.chosen_again for row in rows], "o--", "chosen again"),
    ):
        found = floats([fit.values[1:] if fit.valid else (None, None) for fit in fits])
        for values, symbol, (_, colour) in zip(found.T, canvas.SYMBOLS[1:], CLASSES, strict=True):
            rates.plot(scales, values, line, c=colour, label=f"{symbol}, {name}")
        found = floats([(fit.accuracy, fit.auc) if labelled else (fit.pi_g,) for fit in fits])
        for values, label, colour in zip(found.T, metrics, (FIT, SERIES[1]), strict=False):
            scores.plot(scales, values, line, color=colour, label=f"{label}, {name}")
    for kind, colour in CLASSES if labelled else ():
        means = [row.fixed.classes[kind].mean for row in rows]
        rates.plot(scales, means, "x:", color=colour, label=f"True {kind} mean")
    for axes, label in ((rates, "Rate"), (scores, " and ".join(metrics))):
        axes.set(xlabel=r"Smearing [$\sigma_0$]", ylabel=label)
    canvas.headroom(rates, 1.55, ncols=2, loc="upper left", **COMPACT)
    scores.set_ylim(0.3 * labelled, 1)
    scores.legend(loc="lower left", ncols=2, **COMPACT)


def _imbalance(rows: list[KnownMix], panels: list[Axes]) -> None:
    fraction, accuracy = panels
    true, ours = [row.true for row in rows], [row.calibrated for row in rows]
    low, high = floats([(fit.low, fit.high) if fit else (None, None) for fit in ours]).T
    fraction.fill_between(true, low, high, color=SERIES[1], alpha=0.2, linewidth=0)
    fraction.plot([0, 1], [0, 1], color="grey", ls=":")
    accuracy.plot(true, [row.majority for row in rows], ":", c="grey", label="Guess the majority")

    def draw(fits: Sequence[ScoredWeight | ScoredFraction | None], label: str, colour: str) -> None:
        found = floats(
            [(fit.value, fit.stat, fit.accuracy) if fit else (None,) * 3 for fit in fits]
        )
        fraction.errorbar(true, found[:, 0], found[:, 1], fmt="o-", color=colour, label=label)
        accuracy.plot(true, found[:, 2], "o-", color=colour, label=label)

    draw([row.poisson for row in rows], "Poisson mixture", FIT)
    draw(ours, "Calibrated tagger", SERIES[1])
    fraction.set(xlabel="True gluon fraction", ylabel=r"Fitted fraction, or $\pi_g$", ylim=(0, 1))
    accuracy.set(xlabel="True gluon fraction", ylabel="Accuracy", ylim=(0.4, 1))
    fraction.legend(loc="upper left")
    accuracy.legend(loc="lower right")


def _themes(bin: BinResult, mixture: Mixture, fits: list[ThemeFit], panels: list[Axes]) -> None:
    density, criteria = panels
    canvas.nsd_data(density, mixture.histogram, label="Data")
    for fit, colour, line in zip(fits, SERIES, ("-", "-", "--"), strict=False):
        steps(density, fit.density, color=colour, ls=line, label=f"K = {fit.themes}")
    density.set_title(canvas.title(bin, bin.softdrop))
    canvas.headroom(density)
    themes = [fit.themes for fit in fits]
    found = floats([(fit.bic, fit.aic) for fit in fits]).T
    for values, label, colour in zip(found, ("BIC", "AIC"), SERIES, strict=False):
        criteria.plot(themes, values - values.min(), "o-", color=colour, label=label)
    criteria.set_yscale("symlog", linthresh=10)
    criteria.set(xlabel="Themes K", ylabel="Excess over the best", xticks=themes, ylim=(-1, None))
    criteria.legend(loc="upper right")


def plots(results: ResultsDocument) -> Iterator[Plot]:
    bin = main_bin(results)
    if bin.smearing:
        rows = bin.smearing.scales
        panels = 3 if {"quark", "gluon"} <= set(rows[0].fixed.classes) else 1
        caption = "nSD under the angular smearing of Eq. 6, at a fixed SoftDrop point."
        yield Plot("smeared", "Smearing", caption, partial(_smeared, bin, rows), panels)
        caption = "The fit against the smearing, at a fixed point and with the point chosen again."
        yield Plot("smearing", "Smearing", caption, partial(_smearing_trends, rows), 2)
    if found := bin.imbalance:
        caption = "Both taggers on samples mixed to a known fraction; the band is the 68% interval."
        caption += "" if found.heavy_flavour else " These jets include no c or b jets."
        yield Plot("imbalance", "Imbalance", caption, partial(_imbalance, found.fractions), 2)
    if bin.themes and bin.mixture:
        caption = "Sums of K Poissons. A third may fit better, but is no new kind of jet."
        yield Plot(
            "themes",
            "The number of themes",
            caption,
            partial(_themes, bin, bin.mixture, bin.themes.fits),
            2,
        )
