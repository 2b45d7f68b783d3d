"""The kinds of value that a config holds, with the shorthands that each takes."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

T = TypeVar("T")

MAX_BINS = 200


def listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _text(value: Any) -> Any:
    """YAML reads a folder called 2024, or the weight 1, as a number."""
    return str(value) if type(value) in (int, float) or isinstance(value, Path) else value


def _no_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false")
    return value


def ascending(values: tuple[float, ...]) -> tuple[float, ...]:
    if list(values) != sorted(set(values)):
        raise ValueError("the values must ascend")
    return values


def _open_ended(value: Any) -> Any:
    """`[500, .inf]` and `[500, null]` both mean no upper limit."""
    if isinstance(value, list) and len(value) > 1 and value[-1] in (None, float("inf"), "inf"):
        return [*value[:-1], NO_LIMIT]
    return value


NO_LIMIT = 1e300
Number = Annotated[float, BeforeValidator(_no_bool)]
Whole = Annotated[int, BeforeValidator(_no_bool)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
ZCut = Annotated[Number, Field(ge=0, le=0.5)]
Beta = Annotated[Number, Field(ge=-10, le=10)]
Text = Annotated[str, BeforeValidator(_text), Field(min_length=1)]
Listed = Annotated[tuple[T, ...], BeforeValidator(listed)]
Texts = Listed[Text]
#: It becomes part of the names of histograms and of correctionlib's keys.
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=60)]
Range = Annotated[
    tuple[NonNegative, NonNegative], BeforeValidator(_open_ended), AfterValidator(ascending)
]
Edges = Annotated[
    tuple[NonNegative, ...],
    BeforeValidator(_open_ended),
    Field(min_length=2, max_length=MAX_BINS + 1),
    AfterValidator(ascending),
]


def _auto_or(value: Any) -> str:
    return "(word)" if isinstance(value, str) else "(value)"


AutoOr = Annotated[
    Annotated[Literal["auto"], Tag("(word)")] | Annotated[T, Tag("(value)")],
    Discriminator(_auto_or),
]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_section(cls, value: Any) -> Any:
        """A heading whose keys are all commented out."""
        return {} if value is None else value
