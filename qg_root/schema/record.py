"""What the parts of a model and of results have in common, and how they become JSON."""

import json
import math
from dataclasses import fields, is_dataclass
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainValidator, WithJsonSchema

T = TypeVar("T")

_SHOWN = object()

#: JSON has null for a number that is not finite. It is read as NaN.
Real = Annotated[
    float,
    BeforeValidator(lambda value: math.nan if value is None else value),
    WithJsonSchema({"type": ["number", "null"]}),
]
Array = Annotated[
    NDArray[np.float64],
    PlainValidator(lambda value: np.asarray(value, float)),
    WithJsonSchema({"type": "array", "items": {"type": ["number", "null", "array"]}}),
]
#: Stored as null if it is None. Any other field that is None is left out.
OrNull = Annotated[T | None, _SHOWN]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


def plain(value: Any) -> Any:
    """Records, settings, data classes and arrays as strict JSON's types.

    >>> plain({"a": (1, np.array([0.5, np.inf]))})
    {'a': [1, [0.5, None]]}
    """
    if isinstance(value, np.ndarray | np.generic):
        finite = value.dtype.kind != "f" or np.isfinite(value).all()
        return value.tolist() if finite else plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, BaseModel):
        return {
            name: plain(item)
            for name, field in type(value).model_fields.items()
            if ((item := getattr(value, name)) is not None or _SHOWN in field.metadata)
            and not field.exclude
        }
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return value


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(plain(value), indent=indent, allow_nan=False)
