"""`fit.model`: an earlier model's likelihood ratio, with the gluon fractions of this job's jets."""

from qg_root.jobs.job import Job
from qg_root.jobs.tagger_fit import known_fractions, training_jets, varied_jets
from qg_root.models.binning import Bin
from qg_root.models.calibrated.fit import Calibration
from qg_root.models.calibrated.frozen import refit_taggers
from qg_root.models.calibrated.prior import load_ensemble
from qg_root.outputs.model_file import Model
from qg_root.processors.histograms import Summary
from qg_root.processors.records import Records
from qg_root.schema.config import Config
from qg_root.schema.errors import UserError


def _check(job: Job, model: Model, path: str) -> None:
    config, recipe = job.config, model.content.recipe
    if not model.is_calibrated:
        raise UserError("has no calibrated tagger, which fit.model needs; fit one first", path)
    if job.jet_radius != model.content.jet_radius:
        raise UserError(
            f"was made for radius {model.content.jet_radius:g}, but these jets have "
            f"{job.jet_radius:g}; give as fit.model a model of their radius",
            path=path,
        )
    pt, abs_y = (
        sorted({x for bin in model_bins(model) for x in getattr(bin, k)}) for k in ("pt", "abs_y")
    )
    cuts = config.constituents.min_pt, config.constituents.charged_only
    agrees = {
        "bins": config.bins.pt in ("auto", tuple(pt))
        and config.bins.abs_y in ("auto", tuple(abs_y)),
        "softdrop": set(model.points) == {config.softdrop},
        "constituents": cuts == (recipe.min_constituent_pt, recipe.charged_only),
        "smearing": config.smearing == recipe.smearing,
    }
    for key, same in agrees.items():
        if not same and getattr(config, key) != Config.model_fields[key].default:
            raise UserError(f"has {key} of its own, which fit.model keeps; remove that key", path)


def model_bins(model: Model) -> list[Bin]:
    return [Bin(bin.pt, bin.abs_y) for bin in model.content.bins]


def refit(job: Job, model: Model) -> tuple[Records, Summary, Calibration]:
    _check(job, model, job.config.fit.model or "")
    own = {"engine": job.config.engine, "skip_bad_jets": job.config.input.skip_bad_jets}
    work = own | {"points": tuple(dict.fromkeys(model.points)), "features": True}
    recipe, bins = model.content.recipe.for_constituents.model_copy(update=work), model_bins(model)
    records, summary = job.measure(recipe, bins)
    taggers = [
        bin.lund or f"the model has no tagger here: {bin.problem}" for bin in model.content.bins
    ]
    if not any(
        bin.lund and jets.any()
        for bin, jets in zip(model.content.bins, summary.binning.jets, strict=True)
    ):
        raise UserError(
            "has no tagger for the pT and |y| of these jets; fit one to them",
            job.config.fit.model or "",
        )
    job.note(f"qg_llr, the bins and the SoftDrop points are those of the model {model.digest}.")
    if recipe.smearing:
        job.note(f"Constituents are smeared by {recipe.smearing:g} σ₀, as in that model's run.")
    calibration = refit_taggers(
        taggers,
        training_jets(summary.subsample, job.jet_radius),
        summary.binning.weights.sum_w[..., 0],
        load_ensemble("all").tuning,
        known_fractions(job.config.fit.known_fractions, job.samples, bins),
        varied_jets(job, records, summary.binning, everything=True),
    )
    return records, summary, calibration
