"""Times qg_root against its peers, and prints the tables of docs/benchmarks.md.

Run it as `./pixiw run bench`. It takes about eight minutes and 12 GB of temporary disk space.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
import timeit
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import inputs
import numpy as np
import uproot

import qg_root
from qg_root.cli.build_flags import build_flag
from qg_root.inputs.paths import embedded
from qg_root.models.poisson import svi
from qg_root.models.poisson.posterior import WALKERS, sample_posterior

USUAL = {"z_cut": 0.007, "beta": -1}
Row = tuple[str, ...]


@dataclass(frozen=True)
class Timed:
    seconds: float
    megabytes: float
    output: str


def timed(*command: object, cwd: Path | None = None) -> Timed:
    """A whole process, from its start to its exit. Its peak memory is read as it runs."""
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0.0
        process = subprocess.Popen(list(map(str, command)), stdout=output, cwd=cwd)
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
            peak = max(peak, float(status[0]) / 1000 if status else 0)
            time.sleep(0.01)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise SystemExit(f"{command} failed")
        output.seek(0)
        return Timed(seconds, peak, output.read())


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder, self.peer = folder, folder / "peer"
        flags = [
            flag
            for tool, first in (("root-config", "--cflags"), ("fastjet-config", "--cxxflags"))
            for flag in subprocess.check_output([tool, first, "--libs"], text=True).split()
        ]
        source, compiler = Path(__file__).with_name("peer.cpp"), os.environ.get("CXX", "c++")
        timed(compiler, source, "-o", self.peer, *flags, "-O3", "-lfastjetcontribfragile")
        self.million = inputs.repeated(folder, embedded("pythia"), 50)
        self.two_million = inputs.repeated(folder, self.million, 2)

    def ours(self, command: str, files: object, threads: int = 2, **settings: object) -> Timed:
        """From an empty output folder, so that nothing is reused."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        config = {"input": {"files": files, "radius": 0.4}, "output": "out", "threads": threads}
        (self.folder / "config.yaml").write_text(json.dumps(config | settings, default=str))
        return timed("qg-root", command, self.folder / "config.yaml")

    def in_memory(self, path: Path) -> tuple[float, float]:
        """µs a jet, of the peer and of qg_root.nsd."""
        total, seconds = timed(self.peer, "memory", path).output.split()
        part = inputs.read(path).part
        columns = [part[key] for key in inputs.MOMENTUM]
        if np.sum(qg_root.nsd(*columns, radius=0.4)) != int(total):
            raise SystemExit(f"nSD differs from the peer's on {path}")
        ours = min(timeit.repeat(lambda: qg_root.nsd(*columns, radius=0.4), number=1, repeat=3))
        return 1e6 * float(seconds) / len(part), 1e6 * ours / len(part)


def compared(work: str, peer: float, ours: float, unit: str) -> Row:
    ratio = f"{peer / ours:,.0f}" if peer > 100 * ours else f"{peer / ours:.2f}"
    peer_text, our_text = (f"{x:,.0f}" if x > 100 else f"{x:.3g}" for x in (peer, ours))
    return work, f"{peer_text} {unit}", f"{our_text} {unit}", f"{ratio}×"


def clustering(bench: Bench) -> Iterator[Row]:
    for name in ("pythia", "herwig"):
        yield compared(f"nSD a core, {name.title()} jets", *bench.in_memory(embedded(name)), "µs")
    for size in (2, 10, 200, 2000):
        times = bench.in_memory(inputs.jets_of_size(bench.folder, size))
        yield compared(f"nSD a core, {size:,} constituents", *times, "µs")


def whole_jobs(bench: Bench) -> Iterator[Row]:
    peer, ours = (
        timed(bench.peer, "job", bench.two_million, 2, 1),
        bench.ours("count", bench.two_million),
    )
    with uproot.open(next((bench.folder / "out" / "friends").iterdir())) as file:
        if file["qg/qg_nSD"].array(library="np").sum() != int(peer.output):
            raise SystemExit("the friend's nSD differs from the peer's")
    yield compared("`count`, 2 million jets", peer.seconds, ours.seconds, "s")
    alone = bench.ours("count", bench.two_million, threads=1)
    yield compared("The same, against one thread", alone.seconds, ours.seconds, "s")
    small = inputs.copies(bench.folder, inputs.first_jets(bench.folder, 10_000), 200)
    one, two = (bench.ours("count", small, threads).seconds for threads in (1, 2))
    yield compared("The same in 200 files, against one thread", one, two, "s")

    part = timed(bench.peer, "job", inputs.repeated(bench.folder, embedded("pythia"), 2), 2, 100)
    scan = bench.ours("scan", bench.million).seconds
    yield compared("`scan` of 100 points, 1 million jets", 25 * part.seconds, scan, "s")
    single = bench.ours("scan", bench.million, scan=USUAL).seconds
    yield compared("A `scan` of one point, against that of 100", scan, single, "s")


def fits() -> Iterator[Row]:
    import per_jet_fit

    part = inputs.read(embedded("pythia")).part
    nsd = np.tile(qg_root.nsd(*(part[key] for key in inputs.MOMENTUM), radius=0.4).to_numpy(), 50)
    start = time.perf_counter()
    posterior = sample_posterior(qg_root.fit(nsd))
    ours = time.perf_counter() - start
    peer = svi.STEPS * per_jet_fit.seconds_per_svi_step(nsd)
    peer += posterior.steps * per_jet_fit.seconds_per_emcee_step(nsd, posterior.draws[:WALKERS])
    yield compared("MLE and posterior, 1 million jets", peer, ours, "s")


def the_rest(bench: Bench) -> Iterator[Row]:
    def row(work: str, found: Timed) -> Row:
        return work, f"{found.seconds:.2f} s", f"{found.megabytes:.0f} MB"

    folder, million = bench.folder, bench.million
    yield row("`--help`", timed("qg-root", "--help"))
    yield row("`count`, 100 jets", bench.ours("count", inputs.first_jets(folder, 100)))
    yield row("`run`, the demo's 20,000 jets", bench.ours("run", "embedded://pythia"))
    yield row("`count`", bench.ours("count", million))
    yield row("`count`, smeared", bench.ours("count", million, smearing=1))
    yield row("`count`, `engine: fastjet`", bench.ours("count", million, engine="fastjet"))
    yield row(
        "`count`, with an expression",
        bench.ours("count", million, selection={"jets": "jet_mass > 9"}),
    )
    yield row(
        "`count`, PFNano", bench.ours("count", inputs.repeated(folder, inputs.pfnano(folder), 50))
    )
    yield row("`count`, RNTuple", bench.ours("count", inputs.as_rntuple(folder, million)))
    yield row(
        "`run`, the paper's model alone", bench.ours("run", million, fit={"tagger": "poisson"})
    )
    yield row("`run`", bench.ours("run", million))
    yield row("`run` again, from its records", timed("qg-root", "run", folder / "config.yaml"))
    model = folder / "out" / "model.json"
    yield row(
        "`apply`", timed("qg-root", "apply", model, million, "-o", folder / "applied", "-j", 2)
    )
    for macro in (f'count_nsd.C("{million}")', f'tag_jets.C("{model}", "{million}")'):
        script = f'{build_flag("env")}; exec root.exe -l -b -q "$0"'
        found = timed("sh", "-c", script, f"{build_flag('macros')}/{macro}", cwd=folder)
        yield row(f"The macro `{macro.partition('(')[0]}`", found)
    many = inputs.repeated(folder, bench.two_million, 5)
    yield row("`count`, 10 million jets", bench.ours("count", many))
    yield row("`run`, 10 million jets", bench.ours("run", many))


def print_table(header: Row, *parts: Iterator[Row]) -> None:
    for rows in ([header, ("---",) * len(header)], *parts):
        for row in rows:
            print("|", " | ".join(row), "|", flush=True)
    print()


def main() -> None:
    warnings.simplefilter("ignore")  # of libraries, which would break up the tables
    os.environ["ROOT_RDF_SNAPSHOT_INFO"] = "0"
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        print_table(
            ("Work", "Peer", "qg_root", "Ratio"), clustering(bench), whole_jobs(bench), fits()
        )
        print_table(("Work, on 1 million jets unless stated", "Time", "Memory"), the_rest(bench))


if __name__ == "__main__":
    main()
