"""Files that appear whole or not at all."""

import json
import math
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from qg_root.errors import UserError


@contextmanager
def writing_to(place: Path) -> Iterator[None]:
    """Explain a full or read-only disk."""
    try:
        yield
    except OSError as error:
        raise UserError(
            f"{place}: cannot be written ({error.strerror or error}); free some disk space, "
            "check the permissions, or choose another place"
        ) from None


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A temporary name beside `path`, which takes its place if the block succeeds."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield partial
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def plain(value: Any) -> Any:
    """Data classes, settings and arrays as strict JSON's types; NaN and infinity become None."""
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "model_dump"):
        return plain(value.model_dump(exclude_none=True))
    return value


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(plain(value), indent=indent, allow_nan=False)


def read_stored(path: Path, kind: str, newest: int) -> dict[str, Any]:
    """A model or results, refused if it is something else or comes from a later release."""
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it is not whole JSON"
        raise UserError(f"{path}: cannot be read ({cause}); give a run's {kind}.json") from None
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise UserError(f"{path}: is not from qg_root; give a run's {kind}.json")
    if document.get("kind") != f"qg_root {kind}":
        raise UserError(f"{path}: holds no {kind}; give a run's {kind}.json")
    if document["format"] > newest:
        raise UserError(
            f"{path}: has format {document['format']}, newer than format {newest} that this "
            "release reads; upgrade qg_root"
        )
    return document
