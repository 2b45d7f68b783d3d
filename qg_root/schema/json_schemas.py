"""Writes the JSON Schemas that ship in json/: `python -m qg_root.schema.json_schemas`."""

import json
from pathlib import Path

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from qg_root.schema.config import Config
from qg_root.schema.model import ModelDocument
from qg_root.schema.results import ResultsDocument

FOLDER = Path(__file__).with_name("json")
CONFIG_SCHEMA = FOLDER / "config.json"
SCHEMAS: dict[str, type[BaseModel]] = {
    "config": Config,
    "model": ModelDocument,
    "results": ResultsDocument,
}

#: What else a section may be, by the validator that turns that into one.
_SECTIONS = {
    "_empty_section": [],
    "_files_alone": ["string", "array"],
    "_kind_alone": ["string"],
    "_expression_alone": ["string"],
}


class _WithShorthands(GenerateJsonSchema):
    """Admits what the config's validators turn into its types, lest editors mark it as wrong."""

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        found = super().function_before_schema(schema)
        name = getattr(schema["function"]["function"], "__name__", "")
        if name in _SECTIONS:
            return found | {"type": [*_SECTIONS[name], "object", "null"]}
        other = {
            "listed": found.get("items"),
            "_text": {"type": "number"},
            "_open_ended": {"type": "array", "items": {"type": ["number", "string", "null"]}},
        }.get(name)
        return {"anyOf": [found, other]} if other else found


def json_schema(name: str) -> str:
    found = SCHEMAS[name].model_json_schema(schema_generator=_WithShorthands)
    head = {"$schema": GenerateJsonSchema.schema_dialect}
    return json.dumps(head | found, indent=1, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    for name in SCHEMAS:
        (FOLDER / f"{name}.json").write_text(json_schema(name), "utf-8")
