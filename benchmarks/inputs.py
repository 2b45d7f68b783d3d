"""The benchmarks' input files, made from the embedded jets."""

import shutil
import subprocess
import sys
from pathlib import Path

import awkward as ak
import numpy as np
import uproot

from qg_root.inputs.paths import embedded
from qg_root.samples.one_jet_file import write_jets

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.files import MOMENTUM
from support.files import as_rntuple as as_rntuple
from support.files import read_jets as read


def first_jets(folder: Path, jets: int) -> Path:
    path = folder / f"first_{jets}.root"
    source = read(embedded("pythia"))[:jets]
    write_jets(path, (source[start : start + 2500] for start in range(0, jets, 2500)))
    return path


def repeated(folder: Path, source: Path, times: int) -> Path:
    path = folder / f"{source.stem}_times_{times}.root"
    subprocess.run(
        ["hadd", "-v", "0", "-fk", path, *[source] * times], check=True, capture_output=True
    )
    return path


def copies(folder: Path, source: Path, count: int) -> str:
    """Each of another length, since a fit refuses copies."""
    import ROOT

    for index in range(count):
        path = shutil.copy(source, folder / f"{source.stem}_copy_{index}.root")
        with ROOT.TFile(str(path), "UPDATE") as file:
            padding = np.random.default_rng(index).bytes(2000 + 400 * index).hex()
            file.WriteObject(ROOT.TNamed("copy", padding), "copy")
    return f"{folder}/{source.stem}_copy_*.root"


def _nano_precision(values: ak.Array, bits: int = 10) -> ak.Array:
    flat = ak.flatten(values).to_numpy().astype(np.float32).view(np.uint32)
    kept = (flat + (1 << 22 - bits)) & ~np.uint32((1 << 23 - bits) - 1)
    return ak.unflatten(kept.view(np.float32), ak.num(values))


def _real_events(events: int) -> dict[str, ak.Array]:
    """Of nine jets of twenty constituents, among 1,800 candidates. No jet or value is repeated."""
    random, size = np.random.default_rng(1), 9 * events
    source = read(embedded("pythia"))[random.integers(20_000, size=size)]
    part = source.part[ak.argsort(source.part.pt, ascending=False)][:, :20]
    jitter = ak.unflatten(random.normal(size=ak.sum(ak.num(part))), ak.num(part))
    eta, phi = random.uniform(-2.2, 2.2, size), random.uniform(-2.7, 2.7, size)
    turned = (part.phi - source.jet_phi + np.pi) % (2 * np.pi) - np.pi
    inside = {
        "pt": part.pt * (0.07 + random.exponential(0.15, size)) * (1 + 0.05 * jitter),
        "eta": part.eta - source.jet_eta + eta + 0.003 * jitter,
        "phi": turned + phi,
        "mass": part.mass,
        "charge": part.charge,
    }
    momentum = ak.sum(inside["pt"] * np.cos(turned), 1), ak.sum(inside["pt"] * np.sin(turned), 1)
    jets = {"pt": np.hypot(*momentum), "eta": eta, "phi": phi, "mass": random.uniform(3, 20, size)}
    jets = {key: _nano_precision(ak.unflatten(x, 9), 14) for key, x in jets.items()}
    jets["jetId"] = ak.unflatten(random.choice([0, 2, 6], size, p=[0.02, 0.08, 0.9]), 9)

    others = random.poisson(1620, events)
    charge = random.choice([-1, 0, 1], others.sum(), p=[0.3, 0.4, 0.3])
    outside = {
        "pt": 0.2 + random.exponential(0.6, others.sum()),
        "eta": random.uniform(-4, 4, others.sum()),
        "phi": random.uniform(-np.pi, np.pi, others.sum()),
        "mass": 0.1396 * np.abs(charge),
        "charge": charge,
    }
    by_event = {key: ak.flatten(ak.unflatten(x, 9), axis=2) for key, x in inside.items()}
    joined = {
        k: ak.concatenate([x, ak.unflatten(outside[k], others)], 1) for k, x in by_event.items()
    }
    order = ak.argsort(ak.unflatten(random.random(ak.count(joined["pt"])), ak.num(joined["pt"])))
    candidates = {key: _nano_precision(joined[key][order], 12) for key in MOMENTUM}
    candidates["charge"] = ak.values_astype(joined["charge"][order], np.int32)
    owner = ak.broadcast_arrays(ak.local_index(jets["pt"]), ak.unflatten(inside["pt"], 9))[0]
    links = {
        "jetIdx": ak.flatten(owner, axis=2),
        "pFCandsIdx": ak.argsort(order)[ak.local_index(by_event["pt"])],
    }
    triggers = {f"HLT_{i}": random.random(events) < 0.1 for i in range(800)}
    return triggers | {
        "event": np.arange(events, dtype=np.uint64),
        "genWeight": random.uniform(0.5, 1.5, events).astype(np.float32),
        "Jet": ak.zip(jets | {"jetId": ak.values_astype(jets["jetId"], np.int32)}),
        "PFCands": ak.zip(candidates),
        "JetPFCands": ak.values_astype(ak.zip(links), np.int32),
    }


def real_pfnano(folder: Path, events: int = 4000) -> Path:
    """As CMS writes it: with LZMA, in clusters, and with many branches that no job reads."""
    import ROOT

    plain, path = folder / "plain.root", folder / "pfnano.root"
    branches = {key: ak.Array(x) for key, x in _real_events(events).items()}
    with uproot.recreate(plain, compression=None) as file:
        types = {key: x.type.content for key, x in branches.items()}
        file.mktree("Events", types).extend(branches)
    lzma = ROOT.CompressionSettings(ROOT.RCompressionSetting.EAlgorithm.kLZMA, 5)
    with ROOT.TFile(str(plain)) as source, ROOT.TFile(str(path), "RECREATE", "", lzma) as target:
        tree = source["Events"].CloneTree(0)
        for branch in tree.GetListOfBranches():
            branch.SetCompressionSettings(lzma)
        tree.SetBasketSize("PFCands_*", 1 << 22)
        tree.SetAutoFlush(500)
        tree.CopyEntries(source["Events"])
        target.Write()
    plain.unlink()
    return path
