import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from support import files, jobs

from qg_root.native import load_pyroot

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder with the larger samples in generated/ and public/."""
    if not os.environ.get("QG_ROOT_DATA"):
        pytest.skip("QG_ROOT_DATA does not name the folder of larger samples")
    return Path(os.environ["QG_ROOT_DATA"])


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The output folder of the default job on the embedded Pythia jets."""
    output = tmp_path_factory.mktemp("demo")
    jobs.run("embedded://pythia", output)
    return output


@pytest.fixture(scope="session")
def two_samples(tmp_path_factory):
    """A job on two PFNano files of 70% and 30% gluons, in two bins; they lie beside `out`."""
    folder = tmp_path_factory.mktemp("two_samples")
    jets = files.jets()
    first = np.random.default_rng(1).random(len(jets)) < np.where(jets.jet_flavour == 21, 0.7, 0.3)
    samples = {
        name: files.write(folder / f"{name}.root", files.pfnano(jets[kept]), "Events")
        for name, kept in (("gluons", first), ("quarks", ~first))
    }
    more = {"bins": {"pt": [500, 522, 548]}, "distributions": ["Jet_mass"]}
    jobs.run(None, folder / "out", {"samples": samples}, **more)
    return folder


@pytest.fixture
def root():
    return load_pyroot()


@pytest.fixture
def threaded_root(root):
    root.EnableImplicitMT(2)
    yield root
    root.DisableImplicitMT()
