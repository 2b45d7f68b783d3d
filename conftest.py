"""The docstrings' examples run in a folder with `jets.root`, and a run on it in `out/jets`."""

import pytest
from support import files, jobs

import qg_root


@pytest.fixture(scope="session")
def example_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    jobs.run(files.write(folder / "jets.root", files.jets(2000)), folder / "out" / "jets")
    return folder


@pytest.fixture(autouse=True)
def _examples(request, monkeypatch, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace["qg_root"] = qg_root
        monkeypatch.chdir(request.getfixturevalue("example_folder"))
