import sys

import awkward as ak
import numpy as np
import pytest

from qg_root.samples import generate
from qg_root.samples.generate import generate_jets
from qg_root.schema.errors import UserError

pytest.importorskip("pythia8")

# Without multiple interactions Pythia starts and runs several times faster.
QUICK = ["PartonLevel:MPI = off"]


def make(jets, **options):
    return ak.concatenate(list(generate_jets(jets, **{"seed": 1, "workers": 1, **options})))


@pytest.fixture(scope="module")
def jets():
    return make(80, gluon_fraction=0.4)


def test_layout(jets):
    assert str(jets.type) == (
        "80 * {event: int64, jet_pt: float32, jet_eta: float32, jet_phi: float32, "
        "jet_mass: float32, jet_flavour: int32, part: var * {pt: float32, eta: float32, "
        "phi: float32, mass: float32, pid: int32, charge: int32}}"
    )


def test_jets_follow_the_recipe(jets):
    assert ak.all((jets.jet_pt >= 500) & (jets.jet_pt <= 550))
    assert ak.all(abs(jets.jet_eta) < 1.75)
    assert set(abs(jets.jet_flavour).tolist()) <= {1, 2, 3, 21}
    assert not np.isin(ak.flatten(abs(jets.part.pid)).to_numpy(), [12, 14, 16]).any()


def test_constituents_add_up_to_the_jet(jets):
    px = ak.sum(jets.part.pt * np.cos(jets.part.phi), axis=1).to_numpy()
    py = ak.sum(jets.part.pt * np.sin(jets.part.phi), axis=1).to_numpy()
    np.testing.assert_allclose(np.hypot(px, py), jets.jet_pt.to_numpy(), rtol=1e-5)


def test_gluons_are_shuffled_in_and_radiate_more(jets):
    gluon = jets.jet_flavour.to_numpy() == 21
    constituents = ak.num(jets.part).to_numpy()
    assert gluon.sum() == 32
    assert np.count_nonzero(np.diff(gluon)) > 10
    assert constituents[gluon].mean() > 1.25 * constituents[~gluon].mean()


def test_the_seed_fixes_the_jets_whatever_the_workers(monkeypatch, capfd):
    monkeypatch.setattr(generate, "_CHUNK_JETS", 3)
    options = {"gluon_fraction": 1, "settings": QUICK}
    alone = make(7, **options)
    assert alone.event.tolist() == list(range(7))
    assert len(set(alone.jet_pt.tolist())) == 7
    assert make(7, workers=2, **options).tolist() == alone.tolist()
    assert make(3, seed=2, **options).tolist() != alone[:3].tolist()
    assert capfd.readouterr().out == ""


def test_heavy_flavour_and_pt_range():
    jets = make(80, gluon_fraction=0, heavy_flavour=True, pt_range=(100, 150), settings=QUICK)
    assert set(abs(jets.jet_flavour).tolist()) & {4, 5}
    assert ak.all((jets.jet_pt >= 100) & (jets.jet_pt <= 150))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": ["Tune:nonsense = 3"]}, "rejects the setting 'Tune:nonsense = 3'"),
        ({"settings": ["-Tune:pp = 21"]}, "rejects the setting"),
        ({"settings": ["Random:seed = 4"]}, "every chunk"),
        ({"pt_range": (550, 500)}, "pT range"),
        ({"gluon_fraction": 1.5}, "gluon fraction"),
        ({"seed": -1}, "seed"),
        ({"workers": 0}, "workers"),
    ],
)
def test_bad_options_fail_at_the_call(options, message):
    with pytest.raises(UserError, match=message):
        generate_jets(5, **{"seed": 1, "workers": 1, **options})


def test_settings_that_give_no_jet_do_not_hang(monkeypatch):
    monkeypatch.setattr(generate, "_MAX_EVENTS_WITHOUT_JET", 30)
    too_soft = ["PhaseSpace:pTHatMin = 30", "PhaseSpace:pTHatMax = 40"]
    with pytest.raises(UserError, match="gave no jet"):
        make(1, settings=QUICK + too_soft)


def test_missing_pythia_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pythia8", None)
    with pytest.raises(UserError, match="conda install"):
        generate_jets(5, seed=1, workers=1)
