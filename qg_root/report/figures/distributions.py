"""The pure quark and gluon distributions, in every bin."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from qg_root.report.figures import canvas
from qg_root.report.figures.canvas import CLASSES, DATA, Plot
from qg_root.schema.results import BinResult, Distribution, ResultsDocument

CAPTION = (
    "Pure quark and gluon distributions, found without labels. The errors include those of the "
    "gluon fractions. Below is their ratio to the labelled jets or, without labels, to each other."
)


def _draw(shown: list[tuple[str, BinResult, Distribution]], panels: list[Axes]) -> None:
    for (key, bin, own), axes in zip(shown, panels, strict=True):
        label = canvas.label(own.label or key, own.unit)
        ratio = canvas.with_ratio(axes, label, "Fit / true" if own.true_quark else "Quark share")
        centres, widths = (own.edges[1:] + own.edges[:-1]) / 2, np.diff(own.edges)
        pairs = (own.quark, own.true_quark), (own.gluon, own.true_gluon)
        for (shares, true), (name, colour) in zip(pairs, CLASSES, strict=True):
            values, errors = shares.share / widths, shares.error / widths
            axes.errorbar(
                centres, values, errors, fmt=".", color=colour, label=f"{name.title()} jets"
            )
            if true:
                axes.stairs(true.share / widths, own.edges, color=colour)
                known = np.where(true.share > 3 * true.error, true.share, np.nan)
                ratio.errorbar(
                    centres, shares.share / known, shares.error / known, fmt=".", color=colour
                )
        if own.true_quark:
            axes.plot([], [], color=DATA, label="Truth labels")
        else:
            quark, gluon = own.quark, own.gluon
            total = np.where(
                quark.share + gluon.share > quark.error + gluon.error,
                quark.share + gluon.share,
                np.nan,
            )
            error = np.hypot(gluon.share * quark.error, quark.share * gluon.error) / total**2
            ratio.errorbar(centres, quark.share / total, error, fmt=".", color=DATA)
            ratio.set(ylim=(0, 1), yticks=[0, 0.5], ylabel="q / (q + g)")
        per = canvas.label("Density", own.unit and f"1/{own.unit}")
        axes.set(ylabel=per, title=canvas.title(bin), xlim=own.edges[[0, -1]])
        ratio.set_xlim(axes.get_xlim())
        canvas.headroom(axes, 1.4)


def plots(results: ResultsDocument) -> Iterator[Plot]:
    shown = [
        (key, bin, own)
        for key, by_bin in results.distributions.items()
        for bin, own in zip(results.bins, by_bin, strict=True)
        if own
    ]
    yield from canvas.pages("distributions", "The tagger", CAPTION, _draw, shown)
