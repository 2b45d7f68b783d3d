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
    abs_eta: Range | None = None
    abs_y: Range | None = None
    jets: Text | None = None
    events: Text | None = None
    leading: Annotated[Whole, Field(ge=1, le=1000)] | None = None
    dijet: Literal["forward", "central"] | None = None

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
    down: Text


class Variation(Section):
    pt: UpAndDown | None = None
    weight_factor: UpAndDown | None = None

    @model_validator(mode="after")
    def _varies_something(self) -> Self:
        if not (self.pt or self.weight_factor):
            raise ValueError("give pt or weight_factor, each with up and down")
        return self


Variations = Annotated[dict[Name, Variation], Field(max_length=100), AfterValidator(_free_names)]


class Group(Section):
    """Files that share a weight and a cross section."""

    files: Texts = ()
    selection: Selection = Selection()
    weight: Text | None = INHERIT
    cross_section_pb: Positive | None = None
    sum_weights: Positive | None = None
    subtract: bool = False
    variations: Variations = {}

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
    luminosity_ifb: Positive | None = None

    @model_validator(mode="after")
    def _something_is_added(self) -> Self:
        if self.subtract or not (self.files or any(not g.subtract for g in self.groups.values())):
            raise ValueError("subtract belongs to a group, beside the files it is subtracted from")
        return self


class Input(Reading):
    files: Texts = ()
    samples: Annotated[dict[Text, Sample], Field(max_length=20)] = {}
    weight: Text | None = "auto"
    variations: Variations = {}
    skip_bad_files: bool = False
    skip_bad_jets: bool = False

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
