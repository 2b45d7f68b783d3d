"""Scale factors, and the data against the simulation before and after its shape weights."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from qg_root.models.histogram import Floats
from qg_root.report.figures import canvas
from qg_root.report.figures.canvas import CLASSES, DATA, SERIES, Plot, floats, literal
from qg_root.schema.factors import FactorBin, SampleComparison, ScaleFactors
from qg_root.schema.results import BinResult, ResultsDocument

CHAPTER = "Scale factors"

Measured = list[tuple[BinResult, FactorBin]]


def _points(axes: Axes, row: Measured, name: str, second: bool) -> None:
    centre, reach = canvas.pt_points([bin for bin, _ in row])
    for flavour, colour in CLASSES:
        own = [
            f
            for _, bin in row
            for f in bin.factors
            if (f.working_point, f.flavour) == (name, flavour)
        ]
        value, error = floats([(f.value, f.error) for f in own]).T
        if second:
            style = {"color": colour, "mfc": "white", "alpha": 0.6}
            axes.errorbar(centre * (1 + reach[1] / centre / 4), value, error, fmt="s", **style)  # type: ignore[arg-type]
        else:
            axes.errorbar(
                centre, value, error, reach, "o", color=colour, label=f"{flavour.title()} jets"
            )


def _factors(shown: list[tuple[str, str, Measured, Measured]], panels: list[Axes]) -> None:
    for (name, row_name, row, label_free), axes in zip(shown, panels, strict=True):
        axes.axhline(1, color="grey", lw=0.8)
        _points(axes, row, name, second=False)
        if label_free:
            _points(axes, label_free, name, second=True)
            axes.plot([], [], "s", color="grey", mfc="white", label="Label-free fractions")
        low, high = axes.get_ylim()
        axes.set(ylabel="Scale factor", ylim=(max(low, 0), high + 0.45 * (high - low)))
        axes.set_title(", ".join(filter(None, [f"Cut '{literal(name)}'", row_name])))
        canvas.pt_axis(axes)
        axes.legend(loc="upper right")


def _compared(axes: Axes, inner: Floats, own: SampleComparison, label: str) -> None:
    ratio = canvas.with_ratio(axes, label, "Data / sim.")
    edges = canvas.with_ends(inner)
    centres = (edges[1:] + edges[:-1]) / 2
    axes.errorbar(centres, own.data, own.data_error, fmt=".", color=DATA, label="Data")
    error = np.hypot(own.data_error, own.simulation_error)
    for name, shares, colour in (
        ("Before", own.before, SERIES[1]),
        ("After", own.after, SERIES[0]),
    ):
        axes.stairs(shares, edges, color=colour, lw=1.5, label=name)
        expected = np.where(shares > own.simulation_error, shares, np.nan)
        ratio.errorbar(centres, own.data / expected, error / expected, fmt=".", color=colour)
    axes.set(ylabel="Share of jets", xlim=edges[[0, -1]])
    ratio.set_xlim(axes.get_xlim())
    canvas.headroom(axes, 1.45)


def _comparisons(
    shown: list[tuple[BinResult, FactorBin, SampleComparison]], panels: list[Axes], label: str
) -> None:
    for (bin, found, own), axes in zip(shown, panels, strict=True):
        _compared(axes, floats(found.edges), own, label)
        axes.set_title(f"{literal(own.name)}, {canvas.title(bin)}")


def _weights(shown: Measured, panels: list[Axes], label: str) -> None:
    for (bin, found), axes in zip(shown, panels, strict=True):
        for own, (flavour, colour) in zip(found.shapes, CLASSES, strict=True):
            edges = canvas.with_ends(own.edges)
            axes.stairs(
                own.values, edges, baseline=None, color=colour, label=f"{flavour.title()} jets"
            )
            band = {"baseline": own.values - own.error, "fill": True, "alpha": 0.2}
            axes.stairs(own.values + own.error, edges, color=colour, **band)  # type: ignore[arg-type]
        axes.axhline(1, color="grey", lw=0.8)
        axes.set(xlabel=label, ylabel="Shape weight", title=canvas.title(bin))
        canvas.headroom(axes, 1.3)


def _by_rapidity(results: ResultsDocument, found: ScaleFactors | None) -> dict[str, Measured]:
    known = {
        id(bin): own for bin, own in zip(results.bins, found.bins if found else (), strict=False)
    }
    rows = canvas.by_rapidity(results.bins)
    return {
        name: [(bin, own) for bin in row if (own := known.get(id(bin))) and own.factors]
        for name, row in rows.items()
    }


def plots(results: ResultsDocument, found: ScaleFactors) -> Iterator[Plot]:
    rows, second = (_by_rapidity(results, own) for own in (found, results.label_free_scale_factors))
    shown = [
        (name, key, row, second[key])
        for key, row in rows.items()
        if row
        for name in found.working_points
    ]
    caption = "The efficiency in data over that in simulation, with its total uncertainty."
    yield from canvas.pages("scale_factors", CHAPTER, caption, _factors, shown, per_row=2)

    measured, label = [pair for row in rows.values() for pair in row], canvas.label(found.label)
    caption = (
        "Data against simulation, before and after the shape weights. The simulation has the "
        "data's kinematics, and the first and the last cell hold all jets beyond them. Two samples "
        "agree afterwards by construction; only a third one tests the weights."
    )
    samples = [(bin, own, sample) for bin, own in measured for sample in own.samples]
    per_row = 3 if len(results.samples) % 3 == 0 else 2
    yield from canvas.pages(
        "before_and_after", CHAPTER, caption, partial(_comparisons, label=label), samples, per_row
    )
    caption = "The shape weights, with their total uncertainty. The outer cells have no end."
    yield from canvas.pages(
        "shape_weights", CHAPTER, caption, partial(_weights, label=label), measured
    )
