"""model.json: all that it takes to tag jets. `qg::Model` in C++ reads the same file."""

from typing import Literal

from qg_root.schema.config import SoftDrop
from qg_root.schema.dataset import Selection
from qg_root.schema.reading import Columns, Reading
from qg_root.schema.record import OrNull, Record
from qg_root.schema.section import NO_LIMIT, Section
from qg_root.schema.tagger import CalibratedTagger, PoissonTagger, WorkingPoint


class Layout(Columns):
    """A file's columns, and what its data settled about them; `qg::Layout` in C++."""

    unit: float  # GeV per stored unit, of constituents
    jet_unit: float
    min_jet_pt: float
    keep_partial_jets: bool = False
    closure: tuple[float, float] = (0, NO_LIMIT)  # of a whole jet's summed over its stored pT


class Region(Section):
    """A sample that a file's jets may belong to; -1 stands for all samples together."""

    sample: int
    selection: Selection = Selection()
    group: Selection = Selection()
    weight: str = ""  # an expression; empty for unit weights


class ConstituentRecipe(Section):
    """What is done to each jet's constituents. C++ has the same struct."""

    radius: float  # R0
    points: tuple[SoftDrop, ...] = ()
    features: bool = False
    charges: bool = False
    rounded: bool = False
    engine: str = "auto"
    min_constituent_pt: float = 0
    charged_only: bool = False
    smearing: float = 0
    seed: int = 0
    skip_bad_jets: bool = False


class SelectionRecipe(Section):
    """How each jet gets its sample and its weight. C++ has the same struct."""

    selection: Selection = Selection()
    regions: tuple[Region, ...] = (Region(sample=0),)
    extras: tuple[str, ...] = ()  # expressions to record beside each selected jet
    varied_pt: str = ""
    weight_factor: str = ""
    skip_bad_jets: bool = False


class Recipe(ConstituentRecipe, SelectionRecipe):
    """Both, as a model holds them."""

    @property
    def for_constituents(self) -> ConstituentRecipe:
        return ConstituentRecipe(
            **{key: getattr(self, key) for key in ConstituentRecipe.model_fields}
        )


class ModelSample(Record):
    name: str
    selection: Selection
    files: list[str]  # their identities
    groups: dict[str, Selection] = {}  # by identity, for files whose group selects too


class ModelBin(Record):
    pt: tuple[float, float]
    abs_y: tuple[float, float]
    softdrop: SoftDrop
    problem: OrNull[str]  # why the bin tags nothing
    poisson: OrNull[PoissonTagger]
    lund: OrNull[CalibratedTagger]
    working_points: list[WorkingPoint]


class ModelDocument(Record):
    kind: Literal["qg_root model"] = "qg_root model"
    format: int
    jet_radius: float
    reading: Reading
    layout: Layout
    recipe: Recipe
    test_fraction: float
    samples: list[ModelSample]
    bins: list[ModelBin]
