"""Opens inputs together with their friends, having checked that they belong together."""

import json
from collections.abc import Sequence
from http.client import HTTPException
from os import PathLike
from pathlib import Path
from urllib.parse import urlsplit

import awkward as ak
import numpy as np
import uproot

from qg_root import native
from qg_root.inputs.paths import Files, expand, is_url
from qg_root.schema.errors import UserError, import_optional, suggest

# uproot's default goes through fsspec, which needs a further package for each of these.
SOURCES = {
    "": uproot.MemmapSource,
    "http": uproot.MultithreadedHTTPSource,
    "https": uproot.MultithreadedHTTPSource,
    "root": uproot.XRootDSource,
    "roots": uproot.XRootDSource,
}


def locate(files: Files, friends: str | PathLike[str]) -> tuple[list[str], str]:
    """The inputs' paths, and the folder of friends given it or the output folder above it."""
    folder = Path(friends).expanduser()
    folder = folder / "friends" if (folder / "friends").is_dir() else folder
    return expand(files), str(folder)


def _read_columns(path: str, tree: str, columns: Sequence[str]) -> dict[str, ak.Array]:
    scheme = urlsplit(path).scheme if is_url(path) else ""
    if scheme in ("root", "roots"):
        import_optional("XRootD", f"reading {path}", "xrootd")
    try:
        with uproot.open({path: None}, handler=SOURCES.get(scheme)) as file:
            known = file[tree].keys()
            for name in columns:
                if name not in file[tree]:
                    raise UserError(f"has no column '{name}'.{suggest(name, known)}", path=path)
            return {name: file[tree][name].array() for name in columns}
    except (OSError, ImportError, ValueError, HTTPException) as error:
        raise UserError(
            f"uproot cannot read it ({error}); use open_with_friends, or a local copy", path=path
        ) from None


def read_with_friends(
    files: Files, friends: str | PathLike[str], columns: Sequence[str] = ()
) -> ak.Array:
    """The inputs' `columns` and all their tags, as one Awkward array read by uproot.

    Args:
        files: Paths, globs, lists or URLs. Each must have a friend.
        friends: The output folder of the job that tagged them.
        columns: Those of the inputs to read too.

    Examples:
        >>> jets = read_with_friends("jets.root", "out/jets", ["jet_mass"])
        >>> quark_like = jets.qg_pQuark > 0.5
        >>> bool(ak.mean(jets.jet_mass[quark_like]) < ak.mean(jets.jet_mass))
        True
    """
    paths, folder = locate(files, friends)
    parts = []
    for path, friend in zip(paths, native.io.find_friends(paths, folder), strict=True):
        with uproot.open({friend: None}, handler=SOURCES[""]) as file:
            tree = json.loads(str(file["qg_source"]))["tree"]
            arrays = file["qg"].arrays(how=dict)
        if not np.array_equal(arrays["qg_entry"], np.arange(len(arrays["qg_entry"]))):
            raise UserError("its entries are out of order; make it again", path=friend)
        parts.append(ak.Array(arrays | (_read_columns(path, tree, columns) if columns else {})))
    return ak.concatenate(parts)
