"""The top-level Python names."""

import awkward as ak
import numpy as np
import pytest
import uproot
from scipy import stats
from support import files, jobs
from support.reference import fjcontrib

import qg_root
from qg_root.inputs.paths import embedded


def by_event(frame, *columns):
    found = frame.AsNumpy(["event", *columns])
    order = np.argsort(found["event"])
    return [np.hstack([np.array(x) for x in found[name][order]]) for name in columns]


def test_nsd_keeps_the_shape_of_its_input():
    jets = files.jets(60)
    expected = fjcontrib(jets.part)
    events = files.events(jets).part
    found = qg_root.nsd(*(events[key] for key in files.MOMENTUM), radius=0.4)
    assert found.tolist() == ak.unflatten(expected, ak.num(events)).tolist()
    padded = (
        ak.fill_none(ak.pad_none(jets.part[k], 200, clip=True), 0).to_numpy()
        for k in files.MOMENTUM
    )
    found = qg_root.nsd(*(x.reshape(6, 10, -1) for x in padded), radius=0.4)
    np.testing.assert_array_equal(found, expected.reshape(6, 10))
    with pytest.raises(qg_root.UserError, match="differ in shape"):
        qg_root.nsd(jets.part.pt, jets.part.eta[:, 1:], jets.part.phi, radius=0.4)


def test_awkward_arrays_are_not_read_item_by_item(monkeypatch):
    part = files.jets(60).part
    expected = fjcontrib(part)
    monkeypatch.setattr(ak.Array, "__iter__", None)
    found = qg_root.nsd(*(part[key] for key in files.MOMENTUM), radius=0.4)
    np.testing.assert_array_equal(found.to_numpy(), expected)


def test_nsd_honours_masks_and_scalars():
    jets = files.jets(60)
    part, hard = jets.part, jets.part.pt > 5
    massless = ak.with_field(part, 0 * part.pt, "mass")
    found = qg_root.nsd(part.pt, part.eta, part.phi, mass=0.0, radius=0.4)
    assert found.tolist() == fjcontrib(massless).tolist()

    expected = fjcontrib(part[hard]).tolist()
    found = qg_root.nsd(part.pt, ak.mask(part.eta, hard), part.phi, part.mass, radius=0.4)
    assert found.tolist() == expected
    pt, eta, phi, mass = (
        ak.fill_none(ak.pad_none(part[key], 200, clip=True), 0).to_numpy() for key in files.MOMENTUM
    )
    assert (
        qg_root.nsd(pt, eta, np.ma.array(phi, mask=pt <= 5), mass, radius=0.4).tolist() == expected
    )

    events = files.events(jets)
    kept = events.jet_mass > 30
    masked = ak.mask(ak.mask(events.part, kept), ak.num(events) != 1)
    found = qg_root.nsd(*(masked[key] for key in files.MOMENTUM), radius=0.4)
    whole = ak.unflatten(fjcontrib(part), ak.num(events))
    assert found.tolist() == ak.mask(ak.mask(whole, kept), ak.num(events) != 1).tolist()
    one_jet = qg_root.nsd(*(part[key][3] for key in files.MOMENTUM), radius=0.4)
    assert one_jet == fjcontrib(part)[3]
    with pytest.raises(qg_root.UserError, match="differ in shape"):
        qg_root.nsd(part.pt, part.eta, part.phi, jets.jet_mass, radius=0.4)
    for words in (["a"], np.array(["a"])):
        with pytest.raises(qg_root.UserError, match="give real numbers"):
            qg_root.nsd(words, np.ones(1), np.ones(1), radius=0.4)


def test_fits_and_tags_take_what_nsd_returns():
    random = np.random.default_rng(1)
    counts = random.poisson([2, 6], size=(3000, 2)).ravel()
    kept, by_event = random.random(6000) < 0.7, random.uniform(1, 2, 2000)
    weights = by_event.repeat(3)
    expected = qg_root.fit(counts[kept], weights[kept])
    spoilt = np.where(kept, counts, 30)
    jagged = ak.unflatten(ak.mask(spoilt, kept), np.full(2000, 3))
    for nsd, weight in (
        (jagged, by_event),
        (ak.mask(spoilt, kept), weights),
        (np.ma.array(spoilt, mask=~kept), weights),
        (np.ma.array(spoilt, mask=~kept).reshape(-1, 3), by_event),
        (spoilt, np.ma.array(weights, mask=~kept)),
        (jagged.tolist(), by_event.tolist()),
    ):
        np.testing.assert_allclose(qg_root.fit(nsd, weight).parameters, expected.parameters)
    assert qg_root.fit(jagged).pi_g == qg_root.fit(counts[kept]).pi_g
    assert qg_root.fit(jagged, 2.0).pi_g == pytest.approx(qg_root.fit(counts[kept]).pi_g)

    pi_g, lambda_q, lambda_g = expected.parameters
    quark = (1 - pi_g) * stats.poisson.pmf(3, lambda_q)
    at_3 = pytest.approx(quark / (quark + pi_g * stats.poisson.pmf(3, lambda_g)))
    assert expected.p_quark(3) == at_3
    found = expected.p_quark(ak.Array([[3, None, -1], None, []]))
    assert found.tolist() == [[at_3, None, -1], None, []]
    assert expected.p_quark(np.ma.array([3, 9], mask=[0, 1])).tolist() == [at_3, None]
    with pytest.raises(qg_root.UserError, match="whole numbers"):
        expected.p_quark([2.5])


def test_studies_are_at_the_top():
    jobs.python("import qg_root; qg_root.studies.run_study")


def test_arrays_need_no_root():
    jobs.python("""
import sys, qg_root
nsd = qg_root.nsd([[9, 1]] * 5, [[0, 0.3]] * 5, [[0, 0]] * 5, radius=0.4)
assert "too few jets" in str(qg_root.fit(nsd))
assert "ROOT" not in sys.modules and "libCore" not in open("/proc/self/maps").read()
""")


def test_fits_to_histogram_objects(demo, root):
    expected = qg_root.Results.load(demo)["bins"][0]["mixture"]["pi_g"]
    with uproot.open(demo / "histograms.root") as file:
        assert qg_root.fit_histogram(file["nSD_bin0_train"]).pi_g == pytest.approx(expected)
    with root.TFile(f"{demo}/histograms.root") as file:
        histogram = file["nSD_bin0_train"]
        assert qg_root.fit_histogram(histogram).pi_g == pytest.approx(expected)
        histogram.Fill(99)
        with pytest.raises(qg_root.UserError, match="overflows"):
            qg_root.fit_histogram(histogram)
    with pytest.raises(qg_root.UserError, match="not counts"):
        qg_root.fit_histogram([0.2, 0.5, 0.3])


def test_add_nsd_on_threads(threaded_root):
    frame = threaded_root.RDataFrame("tree", str(embedded("pythia"))).Filter("event <= 3000")
    frame = qg_root.add_nsd(
        qg_root.add_nsd(frame, radius=0.4), "hard", z_cut=0.05, like=embedded("pythia")
    )
    usual, hard = by_event(frame, "qg_nSD", "hard")
    np.testing.assert_array_equal(usual, fjcontrib(files.jets(3000).part))
    np.testing.assert_array_equal(hard, fjcontrib(files.jets(3000).part, z_cut=0.05))
    assert set(map(str, frame.GetDefinedColumnNames())) == {"qg_nSD", "hard"}
    with pytest.raises(qg_root.UserError, match="pass radius="):
        qg_root.add_nsd(frame, "third")


def test_add_nsd_does_not_guess_about_puppi(root, tmp_path):
    branches = files.pfnano(files.jets(100))
    branches["PFCands"] = ak.with_field(branches["PFCands"], 0.5, "puppiWeight")
    frame = root.RDataFrame("Events", str(files.write(tmp_path / "nano.root", branches, "Events")))
    with pytest.raises(qg_root.UserError, match="pass puppi=True or False"):
        qg_root.add_nsd(frame)
    (found,) = by_event(qg_root.add_nsd(frame, puppi=False), "qg_nSD")
    np.testing.assert_array_equal(found, fjcontrib(files.jets(100).part))


@pytest.mark.parametrize("threads", ["root", "threaded_root"])
def test_a_frame_whose_files_differ_in_type_is_refused(request, threads, tmp_path):
    root, jets = request.getfixturevalue(threads), files.jets(100)
    wide = ak.with_field(jets, ak.values_astype(jets.part, np.float64), "part")
    same, again, other = (
        str(files.write(tmp_path / f"{name}.root", content, "ana/jets"))
        for name, content in (("same", jets), ("again", jets), ("other", wide))
    )

    def total(*paths):
        frame = qg_root.add_nsd(root.RDataFrame("ana/jets", list(paths)), radius=0.4)
        return frame.Sum("qg_nSD").GetValue()

    assert total(same, again) == 2 * fjcontrib(jets.part).sum()
    with pytest.raises(Exception, match=r"other.root: 'part_\w+' is double\[\] here but float"):
        total(same, other)

    vectors = f"{tmp_path}/vectors.root"
    frame = root.RDataFrame("ana/jets", same).Redefine("part_pt", "1.f * part_pt")
    frame.Snapshot("ana/jets", vectors)
    with pytest.raises(Exception, match=r"'part_pt' is \S+ here but .* in another file"):
        total(same, vectors)


def test_friends_of_files_that_differ_in_type(threaded_root, tmp_path):
    jets = files.jets(100)
    narrow = ak.with_field(jets, ak.values_astype(jets.jet_flavour, np.int8), "jet_flavour")
    paths = [files.write(tmp_path / "a.root", jets), files.write(tmp_path / "b.root", narrow)]
    jobs.count(paths, tmp_path / "out")
    frame = qg_root.open_with_friends(paths, tmp_path / "out")
    selected = frame.Filter("jet_mass > 30").Sum("qg_nSD").GetValue()
    assert selected == 2 * fjcontrib(jets.part[jets.jet_mass > 30]).sum()
    with pytest.raises(Exception, match=r"b.root: 'jet_flavour' is .* use read_with_friends"):
        frame.Filter("jet_flavour == 21").Count().GetValue()


def test_add_tags_gives_the_friends_values(threaded_root, two_samples):
    frame = threaded_root.RDataFrame("Events", f"{two_samples}/quarks.root")
    tagged = qg_root.add_tags(frame, two_samples / "out", sample="quarks")
    expected = files.friend(two_samples / "out", "quarks.root")
    names = ("qg_nSD", "qg_status", "qg_pQuark", "qg_pQuarkUp", "qg_llr", "qg_pQuarkPoisson")
    for name, found in zip(names, by_event(tagged, *names), strict=True):
        np.testing.assert_array_equal(found, files.flat(expected[name]))


def test_results_display(demo):
    results = qg_root.Results.load(demo)
    fraction = f"The gluon fraction is {results['samples'][0]['gluon_fraction']['value']:.3f}"
    assert fraction in repr(results)
    assert fraction in results._repr_html_()
    assert "calibrated tagger for R = 0.4" in repr(qg_root.Model.load(demo))
