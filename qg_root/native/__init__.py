"""The C++ library. Each part is loaded when it is first used.

`core` is the physics on arrays, and needs no ROOT. `io` is the work on ROOT files, without the
second that `import ROOT` takes.
"""

import ctypes
import importlib
from functools import cache
from importlib.resources import files
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from qg_root.schema.errors import UserError, import_optional

#: An array of one of the library's structs, whose fields have the members' names.
Rows = NDArray[np.void]

#: Each part's library, what that needs, and the packages that have it.
_PARTS = {
    "core": ("libqg_core.so", "FastJet", "fastjet-cxx-devel"),
    "io": ("libqg_root.so", "ROOT", "root_base"),
}


def prefix() -> Path:
    """The folder that holds the library's `lib/`, `include/` and `share/`."""
    library = files("qg_root") / "lib" / "libqg_core.so"
    if not library.is_file():
        raise UserError(
            "qg_root's C++ library is not built. In a checkout use `./pixiw run …` or "
            "`pip install .`; to use an installed copy, leave the checkout's folder"
        )
    return Path(str(library)).parent.parent


def has_root() -> bool:
    """Whether this copy was built with ROOT. One that was not has `core` alone."""
    return (prefix() / "lib" / _PARTS["io"][0]).is_file()


def require_root(purpose: str) -> None:
    if not has_root():
        raise UserError(
            f"{purpose} needs ROOT, and qg_root was installed without it, which leaves only the "
            "work on arrays. Set up ROOT, or get it with `conda install -c conda-forge root_base`; "
            "then install qg_root again with `pip install --force-reinstall --no-deps .`"
        )


@cache
def load(part: str) -> ModuleType:
    library, needs, packages = _PARTS[part]
    if part != "core":
        load("core")
        require_root("work on ROOT files and data frames")
    try:
        # Global for ROOT, whose interpreter then finds the symbols of whatever came with it.
        scope = ctypes.RTLD_LOCAL if part == "core" else ctypes.RTLD_GLOBAL
        ctypes.CDLL(str(prefix() / "lib" / library), scope)
        return importlib.import_module(f"qg_root.native._{part}")
    except (OSError, ImportError) as error:
        raise UserError(
            f"qg_root cannot load {needs} ({error}). Activate the environment that it was built "
            f"for, or get it with `conda install -c conda-forge {packages}` and install qg_root "
            "again"
        ) from None


if TYPE_CHECKING:
    from qg_root.native import _core, _io

    core = _core
    io = _io
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in _PARTS:
            raise AttributeError(f"module 'qg_root.native' has no attribute {name!r}")
        return load(name)


@cache
def load_pyroot() -> Any:
    """PyROOT, which has no types, with the library declared to it as `ROOT.qg`."""
    load("io")
    root = import_optional("ROOT", "an RDataFrame", "root_base")
    root.gInterpreter.AddIncludePath(str(prefix() / "include"))
    loaded = root.gSystem.Load(str(prefix() / "lib" / "libqg_root.so")) >= 0
    if not (loaded and root.gInterpreter.Declare('#include "qg/qg.hpp"')):
        raise UserError("this ROOT cannot load qg_root's library; install qg_root again against it")
    return root


def release_memory() -> None:
    """Give back what worker threads have freed, which glibc would keep for them alone."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
