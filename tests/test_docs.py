"""The docs' examples run, and their references are whole."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import files, jobs
from support.reference import fjcontrib

from qg_root.inputs.paths import embedded
from qg_root.jobs.config_file import load_config

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", (TOP / page).read_text(), re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in found if language in languages]


def execute(language, code, folder):
    program = [sys.executable, "-c"] if language == "python" else ["bash", "-ec"]
    headless = {key: value for key, value in os.environ.items() if key != "DISPLAY"}
    done = subprocess.run(
        [*program, code], cwd=folder, env=headless, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_walkthrough(tmp_path):
    files.write(tmp_path / "nano.root", files.pfnano(files.jets(6000)), "Events")
    for language, code in blocks("docs/walkthrough.md", "bash", "python"):
        execute(language, code, tmp_path)
    assert (tmp_path / "quark_mass.pdf").stat().st_size
    assert files.same_tags(
        files.friend(tmp_path / "out" / "nano"), files.friend(tmp_path / "tagged")
    )


def test_the_walkthrough_of_scale_factors(tmp_path):
    shutil.copytree(TOP / "config", tmp_path / "config")
    for language, code in blocks("docs/scale_factors_walkthrough.md", "bash", "python"):
        printed = execute(language, code, tmp_path)
    before, after, up, down, data = map(float, re.findall(r": ([\d.]+)$", printed, re.MULTILINE))
    assert before < down < min(after, data) <= max(after, data) < up


def test_the_coffea_page_here_and_on_dask(tmp_path, demo):
    branches = files.pfnano(files.jets(3000))
    ones = np.ones(len(branches["event"]), np.uint32)
    files.write(tmp_path / "nano.root", branches | {"run": ones, "luminosityBlock": ones}, "Events")
    shutil.copytree(demo, tmp_path / "out" / "nano")
    ((_, example),) = blocks("docs/coffea.md", "python")
    (tmp_path / "example.py").write_text(
        example
        + """
    from distributed import Client

    with Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
        for executor in (processor.IterativeExecutor(), processor.DaskExecutor(client=client)):
            print("counts", run(executor).values().astype(int).tolist())
"""
    )
    printed = execute("bash", f"{sys.executable} example.py", tmp_path)
    expected = np.histogram(files.flat(files.friend(demo).qg_pQuark)[:3000], 20, (0, 1))[0].tolist()
    assert printed.count(f"counts {expected}") == 2


def test_the_python_page(tmp_path):
    shutil.copy(embedded("herwig"), tmp_path / "jets.root")
    script = "\n".join(code for _, code in blocks("docs/python.md", "python"))
    assert execute("python", script, tmp_path).splitlines()[-1].startswith("10000 [")


def test_the_cpp_page(tmp_path, demo):
    for name, target in (
        ("macros", TOP / "macros"),
        ("qg_root", TOP / "qg_root"),
        ("out/pythia", demo),
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).symlink_to(target)
    files.write(tmp_path / "nano.root", files.pfnano(files.jets(50)), "Events")
    (_, commands), (_, layout) = blocks("docs/cpp.md", "bash", "cpp")
    (tmp_path / "page.C").write_text(
        "R__LOAD_LIBRARY(libqg_root)\n#include <qg/qg.hpp>\nvoid page() {"
        + layout
        + 'std::cout << *frame.Sum<ROOT::RVecI>("qg_nSD"); }'
    )
    printed = execute("bash", commands + "root -l -b -q page.C", tmp_path)
    assert int(printed.split()[-1]) == fjcontrib(files.jets(50).part).sum()
    assert {"mixture.pdf", "weighted.pdf", "nsd.root"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_configs_load_and_links_lead_somewhere(page, tmp_path):
    for _, text in blocks(page, "yaml"):
        (tmp_path / "config.yaml").write_text(text)
        load_config(tmp_path / "config.yaml")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_key_and_branch_is_documented(demo):
    assert (
        runpy.run_path(TOP / "docs/site/make_keys.py")["page"]()
        == (TOP / "docs/keys.md").read_text()
    )
    assert "|  |\n" not in (TOP / "docs/keys.md").read_text()  # a key without a description
    reference = (TOP / "docs" / "config.md").read_text()
    for branch in files.friend(demo).fields:
        assert f"`{branch}`" in (TOP / "docs" / "outputs.md").read_text()
    for command in re.findall(r"^    (\w+) ", jobs.succeeds("--help"), re.MULTILINE):
        assert re.search(f"`(qg-root )?{command} ", reference)
