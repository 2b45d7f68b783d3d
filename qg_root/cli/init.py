"""`qg-root init`: a commented config for some files, with all that the data settled."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from qg_root.inputs.paths import absolute, expand, is_url
from qg_root.processors.executor import open_workers
from qg_root.processors.sources import Source, common_radius, open_sources
from qg_root.processors.survey import Needs
from qg_root.schema.config import Executor
from qg_root.schema.json_schemas import CONFIG_SCHEMA
from qg_root.schema.reading import Reading

OPTIONS = """
softdrop: auto  # chosen in each bin without labels; or {z_cut: 0.007, beta: -1, theta_cut: 0}

# All else is optional; docs/keys.md has every key.
# selection:
#   pt: [200, 2000]  # GeV
#   abs_eta: [0, 2.5]
# bins:
#   pt: [200, 300, 400, 600, 1000]  # default: from the spectrum
# constituents: {min_pt: 1, charged_only: false}
# threads: 4  # default: all usable cores
"""


def _quoted(value: object) -> str:
    """JSON is YAML, whatever the text holds."""
    return json.dumps(value, ensure_ascii=False)


def _listed(name: str) -> str:
    """An input as the config has it, with variables in place of a URL's credentials."""
    if not is_url(name):
        return _quoted(absolute(name, Path.cwd()))
    hidden = re.sub(r"(?<=://)(?!\$)[^/?]*(?=@)", "${QG_ROOT_LOGIN}", name)
    hidden = re.sub(r"(?<=\?)(?!\$)[^#]+", "${QG_ROOT_QUERY}", hidden, count=1)
    return _quoted(hidden) + "  # set the variable to what it stands for" * (hidden != name)


def _radius_line(sources: Sequence[Source], reading: Reading) -> str:
    if reading.radius:
        return f"radius: {reading.radius}  # R0, as you gave it"
    if all(source.clustered_here for source in sources):
        return "radius: 0.4  # YOUR CHOICE: there are no jets, so anti-kT finds them at this radius"
    implied = any(source.option.radius for source in sources)
    why = "as the collection's name implies" if implied else "where the jets' constituents end"
    return f"radius: {common_radius(sources, None)[0]}  # R0, {why}"


def _settled(sources: Sequence[Source], reading: Reading) -> Iterator[str]:
    """The input keys on which all files agree. The others are settled file by file in the run."""

    def agreed(values: Iterator[object]) -> bool:
        return len(set(values)) == 1

    first = max(sources, key=lambda source: source.evidence.size)
    if agreed(source.file.tree for source in sources):
        yield f"tree: {_quoted(first.file.tree)}"
    if agreed(source.file.jets for source in sources) and first.file.jets != "jet":
        others = " or ".join(_quoted(x) for x in first.file.collections if x != first.file.jets)
        yield f"jets: {_quoted(first.file.jets)}" + (
            others and f"  # for {others}, run init again with --jets"
        )
    yield _radius_line(sources, reading)
    if first.clustered_here:
        yield "min_jet_pt: 20  # GeV"
    if reading.keep_partial_jets:
        yield "keep_partial_jets: true  # as you gave it"

    ratios = first.pt_ratios
    closes = f"constituents sum to {np.median(ratios):.4g} × the jet's pT" if ratios.size else ""
    if agreed(source.units for source in sources):
        yield f"units: {first.units[0]}  # from the size of the momenta" + (
            closes and f"; {closes}"
        )
    weighted = [s for s in sources if reading.puppi is not None or s.file.options[-1].puppi]
    weighted = [source for source in weighted if not source.option.stored_weighted]
    if len(weighted) == len(sources) and agreed(source.option.puppi for source in sources):
        why = "as you gave it" if reading.puppi is not None else "this closes on the jets best"
        yield f"puppi: {_quoted(first.option.puppi)}  # weight the constituents? {why.capitalize()}"
    if first.option.weight and agreed(source.option.weight for source in sources):
        yield f"weight: {_quoted(first.option.weight)}  # a column or an expression; null for none"


def initial_config(files: Sequence[str], reading: Reading) -> str:
    paths = expand(files)
    with open_workers(None, Executor()) as workers:
        sources, _ = open_sources(dict.fromkeys(paths, Needs(reading)), workers, None)
    settled = list(_settled(sources, reading))
    option, entries = sources[0].option, sum(source.file.entries for source in sources)
    labels = _quoted(option.columns.jets.flavour)
    lines = [
        f"# yaml-language-server: $schema={CONFIG_SCHEMA.as_uri()}",
        f"# Layout: {option.name}. {entries:,} entries in {len(sources)} file(s).",
        f"# Truth labels in {labels} will score the tagger; no fit sees them."
        if option.columns.jets.flavour
        else "# There are no truth labels, and none are needed.",
        "# Save this, then: qg-root run THIS_FILE",
        "input:",
        "  files:",
        *(f"    - {_listed(name)}" for name in files),
        *(f"  {line}" for line in settled),
        "",
        f"output: {_quoted(f'out/{Path(sources[0].friend).stem}')}  # relative to this file",
    ]
    return "\n".join(lines) + "\n" + OPTIONS
