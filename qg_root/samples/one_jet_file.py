"""Writes the layout of one jet an entry."""

from collections.abc import Callable, Iterable
from pathlib import Path

import awkward as ak
import uproot

from qg_root.schema.errors import UserError
from qg_root.support.files import whole_file


def write_jets(
    path: Path, chunks: Iterable[ak.Array], progress: Callable[[int], None] = lambda jets: None
) -> int:
    """Store records of scalars and of a list `part`, a chunk at a time; returns their number."""
    if path.exists():
        raise UserError("already exists; choose another name, or remove it", path=path)
    written = 0
    with whole_file(path) as partial, partial.open("w+b") as stream:
        file = uproot.recreate(stream, compression=uproot.ZLIB(4))
        for chunk in chunks:
            branches = {field: chunk[field] for field in chunk.fields}
            if "tree" not in file:
                file.mktree("tree", {name: data.type.content for name, data in branches.items()})
            if len(chunk):
                file["tree"].extend(branches)
            written += len(chunk)
            progress(written)
        if not written:
            raise UserError("there are no jets to write; check the input", path=path)
        file.close()
    return written
