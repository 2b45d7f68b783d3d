"""The stubs, the JSON Schemas and the docstrings agree with the code."""

import ast
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

import qg_root
from qg_root import native
from qg_root.schema import json_schemas

TOP = Path(__file__).parents[1]


def public(names):
    return {name for name in names if not name.startswith("_")}


def stub_names(node):
    named = (getattr(item, "target", item) for item in node.body)
    return public(getattr(item, "name", getattr(item, "id", "_")) for item in named)


def assert_same_signature(stub, bound):
    """pybind11 puts the signature in the docstring."""
    signature = re.sub(r"\[[^\[\]]*\]", "", bound.__doc__.splitlines()[0])
    assert re.findall(r"(?:\(|, )(\w+): ", signature) == [arg.arg for arg in stub.args.args]


@pytest.mark.parametrize("part", ["core", "io"])
def test_the_stubs_match_the_bindings(part):
    text, module = (TOP / "qg_root" / "native" / f"_{part}.pyi").read_text(), native.load(part)
    stub = ast.parse(text)
    assert not re.search(r"\bAny\b", text)
    assert stub_names(stub) - {"JetTable", "Choices"} == public(dir(module))
    for node in stub.body:
        if isinstance(node, ast.FunctionDef):
            assert_same_signature(node, getattr(module, node.name))
        elif isinstance(node, ast.AnnAssign):
            kind = re.match(r"(?:np\.)?(\w+)", ast.unparse(node.annotation))[1]
            assert kind in [base.__name__ for base in type(getattr(module, node.target.id)).__mro__]
        elif isinstance(node, ast.ClassDef) and hasattr(module, node.name):
            bound = getattr(module, node.name)
            assert stub_names(node) == public(dir(bound))
            for method in (item for item in node.body if isinstance(item, ast.FunctionDef)):
                assert_same_signature(method, getattr(bound, method.name))


def test_mypy_rejects_a_misspelt_field_of_the_results_or_the_library(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import qg_root\n"
        "sample = qg_root.Results.load('out').content.samples[0]\n"
        "print(sample.gluon_fraction, sample.gluon_fractoin)\n"
        "from qg_root import native\n"
        "print(native.io.inspect('a.root', '').entires)\n"
    )
    command = [sys.executable, "-m", "mypy", tmp_path / "mine.py"]
    said = subprocess.run(command, cwd=TOP, capture_output=True, text=True, check=False).stdout
    assert re.findall(r'has no attribute "(\w+)"', said) == ["gluon_fractoin", "entires"]


def shipped(name):
    return json.loads((json_schemas.FOLDER / f"{name}.json").read_text())


@pytest.mark.parametrize("name", json_schemas.SCHEMAS)
def test_the_shipped_schemas_are_current(name):
    assert shipped(name) == json.loads(json_schemas.json_schema(name)), json_schemas.__doc__


@pytest.mark.parametrize("name", ["model", "results"])
def test_outputs_follow_their_schemas(name, two_samples):
    jsonschema.validate(
        json.loads((two_samples / "out" / f"{name}.json").read_text()), shipped(name)
    )


def test_editors_accept_every_example_config_and_no_misspelt_one():
    texts = [path.read_text() for path in (TOP / "config").glob("*.yaml")]
    for page in (TOP / "docs").glob("*.md"):
        texts += re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    assert len(texts) > 5
    for text in texts:
        jsonschema.validate(YAML().load(text), shipped("config"))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"input": {"file": "a.root"}, "output": "out"}, shipped("config"))


@pytest.mark.parametrize("name", dir(qg_root))
def test_each_public_name_has_an_example_and_describes_its_parameters(name):
    found = qg_root.studies.run_study if name == "studies" else getattr(qg_root, name)
    assert ">>>" in found.__doc__
    if inspect.isfunction(found):
        described = re.findall(r"^ *\**(\w+): ", found.__doc__, re.MULTILINE)
        assert described == list(inspect.signature(found).parameters)
