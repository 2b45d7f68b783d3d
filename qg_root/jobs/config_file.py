"""Reads a config file, and names the place of each mistake in it."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from qg_root.inputs.paths import absolute
from qg_root.schema.config import Config
from qg_root.schema.dataset import Group, Input
from qg_root.schema.errors import UserError, suggest
from qg_root.schema.section import Section

T = TypeVar("T", bound=Section)
F = TypeVar("F", Input, Group)

ConfigSource = Config | Mapping[str, Any] | str | os.PathLike[str]

MAX_BYTES = 4_000_000


def load_config(source: ConfigSource) -> Config:
    """A config with absolute paths, from a file or from the same keys in a mapping.

    Relative paths start at the file's folder or, for a mapping, at the working folder.
    """
    if isinstance(source, Config):
        return anchored(source, Path.cwd())
    if isinstance(source, Mapping):
        return anchored(validate(Config, source, "config"), Path.cwd())
    path = Path(source).expanduser()
    return anchored(validate(Config, _parse(path), str(path)), path.absolute().parent)


def _anchored_files(section: F, folder: Path) -> F:
    """With those of its samples, groups and alternatives."""
    found: dict[str, Any] = {"files": tuple(absolute(name, folder) for name in section.files)}
    for key in {"samples", "groups", "alternatives"} & type(section).model_fields.keys():
        found[key] = {k: _anchored_files(own, folder) for k, own in getattr(section, key).items()}
    return section.model_copy(update=found)


def anchored(config: Config, folder: Path) -> Config:
    if "://" in config.output:
        raise UserError(f"output: {config.output} is a URL; give a folder on a mounted disk")
    model = config.fit.model and absolute(config.fit.model, folder, pattern=False)
    return config.model_copy(
        update={
            "input": _anchored_files(config.input, folder),
            "simulation": config.simulation and _anchored_files(config.simulation, folder),
            "fit": config.fit.model_copy(update={"model": model}),
            "output": absolute(config.output, folder, pattern=False),
        }
    )


def _parse(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(
                "is too large for a config. Give a YAML file, which `qg-root init` "
                "prints; many inputs go in a .txt list",
                path=path,
            )
        return YAML().load(path.read_bytes())
    except OSError as error:
        raise UserError(
            f"{error.strerror}. Give a config file; `qg-root init FILE` prints one", path=path
        ) from None
    except MarkedYAMLError as error:
        problem = str(error.problem).partition(" with value")[0]
        remedy = (
            "keep one of the two"
            if isinstance(error, DuplicateKeyError)
            else "use plain spaces, and put quotes around text that holds * : # ! & or brackets"
        )
        raise UserError(
            f"{path}, line {error.problem_mark.line + 1}: {problem}; {remedy}"
        ) from None
    except (YAMLError, ValueError, RecursionError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"is not YAML text ({cause}); save it as UTF-8", path=path) from None


def validate(schema: type[T], document: Any, name: str) -> T:
    """Check settings that come from `name`, and explain what is wrong with them."""
    if not isinstance(document, Mapping):
        raise UserError("holds no keys; it needs at least input.files and output", path=name)
    try:
        return schema.model_validate(document)
    except ValidationError as error:
        # An item that fails also makes its list count as too short.
        errors = [e for e in error.errors() if e["type"] != "too_short"] or error.errors()
        raise UserError("\n".join(_explain(e, document, name) for e in errors[:10])) from None


def _explain(error: ErrorDetails, document: Any, name: str) -> str:
    keys = [key for key in error["loc"] if not str(key).startswith("(")]
    named = [key for key in keys if isinstance(key, str)]
    line = _line(document, keys)
    place = f"{name}, line {line}" if line else name
    if error["type"] == "extra_forbidden":
        problem = "there is no such key." + _hint(named)
    elif error["type"] == "missing":
        problem = "is missing; add it"
    elif error["type"] == "value_error":
        problem = error["msg"].removeprefix("Value error, ")
    else:
        wanted = error["msg"].replace("Input should be", "should be")
        if error["type"] == "model_type":
            wanted = "should be a section of keys"
        elif "(word)" in error["loc"]:
            wanted += " or explicit values"
        given = error["input"]
        problem = wanted if isinstance(given, dict | list) else f"{wanted}, not {given!r:.80}"
    return f"{place}: {'.'.join(named)}: {problem}"


def _line(node: Any, keys: list[int | str]) -> int | None:
    """The line of the deepest of `keys` that the document has."""
    line = None
    for key in keys:
        marks = getattr(getattr(node, "lc", None), "data", None) or {}
        if key in marks:
            line, node = marks[key][0] + 1, node[key]
    return line


def _sections(section: type[Section] = Section) -> Iterator[list[str]]:
    for child in section.__subclasses__():
        yield from _sections(child)
        yield list(child.model_fields)


def _hint(keys: list[str]) -> str:
    known = {key for section in _sections() for key in section}
    if keys[-1] in known:
        return " It belongs in another section; check its indentation against docs/keys.md."
    return suggest(keys[-1], known) or " See docs/keys.md."
