"""Posteriors: the paper's Figs. 7 to 9, and two runs side by side."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy.ndimage import gaussian_filter

from qg_root.models.histogram import Floats
from qg_root.report.figures import canvas
from qg_root.report.figures.canvas import DATA, FIT, SERIES, SYMBOLS, Plot, floats, literal, steps
from qg_root.report.labels import main_bin
from qg_root.schema.mixture import PosteriorSummary
from qg_root.schema.results import BinResult, ResultsDocument
from qg_root.schema.studies import ComparedFit
from qg_root.schema.tagger import Parameters

CHAPTER = "The posterior"


def _contours(axes: Axes, draws: Floats, limits: Floats, bins: int, colour: str) -> None:
    """Around 68% and 95% of the draws of two parameters."""
    counts, edges = np.histogramdd(draws, bins, limits.tolist())
    counts = gaussian_filter(counts, 1)
    falling = np.sort(counts, None)[::-1]
    levels = falling[falling.cumsum().searchsorted(np.array([0.68, 0.95]) * falling.sum())]
    x, y = ((own[1:] + own[:-1]) / 2 for own in edges)
    axes.contour(x, y, counts.T, np.unique(levels), colors=colour)


def _corner(draws: dict[str, PosteriorSummary], mle: Parameters | None, panels: list[Axes]) -> None:
    """Drawn here since the `corner` package takes a second and 100 MB to import."""
    chains = [floats(posterior.draws) for posterior in draws.values()]
    limits, bins = np.quantile(np.concatenate(chains), [0, 1], axis=0).T, 20 * len(chains)
    for (row, column), axes in zip(np.ndindex(3, 3), panels, strict=True):
        if column > row:
            axes.set_axis_off()
            continue
        for chain, colour in zip(chains, SERIES, strict=False):
            if column == row:
                axes.stairs(*np.histogram(chain[:, row], bins, tuple(limits[row])), color=colour)
            else:
                _contours(axes, chain[:, [column, row]], limits[[column, row]], bins, colour)
        if mle:
            axes.axvline(mle.values[column], color=canvas.GLUON)
        if mle and column < row:
            axes.axhline(mle.values[row], color=canvas.GLUON)
        left, bottom = column == 0 < row, row == 2
        axes.set(xlim=limits[column], xlabel=SYMBOLS[column] * bottom, ylabel=SYMBOLS[row] * left)
        axes.locator_params(nbins=3, prune="lower")
        axes.tick_params(labelleft=left, labelbottom=bottom, labelrotation=45)
    handles = [
        Line2D([], [], color=colour, label=literal(name))
        for name, colour in zip(draws, SERIES, strict=False)
    ]
    if mle:
        handles.append(Line2D([], [], color=canvas.GLUON, label="MLE"))
    panels[0].figure.legend(handles=handles, loc="upper right")
    for axes in panels:
        axes.get_gridspec().update(left=0.2, bottom=0.22, wspace=0.05, hspace=0.05, top=0.97)  # type: ignore[union-attr]


def _corner_plot(
    name: str, caption: str, draws: dict[str, PosteriorSummary], mle: Parameters | None
) -> Plot:
    draw = partial(_corner, draws, mle)
    return Plot(name, CHAPTER, caption, draw, panels=9, panel=(1.65, 1.6), gap=0.1)


def _band(axes: Axes, middle: Floats, half: Floats, colour: str, label: str) -> None:
    steps(axes, middle + half, baseline=middle - half, fill=True, color=colour, alpha=0.35)
    steps(axes, middle, baseline=None, color=colour, label=label)


def _predictive(bin: BinResult, runs: dict[str, ComparedFit], panels: list[Axes]) -> None:
    density, probability = panels
    for (name, run), colour in zip(runs.items(), (FIT, SERIES[1]), strict=False):
        posterior, prefix = run.posterior, f"{literal(name)}: " if name else ""
        canvas.nsd_data(density, run.mixture.histogram, f"{prefix}Data", colour if name else DATA)
        label = f"{prefix}Posterior predictive"
        _band(density, posterior.predictive, posterior.predictive_spread, colour, label)
        p_quark, spread = posterior.p_quark, posterior.p_quark_spread
        _band(probability, p_quark, spread, colour if name else canvas.QUARK, f"{prefix}Quark")
        if not name:
            _band(probability, 1 - p_quark, spread, canvas.GLUON, "Gluon")
    density.set_title(canvas.title(bin, bin.softdrop))
    canvas.headroom(density, 1.35)
    canvas.nsd_axes(probability, posterior.predictive, "Probability of the theme")
    probability.set_ylim(0, 1.03)
    probability.legend(loc="center right")


def plots(results: ResultsDocument) -> Iterator[Plot]:
    bin = main_bin(results)
    if bin.mixture and (posterior := bin.posterior):
        caption = (
            f"The posterior at {canvas.title(bin)}, with 68% and 95% contours, from "
            f"{posterior.steps} steps (autocorrelation time "
            f"{posterior.autocorrelation_time:.0f}). It is statistical only."
        )
        yield _corner_plot("corner", caption, {"Posterior": posterior}, bin.mixture)
        caption = (
            "The fitted distribution of nSD, and the paper's P(quark) at each nSD. Both are means "
            "over the posterior, and the bands are one standard deviation."
        )
        own = {"": ComparedFit(mixture=bin.mixture, posterior=posterior)}
        yield Plot("predictive", CHAPTER, caption, partial(_predictive, bin, own), 2)


def comparison(results: ResultsDocument) -> Iterator[Plot]:
    names = [run.name for run in results.runs or ()]
    for index, bin in enumerate(results.bins[: canvas.MOST_PANELS]):
        assert bin.comparison
        runs = dict(zip(names, bin.comparison.runs, strict=True))
        posteriors = {name: run.posterior for name, run in runs.items()}
        caption = f"Both posteriors at {canvas.title(bin)}, with 68% and 95% contours."
        yield _corner_plot(f"corner_{index}", caption, posteriors, None)
        caption = "Both runs' data, posterior predictive densities and P(quark)."
        yield Plot(f"predictive_{index}", CHAPTER, caption, partial(_predictive, bin, runs), 2)
