"""Posteriors: the paper's Figs. 7 to 9, and two runs side by side."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from qg_root.models.histogram import Floats
from qg_root.report.figures import canvas
from qg_root.report.figures.canvas import DATA, FIT, SERIES, SYMBOLS, Plot, floats, literal, steps
from qg_root.report.labels import main_bin
from qg_root.schema.mixture import PosteriorSummary
from qg_root.schema.results import BinResult, ResultsDocument
from qg_root.schema.studies import ComparedFit
from qg_root.schema.tagger import Parameters

CHAPTER = "The posterior"


def _corner(draws: dict[str, PosteriorSummary], mle: Parameters | None, panels: list[Axes]) -> None:
    import corner  # it may take most of a second, so only the process that draws this pays

    together = np.concatenate([floats(posterior.draws) for posterior in draws.values()])
    figure, handles = panels[0].figure, []
    for (name, posterior), colour in zip(draws.items(), SERIES, strict=False):
        corner.corner(
            floats(posterior.draws),
            fig=figure,
            bins=20 * len(draws),
            range=np.array([together.min(0), together.max(0)]).T,
            labels=list(SYMBOLS),
            truths=mle.values if mle else None,
            truth_color=canvas.GLUON,
            color=colour,
            levels=(0.68, 0.95),
            smooth=1,
            max_n_ticks=3,
            plot_datapoints=False,
            plot_density=False,
            labelpad=0.05,
            quiet=True,
        )
        handles.append(Line2D([], [], color=colour, label=literal(name)))
    if mle:
        handles.append(Line2D([], [], color=canvas.GLUON, label="MLE"))
    for axes in panels[::4]:  # the diagonal, which corner scales to the last posterior alone
        axes.set_ylim(0, 1.1 * axes.dataLim.ymax)
    figure.legend(handles=handles, loc="upper right")
    for axes in panels:
        axes.get_gridspec().update(left=0.2, bottom=0.2, wspace=0.05, hspace=0.05, top=0.97)  # type: ignore[union-attr]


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
