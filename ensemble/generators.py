"""The generators of the ensemble. Each writes cones of particles (cone.hpp) to a file.

Pythia's default tune is not among them: it made the files on which the prior is judged.
"""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

CP5 = (
    *("PDF:pSet = 20", "SigmaProcess:alphaSvalue = 0.118", "SigmaProcess:alphaSorder = 2"),
    *(f"{part}:alphaSvalue = 0.118" for part in ("TimeShower", "SpaceShower")),
    *(f"{part}:alphaSorder = 2" for part in ("TimeShower", "SpaceShower")),
    *("MultipartonInteractions:alphaSvalue = 0.118", "MultipartonInteractions:alphaSorder = 2"),
    *("MultipartonInteractions:bProfile = 2", "MultipartonInteractions:ecmPow = 0.03344"),
    *("MultipartonInteractions:pT0Ref = 1.41", "MultipartonInteractions:coreRadius = 0.7634"),
    *("MultipartonInteractions:coreFraction = 0.63", "ColourReconnection:range = 5.176"),
)

HERWIG = """\
read snippets/PPCollider.in
set /Herwig/Generators/EventGenerator:EventHandler:LuminosityFunction:Energy 13600
{settings}
cd /Herwig/MatrixElements
insert SubProcess:MatrixElements[0] MEQCD2to2
set MEQCD2to2:Process {process}
create ThePEG::ReweightMinPT /Herwig/Flat ReweightMinPT.so
set /Herwig/Flat:Power {power}
set /Herwig/Flat:Scale 100*GeV
insert SubProcess:Preweights[0] /Herwig/Flat
set /Herwig/Cuts/JetKtCut:MinKT 22*GeV
set /Herwig/Cuts/JetKtCut:MaxKT 2400*GeV
set /Herwig/Cuts/JetKtCut:MinEta -3
set /Herwig/Cuts/JetKtCut:MaxEta 3
read snippets/Particles-SetLonglivedParticlesStable.in
read snippets/HepMC.in
set /Herwig/Analysis/HepMC:PrintEvent 100000000
set /Herwig/Analysis/HepMC:Filename events.hepmc
set /Herwig/Generators/EventGenerator:MaxErrors 100000
saverun jets /Herwig/Generators/EventGenerator
"""

SHERPA = """\
(run){{
 ERROR 0.1; EVENT_GENERATION_MODE Unweighted; BEAM_1 2212 6800; BEAM_2 2212 6800;
 ME_SIGNAL_GENERATOR Comix; SCALES VAR{{H_T2/4}}; MI_HANDLER Amisic; ME_QED Off;
 MAX_PROPER_LIFETIME 10; EVENT_OUTPUT HepMC_Short[events]; {settings}
}}(run)
(processes){{
 Process {process}; Order (*,0); Enhance_Function VAR{{pow(PPerp(p[2])/100,{power})}}; End process;
}}(processes)
(selector){{
 NJetFinder 2 22 0 0.4 -1 3;
}}(selector)
"""


@dataclass(frozen=True)
class Generator:
    family: str  # pythia, herwig or sherpa; each is installed in an environment of that name
    settings: tuple[str, ...] = ()
    process: str = "dijet"
    jets: int = 1000  # of each flavour, in each of twelve ranges of pT

    def write(self, cones: Path, seed: int) -> None:
        """`cones` lies in a folder beside the environments and the compiled programs."""
        top = cones.parents[1]
        with cones.open("wb") as out:
            if self.family == "pythia":
                arguments = [top / "shower", self.process, self.jets, seed, *self.settings]
                run_in(top / "pythia", shlex.join(map(str, arguments)), stdout=out)
                return
            scratch = top / "scratch" / cones.stem
            scratch.mkdir(parents=True, exist_ok=True)
            for flavour in ("quark", "gluon"):
                prepare = _herwig if self.family == "herwig" else _sherpa
                command, pipe = prepare(scratch, flavour, self.settings, seed)
                pipe.unlink(missing_ok=True)
                os.mkfifo(pipe)
                # The generator ends when the reader, having enough jets, closes the pipe.
                source = f"micromamba run -p {top / self.family} {command} > {flavour}.log 2>&1"
                reader = f"{top / 'shower'} {flavour} {12 * self.jets} < {pipe.name}"
                run_in(top / "pythia", f"{source} & {reader}", stdout=out, cwd=scratch)


def run_in(environment: Path, command: str, **options: object) -> None:
    prefix = ["micromamba", "run", "-p", str(environment), "bash", "-c"]
    subprocess.run([*prefix, command], check=True, **options)  # type: ignore[call-overload]


def _herwig(folder: Path, flavour: str, settings: tuple[str, ...], seed: int) -> tuple[str, Path]:
    # Herwig asks for the CT14 sets, which conda-forge lacks. Pythia's NNPDF3.1 stands in for them.
    top = folder.parents[1]
    grid = top / "pythia/share/Pythia8/pdfdata/NNPDF31_lo_as_0130_0000.dat"
    about = (
        "Format: lhagrid1\nNumMembers: 1\nParticle: 2212\nFlavors: [-5,-4,-3,-2,-1,21,1,2,3,4,5]\n"
        "XMin: 1e-9\nXMax: 1\nQMin: 1.65\nQMax: 1e5\nMZ: 91.1876\nOrderQCD: 0\nNumFlavors: 5\n"
        "AlphaS_Type: analytic\nAlphaS_OrderQCD: 0\nAlphaS_Lambda5: 0.165\nErrorType: replicas\n"
    )
    for name in ("CT14lo", "CT14nlo"):
        place = top / "herwig/share/LHAPDF" / name
        place.mkdir(exist_ok=True)
        (place / f"{name}.info").write_text(about)
        (place / f"{name}_0000.dat").write_bytes(grid.read_bytes())
    process, power = ("gg2gg", 5.0) if flavour == "gluon" else ("qq2qq", 3.2)
    card = HERWIG.format(settings="\n".join(settings), process=process, power=power)
    (folder / "jets.in").write_text(card)
    command = f"sh -c 'Herwig read jets.in && Herwig run jets.run -N 10000000 -s {seed}'"
    return command, folder / "events.hepmc"


def _sherpa(folder: Path, flavour: str, settings: tuple[str, ...], seed: int) -> tuple[str, Path]:
    process, power = ("21 21 -> 21 21", 5.0) if flavour == "gluon" else ("2 1 -> 2 1", 3.2)
    card = SHERPA.format(settings="; ".join(settings), process=process, power=power)
    (folder / "Run.dat").write_text(card)
    return f"Sherpa -e 10000000 -R {seed} -r {flavour}", folder / "events.hepmc"


GENERATORS = {
    "a14": Generator("pythia", ("Tune:pp = 21",)),
    "a14_zjet": Generator("pythia", ("Tune:pp = 21",), "zjet"),
    "cp5": Generator("pythia", CP5),
    "cp5_zjet": Generator("pythia", CP5, "zjet"),
    "4c": Generator("pythia", ("Tune:ee = 3", "Tune:pp = 5")),
    "cuetp8m1": Generator("pythia", ("Tune:pp = 18",)),
    "strong_shower": Generator(
        "pythia",
        ("TimeShower:alphaSvalue = 0.145", "StringZ:aLund = 0.5", "TimeShower:pTmin = 0.7"),
    ),
    "vincia": Generator("pythia", ("PartonShowers:model = 2",), jets=700),
    "herwig": Generator("herwig"),
    "herwig_pt": Generator(
        "herwig", ("read snippets/EvolutionScheme-pT.in", "read snippets/Tune-pT.in"), jets=700
    ),
    "sherpa": Generator("sherpa", jets=1400),
}
