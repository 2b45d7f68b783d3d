"""The simulations of `calibrate`, each as a config, and checks that they suit the data."""

from qg_root.jobs.job import Job
from qg_root.schema.config import Config
from qg_root.schema.dataset import Input, Selection
from qg_root.schema.errors import UserError
from qg_root.schema.reading import Reading

NOMINAL = "nominal"
_KINEMATIC = ("pt", "abs_eta", "abs_y", "leading", "dijet")
_HANDED_DOWN = (*Reading.model_fields, "skip_bad_files", "skip_bad_jets")


def _inheriting(own: Input, parent: Input, keys: tuple[str, ...], title: str) -> Input:
    """With the parent's way of reading files, and these keys of its samples' selections."""
    if own.samples.keys() != parent.samples.keys():
        raise UserError(
            f"{title}.samples pair up with input.samples by name; give exactly these: "
            + ", ".join(parent.samples)
        )
    samples = {}
    for name, sample in parent.samples.items():
        stated = own.samples[name].selection
        cuts = {
            key: getattr(sample.selection, key)
            for key in keys
            if key not in stated.model_fields_set
        }
        samples[name] = own.samples[name].model_copy(
            update={"selection": stated.model_copy(update=cuts)}
        )
    reading = {key: getattr(parent, key) for key in _HANDED_DOWN if key not in own.model_fields_set}
    return own.model_copy(update=reading | {"samples": samples})


def simulations(config: Config) -> dict[str, Config]:
    """The NOMINAL one, and then the alternatives. Each is the config with another `input`."""
    if len(config.input.samples) < 2:
        raise UserError(
            "calibrate needs two samples of different gluon fractions under input.samples, such "
            "as dijet and Z+jet, or the forward and the central jet of dijet events"
        )
    if not config.simulation:
        raise UserError("calibrate needs the same samples simulated; add simulation.samples")
    nominal = _inheriting(config.simulation, config.input, _KINEMATIC, "simulation")
    found = {NOMINAL: nominal}
    for name, own in config.simulation.alternatives.items():
        if name in (NOMINAL, *config.input.variations, *nominal.variations):
            raise UserError(f"simulation.alternatives: the name '{name}' is taken; choose another")
        found[name] = _inheriting(
            own, nominal, tuple(Selection.model_fields), f"simulation.alternatives.{name}"
        )
    return {name: config.model_copy(update={"input": own}) for name, own in found.items()}


def check_simulation(job: Job, data: Job, *, charges: bool) -> None:
    """`charges`: whether the tagger uses which constituents are charged."""
    for source in job.sources:
        path, option = source.file.path, source.option
        if not option.columns.jets.flavour:
            raise UserError(
                "is simulation but has no truth labels, such as Jet_partonFlavour; name their "
                "column as jets.flavour in simulation.columns",
                path=path,
            )
        if charges and not option.knows_charge:
            raise UserError(
                "does not tell which constituents are charged, as the data do, so the tagger would "
                "not be the same; set fit.features: no_charge",
                path=path,
            )
    theirs, ours = (own.sources[0].option.jets for own in (job, data))
    if job.jet_radius != data.jet_radius or (job.extras and theirs != ours):
        raise UserError(
            "has other jets than the data, by their radius or their collection; set input.jets, or "
            "give simulation of the same jets",
            path=job.sources[0].file.path,
        )
