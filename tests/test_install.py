"""A wheel away from the checkout, and the build's search for ROOT. tests/install has the rest."""

import os
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import qg_root
from qg_root import Results, UserError, native

TOP = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]


def test_the_main_job_runs_from_a_wheel_in_an_empty_folder(tmp_path):
    site, empty = tmp_path / "site", tmp_path / "empty"
    options = ["--no-build-isolation", "--no-deps"]
    reuse = "-Cbuild-dir=build/{wheel_tag}"  # what the editable installation has compiled
    subprocess.run([*PIP, "wheel", *options, reuse, TOP, "-w", tmp_path], check=True)
    subprocess.run(
        [*PIP, "install", *options, "--target", site, *tmp_path.glob("*.whl")], check=True
    )
    empty.mkdir()
    (empty / "c.yaml").write_text("input: {files: 'embedded://herwig'}\noutput: out")
    # Without `site`, Python does not see the editable installation.
    environment = os.environ | {"PYTHONPATH": f"{site}:{sysconfig.get_path('purelib')}"}
    command = [sys.executable, "-S", "-m", "qg_root.run", "c.yaml"]
    subprocess.run(command, cwd=empty, env=environment, check=True)
    results = Results.load(empty / "out")
    assert results["inputs"][0]["path"].startswith(str(site))
    assert results["jets"]["tagged"] == 10_000


@pytest.mark.parametrize(("part", "package"), [("core", "fastjet"), ("io", "root_base")])
def test_a_library_that_does_not_load_says_what_to_install(monkeypatch, tmp_path, part, package):
    native.load("core")
    monkeypatch.setattr(native, "prefix", lambda: tmp_path)
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "libqg_root.so").write_text("no library")
    with pytest.raises(UserError, match=f"conda install -c conda-forge {package}"):
        native.load.__wrapped__(part)


def configure(tmp_path, *options, config=None, version="6.38.04"):
    """CMake's messages, on a machine whose only ROOT has `config` as its ROOTConfig.cmake."""
    if config is not None:
        (tmp_path / "ROOTConfig.cmake").write_text(config)
        (tmp_path / "ROOTConfigVersion.cmake").write_text(
            f"set(PACKAGE_VERSION {version})\n"
            "if(PACKAGE_VERSION VERSION_GREATER_EQUAL PACKAGE_FIND_VERSION)\n"
            "set(PACKAGE_VERSION_COMPATIBLE TRUE)\nendif()\n"
        )
    # Packages are looked for in this folder alone.
    hidden = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY"]
    found = [
        f"-DCMAKE_PREFIX_PATH={tmp_path}",
        "-DROOT_CONFIG=",
        f"-Dnlohmann_json_DIR={sys.prefix}/share/cmake/nlohmann_json",
    ]
    done = subprocess.run(
        ["cmake", "-GNinja", "-S", TOP, "-B", tmp_path / "build", *hidden, *found, *options],
        env=os.environ | {"ROOTSYS": ""},
        capture_output=True,
        text=True,
    )
    return done.returncode == 0, " ".join(done.stderr.split())


@pytest.mark.parametrize(
    ("root", "cause"),
    [
        ({"config": 'set(ROOT_FOUND 0)\nset(ROOT_NOT_FOUND_MESSAGE "Vdt is gone")'}, "Vdt is gone"),
        ({"config": ""}, "lacks RDataFrame, RNTuple or RooFit"),
        ({"config": "", "version": "6.30.02"}, "is of ROOT 6.30.02"),
    ],
)
def test_an_unusable_root_stops_the_build_with_its_cause(tmp_path, root, cause):
    succeeded, messages = configure(tmp_path, **root)
    assert not succeeded
    assert cause in messages
    assert configure(tmp_path, "-DQG_WITH_ROOT=OFF", **root)[0]


def test_without_root_the_core_is_built_alone(tmp_path):
    succeeded, messages = configure(tmp_path)
    assert succeeded
    assert "There is no ROOT" in messages
    rules = (tmp_path / "build" / "build.ninja").read_text()
    assert ("libqg_core.so" in rules, "libqg_root.so" in rules) == (True, False)
    assert not configure(tmp_path, "-DQG_WITH_ROOT=ON")[0]


def test_the_conda_recipe_agrees_with_the_package():
    recipe = YAML().load(TOP / "recipe" / "recipe.yaml")
    assert recipe["package"]["version"] == qg_root.__version__
    needed = tomllib.loads((TOP / "pyproject.toml").read_text())["project"]["dependencies"]
    given = {line.replace(" ", "").replace("-base", "") for line in recipe["requirements"]["run"]}
    assert set(needed) <= given
