"""Times the work on each jet, on one core and from memory, against FastJet and fjcontrib.

`benchmarks/speed.py` takes its rows from `per_jet_rows`. Run by itself, this file prints them for
each kernel that the processor has: `./pixiw run -e full python benchmarks/kernel.py`.
"""

import os
import subprocess
import tempfile
import timeit
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import awkward as ak
import inputs
import numpy as np

import qg_root
from qg_root import native
from qg_root.inputs.paths import embedded
from qg_root.samples.one_jet_file import write_jets
from qg_root.schema.record import to_json

#: For each number of constituents, enough jets that the call itself takes no time to speak of.
JETS_OF_SIZE = {2: 400_000, 5: 200_000, 10: 100_000, 20: 50_000, 50: 20_000, 200: 2000, 2000: 64}
GRID = [
    {"z_cut": 0.0005 * 1.35 ** (i % 20), "beta": -0.5 - 0.375 * (i // 20), "theta_cut": 0}
    for i in range(100)
]
Row = tuple[str, ...]


def build_peer(folder: Path) -> Path:
    flags = [
        flag
        for tool, first in (("root-config", "--cflags"), ("fastjet-config", "--cxxflags"))
        for flag in subprocess.check_output([tool, first, "--libs"], text=True).split()
    ]
    source, compiler = Path(__file__).with_name("peer.cpp"), os.environ.get("CXX", "c++")
    peer = folder / "peer"
    subprocess.run(
        [compiler, source, "-o", peer, *flags, "-O3", "-lfastjetcontribfragile"], check=True
    )
    return peer


def random_jets(folder: Path, size: int, jets: int) -> Path:
    """Random particles around an axis, with the softer ones further out."""
    random, shape = np.random.default_rng(size), (jets, size)
    pt = random.exponential(1, shape) ** 3 + 0.1
    eta, phi = random.normal(size=(2, *shape)) * 0.2 / (1 + pt) ** 0.5
    values = pt, eta + 0.7, phi + 1, np.full(shape, 0.14)
    columns = (ak.from_regular(x.astype(np.float32)) for x in values)
    path = folder / f"random_{size}.root"
    write_jets(path, [ak.Array({"part": ak.zip(dict(zip(inputs.MOMENTUM, columns, strict=True)))})])
    return path


def best_of_three(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=3))


def against_peer(work: str, peer: Path, path: Path, engine: str) -> Row:
    total, seconds = subprocess.check_output([peer, "memory", path], text=True).split()
    part = inputs.read(path).part
    nsd = partial(qg_root.nsd, *(part[key] for key in inputs.MOMENTUM), radius=0.4, engine=engine)
    if np.sum(nsd()) != int(total):
        raise SystemExit(f"nSD differs from the peer's on {path}")
    theirs, ours = (1e6 * time / len(part) for time in (float(seconds), best_of_three(nsd)))
    times = (f"{x:,.0f} µs" if x > 100 else f"{x:.3g} µs" for x in (theirs, ours))
    return work, *times, f"{theirs / ours:.1f}×"


def for_a_run(engine: str) -> Row:
    """What `run` asks of each jet, for which there is no peer."""
    part, core = inputs.read(embedded("pythia")).part, native.core
    flat, offsets = ak.flatten(part), np.append(0, np.cumsum(ak.num(part)))
    columns = [flat[key].to_numpy() for key in inputs.MOMENTUM]
    jets = core.FlatJets(columns, offsets, core.Coordinates.PtEtaPhiM, flat.charge.to_numpy() != 0)
    recipe = to_json({"radius": 0.4, "points": GRID, "features": True, "engine": engine})
    ours = 1e6 * best_of_three(partial(jets.count, recipe)) / len(part)
    return "100 points and the features a core, Pythia jets", "", f"{ours:.3g} µs", ""


def per_jet_rows(folder: Path, peer: Path, engines: Sequence[str] = ("auto",)) -> Iterator[Row]:
    """Rows of work, the peer's time, ours and their ratio. `peer` is peer.cpp, compiled."""
    samples = {f"{name.title()} jets": embedded(name) for name in ("pythia", "herwig")}
    for size, jets in JETS_OF_SIZE.items():
        samples[f"{size:,} constituents"] = random_jets(folder, size, jets)
    for engine in engines:
        note = "" if engine == "auto" else f" ({engine})"
        for name, path in samples.items():
            yield against_peer(f"nSD a core, {name}{note}", peer, path, engine)
        work, *figures = for_a_run(engine)
        yield work + note, *figures


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        rows = per_jet_rows(Path(name), build_peer(Path(name)), native.core.KERNELS)
        print("| Work | Peer | qg_root | Ratio |\n| --- | --- | --- | --- |")
        for row in rows:
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
