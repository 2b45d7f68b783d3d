"""Follows docs/install.md in new environments, on a clone of the last commit. See `.ci/install`."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import files
from support.reference import fjcontrib

from qg_root import Results
from qg_root.inputs.paths import embedded

pytestmark = pytest.mark.on_request

TOP = Path(__file__).parents[2]
#: What tells a machine's package managers where to look, and how hard to work.
KEPT = re.compile(
    r"(?i)(pip|uv|ssl|requests|curl|openblas)_.*|.*_proxy|lang|conda(rc|_ssl_verify)"
    r"|mamba_ssl_verify|cmake_build_parallel_level"
)
CONDA = 'eval "$(micromamba shell hook -s bash)"\nconda() { micromamba "$@"; }\n'


def lines(heading, language="bash"):
    page = (TOP / "docs" / "install.md").read_text()
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.DOTALL | re.MULTILINE)


@pytest.fixture
def shell(tmp_path):
    """Runs a script in the clone, as a user who has only the system's tools and micromamba."""
    subprocess.run(["git", "clone", "--quiet", TOP, tmp_path / "clone"], check=True)
    environment = {key: value for key, value in os.environ.items() if KEPT.fullmatch(key)} | {
        "PATH": f"{Path(shutil.which('micromamba')).parent}:/usr/bin:/bin",
        "HOME": str(tmp_path),
        "MAMBA_ROOT_PREFIX": str(tmp_path / "conda"),
        "MAMBA_ALWAYS_YES": "true",
    }

    def run(*script, succeeds=True):
        command = ["bash", "-ec", CONDA + "\n".join(script)]
        done = subprocess.run(
            command, cwd=tmp_path / "clone", env=environment, capture_output=True, text=True
        )
        assert (done.returncode == 0) == succeeds, done.stdout[-5000:] + done.stderr[-5000:]
        return done.stdout + done.stderr

    yield run
    shutil.rmtree(tmp_path)  # some GB


def assert_the_main_job_ran(folder):
    results = Results.load(folder / "out" / "pythia")
    assert results["jets"]["tagged"] == 20_000
    assert not results["inputs"][0]["path"].startswith(str(TOP))
    assert (folder / "out" / "pythia" / "report.html").is_file()


def test_with_root(shell, tmp_path):
    shell(*lines("With ROOT"))
    assert_the_main_job_ran(tmp_path / "clone")

    macro = f'macros/count_nsd.C("{embedded("herwig")}")'
    shell("conda activate qg", *lines("The C++ library alone"), f"root -l -b -q '{macro}'")
    assert (tmp_path / "clone" / "nsd.root").is_file()

    # A ROOT that lacks a part of itself must not pass for no ROOT.
    shutil.rmtree(tmp_path / "conda" / "envs" / "qg" / "include" / "vdt")
    assert "Vdt" in shell("conda activate qg", "pip install .", succeeds=False)


def test_without_root(shell, tmp_path, demo):
    (tmp_path / "example.py").write_text(*lines("Without ROOT", "python"))
    (tmp_path / "arrays.py").write_text(
        f"""import fastjet, numpy, qg_root, uproot
tree = uproot.open("{embedded("pythia")}")["tree"]
nsd = qg_root.nsd(*(tree[f"part_{{key}}"].array() for key in {files.MOMENTUM}), radius=0.4)
model, results = qg_root.Model.load("{demo}/model.json"), qg_root.Results.load("{demo}")
print(numpy.sum(nsd), qg_root.fit(nsd).valid, results["jets"]["tagged"])
"""
    )
    assert "[1, 0]" in shell(*lines("Without ROOT"), "cd ..", "python example.py")
    activate = "cd .. && source qg/bin/activate"
    # coffea's users have Scikit-HEP's FastJet in the same process.
    printed = shell(activate, "pip install fastjet", "python arrays.py")
    assert f"{fjcontrib(files.jets().part).sum()} True 20000" in printed

    shell(activate, f"qg-root export {demo}/model.json -o corrections.json")
    for command in (
        "init embedded://pythia",
        "run clone/config/pythia.yaml",
        "count clone/config/pythia.yaml",
        "scan clone/config/pythia.yaml",
        f"apply {demo}/model.json embedded://pythia -o tagged",
    ):
        printed = shell(activate, f"qg-root {command}", succeeds=False)
        assert "needs ROOT" in printed
        assert "Traceback" not in printed


def test_as_a_conda_package(shell, tmp_path):
    shell(*lines("As a conda package"), "cd ..", "rm -r clone", lines("With ROOT")[1])
    assert_the_main_job_ran(tmp_path)
