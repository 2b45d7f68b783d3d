"""Macros and C++ projects, which run without Python."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
from support import files
from support.reference import COMPILER, fjcontrib

from qg_root import Results
from qg_root.cli.build_flags import build_flag
from qg_root.inputs.paths import embedded

PROJECT = Path(__file__).with_name("downstream")


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(params=["", "+"], ids=["interpreted", "ACLiC"])
def macro(request, tmp_path):
    def run(name, *arguments):
        """The numbers on the line that the macro prints."""
        shutil.copy(Path(build_flag("macros")) / name, tmp_path)
        call = name + request.param + "(" + ", ".join(f'"{x}"' for x in arguments) + ")"
        script = f'{build_flag("env")}; root -l -b -q "$0"'
        last = output_of("sh", "-c", script, call, cwd=tmp_path).splitlines()[-1]
        return [float(x) for x in re.findall(r"\d[\d.]*", last)]

    return run


def test_count_nsd(macro):
    expected = [10_000, fjcontrib(files.jets(name="herwig").part).mean()]
    np.testing.assert_allclose(macro("count_nsd.C", embedded("herwig")), expected, rtol=1e-5)


def test_tag_jets(macro, demo):
    expected = [20_000, np.mean(files.flat(files.friend(demo).qg_pQuark), dtype=float)]
    found = macro("tag_jets.C", demo / "model.json", embedded("pythia"))
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_fit_mixture(macro, demo):
    fit = Results.load(demo)["bins"][0]["mixture"]
    expected = [fit["pi_g"], fit["errors"]["pi_g"], fit["lambda_q"], fit["lambda_g"]]
    errors = np.array([fit["errors"][name] for name in ("pi_g", "pi_g", "lambda_q", "lambda_g")])
    pulls = (macro("fit_mixture.C", demo / "histograms.root") - np.array(expected)) / errors
    assert np.abs(pulls).max() < 0.05


def test_draw_weighted(macro, two_samples, tmp_path):
    import qg_root

    path, friends = two_samples / "quarks.root", two_samples / "out" / "friends"
    jets = qg_root.read_with_friends(path, friends, ["Jet_mass"])
    mass, p_quark = (ak.flatten(jets[k][jets.qg_status == 0]) for k in ("Jet_mass", "qg_pQuark"))
    expected = [np.average(mass, weights=w) for w in (p_quark, 1 - p_quark)]
    np.testing.assert_allclose(
        macro("draw_weighted.C", path, friends, "Jet_mass"), expected, rtol=1e-4
    )
    assert (tmp_path / "weighted.pdf").stat().st_size


@pytest.mark.parametrize("way", ["cmake", "flags"])
def test_a_downstream_project(tmp_path, demo, way):
    if way == "cmake":
        prefixes = f"{build_flag('prefix')};{os.environ.get('ROOTSYS', '')}"
        output_of("cmake", "-S", PROJECT, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefixes}")
        output_of("cmake", "--build", tmp_path)
    else:
        flags = output_of("qg-root", "config", "--cflags", "--libs").split()
        output_of(COMPILER, PROJECT / "main.cpp", "-o", tmp_path / "analysis", *flags)
    printed = output_of(tmp_path / "analysis", demo / "model.json", embedded("pythia")).split()
    assert printed == ["1", str(ak.sum(files.friend(demo).qg_pQuark > 0.5))]
