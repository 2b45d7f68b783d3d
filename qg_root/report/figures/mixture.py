"""The Poisson mixture against the data and the truth: the paper's Figs. 2, 4 and 8."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from qg_root.models.histogram import Floats
from qg_root.report.figures import canvas
from qg_root.report.figures.canvas import CLASSES, FIT, SERIES, Plot, floats, steps
from qg_root.report.labels import main_bin, valid_mixtures
from qg_root.schema.mixture import Mixture
from qg_root.schema.results import BinResult, ResultsDocument
from qg_root.schema.validation import Performance, PoissonValidation

CHAPTER = "The Poisson mixture"


Fitted = list[tuple[BinResult, Mixture]]


def _themes(mixture: Mixture) -> list[tuple[Floats, float, str]]:
    """Of quarks and gluons: the density, its weight and a label."""
    return [
        (mixture.quark_theme, 1 - mixture.pi_g, f"{canvas.LAMBDA_Q} = {mixture.lambda_q:.2f}"),
        (mixture.gluon_theme, mixture.pi_g, f"{canvas.LAMBDA_G} = {mixture.lambda_g:.2f}"),
    ]


def _fits(bins: Fitted, panels: list[Axes]) -> None:
    for (bin, mixture), axes in zip(bins, panels, strict=True):
        canvas.nsd_data(axes, mixture.histogram, label="Data")
        label = f"Mixture, KL = {mixture.goodness.kl:.4f}" if mixture.valid else "No fit"
        total = np.sum([share * theme for theme, share, _ in _themes(mixture)], axis=0)
        steps(axes, total, color=FIT, label=label)
        if mixture.valid:
            for (theme, share, rate), (_, colour) in zip(_themes(mixture), CLASSES, strict=True):
                steps(axes, share * theme, color=colour, ls="--", label=f"Theme with {rate}")
            boundary = np.count_nonzero(mixture.p_quark >= 0.5) - 0.5
            axes.axvline(boundary, color="grey", ls=":", label="P(quark) = 0.5")
        axes.set_title(canvas.title(bin, bin.softdrop))
        canvas.headroom(axes, 1.35)


def _truth(bin: BinResult, mixture: Mixture, truth: PoissonValidation, panels: list[Axes]) -> None:
    (axes,) = panels
    for (theme, _, rate), (name, colour) in zip(_themes(mixture), CLASSES, strict=True):
        true = truth.classes[name]
        label = f"True {name}s, mean {true.mean:.2f}"
        steps(axes, true.density, color=colour, fill=True, alpha=0.3, label=label)
        n = np.arange(true.density.size)
        poisson = np.exp(-true.mean) * np.cumprod(np.append(1, true.mean / n[1:]))
        steps(axes, poisson, color=colour, ls=":", label="Poisson of that mean")
        steps(axes, theme, color=colour, label=f"Fitted theme, {rate}")
    canvas.nsd_axes(axes, mixture.gluon_theme)
    axes.set_title(canvas.title(bin, bin.softdrop))
    canvas.headroom(axes, 1.3)


def _curves(bin: BinResult) -> dict[tuple[str, str], Performance]:
    """By label and colour."""
    curves = {}
    if bin.mixture and bin.mixture.valid and bin.poisson_validation:
        curves["Poisson mixture", FIT] = bin.poisson_validation.mle
    if bin.lund and bin.validation and bin.validation.auc is not None:
        curves["Calibrated tagger", SERIES[1]] = bin.validation
    return curves


def _performance(bin: BinResult, panels: list[Axes]) -> None:
    roc, accuracy = panels
    for (name, colour), curve in _curves(bin).items():
        rejected = 1 - floats(curve.gluon_efficiency)
        label = f"{name}, AUC = {curve.auc:.3f}"
        roc.plot(floats(curve.quark_efficiency), rejected, color=colour, label=label)
        accuracy.step(
            floats(curve.thresholds),
            floats(curve.accuracies),
            where="post",
            color=colour,
            label=name,
        )
    roc.plot([0, 1], [1, 0], color="grey", ls=":")
    roc.set(xlabel="Quark efficiency", ylabel="Gluon rejection", xlim=(0, 1), ylim=(0, 1.02))
    roc.set_title(canvas.title(bin))
    roc.legend(loc="lower left")
    accuracy.axvline(0.5, color="grey", ls=":")
    accuracy.set(xlabel="Threshold on P(quark)", ylabel="Accuracy", xlim=(0, 1))
    accuracy.legend(loc="lower center")


def _trends(bins: Fitted, panels: list[Axes]) -> None:
    rates, weights, cuts = panels
    rows = canvas.by_rapidity([bin for bin, _ in bins])
    for (row_name, row), marker in zip(rows.items(), cycle("os^v")):
        centre, reach = canvas.pt_points(row)
        fits = floats(
            [(bin.mixture.values, bin.mixture.errors.values) for bin in row if bin.mixture]
        )
        styles = zip(
            (weights, rates, rates), (FIT, canvas.QUARK, canvas.GLUON), canvas.SYMBOLS, strict=True
        )
        for (values, errors), (axes, colour, symbol) in zip(fits.T, styles, strict=True):
            label = f"{symbol} {row_name}"
            axes.errorbar(centre, values, errors, reach, marker, color=colour, label=label)
        z_cuts = [bin.softdrop.z_cut for bin in row]
        cuts.errorbar(centre, z_cuts, None, reach, marker, color=canvas.DATA)
        for bin, x, y in zip(row, centre, z_cuts, strict=True):
            beta = f"{bin.softdrop.beta:g}"
            cuts.annotate(beta, (x, y), (0, 5), textcoords="offset points", ha="center", size=9)
    for axes, label in zip(
        panels, ("Rate", "Weight", r"$z_\mathrm{cut}$, with $\beta$"), strict=True
    ):
        axes.set_ylabel(label)
        canvas.pt_axis(axes)
    cuts.set_ylim(0, 1.2 * cuts.dataLim.ymax or 1)
    canvas.headroom(rates, 1.35, ncols=2)
    canvas.headroom(weights, 1.35)


def plots(results: ResultsDocument) -> Iterator[Plot]:
    bins = valid_mixtures(results) or [(bin, bin.mixture) for bin in results.bins if bin.mixture]
    if not bins:  # with a frozen model
        return
    fullest = np.argsort([bin.jets for bin, _ in bins])[-canvas.MOST_PANELS :]
    shown = [bins[index] for index in sorted(fullest)]
    caption = (
        "nSD of the fitted jets against a sum of two Poissons, which the paper calls themes. They "
        "are not the true quark and gluon distributions, since quark jets are wider than a Poisson."
    )
    yield Plot("fit", CHAPTER, caption, partial(_fits, shown), len(shown))
    bin = main_bin(results)
    if bin.mixture and bin.mixture.valid and (truth := bin.poisson_validation):
        caption = "The fitted themes against the true classes of the test jets."
        yield Plot("themes_and_truth", CHAPTER, caption, partial(_truth, bin, bin.mixture, truth))
    if _curves(bin):
        caption = "The ROC curve, and accuracy against the threshold, on test jets."
        yield Plot("performance", CHAPTER, caption, partial(_performance, bin), 2)
    if len(valid := valid_mixtures(results)) > 1:
        caption = "The mixture across bins. Rates compare only between bins at one SoftDrop point."
        yield Plot("mixture_trends", CHAPTER, caption, partial(_trends, valid), 3)
