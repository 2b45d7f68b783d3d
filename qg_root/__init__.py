"""Quark/gluon jet tagging without labels or simulation of your jets.

Each name is imported on first use, so that `import qg_root` is instant and loads no ROOT.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qg_root import studies as studies
    from qg_root.api.array_fit import fit_tagger as fit_tagger
    from qg_root.api.arrays import fit as fit
    from qg_root.api.arrays import fit_histogram as fit_histogram
    from qg_root.api.arrays import nsd as nsd
    from qg_root.api.dataframe import add_nsd as add_nsd
    from qg_root.api.dataframe import add_tags as add_tags
    from qg_root.api.dataframe import open_with_friends as open_with_friends
    from qg_root.jobs.apply import apply_model as apply_model
    from qg_root.jobs.calibrate import calibrate_job as calibrate_job
    from qg_root.jobs.count import count_job as count_job
    from qg_root.jobs.run import run_job as run_job
    from qg_root.outputs.friends import read_with_friends as read_with_friends
    from qg_root.outputs.model_file import Model as Model
    from qg_root.outputs.results import Results as Results
    from qg_root.schema.errors import UserError as UserError

_HOMES = {
    "api.array_fit": ("fit_tagger",),
    "api.arrays": ("fit", "fit_histogram", "nsd"),
    "api.dataframe": ("add_nsd", "add_tags", "open_with_friends"),
    "jobs.apply": ("apply_model",),
    "jobs.calibrate": ("calibrate_job",),
    "jobs.count": ("count_job",),
    "jobs.run": ("run_job",),
    "outputs.friends": ("read_with_friends",),
    "outputs.model_file": ("Model",),
    "outputs.results": ("Results",),
    "schema.errors": ("UserError",),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("qg_root")
    if name == "studies":
        return importlib.import_module("qg_root.studies")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"qg_root.{module}"), name)
    raise AttributeError(f"module 'qg_root' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(["studies", *(name for names in _HOMES.values() for name in names)])
