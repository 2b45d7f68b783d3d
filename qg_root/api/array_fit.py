"""The calibrated tagger, fitted to jets in arrays. Nothing here needs ROOT."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qg_root import native
from qg_root.inputs.arrays import JetArrays
from qg_root.jobs.bin_results import describe_bins
from qg_root.jobs.config_file import validate
from qg_root.jobs.fitting import fit_bins
from qg_root.jobs.job import Setting
from qg_root.jobs.make_model import describe_bin, recipe_of
from qg_root.jobs.provenance import new_results
from qg_root.jobs.run_results import add_tagger_results
from qg_root.jobs.training import Trained
from qg_root.outputs.model_file import Model
from qg_root.outputs.results import Results
from qg_root.processors.executor import this_thread
from qg_root.processors.histograms import bin_jets, summarise
from qg_root.processors.records import Records
from qg_root.schema.config import Config
from qg_root.schema.errors import UserError
from qg_root.schema.model import Layout, ModelDocument, ModelSample, Region
from qg_root.schema.reading import JetColumns, ParticleColumns, Reading
from qg_root.schema.results import SampleResult

KEYS = ("softdrop", "scan", "bins", "fit", "constituents", "smearing", "seed", "engine")
#: What `add_tags` takes a frame to hold, unless it is told otherwise.
LAYOUT = Layout(
    link="single",
    constituents=(
        ParticleColumns(**{k: f"part_{k}" for k in ("pt", "eta", "phi", "mass", "charge")}),
    ),
    jets=JetColumns(pt="jet_pt", eta="jet_eta", mass="jet_mass"),
    unit=1,
    jet_unit=1,
    min_jet_pt=0,
)


class Fitted(NamedTuple):
    model: Model
    results: Results


@dataclass(frozen=True)
class _Held:
    arrays: Mapping[str, NDArray[Any]]

    def load(self, *names: str) -> list[NDArray[Any]]:
        return [self.arrays[name] for name in names]


@dataclass(frozen=True)
class _HeldRecords(Records):
    held: _Held

    @property
    def stored(self) -> Sequence[_Held]:
        return [self.held]


def _samples(arrays: JetArrays, sample: Any) -> tuple[list[str], NDArray[np.integer]]:
    if sample is None:
        return ["all"], np.zeros(1, int)
    if not isinstance(sample, Mapping):
        raise UserError("give as sample a mapping from each name to a mask of its jets")
    masks = np.array(
        [arrays.for_jets(f"sample '{k}'", x, by_event=True) != 0 for k, x in sample.items()]
    )
    if not len(masks) or (masks.sum(0) > 1).any():
        raise UserError("sample needs at least one mask, and no jet may be in two of them")
    return list(map(str, sample)), np.where(masks.any(0), masks.argmax(0), -1)


def fit_tagger(
    pt: Any,
    eta: Any,
    phi: Any,
    mass: Any = None,
    *,
    jet_pt: Any,
    jet_eta: Any,
    jet_mass: Any,
    radius: float,
    charge: Any = None,
    weight: Any = None,
    sample: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Fitted:
    """Fit the calibrated tagger to jets in memory, as `qg-root run` does to those in files.

    The arrays are those of `Model.tag`. All jets are fitted, unless `fit.test_fraction` is set.

    Args:
        pt: The constituents' transverse momenta in GeV, times any PUPPI weights.
        eta: Their pseudorapidities.
        phi: Their azimuths.
        mass: Their masses; by default 0.
        jet_pt: The jets' own pT in GeV.
        jet_eta: Their pseudorapidities.
        jet_mass: Their masses.
        radius: Their radius.
        charge: The constituents' charges, with which the tagger is a little better.
        weight: One for each jet, or for each list of jets.
        sample: For several samples: each name with a mask, of jets or of lists of jets.
        **settings: Keys of a config: `bins`, `fit`, `softdrop`, `scan`, `constituents`,
            `smearing`, `seed` or `engine`.

    Returns:
        The model, and results that print its gluon fractions and any doubts about them.

    Examples:
        >>> import uproot
        >>> with uproot.open("jets.root") as file:
        ...     jets = file["tree"].arrays()
        >>> model, results = fit_tagger(
        ...     jets.part_pt, jets.part_eta, jets.part_phi, jets.part_mass, radius=0.4,
        ...     jet_pt=jets.jet_pt, jet_eta=jets.jet_eta, jet_mass=jets.jet_mass,
        ... )
        >>> round(results["samples"][0]["gluon_fraction"]["value"], 1)
        0.5
    """
    if unknown := settings.keys() - set(KEYS):
        raise UserError(
            f"fit_tagger takes no {min(unknown)}; of a config it takes {', '.join(KEYS)}"
        )
    arrays = JetArrays.of(pt, eta, phi, mass, charge)
    jets, _ = arrays.describe(jet_pt, jet_eta, jet_mass)
    names, jets["sample"] = _samples(arrays, sample)
    jets["status"][(jets["sample"] < 0) | (jets["pt"] == 0)] = native.core.STATUSES.index(
        "not_selected"
    )
    jets["weight"] = 1 if weight is None else arrays.for_jets("weight", weight, by_event=True)
    if not np.isfinite(jets["weight"]).all():
        raise UserError("a weight is NaN or infinite; mend it, or drop its jet")
    # As for a file without event numbers, the content tells jets apart in any order.
    jets["event_key"] = native.core.mix(jets["pt"].view(np.uint32), jets["abs_y"].view(np.uint32))

    own = {"input": {"samples": dict.fromkeys(names, "arrays"), "radius": radius}, "output": "."}
    fit = {"test_fraction": 0} | dict(settings.get("fit") or {})
    config = validate(Config, settings | own | {"fit": fit}, "fit_tagger")
    if config.fit.model:
        raise UserError("fit_tagger takes no fit.model; `qg-root run` fits a model's fractions")
    job = Setting(config, this_thread(), radius, radius)
    recipe = job.recipe(job.points, features=True)
    counts, features = arrays.analyse(recipe, jets)
    held = _Held({"jets": jets, "counts": counts, "features": features, "extras": features[:, :0]})
    records = _HeldRecords((), {}, recipe, {}, 0, {}, held)
    binning = bin_jets(records, config.bins, len(names), job.workers)
    for name in np.compress(binning.jets.sum(0) == 0, names):
        raise UserError(
            f"sample '{name}' has no jet with constituents in any bin; check its arrays"
        )
    summary = summarise(records, binning, job.split, job.workers, labels=False)
    fitted = fit_bins(job, records, summary)

    bins, regions = [describe_bin(fit) for fit in fitted.fits], (Region(sample=-(len(names) > 1)),)
    content = ModelDocument(
        format=native.core.MODEL_FORMAT,
        jet_radius=radius,
        reading=Reading(),
        layout=LAYOUT,
        recipe=recipe_of(job, recipe, regions, bins),
        test_fraction=config.fit.test_fraction,
        samples=[ModelSample(name=name, selection=config.selection, files=[]) for name in names],
        bins=bins,
    )
    model, results = Model(content), new_results("fit_tagger", "", radius, describe_bins(fitted))
    results.samples, results.notes = [SampleResult(name=name) for name in names], job.notes
    results.model = model.digest
    add_tagger_results(results, Trained(model, records, summary, fitted.calibration, results.bins))
    return Fitted(model, Results(results))
