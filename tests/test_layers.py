"""Imports run one way, as the table in docs/architecture.md has it."""

import re
from pathlib import Path

TOP = Path(__file__).parents[1]


def test_no_module_imports_from_a_higher_layer():
    table = (TOP / "docs" / "architecture.md").read_text().partition("## Layers")[2]
    rows = re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
    depth = {name: i for i, row in enumerate(rows) for name in re.findall(r"`(\w+)", row)}
    for path in set((TOP / "qg_root").rglob("*.py")) - {TOP / "qg_root" / "__init__.py"}:
        own = path.relative_to(TOP / "qg_root").parts[0].removesuffix(".py")
        for imported in re.findall(r"from qg_root\.(\w+)", path.read_text()):
            assert depth[imported] >= depth[own], f"{path} imports {imported}"


def test_the_physics_core_includes_nothing_of_root():
    for path in (TOP / "qg_root" / "cpp" / "src" / "core").iterdir():
        assert not re.search(r'#include [<"](ROOT/|T[A-Z]|Roo|io/)', path.read_text()), path
