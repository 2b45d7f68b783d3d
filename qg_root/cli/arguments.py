"""The commands and their options."""

import argparse
import logging
from collections.abc import Callable
from typing import TypeVar

import qg_root

T = TypeVar("T", int, float)

STUDIES = ("smearing", "imbalance", "bayes", "themes", "paper")


def _bounded(kind: type[T], low: T, high: T) -> Callable[[str], T]:
    def number(text: str) -> T:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}")
        return kind(text)

    return number


class _Version(argparse.Action):
    """Looks it up only when asked, since that takes longer than all else here."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(f"qg-root {qg_root.__version__}")
        parser.exit()


def _add_verbosity(parser: argparse.ArgumentParser, default: object) -> None:
    for flags, level, text in (
        (("-v", "--verbose"), logging.DEBUG, "also log each file, and each stage's time"),
        (("-q", "--quiet"), logging.WARNING, "print only doubts and errors"),
    ):
        parser.add_argument(
            *flags, dest="level", action="store_const", const=level, default=default, help=text
        )


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="qg-root", description="Tell quark jets from gluon jets without labels."
    )
    top.add_argument("--version", action=_Version, nargs=0, help="print the version")
    _add_verbosity(top, logging.NOTSET)
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str, *, threads: bool = False) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=text, description=text)
        _add_verbosity(added, argparse.SUPPRESS)
        if threads:
            added.add_argument(
                "-j", "--threads", type=_bounded(int, 1, 1024), help="default: all usable cores"
            )
        return added

    def reading(added: argparse.ArgumentParser) -> None:
        added.add_argument("files", nargs="+", metavar="FILE", help="paths, globs, lists or URLs")
        added.add_argument("--tree", help="if it is not the usual or only one")
        added.add_argument("--jets", help="the jet collection, such as FatJet")
        radius = _bounded(float, 0.01, 3.0)
        added.add_argument("--radius", type=radius, help="the jets', if the data do not show it")
        added.add_argument("--units", choices=("GeV", "MeV"), help="if the data do not show them")
        added.add_argument(
            "--puppi", action=argparse.BooleanOptionalAction, help="if the data do not show it"
        )
        added.add_argument(
            "--keep-partial-jets",
            action=argparse.BooleanOptionalAction,
            help="count jets that lack constituents as they are stored",
        )

    reading(command("init", "inspect files and print a config for them"))
    for name, text in (
        ("run", "fit the tagger, and write friends, model, results and report"),
        ("count", "write nSD friends and histograms, with no fit"),
        ("calibrate", "derive a tagger's scale factors between data and simulation"),
        ("scan", "fit the mixture on a grid of SoftDrop points"),
    ):
        command(name, text, threads=True).add_argument("config", metavar="CONFIG")

    study = command("study", "one of the paper's studies, or all of them", threads=True)
    study.add_argument("name", choices=STUDIES)
    study.add_argument("configs", nargs="+", metavar="CONFIG")

    compare = command("compare", "compare two runs' posteriors and predictive distributions")
    compare.add_argument("runs", nargs=2, metavar="RUN", help="an output folder or results.json")
    compare.add_argument("-o", "--output", required=True, metavar="DIR")

    apply = command("apply", "tag other files with a fitted model", threads=True)
    apply.add_argument("model", metavar="MODEL", help="a run's model.json")
    reading(apply)
    apply.add_argument("-o", "--output", required=True, metavar="DIR", help="gets DIR/friends/")
    apply.add_argument("--sample", help="the model's sample whose gluon fraction applies")
    apply.add_argument("--all-jets", action="store_true", help="leave out the model's selection")
    apply.add_argument("--no-smearing", action="store_true", help="even if the model's run smeared")
    apply.add_argument(
        "--trusted", action="store_true", help="let the model's selection run any C++"
    )

    export = command("export", "write a model for correctionlib")
    export.add_argument("model", metavar="MODEL", help="a run's model.json")
    export.add_argument("-o", "--output", required=True, metavar="FILE.json")

    convert = command("convert", "turn HepMC, .npz, Parquet or HDF5 into a ROOT file of jets")
    convert.add_argument("files", nargs="+", metavar="FILE")
    convert.add_argument("-o", "--output", required=True, metavar="FILE.root")
    convert.add_argument(
        "--quark-label", metavar="COLUMN", help="Parquet: is 1 for a quark and 0 for a gluon"
    )
    convert.add_argument(
        "--radius", type=_bounded(float, 0.01, 1.5), help="HepMC: of the anti-kT jets (0.4)"
    )
    convert.add_argument(
        "--min-pt", type=_bounded(float, 0.1, 1e6), help="HepMC: of those jets, in GeV (20)"
    )

    generate = command("generate", "make labelled jets with Pythia 8", threads=True)
    generate.add_argument("-n", "--jets", type=_bounded(int, 1, 10**8), default=10_000)
    generate.add_argument("-o", "--output", required=True, metavar="FILE.root")
    generate.add_argument("--seed", type=_bounded(int, 0, 10**8), default=1)
    generate.add_argument("--gluon-fraction", type=_bounded(float, 0.0, 1.0), default=0.5)
    generate.add_argument("--pt", type=float, nargs=2, default=(500, 550), metavar=("LOW", "HIGH"))
    generate.add_argument("--heavy-flavour", action="store_true", help="include c and b jets")
    generate.add_argument(
        "--set", action="append", default=[], metavar="LINE", help="as in 'Tune:pp = 21'"
    )

    config = command("config", "tell a C++ build or a macro where the library is")
    for flag, text in (
        ("cflags", "compiler flags, with ROOT's"),
        ("libs", "linker flags, with ROOT's"),
        ("prefix", "for CMAKE_PREFIX_PATH"),
        ("incdir", "for ROOT_INCLUDE_PATH"),
        ("libdir", "for LD_LIBRARY_PATH"),
        ("macros", "the folder of the example macros"),
        ("env", 'for macros: eval "$(qg-root config --env)"'),
        ("schemas", "the folder of the JSON Schemas of config, model and results"),
        ("version", "of qg_root"),
    ):
        config.add_argument(f"--{flag}", dest="asked", action="append_const", const=flag, help=text)
    return top
