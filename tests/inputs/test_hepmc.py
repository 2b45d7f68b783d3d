"""HepMC records, written by hand from jets whose nSD is known."""

import gzip
import lzma

import awkward as ak
import numpy as np
import pytest
from support import files, jobs
from support.reference import cartesian, fjcontrib

from qg_root import UserError
from qg_root.samples import convert

EVENTS = 40
BEAM = (0, 0, 7000, 7000)


@pytest.fixture(scope="module")
def jets():
    return files.jets(EVENTS)


def particles_of(jet, marking):
    """Rows of id, momentum and status: the hard process's outgoing ones, and the final ones."""
    rows = np.transpose([np.array(x[0]) for x in cartesian(jet.part[None])])
    total = rows.sum(axis=0)
    opposite = total * [-1, -1, 1, 1]
    ids = [
        211 * q or (130 if m else 22) for q, m in zip(jet.part.charge, jet.part.mass, strict=True)
    ]
    final = [(pid, p, 1) for pid, p in zip(ids, rows, strict=True)]
    final += [(14, 0.1 * total, 1), (1000022, 0.1 * total, 1), (211, 0.01 * opposite, 1)]
    status = {"pythia8": 23, "sherpa": 3}.get(marking, 11)
    return [(jet.jet_flavour, total, status), (23, opposite, status)], final


def write_hepmc(path, jets, version=3, unit="GEV", marking="pythia8"):
    """A beam makes a parton, which enters the hard process, whose parton makes the final state."""

    def momentum(p):
        return " ".join(repr(float(x) * (1000 if unit == "MEV" else 1)) for x in (*p, 0))

    kind = "Asciiv3" if version == 3 else "IO_GenEvent"
    lines = [f"HepMC::Version {version}.02.06", f"HepMC::{kind}-START_EVENT_LISTING"]
    lines += ["W muR=2\\|Nominal"] * (version == 3)
    for index, jet in enumerate(jets):
        hard, final = particles_of(jet, marking)
        # Harder than the outgoing parton and beside it, so that to take it would show.
        entering = (4, 2 * hard[0][1], 3 if marking == "sherpa" else 21)
        steps = [[(2212, BEAM, 4)], [entering], hard, final]
        rows = [(step, *row) for step, group in enumerate(steps) for row in group]
        signal, weight = -2 * (marking == "vertex"), 1 + index / 8
        if version == 3:
            lines += [f"E {100 + index} 3 {len(rows)}", f"U {unit} MM", f"W 7.0 {weight}"]
            lines += [f"A 0 signal_process_vertex {signal}"] * bool(signal)
        else:
            lines += [f"E {100 + index} 0 0 0 0 0 {signal} 3 1 0 0 2 {weight} 7.0", f"U {unit} MM"]
        for number, (step, pid, p, status) in enumerate(rows, 1):
            if version == 3:
                lines.append(f"P {number} {step} {pid} {momentum(p)} {status}")
                continue
            if number in (1, 3, 5):
                vertex = max(step, 1)
                lines.append(f"V {-vertex} 0 0 0 0 0 {int(step == 0)} {len(steps[vertex])} 0")
            end = -number if number <= 3 else 0
            lines.append(f"P {number} {pid} {momentum(p)} {status} 0 0 {end} 0")
    text = "\n".join([*lines, f"HepMC::{kind}-END_EVENT_LISTING", ""]).encode()
    path.write_bytes({".gz": gzip.compress, ".xz": lzma.compress}.get(path.suffix, bytes)(text))
    return path


@pytest.mark.parametrize(
    ("name", "version", "unit", "marking"),
    [
        ("a.hepmc", 3, "GEV", "pythia8"),
        ("a.hepmc3.gz", 3, "MEV", "sherpa"),
        ("a.hepmc.xz", 3, "GEV", "vertex"),
        ("a.hepmc2", 2, "MEV", "pythia8"),
        ("a.hepmc.gz", 2, "GEV", "vertex"),
        ("a.hepmc", 2, "GEV", "none"),
    ],
)
def test_jets_labels_and_weights(tmp_path, jets, monkeypatch, name, version, unit, marking):
    monkeypatch.setattr(convert, "CHUNK", 16)
    source = write_hepmc(tmp_path / name, jets, version, unit, marking)
    # A radius of 1 takes all of each jet again.
    finding = convert.JetFinding(radius=1)
    assert convert.convert_files([source], tmp_path / "jets.root", finding=finding) == EVENTS
    found = files.read_jets(tmp_path / "jets.root")
    np.testing.assert_allclose(found.jet_pt, jets.jet_pt, rtol=1e-5)
    np.testing.assert_allclose(found.jet_mass, jets.jet_mass, rtol=1e-3)
    np.testing.assert_array_equal(found.jet_flavour, jets.jet_flavour * (marking != "none"))
    np.testing.assert_array_equal(found.event, 100 + np.arange(EVENTS))
    np.testing.assert_array_equal(found.weight, 1 + np.arange(EVENTS) / 8)
    assert ak.array_equal(found.part.charge, jets.part.charge, dtype_exact=False)
    np.testing.assert_array_equal(fjcontrib(found.part), fjcontrib(jets.part))


def test_the_command_and_a_job_on_its_output(tmp_path, jets):
    source, output = write_hepmc(tmp_path / "a.hepmc", jets), tmp_path / "jets.root"
    printed = jobs.succeeds("convert", source, "-o", output, "--radius", 1, "--min-pt", 4)
    assert f"Wrote {2 * EVENTS} jets" in printed
    found = files.read_jets(output)
    np.testing.assert_array_equal(found.jet_rank, [0, 1] * EVENTS)
    np.testing.assert_array_equal(found.jet_flavour[1::2], 0)
    jobs.count(output, tmp_path / "out", {"radius": 0.4})
    np.testing.assert_array_equal(files.friend(tmp_path / "out").qg_nSD[::2], fjcontrib(jets.part))
    np.savez(tmp_path / "x.npz", X=np.ones((1, 1, 3)))
    assert "are for HepMC" in jobs.refused(
        "convert", tmp_path / "x.npz", "-o", tmp_path / "x.root", "--radius", 1
    )


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("fault", ["cut", "cut archive", "lost line", "other text"])
def test_a_damaged_file_is_refused(tmp_path, jets, version, fault):
    text = write_hepmc(tmp_path / "whole.hepmc", jets, version).read_bytes()
    lines = text.splitlines(keepends=True)
    lost = lines.index(next(line for line in lines[500:] if line.startswith(b"P 9 ")))
    content, cause = {
        "cut": (gzip.compress(text[:-999]), "last event may be cut"),
        "cut archive": (gzip.compress(text)[:-999], "damaged"),
        "lost line": (gzip.compress(b"".join(lines[:lost] + lines[lost + 1 :])), "read only"),
        "other text": (gzip.compress(b"<LesHouchesEvents>"), "not the text of HepMC"),
    }[fault]
    (tmp_path / "bad.hepmc.gz").write_bytes(content)
    with pytest.raises(UserError, match=f"bad.hepmc.gz: .*{cause}"):
        convert.convert_files([tmp_path / "bad.hepmc.gz"], tmp_path / "jets.root")
    assert not (tmp_path / "jets.root").exists()
