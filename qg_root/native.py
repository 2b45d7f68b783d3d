"""Finds and loads the C++ library."""

import ctypes
import importlib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from qg_root.errors import UserError, import_optional


def prefix() -> Path:
    """The folder that holds the library's `lib/`, `include/` and `share/`."""
    library = files("qg_root") / "lib" / "libqg_core.so"
    if not library.is_file():
        raise UserError(
            "qg_root's C++ library is not built. In a checkout use `./pixiw run …` or "
            "`pip install .`; to use an installed copy, leave the checkout's folder"
        )
    return Path(str(library)).parent.parent


def _load(library: str, module: str, needs: str, packages: str) -> Any:
    try:
        # Global, so that ROOT's interpreter finds the symbols of whatever came with it.
        ctypes.CDLL(str(prefix() / "lib" / library), ctypes.RTLD_GLOBAL)
        return importlib.import_module(module)
    except (OSError, ImportError) as error:
        raise UserError(
            f"qg_root cannot load {needs} ({error}). Activate the environment that it was built "
            f"for, or get it with `conda install -c conda-forge {packages}` and install qg_root "
            "again"
        ) from None


@cache
def load_core() -> Any:
    """The physics on arrays, which needs no ROOT."""
    return _load("libqg_core.so", "qg_root._core", "FastJet", "fastjet-cxx-devel")


@cache
def load_io() -> Any:
    """The work on ROOT files, without the second that `import ROOT` takes."""
    load_core()
    return _load("libqg_root.so", "qg_root._io", "ROOT", "root_base")


@cache
def load_pyroot() -> Any:
    """PyROOT, with the library declared to it as `ROOT.qg`."""
    load_io()
    root = import_optional("ROOT", "an RDataFrame", "root_base")
    root.gInterpreter.AddIncludePath(str(prefix() / "include"))
    loaded = root.gSystem.Load(str(prefix() / "lib" / "libqg_root.so")) >= 0
    if not (loaded and root.gInterpreter.Declare('#include "qg/qg.hpp"')):
        raise UserError("this ROOT cannot load qg_root's library; install qg_root again against it")
    return root


def release_memory() -> None:
    """Give back what worker threads have freed, which glibc would keep for them alone."""
    ctypes.CDLL(None).malloc_trim(0)
