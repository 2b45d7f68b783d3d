"""What the parts of a model and of results have in common, and how they become JSON."""

import json
import math
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Annotated, Any, TypeVar

import numpy as np
import pydantic_core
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


def _stored_fields(record: BaseModel) -> dict[str, Any]:
    return {
        name: item
        for name, field in type(record).model_fields.items()
        if ((item := getattr(record, name)) is not None or _SHOWN in field.metadata)
        and not field.exclude
    }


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
        return plain(_stored_fields(value))
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return value


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(plain(value), indent=indent, allow_nan=False)


def json_pieces(value: Any, depth: int, margin: bytes = b"\n") -> Iterator[bytes]:
    """Indented JSON, a piece for each part at `depth`, so that it is never whole in memory.

    >>> json.loads(b"".join(json_pieces({"a": np.eye(2), "b": [], "c": "é"}, depth=2)))
    {'a': [[1.0, 0.0], [0.0, 1.0]], 'b': [], 'c': 'é'}
    """
    value = _stored_fields(value) if isinstance(value, BaseModel) else value
    if not (depth and isinstance(value, dict | list | np.ndarray) and len(value)):
        text = pydantic_core.to_json(plain(value), indent=1, ensure_ascii=True)
        yield text.replace(b"\n", margin)
        return
    named = isinstance(value, dict)
    for place, item in enumerate(value):
        key = json.dumps(item).encode() + b": " if named else b""
        yield (b"," if place else b"{" if named else b"[") + margin + b" " + key
        yield from json_pieces(value[item] if named else item, depth - 1, margin + b" ")
    yield margin + (b"}" if named else b"]")
