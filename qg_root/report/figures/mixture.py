"""The Poisson mixture against the data and the truth: the paper's Figs. 2, 4 and 8."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from qg_root.report.figures import canvas
from qg_root.report.figures.canvas import CLASSES, FIT, SERIES, Plot, floats, steps
from qg_root.report.labels import Section, jets_in, main_bin, valid_mixtures

CHAPTER = "The Poisson mixture"


def _fits(bins: list[Section], panels: list[Axes]) -> None:
    for bin, axes in zip(bins, panels, strict=True):
        mixture = bin["mixture"]
        canvas.nsd_data(axes, mixture["histogram"], label="Data")
        shares = {"quark": 1 - mixture["pi_g"], "gluon": mixture["pi_g"]}
        themes = {name: share * floats(mixture[f"{name}_theme"]) for name, share in shares.items()}
        label = f"Mixture, KL = {mixture['goodness']['kl']:.4f}"
        steps(axes, sum(themes.values()), color=FIT, label=label if mixture["valid"] else "No fit")
        if mixture["valid"]:
            for name, colour in CLASSES:
                rate = rf"$\lambda_{name[0]}$ = {mixture[f'lambda_{name[0]}']:.2f}"
                steps(axes, themes[name], color=colour, ls="--", label=f"Theme with {rate}")
            boundary = np.count_nonzero(floats(mixture["p_quark"]) >= 0.5) - 0.5
            axes.axvline(boundary, color="grey", ls=":", label="P(quark) = 0.5")
        axes.set_title(canvas.title(bin, bin["softdrop"]))
        canvas.headroom(axes, 1.35)


def _truth(bin: Section, panels: list[Axes]) -> None:
    (axes,), mixture = panels, bin["mixture"]
    for name, colour in CLASSES:
        true = bin["poisson_validation"]["classes"][name]
        label = f"True {name}s, mean {true['mean']:.2f}"
        steps(axes, true["density"], color=colour, fill=True, alpha=0.3, label=label)
        n = np.arange(len(true["density"]))
        poisson = np.exp(-true["mean"]) * np.cumprod(np.append(1, true["mean"] / n[1:]))
        steps(axes, poisson, color=colour, ls=":", label="Poisson of that mean")
        rate = rf"$\lambda_{name[0]}$ = {mixture[f'lambda_{name[0]}']:.2f}"
        steps(axes, mixture[f"{name}_theme"], color=colour, label=f"Fitted theme, {rate}")
    canvas.nsd_axes(axes, floats(mixture["gluon_theme"]))
    axes.set_title(canvas.title(bin, bin["softdrop"]))
    canvas.headroom(axes, 1.3)


def _curves(bin: Section) -> dict[tuple[str, str], Section]:
    """By label and colour."""
    curves = {}
    if bin["mixture"]["valid"] and bin.get("poisson_validation"):
        curves["Poisson mixture", FIT] = bin["poisson_validation"]["mle"]
    if bin.get("lund") and "auc" in (bin.get("validation") or {}):
        curves["Calibrated tagger", SERIES[1]] = bin["validation"]
    return curves


def _performance(bin: Section, panels: list[Axes]) -> None:
    roc, accuracy = panels
    for (name, colour), curve in _curves(bin).items():
        rejected = 1 - floats(curve["gluon_efficiency"])
        label = f"{name}, AUC = {curve['auc']:.3f}"
        roc.plot(curve["quark_efficiency"], rejected, color=colour, label=label)
        accuracy.step(
            curve["thresholds"], curve["accuracies"], where="post", color=colour, label=name
        )
    roc.plot([0, 1], [1, 0], color="grey", ls=":")
    roc.set(xlabel="Quark efficiency", ylabel="Gluon rejection", xlim=(0, 1), ylim=(0, 1.02))
    roc.set_title(canvas.title(bin))
    roc.legend(loc="lower left")
    accuracy.axvline(0.5, color="grey", ls=":")
    accuracy.set(xlabel="Threshold on P(quark)", ylabel="Accuracy", xlim=(0, 1))
    accuracy.legend(loc="lower center")


def _trends(bins: list[Section], panels: list[Axes]) -> None:
    rates, weights, cuts = panels
    for (row_name, row), marker in zip(canvas.by_rapidity(bins).items(), cycle("os^v")):
        centre, reach = canvas.pt_points(row)
        for key, axes, colour in (
            ("lambda_q", rates, canvas.QUARK),
            ("lambda_g", rates, canvas.GLUON),
            ("pi_g", weights, FIT),
        ):
            values = [bin["mixture"][key] for bin in row]
            errors = [bin["mixture"]["errors"][key] for bin in row]
            label = canvas.SYMBOLS[key] + row_name
            axes.errorbar(centre, values, errors, reach, marker, color=colour, label=label)
        z_cuts = [bin["softdrop"]["z_cut"] for bin in row]
        cuts.errorbar(centre, z_cuts, None, reach, marker, color=canvas.DATA)
        for bin, x, y in zip(row, centre, z_cuts, strict=True):
            beta = f"{bin['softdrop']['beta']:g}"
            cuts.annotate(beta, (x, y), (0, 5), textcoords="offset points", ha="center", size=9)
    for axes, label in zip(
        panels, ("Rate", "Weight", r"$z_\mathrm{cut}$, with $\beta$"), strict=True
    ):
        axes.set_ylabel(label)
        canvas.pt_axis(axes)
    cuts.set_ylim(0, 1.2 * cuts.dataLim.ymax or 1)
    canvas.headroom(rates, 1.35, ncols=2)
    canvas.headroom(weights, 1.35)


def plots(results: Section) -> Iterator[Plot]:
    fullest = sorted(valid_mixtures(results) or results["bins"], key=jets_in)[-canvas.MOST_PANELS :]
    shown = [bin for bin in results["bins"] if any(bin is other for other in fullest)]
    caption = (
        "nSD of the training jets against the mixture of two Poissons. The themes are not the true "
        "classes: quark jets alone are wider than a Poisson."
    )
    yield Plot("fit", CHAPTER, caption, partial(_fits, shown), len(shown))
    bin = main_bin(results)
    if bin["mixture"]["valid"] and bin.get("poisson_validation"):
        caption = "The fitted themes against the true classes of the test jets."
        yield Plot("themes_and_truth", CHAPTER, caption, partial(_truth, bin))
    if _curves(bin):
        caption = "The ROC curve, and accuracy against the threshold, on test jets."
        yield Plot("performance", CHAPTER, caption, partial(_performance, bin), 2)
    if len(valid := valid_mixtures(results)) > 1:
        caption = "The mixture across bins. Rates compare only between bins at one SoftDrop point."
        yield Plot("mixture_trends", CHAPTER, caption, partial(_trends, valid), 3)
