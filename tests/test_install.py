"""A wheel, away from the checkout."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from qg_root import Results, UserError, native

PIP = [sys.executable, "-m", "pip", "--quiet"]


def test_the_main_job_runs_from_a_wheel_in_an_empty_folder(tmp_path):
    checkout, site, empty = Path(__file__).parents[1], tmp_path / "site", tmp_path / "empty"
    options = ["--no-build-isolation", "--no-deps"]
    reuse = "-Cbuild-dir=build/{wheel_tag}"  # what the editable installation has compiled
    subprocess.run([*PIP, "wheel", *options, reuse, checkout, "-w", tmp_path], check=True)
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
