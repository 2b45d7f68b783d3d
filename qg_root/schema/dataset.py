"""The keys of a config that say which jets make each sample, and how they are weighted."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from qg_root.schema.reading import Reading
from qg_root.schema.section import Name, Positive, Range, Section, Text, Texts, Whole

INHERIT = "inherit"
#: The sources of uncertainty that fits and scale factors name themselves.
OWN_SOURCES = (
    *("stat", "generator", "detector", "beyond_ensemble", "overlap", "class_shapes", "unmatched"),
    *("sample_differences", "outliers", "smoothness", "known_fractions", "model", "method"),
    *("stat_data", "stat_simulation", "sample_dependence", "heavy_flavour", "fractions", "total"),
)


def _free_names(named: dict[str, Any]) -> dict[str, Any]:
    for name in named:
        if name in OWN_SOURCES or name.startswith("fraction_"):
            raise ValueError(f"'{name}' is the name of one of qg_root's own sources; rename it")
    return named


class Selection(Section):
    pt: Range | None = None
    """A range of the jets' pT in GeV, as `[low, high]`."""
    abs_eta: Range | None = None
    """A range of their |η|."""
    abs_y: Range | None = None
    """A range of their |y|."""
    jets: Text | None = None
    """An expression with a value for each jet, such as `Jet_jetId >= 2`."""
    events: Text | None = None
    """An expression with one value for an event, such as a trigger."""
    leading: Annotated[Whole, Field(ge=1, le=1000)] | None = None
    """Of the jets that pass the keys above, keeps so many of the highest pT."""
    dijet: Literal["forward", "central"] | None = None
    """`forward` or `central`. Of the two leading jets that pass, keeps that of the larger or the
    smaller |η|."""

    @model_validator(mode="after")
    def _two_to_compare(self) -> Self:
        if self.dijet and self.leading == 1:
            raise ValueError("dijet compares the two leading jets; remove leading")
        return self

    @property
    def expressions(self) -> tuple[str, ...]:
        return tuple(text for text in (self.jets, self.events) if text)


class UpAndDown(Section):
    up: Text
    """An expression."""
    down: Text
    """Another, for the opposite direction."""


class Variation(Section):
    pt: UpAndDown | None = None
    """The jets' varied pT, such as `Jet_pt * 1.03`. All other expressions then see it in place of
    the stored pT."""
    weight_factor: UpAndDown | None = None
    """A factor on the weight, such as `puWeightUp / puWeight`."""

    @model_validator(mode="after")
    def _varies_something(self) -> Self:
        if not (self.pt or self.weight_factor):
            raise ValueError("give pt or weight_factor, each with up and down")
        return self


Variations = Annotated[dict[Name, Variation], Field(max_length=100), AfterValidator(_free_names)]


class Group(Section):
    """Files that share a weight and a cross section."""

    files: Texts = ()
    """As `input.files`."""
    selection: Selection = Selection()
    """Cuts on these files, after those of the top-level `selection`."""
    weight: Text | None = INHERIT
    """An expression that replaces `input.weight` for these files, or `null` for none."""
    cross_section_pb: Positive | None = None
    """The files' cross section in pb. Their weights are scaled to sum to it."""
    sum_weights: Positive | None = None
    """The summed generator weights before any skim. By default they come from NanoAOD's `Runs`
    tree, or else from the stored events."""
    subtract: bool = False
    """True for a group that is a background to be subtracted."""
    variations: Variations = {}
    """Variations of these files alone, by name."""

    @model_validator(mode="before")
    @classmethod
    def _files_alone(cls, value: Any) -> Any:
        return value if isinstance(value, dict | cls) else {"files": value}

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.sum_weights and not self.cross_section_pb:
            raise ValueError("sum_weights divides cross_section_pb; give that too")
        if not self.files and (self.cross_section_pb or not getattr(self, "groups", None)):
            raise ValueError("files is missing; add it")
        return self


class Sample(Group):
    groups: Annotated[dict[Text, Group], Field(max_length=1000)] = {}
    """More files by name, each group with a weight or a cross section of its own."""
    luminosity_ifb: Positive | None = None
    """The data's integrated luminosity in 1/fb, which multiplies the cross sections."""

    @model_validator(mode="after")
    def _something_is_added(self) -> Self:
        if self.subtract or not (self.files or any(not g.subtract for g in self.groups.values())):
            raise ValueError("subtract belongs to a group, beside the files it is subtracted from")
        return self


class Input(Reading):
    files: Texts = ()
    """Paths, globs, URLs that ROOT opens, and `.txt` or `.list` files with one of those a line.
    Also `embedded://pythia` and `energyflow://pythia/0`."""
    samples: Annotated[dict[Text, Sample], Field(max_length=20)] = {}
    """In place of `files`: up to 20 samples by name. Each is its files, or a section."""
    weight: Text | None = "auto"
    """An expression with a value for each event or jet, or `null` for none. `auto` looks for a
    usual name, such as `genWeight`."""
    variations: Variations = {}
    """Systematic variations of all these files, by name."""
    skip_bad_files: bool = False
    """Goes on without a file that cannot be read, and lists it in the results."""
    skip_bad_jets: bool = False
    """Marks a jet with invalid momenta, and goes on."""

    @model_validator(mode="after")
    def _files_or_samples(self) -> Self:
        if bool(self.files) == bool(self.samples):
            raise ValueError("give either files or samples")
        if "pooled" in self.samples:
            raise ValueError("'pooled' stands for all samples together; rename that sample")
        return self

    @property
    def named_samples(self) -> dict[str, Sample]:
        return self.samples or {"all": Sample(files=self.files)}


class Simulation(Input):
    """The keys of `input` that say how to read a file hold here too, unless they are set again."""

    alternatives: Annotated[
        dict[Name, Input], Field(max_length=10), AfterValidator(_free_names)
    ] = {}
    """Other simulations of the same samples, by name. Each gives an uncertainty."""
