"""Runs a threaded job with expressions many times, each in a new process, and compares outputs.

A race shows in only a few runs of a hundred, which is more than the tests have time for.
Run it as `python benchmarks/stability.py [RUNS]`.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import awkward as ak
import inputs
import numpy as np
import uproot

from qg_root.inputs.paths import embedded

FILES, JETS, THREADS = 40, 50, 4


def write_job(folder: Path) -> tuple[Path, int]:
    """A config for small files of two column types, and the number of jets that it selects."""
    jets = inputs.read(embedded("pythia"))[: FILES * JETS]
    for index in range(FILES):
        own = jets[index * JETS : (index + 1) * JETS]
        branches = {field: own[field] for field in own.fields}
        branches["jet_mass"] = ak.values_astype(own.jet_mass, (np.float32, np.float64)[index % 2])
        with uproot.recreate(folder / f"{index}.root") as file:
            file.mktree("tree", {name: x.type.content for name, x in branches.items()})
            file["tree"].extend(branches)
    config = {
        "input": {"files": "*.root", "radius": 0.4, "weight": "1 + jet_pt / 500"},
        "selection": {"jets": "jet_mass > 20", "events": "Max(part_pt) > 50"},
        "output": "out",
        "threads": THREADS,
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    selected = (jets.jet_mass > 20) & (ak.max(jets.part.pt, axis=1) > 50)
    return folder / "config.yaml", int(ak.sum(selected))


def main(runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        config, selected = write_job(Path(folder))
        output, first = config.with_name("out"), None
        for run in range(1, runs + 1):
            shutil.rmtree(output, ignore_errors=True)
            done = subprocess.run(
                ["qg-root", "count", "-q", config], capture_output=True, text=True
            )
            if done.returncode or done.stderr:
                raise SystemExit(f"run {run} ended with {done.returncode}:\n{done.stderr}")
            results = json.loads((output / "results.json").read_text())
            found = results["bins"], results["inputs"]
            first = first or found
            if found != first or results["jets"]["tagged"] != selected:
                raise SystemExit(f"run {run} gave other results")
            if run % 50 == 0 or run == runs:
                print(f"{run} runs gave the same {selected:,} jets", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
