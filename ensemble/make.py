"""Makes the jets to which the tagger's prior is fitted, in a scratch folder of about 15 GB.

    python ensemble/make.py FOLDER

It needs micromamba, takes two hours of one core, and goes on where it was stopped.
"""

import argparse
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from detectors import DETECTORS
from generators import GENERATORS, run_in

ENVIRONMENTS = {
    "pythia": ("delphes=3.5.1", "pythia8=8.312", "cxx-compiler"),
    "herwig": ("herwig=7.3",),
    "sherpa": ("sherpa=2.2",),
}
#: For each generator: its detectors, each with a mean number of pile-up collisions.
SEEN_THROUGH = {
    "a14": {"cms": 25, "atlas": 40},
    "a14_zjet": {"cms": 25},
    "cp5": {"cms": 50, "fine": 30},
    "cp5_zjet": {"cms": 50},
    "4c": {"cms": 12, "coarse": 45},
    "cuetp8m1": {"cms": 65, "fine": 55},
    "strong_shower": {"cms": 40, "atlas": 20},
    "vincia": {"cms": 30, "coarse": 20},
    "herwig": {"cms": 45, "fine": 20, "atlas": 55},
    "herwig_pt": {"cms": 20},
    "sherpa": {"cms": 28, "coarse": 60},
}


@contextmanager
def once(top: Path, step: str) -> Iterator[bool]:
    """Whether the step is still to do."""
    mark = top / "done" / step
    yield not mark.exists()
    mark.touch()


def prepare(top: Path) -> None:
    for folder in ("done", "cones", "jets"):
        (top / folder).mkdir(parents=True, exist_ok=True)
    with once(top, "prepare") as needed:
        if not needed:
            return
        for name, packages in ENVIRONMENTS.items():
            create = ["micromamba", "create", "-y", "-c", "conda-forge", "-p", str(top / name)]
            subprocess.run([*create, *packages], check=True)
        libraries = "$(root-config --cflags --libs) -lDelphes -lpythia8 -lEG"
        for program in ("shower", "detect"):
            source = Path(__file__).with_name(f"{program}.cpp").absolute()
            run_in(top / "pythia", f"$CXX -O2 -w {source} -o {program} {libraries}", cwd=top)
        run_in(top / "pythia", "./detect collisions.pileup", cwd=top)


def make(top: Path, name: str) -> None:
    seed, cones = 1 + list(GENERATORS).index(name), top / "cones" / f"{name}.bin"
    with once(top, name) as needed:
        if needed:
            GENERATORS[name].write(cones, seed)
    steps = {"none": "0.2,0.4,0.6,0.8,1.0"}
    for detector, collisions in SEEN_THROUGH[name].items():
        card = top / "pythia" / "cards" / f"{name}-{detector}.tcl"  # beside those that it reads
        pile_up = str(top / "collisions.pileup")
        card.write_text(DETECTORS[detector].card(pile_up, collisions))
        steps[detector] = f"0.4,0.8 {card}"
    for detector, arguments in steps.items():
        with once(top, f"{name}-{detector}") as needed:
            if needed:
                command = f"./detect jets/{name}-{detector} {seed} {arguments} < {cones}"
                run_in(top / "pythia", command, cwd=top, stdout=subprocess.DEVNULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("--only", nargs="+", choices=GENERATORS, default=list(GENERATORS))
    parser.add_argument("-j", type=int, default=1, help="generators to run at once")
    options = parser.parse_args()
    prepare(options.folder)
    with ThreadPoolExecutor(options.j) as pool:
        list(pool.map(partial(make, options.folder), options.only))


if __name__ == "__main__":
    main()
