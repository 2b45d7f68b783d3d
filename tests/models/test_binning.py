import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from qg_root.models.binning import WIDEST, Census, choose_bins, finest_bins
from qg_root.models.histogram import Histogram
from qg_root.schema.config import Bins


def bins_for(pt, settings=None):
    settings = settings or Bins()
    inside = [
        b.abs_y[0] == 0 and ((pt >= b.pt[0]) & (pt < b.pt[1])).sum() for b in finest_bins(settings)
    ]
    jets = np.array(inside, float)[:, None]
    census = Census(jets, Histogram(jets[..., None], jets[..., None]), pt.min(), pt.max(), 1.65)
    return choose_bins(settings, census)


@given(st.floats(10, 900), st.floats(0.5, 5), st.integers(1, 100_000))
def test_every_jet_is_in_one_narrow_bin(lowest, power, jets):
    pt = np.minimum(lowest * (1 + np.random.default_rng(1).pareto(power, jets)), 6000)
    binning = bins_for(pt)
    found = [((pt >= b.pt[0]) & (pt < b.pt[1])).sum() for b in binning.bins]
    assert found == binning.jets[:, 0].tolist()
    assert sum(found) == jets
    assert all(b.pt[1] <= WIDEST * b.pt[0] for b in binning.bins)


def test_a_narrow_spectrum_is_one_bin():
    (only,) = bins_for(np.linspace(380.5, 419.5, 50_000)).bins
    assert only.edges == (380, 420, 0, 1.7)


def test_thin_bins_are_merged_unless_the_user_set_them():
    pt = np.concatenate([np.linspace(200, 299, 5000), np.linspace(300, 549, 900)])
    assert [b.pt for b in bins_for(pt).bins] == [(200, 300), (300, 550)]
    assert len(bins_for(pt, Bins(pt=(200, 300, 400, 550, 600))).bins) == 4
