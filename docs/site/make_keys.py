"""Writes docs/keys.md from the config's schema: `python docs/site/make_keys.py`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic.fields import FieldInfo

from qg_root.schema.config import Config
from qg_root.schema.record import plain
from qg_root.schema.section import Section

PAGE = Path(__file__).parents[1] / "keys.md"
HEAD = """# Every key of a config

<!-- Made from the schema by docs/site/make_keys.py. Edit the descriptions in qg_root/schema/. -->

This page is for looking a key up. [Commands and config](config.md) explains them with examples.
`NAME` stands for a name of your choice.
"""


def _section(kind: Any, step: str = "") -> tuple[type[Section], str] | None:
    """The section that a key's type holds, and `.NAME` if it holds them by name."""
    if isinstance(kind, type) and issubclass(kind, Section):
        return kind, step
    inner = (_section(own, ".NAME" if get_origin(kind) is dict else step) for own in get_args(kind))
    return next(filter(None, inner), None)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = plain(field.default)
    if value is None or value == [] or isinstance(value, dict):
        return ""
    if isinstance(value, list) and len(value) > 6:
        return f"{len(value)} values from {value[0]} to {value[-1]}"
    return "`" + json.dumps(value).strip('"').replace("1e+300", ".inf") + "`"


def _tables() -> Iterator[str]:
    places: dict[type[Section], str] = {Config: ""}
    waiting: list[type[Section]] = [Config]
    while waiting:
        section = waiting.pop(0)
        base = section.__base__
        known = base.model_fields if base in places and issubclass(base, Section) else {}
        yield f"\n## `{places[section]}`\n" if places[section] else "\n## The top level\n"
        if known:
            yield f"It also takes all keys of `{places[base]}`.\n"  # type: ignore[index]
        yield "| Key | Default | Meaning |\n| --- | --- | --- |"
        for key, field in section.model_fields.items():
            if key in known:
                continue
            path = f"{places[section]}.{key}".lstrip(".")
            text = " ".join((field.description or "").split()).replace("|", r"\|")
            if inner := _section(field.annotation):
                if inner[0] in places:
                    text += f" Its keys are those of `{places[inner[0]]}`."
                else:
                    places[inner[0]] = path + inner[1]
                    waiting.append(inner[0])
            yield f"| `{path}` | {_default(field)} | {text} |"


def page() -> str:
    return HEAD + "\n".join(_tables()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
