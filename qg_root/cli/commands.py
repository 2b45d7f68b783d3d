"""What each command does with its arguments. Each imports only what it needs, to start fast."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qg_root.schema.config import Config


def _config(path: str, arguments: Namespace) -> "Config":
    from qg_root.jobs.config_file import load_config

    loaded = load_config(path)
    return loaded.model_copy(update={"threads": arguments.threads or loaded.threads})


def _reading(arguments: Namespace) -> dict[str, Any]:
    keys = ("tree", "jets", "radius", "units", "puppi", "keep_partial_jets")
    return {key: value for key in keys if (value := getattr(arguments, key)) is not None}


def _is_plain(arguments: Namespace) -> bool:
    return not arguments.level


def _is_quiet(arguments: Namespace) -> bool:
    return bool(arguments.level >= logging.WARNING)


def _say(arguments: Namespace, *lines: str) -> None:
    if not _is_quiet(arguments):
        print(*lines, sep="\n")


def init(arguments: Namespace) -> None:
    from qg_root.cli.init import initial_config
    from qg_root.schema.reading import Reading

    print(initial_config(arguments.files, Reading(**_reading(arguments))), end="")


def run(arguments: Namespace) -> None:
    import qg_root
    from qg_root.processors.helpers import Helpers, usable_cores

    config = _config(arguments.config, arguments)
    if arguments.command != "count" and not (config.executor.scheduler or config.executor.workers):
        Helpers(config.threads or usable_cores()).start()  # they load their modules while we do
    from qg_root.report.terminal import progress_bar, show

    job = getattr(qg_root, f"{arguments.command}_job")
    with progress_bar(_is_plain(arguments)) as progress:
        results = job(config, progress=progress)
    show(results.content, quiet=_is_quiet(arguments))


count = calibrate = run


def scan(arguments: Namespace) -> None:
    study(Namespace(name="scan", configs=[arguments.config], **vars(arguments)))


def study(arguments: Namespace) -> None:
    from qg_root.report.terminal import progress_bar, show
    from qg_root.studies import run_study

    for config in [_config(path, arguments) for path in arguments.configs]:
        with progress_bar(_is_plain(arguments)) as progress:
            results = run_study(arguments.name, config, progress=progress)
        show(results.content, quiet=_is_quiet(arguments))


def compare(arguments: Namespace) -> None:
    from qg_root.report.terminal import show
    from qg_root.studies.compare import compare_runs

    show(
        compare_runs(arguments.runs[0], arguments.runs[1], Path(arguments.output)).content,
        quiet=_is_quiet(arguments),
    )


def apply(arguments: Namespace) -> None:
    from qg_root.jobs.apply import apply_model
    from qg_root.report.terminal import progress_bar
    from qg_root.report.verdict import input_doubts
    from qg_root.report.words import jet_counts

    with progress_bar(_is_plain(arguments)) as progress:
        applied = apply_model(
            arguments.model,
            arguments.files,
            arguments.output,
            sample=arguments.sample,
            reading=_reading(arguments),
            all_jets=arguments.all_jets,
            smearing=not arguments.no_smearing,
            trusted=arguments.trusted,
            threads=arguments.threads,
            progress=progress,
        )
    where = f"Friends are in {applied.friends[0].parent}"
    doubts = [
        doubt.replace("set input.keep_partial_jets: true", "pass --keep-partial-jets")
        for doubt in input_doubts(applied.doubts)
    ]
    counts = jet_counts(applied.jets, "tagged")
    _say(arguments, counts, *applied.reading, *applied.notes, *doubts, where)
    for doubt in doubts if _is_quiet(arguments) else ():
        print(doubt)


def export(arguments: Namespace) -> None:
    from qg_root.outputs.correctionlib import write_corrections
    from qg_root.outputs.model_file import Model

    write_corrections(Model.load(arguments.model), Path(arguments.output))
    _say(arguments, f"Wrote {arguments.output}")


def convert(arguments: Namespace) -> None:
    from qg_root.samples.convert import convert_files
    from qg_root.samples.hepmc import JetFinding

    files = [Path(name) for name in arguments.files]
    given = {key: x for key in ("radius", "min_pt") if (x := getattr(arguments, key)) is not None}
    finding = JetFinding(**given) if given else None
    jets = convert_files(files, Path(arguments.output), arguments.quark_label, finding)
    _say(arguments, f"Wrote {jets:,} jets to {arguments.output}")


def generate(arguments: Namespace) -> None:
    from qg_root.processors.helpers import usable_cores
    from qg_root.report.terminal import progress_bar
    from qg_root.samples.generate import generate_jets
    from qg_root.samples.one_jet_file import write_jets

    chunks = generate_jets(
        arguments.jets,
        seed=arguments.seed,
        workers=arguments.threads or usable_cores(),
        gluon_fraction=arguments.gluon_fraction,
        pt_range=tuple(arguments.pt),
        heavy_flavour=arguments.heavy_flavour,
        settings=arguments.set,
    )
    with progress_bar(_is_plain(arguments)) as progress:
        jets = write_jets(
            Path(arguments.output),
            chunks,
            lambda done: progress("Generating jets", done, arguments.jets),
        )
    _say(arguments, f"Wrote {jets:,} jets to {arguments.output}")


def config(arguments: Namespace) -> None:
    from qg_root.cli.build_flags import build_flag

    print(*(build_flag(name) for name in arguments.asked or ["prefix"]))
