"""nSD from fjcontrib."""

import ctypes
import math
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import awkward as ak
import numpy as np

COMPILER = os.environ.get("CXX", "c++")


@cache
def _library():
    flags = subprocess.check_output(["fastjet-config", "--cxxflags", "--libs"], text=True).split()
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder) / "reference.so"
        source = Path(__file__).with_name("fjcontrib.cpp")
        command = [COMPILER, "-O1", "-shared", "-fPIC", source, "-o", built, *flags]
        subprocess.run([*command, "-lfastjetcontribfragile"], check=True)
        return ctypes.CDLL(str(built))


def cartesian(particles):
    """(px, py, pz, E) in double precision, with the C library's functions as a macro has them."""
    if "px" in particles.fields:
        return [ak.values_astype(particles[k], float) for k in ("px", "py", "pz", "energy")]
    flat = ak.flatten(particles)
    pt, eta, phi, mass = (flat[k].to_numpy().astype(float) for k in ("pt", "eta", "phi", "mass"))
    px, py, pz = (
        pt * np.fromiter(map(function, angle), float, angle.size)
        for function, angle in ((math.cos, phi), (math.sin, phi), (math.sinh, eta))
    )
    energy = np.sqrt(px * px + py * py + pz * pz + np.maximum(mass, 0) ** 2)
    return [ak.unflatten(x, ak.num(particles)) for x in (px, py, pz, energy)]


def fjcontrib(particles, z_cut=0.007, beta=-1.0, theta_cut=0.0, radius=0.4):
    """For an array of jets, each a list of records."""
    momenta = np.stack([ak.flatten(x).to_numpy() for x in cartesian(particles)], axis=1)
    sizes = np.array(ak.num(particles), np.int64)
    out = np.empty(sizes.size, np.int32)
    numbers = map(ctypes.c_double, (z_cut, beta, theta_cut, radius))
    _library().multiplicities(
        momenta.ctypes, sizes.ctypes, ctypes.c_int64(sizes.size), *numbers, out.ctypes
    )
    return out
