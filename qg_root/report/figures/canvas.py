"""The look that all figures share, and how one is drawn and saved."""

import base64
import io
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import matplotlib.style
import mplhep
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from qg_root.report.labels import bin_name, rapidity_name
from qg_root.schema.config import Figures, SoftDrop
from qg_root.schema.mixture import StoredHistogram
from qg_root.schema.results import BinResult
from qg_root.schema.section import NO_LIMIT

T = TypeVar("T")

# A palette that readers with colour-vision deficiency can tell apart (arXiv:2107.02270).
QUARK, GLUON, FIT, DATA = "#3f90da", "#bd1f01", "#832db6", "black"
SERIES = ("#3f90da", "#e76300", "#832db6", "#717581", "#a96b59", "#b9ac70", "#92dadd", "#bd1f01")
CLASSES = (("quark", QUARK), ("gluon", GLUON))

NSD = r"$n_\mathrm{SD}$"
PI_G, LAMBDA_Q, LAMBDA_G = SYMBOLS = r"$\pi_g$", r"$\lambda_q$", r"$\lambda_g$"
PANEL = (4.9, 3.9)  # inches
MARGINS = (0.85, 0.15, 0.62, 0.35)  # left, right, bottom, top
MOST_PANELS = 12

#: An experiment's style sets the fonts and the ticks. These sizes then suit a panel of a report.
SIZES = {
    "font.size": 12,
    "axes.labelsize": 13,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.linewidth": 1,
    "legend.fontsize": 10,
    "lines.markersize": 4,
    "lines.linewidth": 1.5,
    "patch.linewidth": 1,
    "savefig.bbox": "standard",
    "figure.autolayout": False,
    **{f"{axis}tick.labelsize": 11 for axis in "xy"},
    **{f"{axis}tick.major.size": 6 for axis in "xy"},
    **{f"{axis}tick.minor.size": 3 for axis in "xy"},
}
PLAIN = {
    "font.sans-serif": ["TeX Gyre Heros", "DejaVu Sans"],
    "mathtext.fontset": "stixsans",
    **{f"{axis}tick.minor.visible": False for axis in "xy"},
}
STYLES = {
    "ROOT": [mplhep.style.ROOT, SIZES, PLAIN],
    "ALICE": [mplhep.style.ALICE, SIZES],
    "ATLAS": [mplhep.style.ATLAS, SIZES],
    "CMS": [mplhep.style.CMS, SIZES],
    "LHCb": [mplhep.style.LHCb2, SIZES],
}
_STYLING = threading.Lock()  # a style holds for the whole process, where other jobs may draw too


@dataclass(frozen=True)
class Plot:
    name: str
    chapter: str
    caption: str
    draw: Callable[[list[Axes]], None]
    panels: int = 1
    per_row: int = 3
    panel: tuple[float, float] = PANEL
    gap: float = 1.0  # inches between panels, for the labels

    @property
    def signed(self) -> bool:
        """Whether its panels have room for an experiment's name."""
        return self.panel == PANEL

    @property
    def columns(self) -> int:
        return min(self.panels, self.per_row)


def pages(
    name: str,
    chapter: str,
    caption: str,
    draw: Callable[[list[T], list[Axes]], None],
    items: Sequence[T],
    per_row: int = 3,
) -> Iterator[Plot]:
    """A panel for each item, in as many figures as it takes."""
    for page, first in enumerate(range(0, len(items), MOST_PANELS), 1):
        shown = list(items[first : first + MOST_PANELS])
        own = name + f"_{page}" * (page > 1)
        yield Plot(own, chapter, caption, partial(draw, shown), len(shown), per_row)


def _sign(axes: Axes, look: Figures) -> None:
    """The experiment's name and the config's label, in the panel's upper left corner."""
    name = "" if look.style == "ROOT" else look.style
    # mplhep's own label would draw the whole figure again for each panel.
    place: dict[str, Any] = {
        "xycoords": "axes fraction",
        "textcoords": "offset points",
        "va": "top",
    }
    if name:
        slant = "italic" if name == "ATLAS" else "normal"
        axes.annotate(name, (0, 1), (9, -8), weight="bold", style=slant, size=13, **place)
    if look.label:
        axes.annotate(
            literal(look.label), (0, 1), (9, -23 if name else -8), style="italic", size=10, **place
        )


def render(plot: Plot, look: Figures) -> tuple[bytes, str]:
    """As a PDF, and as a PNG in base64."""
    rows = -(-plot.panels // plot.columns)
    width, height = plot.panel[0] * plot.columns, plot.panel[1] * rows
    left, right, bottom, top = MARGINS
    # Fixed margins, since a layout engine would draw everything twice.
    grid = {
        "left": left / width,
        "right": 1 - right / width,
        "bottom": bottom / height,
        "top": 1 - top / height,
        "wspace": plot.gap / (plot.panel[0] - plot.gap),
        "hspace": plot.gap / (plot.panel[1] - plot.gap),
    }
    with _STYLING, matplotlib.style.context(STYLES[look.style]):
        figure = Figure((width, height))
        cells = figure.add_gridspec(rows, plot.columns, **grid)
        panels = [figure.add_subplot(cells[i]) for i in range(plot.panels)]
        plot.draw(panels)
        for axes in panels if plot.signed else ():
            _sign(axes, look)
        pdf, image = io.BytesIO(), io.BytesIO()
        figure.savefig(pdf, format="pdf")
        figure.savefig(image, format="png", dpi=110, pil_kwargs={"compress_level": 3})
    return pdf.getvalue(), base64.b64encode(image.getvalue()).decode()


def literal(text: str) -> str:
    """A user's text, kept from being read as mathtext."""
    return text.replace("$", r"\$")


def label(text: str, unit: str | None = None) -> str:
    """An axis's label from the config. What is between dollars is mathematics, if it is sound."""
    text += f" [{unit}]" * bool(unit)
    try:
        MathTextParser("path").parse(text) if "$" in text else None
    except (ValueError, RecursionError):
        return literal(text)
    return text


def with_ratio(axes: Axes, xlabel: str, ylabel: str) -> Axes:
    """Give the lowest quarter of a panel to a ratio."""
    cell = axes.get_subplotspec()
    assert cell
    rows = cell.subgridspec(2, 1, height_ratios=(3, 1), hspace=0)
    axes.set_subplotspec(rows[0])
    axes.set_xticks([])
    axes.locator_params("y", nbins=5, prune="lower")
    ratio = axes.figure.add_subplot(rows[1])
    ratio.set(xlabel=xlabel, ylim=(0.55, 1.45), yticks=[0.75, 1, 1.25])
    ratio.set_ylabel(ylabel, size=10, loc="center")
    ratio.axhline(1, color="grey", lw=0.8)
    return ratio


def with_ends(edges: NDArray[np.float64]) -> NDArray[np.float64]:
    """With room for one more cell below them all, and one above."""
    step = np.ptp(edges) / max(edges.size - 1, 1) or 1
    return np.concatenate([[edges[0] - step], edges, [edges[-1] + step]])


def floats(values: Any) -> NDArray[np.float64]:
    """None becomes NaN, which is not drawn."""
    return np.array(values, float)


def title(bin: BinResult, point: SoftDrop | None = None) -> str:
    cut = rf", $z_\mathrm{{cut}}$ = {point.z_cut:g}, $\beta$ = {point.beta:g}" if point else ""
    return bin_name(bin) + cut


def steps(axes: Axes, values: ArrayLike, **style: Any) -> None:
    """A density in nSD = 0, 1, 2…"""
    heights = floats(values)
    axes.stairs(heights, np.arange(heights.size + 1) - 0.5, linewidth=1.5, **style)


def nsd_data(axes: Axes, histogram: StoredHistogram, label: str, color: str = DATA) -> None:
    """Points with errors, and axes to suit them."""
    sum_w, sum_w2 = histogram.sum_w, histogram.sum_w2
    total = sum_w.sum() or 1
    n, share = np.arange(sum_w.size), sum_w / total
    axes.errorbar(n, share, np.sqrt(sum_w2) / abs(total), fmt="o", color=color, label=label)
    nsd_axes(axes, share)


def nsd_axes(axes: Axes, density: ArrayLike, ylabel: str = "Share of jets") -> None:
    last = int(np.searchsorted(np.cumsum(floats(density)), 0.9995)) + 1
    axes.set(xlabel=NSD, ylabel=ylabel, xlim=(-0.5, last + 0.5))
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def headroom(axes: Axes, factor: float = 1.15, **legend: Any) -> None:
    axes.set_ylim(0, factor * axes.dataLim.ymax if axes.dataLim.ymax > 0 else 1)
    axes.legend(**{"loc": "upper right"} | legend)


def pt_points(bins: Sequence[BinResult]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The bins' centres on a logarithmic axis, and their reach to either side."""
    low, high = floats([bin.pt for bin in bins]).T
    high = np.where(high >= NO_LIMIT, 2 * np.maximum(low, 50), high)
    low = np.maximum(low, high / 10)
    centre = np.sqrt(low * high)
    return centre, np.array([centre - low, high - centre])


def pt_axis(axes: Axes) -> None:
    axes.set(xscale="log", xlabel=r"Jet $p_\mathrm{T}$ [GeV]")
    low, high = axes.get_xlim()
    ticks = [m * 10**e for e in range(5) for m in (1, 2, 3, 5) if low <= m * 10**e <= high]
    if len(ticks) < 2:
        ticks = [
            t for t in MaxNLocator(5, steps=[1, 2, 5]).tick_values(low, high) if low < t < high
        ]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_xticks([], minor=True)


def by_rapidity(bins: Sequence[BinResult]) -> dict[str, list[BinResult]]:
    """The rows of bins, under a label that is empty if there is one row."""
    rows: dict[str, list[BinResult]] = {}
    for bin in bins:
        rows.setdefault(rapidity_name(bin.abs_y), []).append(bin)
    return rows if len(rows) > 1 else {"": list(bins)}
