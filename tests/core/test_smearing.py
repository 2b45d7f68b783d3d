import awkward as ak
import numpy as np
import pytest
from scipy import stats
from support import files, jobs


@pytest.fixture(scope="module")
def noise():
    """For a pT: the shifts in η and φ of many particles, at a scale of 2."""
    from qg_root.native import load_pyroot

    root = load_pyroot()
    root.gInterpreter.Declare("""
    #include "qg/smearing.hpp"
    std::vector<double> smeared_particles(double pt) {
      std::vector<double> values;
      qg::Constituents jet, smeared;
      jet.add({pt, 1, 2, 0.5});
      for (int event = 0; event < 20000; ++event) {
        qg::smear(jet, 2, 7, event, smeared);
        for (double value : smeared.momenta()[0]) values.push_back(value);
      }
      return values;
    }""")

    def shifts(pt):
        moved = np.array(root.smeared_particles(pt)).reshape(-1, 4) - [pt, 1, 2, 0.5]
        assert not moved[:, [0, 3]].any()
        return moved[:, 1:3].T

    return shifts


@pytest.mark.parametrize("pt", [1, 25, 25.1])
def test_noise_is_the_gaussian_of_equation_6(noise, pt):
    width = 2 * 0.028 / (1 + np.exp((pt - 25) / 0.1))
    eta, phi = noise(pt)
    assert stats.kstest(eta / width, "norm").pvalue > 0.001
    assert stats.kstest(phi / width, "norm").pvalue > 0.001
    assert abs(np.corrcoef(eta, phi)[0, 1]) < 0.03


def test_hard_particles_stay_put(noise):
    assert not noise(500).any()


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_seed_gives_one_result_whatever_the_files_and_threads(tmp_path, with_ids):
    jets = files.jets(3000)
    jets = jets if with_ids else ak.without_field(jets, "event")
    whole = files.write(tmp_path / "whole.root", jets)
    parts = [files.write(tmp_path / f"{i}.root", jets[i : i + 1000]) for i in (0, 1000, 2000)]

    def nsd(paths, **settings):
        jobs.count(paths, tmp_path / "out", **{"smearing": 1} | settings)
        return np.concatenate([files.friend(tmp_path / "out", p.name).qg_nSD for p in paths])

    once = nsd([whole], threads=1)
    np.testing.assert_array_equal(nsd(parts, threads=2), once)
    assert np.mean(nsd([whole], seed=2) != once) > 0.2
    assert np.mean(nsd([whole], smearing=0) != once) > 0.2
