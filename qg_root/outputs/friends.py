"""Opens inputs together with their friends, having checked that they belong together."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from qg_root.errors import UserError
from qg_root.inputs.paths import Files, expand
from qg_root.native import load_io


def describe_friend(path: Path) -> dict[str, Any]:
    """What a friend records of its source."""
    try:
        with uproot.open({path: None}) as file:
            return dict(json.loads(str(file["qg_source"])))
    except (OSError, KeyError, ValueError, uproot.DeserializationError):
        raise UserError(f"{path}: is not a whole friend from qg_root; move it away") from None


def locate(files: Files, friends: str | PathLike[str]) -> tuple[list[str], str]:
    """The inputs' paths, and the folder of friends given it or the output folder above it."""
    folder = Path(friends).expanduser()
    folder = folder / "friends" if (folder / "friends").is_dir() else folder
    return expand(files), str(folder)


def read_with_friends(
    files: Files, friends: str | PathLike[str], columns: Sequence[str] = ()
) -> ak.Array:
    """The inputs' `columns` and every qg_ branch, as one Awkward array read by uproot."""
    paths, folder = locate(files, friends)
    parts = []
    for path, friend in zip(paths, load_io().find_friends(paths, folder), strict=True):
        with uproot.open({friend: None}) as file:
            tree = json.loads(str(file["qg_source"]))["tree"]
            arrays = file["qg"].arrays(how=dict)
        if not np.array_equal(arrays["qg_entry"], np.arange(len(arrays["qg_entry"]))):
            raise UserError(f"{friend}: its entries are out of order; make it again")
        with uproot.open({path: None}) as file:
            arrays |= {name: file[tree][name].array() for name in columns}
        parts.append(ak.Array(arrays))
    return ak.concatenate(parts)
