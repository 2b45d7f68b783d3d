"""Imports run one way, as the table in docs/architecture.md has it."""

import re
from pathlib import Path

TOP = Path(__file__).parents[1]


def layers():
    page = (TOP / "docs" / "architecture.md").read_text()
    return page.partition("## Layers")[2].partition("\n## ")[0]


def test_no_module_imports_from_a_higher_layer():
    rows = re.findall(r"^\| (`.*?) \|", layers(), re.MULTILINE)
    depth = {name: i for i, row in enumerate(rows) for name in re.findall(r"`(\w+)", row)}
    for path in set((TOP / "qg_root").rglob("*.py")) - {TOP / "qg_root" / "__init__.py"}:
        own = path.relative_to(TOP / "qg_root").parts[0].removesuffix(".py")
        for imported in re.findall(r"from qg_root(?:\.| import )(\w+)", path.read_text()):
            assert depth[imported] >= depth[own], f"{path} imports {imported}"


def test_the_table_names_all_that_the_packages_top_holds():
    named = set(re.findall(r"`([\w.]+)/?`", " ".join(re.findall(r"^\| `.*? \|", layers(), re.M))))
    found = {path.name for path in (TOP / "qg_root").iterdir()} - {"__pycache__", "py.typed"}
    assert named == found
    assert {name for name in found if name.endswith(".py")} == {"__init__.py", "run.py"}


def test_every_file_that_the_architecture_names_exists():
    page = (TOP / "docs" / "architecture.md").read_text()
    names = set(re.findall(r"`([\w/]+\.(?:py|pyi|[ch]pp))`", page))
    assert len(names) > 15
    for name in names:
        assert any((TOP / top / name).exists() for top in (".", "qg_root", "qg_root/cpp/src")), name


def test_the_physics_core_includes_nothing_of_root():
    for path in (TOP / "qg_root" / "cpp" / "src" / "core").iterdir():
        assert not re.search(r'#include [<"](ROOT/|T[A-Z]|Roo|io/)', path.read_text()), path
