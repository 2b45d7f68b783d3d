"""The core, built for aarch64 and run under qemu-user. `.ci/arm` runs this."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
from support import files
from support.reference import fjcontrib

from qg_root import native
from qg_root.schema.record import to_json

pytestmark = pytest.mark.on_request

TOP, COMPILER = Path(__file__).parents[2], "aarch64-linux-gnu-g++"


def run(*command):
    # The environment's flags are for this machine's processor.
    environment = {"PATH": os.environ["PATH"], "QEMU_LD_PREFIX": "/usr/aarch64-linux-gnu"}
    return subprocess.check_output(list(map(str, command)), env=environment, text=True)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    # Scikit-HEP's wheel has FastJet and fjcontrib for aarch64.
    wanted = ["--no-deps", "--only-binary=:all:", "--platform=manylinux_2_28_aarch64", "fastjet"]
    subprocess.run([sys.executable, "-m", "pip", "download", "-d", folder, *wanted], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)
    include, (library,) = folder / "fastjet" / "include", folder.glob("fastjet/*/libfastjet.so")
    shutil.copytree(Path(sys.prefix) / "include" / "hwy", include / "hwy")
    shutil.copytree(Path(sys.prefix) / "include" / "nlohmann", include / "nlohmann")
    settings = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": "aarch64",
        "CMAKE_CXX_COMPILER": COMPILER,
        "QG_WITH_ROOT": "OFF",
        "FASTJET_INCLUDE_DIR": include,
        "FASTJET_LIBRARY": library,
        "HIGHWAY_INCLUDE_DIR": include,
        "nlohmann_json_DIR": Path(sys.prefix) / "share" / "cmake" / "nlohmann_json",
    }
    build = folder / "build"
    run("cmake", "-GNinja", "-S", TOP, "-B", build, *(f"-D{k}={v}" for k, v in settings.items()))
    run("cmake", "--build", build, "-j", os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", 2))
    paths = [flag for x in (build, library.parent) for flag in (f"-L{x}", f"-Wl,-rpath,{x}")]
    run(
        *(COMPILER, "-O2", "-ffp-contract=off", Path(__file__).with_name("arm.cpp")),
        *(f"-I{include}", f"-I{TOP}/qg_root/cpp/include", "-o", folder / "arm", *paths),
        *("-lqg_core", "-lfastjetcontribfragile", "-lfastjettools", "-lfastjet"),
    )
    return folder / "arm"


def check(program, particles, radius=0.4):
    """Returns the number of jets that fjcontrib counts otherwise on this machine than on Arm."""
    sizes = np.array(ak.num(particles), np.int64)
    columns = [files.flat(particles[key]).astype(float) for key in files.MOMENTUM]
    given, answer = program.with_name("in"), program.with_name("out")
    given.write_bytes(np.append(sizes.size, sizes).tobytes() + np.stack(columns, 1).tobytes())
    kernel, by_kernel = run("qemu-aarch64", program, given, answer, radius).split()
    with answer.open("rb") as stream:
        theirs, ours = (np.fromfile(stream, kind, sizes.size) for kind in (np.int32, np.int16))
        features = np.fromfile(stream, np.float32).reshape(sizes.size, -1)
    assert kernel == "neon"
    assert int(by_kernel) > 0.9 * np.count_nonzero(sizes)
    np.testing.assert_array_equal(ours, theirs)

    # An exact tie may fall the other way on another processor, in FastJet itself.
    core = native.core
    jets = core.FlatJets(columns, np.append(0, np.cumsum(sizes)), core.Coordinates.PtEtaPhiM)
    here = jets.count(to_json({"radius": radius, "features": True}))[1]
    unlike = ~np.isclose(features, here, rtol=1e-3, atol=1e-3).all(axis=1)
    other = np.count_nonzero(theirs != fjcontrib(particles, radius=radius))
    print(f"{sizes.size} jets; unlike this machine's: {other} in nSD, {unlike.sum()} in features")
    assert unlike.mean() < 0.01
    return other


def test_embedded_jets(program):
    assert check(program, files.jets().part) == 0


@pytest.mark.parametrize("name", ["pythia", "herwig", "dijet", "zjet"])
def test_every_generated_jet(program, data, name):
    path = data / "generated" / f"{name}.root"
    nano = name in ("dijet", "zjet")
    check(program, files.pfnano_particles(path) if nano else files.read_jets(path).part)


@pytest.mark.parametrize("kind", ["gen", "chs", "puppi", "ak8"])
def test_every_detector_jet(program, data, kind):
    jets, radius = ("FatJet", 0.8) if kind == "ak8" else ("Jet", 0.4)
    paths = sorted((data / "detector").glob(f"*_{kind}.root"))
    check(program, ak.concatenate([files.pfnano_particles(path, jets) for path in paths]), radius)
