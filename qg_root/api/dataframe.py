"""nSD, tags and friends in your own RDataFrame, from PyROOT."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any

from qg_root.inputs import layouts
from qg_root.inputs.paths import Files, expand
from qg_root.jobs.config_file import validate
from qg_root.native import load_pyroot
from qg_root.outputs.model_file import Model
from qg_root.processors.executor import open_workers
from qg_root.processors.sources import native_layout, open_sources
from qg_root.processors.survey import Needs
from qg_root.schema.config import Executor, SoftDrop
from qg_root.schema.errors import UserError
from qg_root.schema.reading import Reading
from qg_root.schema.record import to_json


@contextmanager
def _library() -> Iterator[Any]:
    root = load_pyroot()
    try:
        yield root
    except root.qg.Error as error:
        raise UserError(str(error.text), str(error.path)) from None


def _layout(frame: Any, reading: Reading, like: Files | None) -> tuple[Any, float | None]:
    """A `qg::Layout`, and the jets' radius if it is known."""
    root = load_pyroot()
    if like is not None:
        needs = dict.fromkeys(expand(like)[:1], Needs(reading))
        with open_workers(1, Executor()) as workers:
            (source,), _ = open_sources(needs, workers, None)
        layout, radius = source.layout, source.radius
    else:
        # Looking at the data would start the user's event loop, so only names can decide.
        schema = {str(name): str(kind) for name, kind in root.qg.readable_columns(frame)}
        options = layouts.with_puppi(layouts.candidates(schema, reading), reading.puppi)
        if options[0].columns.jets.pt:
            options = [o for o in options if o.columns.link == options[0].columns.link]
        tied = [o for o in layouts.rivals(schema, reading) if o.rank == options[0].rank]
        if len(options) > 1 or tied:
            choice = "puppi=True or False, or " if options[-1].puppi else ""
            raise UserError(
                f"names do not tell which constituents make these jets; pass {choice}"
                "like='one of the files', to settle it from the data"
            )
        units = reading.units or "GeV"
        layout = native_layout(options[0], (units, reading.jet_units or units), reading)
        radius = options[0].radius
    return root.qg.Layout.from_json(to_json(layout)), radius


def add_nsd(
    frame: Any,
    name: str = "qg_nSD",
    *,
    z_cut: float = 0.007,
    beta: float = -1,
    theta_cut: float = 0,
    like: Files | None = None,
    **reading: Any,
) -> Any:
    """The data frame with nSD as a new column.

    Args:
        frame: An RDataFrame, or any node of one.
        name: Of the new column.
        z_cut: A splitting counts if z > z_cut (ΔR/R0)^β.
        beta: That β.
        theta_cut: The count stops at the first splitting below this angle.
        like: One of the frame's files, whose data settle what `reading` leaves open.
        **reading: Keys of a config's `input`, such as `jets`, `radius`, `puppi` or `columns`.

    Examples:
        >>> import ROOT
        >>> frame = add_nsd(ROOT.RDataFrame("tree", "jets.root"), radius=0.4)
        >>> round(frame.Mean("qg_nSD").GetValue())
        4
    """
    settings = validate(Reading, reading, "add_nsd")
    point = validate(SoftDrop, {"z_cut": z_cut, "beta": beta, "theta_cut": theta_cut}, "add_nsd")
    with _library() as root:
        node = root.RDF.AsRNode(frame)
        layout, found = _layout(node, settings, like)
        if not (radius := settings.radius or found):
            raise UserError("names do not tell the jet radius; pass radius=")
        softdrop = root.qg.SoftDrop()
        softdrop.z_cut, softdrop.beta, softdrop.theta_cut = point.z_cut, point.beta, point.theta_cut
        return root.qg.define_nsd(node, layout, softdrop, radius, name)


def add_tags(
    frame: Any,
    model: Model | str | PathLike[str],
    *,
    sample: str = "",
    all_jets: bool = False,
    trusted: bool = False,
    like: Files | None = None,
    **reading: Any,
) -> Any:
    """The data frame with qg_nSD, qg_pQuark, qg_llr, qg_status and a friend's other columns.

    Args:
        frame: An RDataFrame, or any node of one. By default it is read as the model's files were.
        model: A model, its model.json, or the output folder that holds one.
        sample: The model's sample whose gluon fraction applies, or "pooled". A model of several
            samples needs it, unless their selections tell them apart.
        all_jets: Leaves out the model's selection, and so needs none of its columns.
        trusted: Lets the model's selection run any C++, and not only compute on columns.
        like: One of the frame's files, whose data settle how to read it.
        **reading: Keys of a config's `input`, as for `add_nsd`.

    Examples:
        >>> import ROOT
        >>> frame = add_tags(ROOT.RDataFrame("tree", "jets.root"), "out/jets")
        >>> round(frame.Mean("qg_pQuark").GetValue(), 1)
        0.5
    """
    model = model if isinstance(model, Model) else Model.load(model)
    with _library() as root:
        node, native = root.RDF.AsRNode(frame), root.qg.Model.from_json(model.text)
        native = native.trusted() if trusted else native
        native = native.for_all_jets() if all_jets else native
        layout = native.layout()
        if like is not None or reading:
            settings = validate(Reading, reading, "add_tags")
            layout, found = _layout(node, settings, like)
            if (
                radius := settings.radius or found or model.content.jet_radius
            ) != model.content.jet_radius:
                raise UserError(
                    f"these jets have radius {radius:g}, but the model was made for "
                    f"{model.content.jet_radius:g}; fit a model to jets of that radius"
                )
        return root.qg.define_tags(node, native, layout, sample)


def open_with_friends(files: Files, friends: str | PathLike[str]) -> Any:
    """An RDataFrame of the files and their tags.

    Args:
        files: Paths, globs, lists or URLs. Each must have a friend.
        friends: The output folder of the job that tagged them.

    Examples:
        >>> open_with_friends("jets.root", "out/jets").Filter("qg_status == 0").Count().GetValue()
        2000
    """
    from qg_root.outputs.friends import locate

    paths, folder = locate(files, friends)
    with _library() as root:
        return root.qg.open_with_friends(paths, folder)
