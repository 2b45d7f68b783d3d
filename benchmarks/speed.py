"""Times qg_root against its peers, and prints the figures of docs/benchmarks.md.

Run it as `./pixiw run bench`. It takes about twenty minutes and 15 GB of temporary disk space.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import inputs
import kernel
import numpy as np
import remote
import uproot

import qg_root
from qg_root import native
from qg_root.cli.build_flags import build_flag
from qg_root.inputs.paths import embedded
from qg_root.models.poisson import svi
from qg_root.models.poisson.posterior import WALKERS, sample_posterior

USUAL = {"z_cut": 0.007, "beta": -1}
IN_PYTHON = Path(__file__).with_name("in_python.py")
Row = tuple[str, ...]


@dataclass(frozen=True)
class Timed:
    seconds: float
    megabytes: float
    output: str


def timed(*command: object, cwd: Path | None = None) -> Timed:
    """A whole process, from its start to its exit. Its peak memory is read as it runs."""
    os.sync()  # or inputs that were just made would go to disk meanwhile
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


def best(work: Callable[[], Timed]) -> Timed:
    return min((work() for _ in range(3)), key=lambda found: found.seconds)


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder, self.peer = folder, kernel.build_peer(folder)
        self.million = inputs.repeated(folder, embedded("pythia"), 50)
        self.two_million = inputs.repeated(folder, self.million, 2)
        self.rntuple = inputs.as_rntuple(self.million, folder / "rntuple.root")
        self.few_nano = inputs.real_pfnano(folder)
        self.nano = inputs.repeated(folder, self.few_nano, 28)

    def again(self, command: str, files: object, threads: int = 2, **settings: Any) -> Timed:
        """Into the folder of the job before. `settings` are keys of a config."""
        own = {"radius": 0.4} | ({"files": files} if files else {}) | settings.pop("input", {})
        config = {"input": own, "output": "out", "threads": threads}
        (self.folder / "config.yaml").write_text(json.dumps(config | settings, default=str))
        return timed("qg-root", command, "-q", self.folder / "config.yaml")

    def ours(self, command: str, files: object, threads: int = 2, **settings: Any) -> Timed:
        """From an empty output folder, so that nothing is reused."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        return self.again(command, files, threads, **settings)

    def check_nsd(self, peer: Timed) -> None:
        friends = (self.folder / "out" / "friends").iterdir()
        if sum(
            np.sum(x.qg_nSD) for x in uproot.iterate(dict.fromkeys(friends, "qg"), "qg_nSD")
        ) != int(peer.output):
            raise SystemExit("the friend's nSD differs from the peer's")


def compared(work: str, peer: float, ours: float, unit: str) -> Row:
    ratio = f"{peer / ours:,.0f}" if peer > 100 * ours else f"{peer / ours:.2f}"
    peer_text, our_text = (f"{x:,.0f}" if x > 100 else f"{x:.3g}" for x in (peer, ours))
    return work, f"{peer_text} {unit}", f"{our_text} {unit}", f"{ratio}×"


def real_nanoaod(bench: Bench) -> Iterator[Row]:
    path = bench.nano
    read, peer = (timed(bench.peer, mode, path, 2) for mode in ("read", "nano"))
    first = bench.ours("count", path).seconds
    bench.check_nsd(peer)
    yield compared("First `count` on PFNano, against only reading it", read.seconds, first, "s")
    yield compared("The same, against the hand-written job", peer.seconds, first, "s")
    jes = {"jes": {"pt": {"up": "Jet_pt * 1.03", "down": "Jet_pt * 0.97"}}}
    samples = {key: {"files": path, "selection": {"dijet": key}} for key in ("forward", "central")}
    for change, files, settings in (
        ("another pT cut", path, {"selection": {"pt": [50, 1000]}}),
        ("a cut on `Jet_jetId`", path, {"selection": {"jets": "Jet_jetId >= 2"}}),
        ("another weight", path, {"input": {"weight": "genWeight * (HLT_1 ? 2 : 1)"}}),
        ("a variation of the pT", path, {"input": {"variations": jes}}),
        ("two samples in place of one", None, {"input": {"samples": samples}}),
    ):
        later = bench.again("count", files, **settings).seconds
        yield compared(f"A later `count` with {change}", peer.seconds, later, "s")


def refits(bench: Bench) -> Iterator[Row]:
    one, two = (bench.ours("run", bench.million, threads).seconds for threads in (1, 2))
    yield compared("`run`, 1 million jets, against one thread", one, two, "s")
    size = sum(path.stat().st_size for path in (bench.folder / "out" / ".qg_root").rglob("*"))
    yield "Its records", "", f"{size / 1e6:.0f} bytes a jet", ""
    bins = {"pt": list(range(500, 551, 5)), "abs_y": [0, 0.7, 1.7]}
    bench.ours("run", bench.million, bins=bins)
    one, two = (
        best(partial(bench.again, "run", bench.million, n, bins=bins)).seconds for n in (1, 2)
    )
    yield compared("A refit of 1 million jets in 20 bins, against one thread", one, two, "s")


def remote_files(bench: Bench) -> Iterator[Row]:
    for name, path in (
        ("light", bench.million),
        ("RNTuple", bench.rntuple),
        ("PFNano", inputs.repeated(bench.folder, bench.few_nano, 6)),
    ):
        times = []
        for round_trip in (0, 0.05):
            with remote.served(path, round_trip) as url:
                times.append(bench.ours("count", url).seconds)
        yield compared(f"`count` over xrootd, {name}: 50 ms away, against next door", *times, "s")


def whole_jobs(bench: Bench) -> Iterator[Row]:
    peer = best(partial(timed, bench.peer, "job", bench.two_million, 2, 1))
    ours = best(partial(bench.ours, "count", bench.two_million))
    bench.check_nsd(peer)
    yield compared("`count`, 2 million jets", peer.seconds, ours.seconds, "s")
    alone = best(partial(bench.ours, "count", bench.two_million, 1))
    yield compared("The same, against one thread", alone.seconds, ours.seconds, "s")
    without, fast = (
        timed(sys.executable, IN_PYTHON, work, bench.two_million, cwd=bench.folder).seconds
        for work in ("zlib", "libdeflate")
    )
    yield compared("The same from Python, against ROOT's own decompression", without, fast, "s")
    small = inputs.copies(bench.folder, inputs.first_jets(bench.folder, 10_000), 200)
    one, two = (bench.ours("count", small, threads).seconds for threads in (1, 2))
    yield compared("`count` in 200 files, against one thread", one, two, "s")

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
    yield row("`count`, RNTuple", bench.ours("count", bench.rntuple))
    yield row(
        "`run`, the paper's model alone", bench.ours("run", million, fit={"tagger": "poisson"})
    )
    yield row("`run`", bench.ours("run", million))
    yield row("`run` again, from its records", bench.again("run", million))
    model = shutil.copy(folder / "out" / "model.json", folder)
    jes = {"jes": {"pt": {"up": "jet_pt * 1.01", "down": "jet_pt * 0.99"}}}
    yield row(
        "`run` again, with a variation", bench.again("run", million, input={"variations": jes})
    )
    yield row("`run` with `fit.model`", bench.ours("run", million, fit={"model": model}))
    yield row(
        "The same on 20,000 jets", bench.ours("run", "embedded://pythia", fit={"model": model})
    )
    for size, path in (
        ("1 million jets of each", million),
        ("20,000 of each", "embedded://pythia"),
    ):
        cuts = {
            name: f"(event % 5 == 0) {sign} (jet_flavour == 21)"
            for name, sign in (("a", "=="), ("b", "!="))
        }
        samples = {
            "samples": {k: {"files": path, "selection": {"jets": x}} for k, x in cuts.items()}
        }
        data = {"input": samples, "simulation": samples}
        yield row(f"`calibrate` of our tagger, {size}", bench.ours("calibrate", None, **data))
        column = {"tagger": "-jet_mass", "label_free": False}
        yield row(
            f"`calibrate` of a column, {size}",
            bench.ours("calibrate", None, **data, calibrate=column),
        )
    for work in ("run_job", "add_tags", "Model.tag"):
        shutil.rmtree(folder / "out")
        (folder / "out").mkdir()
        yield row(
            f"`{work}` from Python",
            timed(sys.executable, IN_PYTHON, work, million, model, cwd=folder),
        )
    yield row(
        "`apply`",
        timed("qg-root", "apply", "-q", model, million, "-o", folder / "applied", "-j", 2),
    )
    for macro in (f'count_nsd.C("{million}")', f'tag_jets.C("{model}", "{million}")'):
        script = f'{build_flag("env")}; exec root.exe -l -b -q "$0"'
        found = timed("sh", "-c", script, f"{build_flag('macros')}/{macro}", cwd=folder)
        yield row(f"The macro `{macro.partition('(')[0]}`", found)
    inputs.copies(folder, inputs.first_jets(folder, 6000), 10)
    ten = {path.stem: path for path in folder.glob("first_6000_copy_*.root")}
    bins = {"pt": np.linspace(500, 550, 21).tolist(), "abs_y": np.linspace(0, 1.7, 11).tolist()}
    yield row(
        "`run`, 60,000 jets in 200 bins and 10 samples",
        bench.ours("run", None, input={"samples": ten}, bins=bins),
    )
    many = inputs.repeated(folder, bench.two_million, 5)
    yield row("`count`, 10 million jets", bench.ours("count", many))
    yield row("`run`, 10 million jets", bench.ours("run", many))
    yield row("The same on one thread", bench.ours("run", many, 1))
    many.unlink()
    yield row(
        "`run`, 10 million jets of RNTuple",
        bench.ours("run", inputs.copies(folder, bench.rntuple, 10)),
    )


def print_table(header: Row, *parts: Iterator[Row]) -> None:
    for rows in ([header, ("---",) * len(header)], *parts):
        for row in rows:
            print("|", " | ".join(row), "|", flush=True)
    print()


def main() -> None:
    warnings.simplefilter("ignore")  # of libraries, which would break up the tables
    os.environ["ROOT_RDF_SNAPSHOT_INFO"] = "0"
    with tempfile.TemporaryDirectory() as folder:
        bench, engines = Bench(Path(folder)), native.core.KERNELS[:2]
        rows = kernel.per_jet_rows(bench.folder, bench.peer, engines)
        parts = real_nanoaod(bench), whole_jobs(bench), refits(bench), remote_files(bench), fits()
        print_table(("Work", "Peer", "qg_root", "Ratio"), rows, *parts)
        print_table(("Work, on 1 million jets unless stated", "Time", "Memory"), the_rest(bench))


if __name__ == "__main__":
    main()
