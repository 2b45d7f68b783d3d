"""Adds friends to a folder that other `apply` jobs may be adding to as well."""

from collections.abc import Sequence
from pathlib import Path

from qg_root import native
from qg_root.inputs.paths import distinct_name
from qg_root.outputs.folder import is_taken, own_friends, publishing_in, replace_files
from qg_root.outputs.ownership import own_documents
from qg_root.outputs.results import Results
from qg_root.processors.sources import Source
from qg_root.schema.errors import UserError, without_credentials


def _is_own(friend: "native.io.Friend", source: Source, model: str) -> bool:
    """Whether it is this source's earlier friend. A copy under another name keeps its own."""
    path = source.file.path
    same_place = without_credentials(friend.source) == without_credentials(path)
    if friend.identity != source.file.identity:
        return same_place and "?" not in path  # a URL's query may be what names the file
    return same_place or friend.model != model or Path(friend.path).name == source.friend


def replaced_friends(folder: Path, sources: Sequence[Source], model: str) -> list[Path]:
    """The friends that give way to those of `sources`. Refuses to leave two models in a folder."""
    results = folder / "results.json"
    if results in own_documents(folder) and Results.load(results).content.model != model:
        raise UserError(
            "holds the outputs of another job, whose friends would mix with this "
            "model's; choose another folder",
            path=folder,
        )
    replaced = []
    for friend in own_friends(folder):
        if any(_is_own(friend, source, model) for source in sources):
            replaced.append(Path(friend.path))
        elif friend.model != model:
            raise UserError(
                f"comes from another model, and a folder's friends must share one; "
                f"choose another folder, or tag {friend.source} too in this command",
                path=friend.path,
            )
    return replaced


def add_friends(folder: Path, stage: Path, sources: Sequence[Source], model: str) -> list[Path]:
    """Move the sources' friends in from the stage, and return where they are."""
    with publishing_in(folder):
        old = replaced_friends(folder, sources, model)
        moves = {}
        for source in sources:
            target = folder / "friends" / source.friend
            if is_taken(target) and target not in old:
                path = source.file.path
                target = target.with_name(distinct_name(path, source.file.identity * ("?" in path)))
            moves[target] = stage / "friends" / source.friend
        replace_files(folder, old, moves)
    return list(moves)
