"""The output folder: new files are made out of sight, and replace the old ones together."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from qg_root import native
from qg_root.inputs.paths import check_for_root, is_url
from qg_root.outputs.locks import locked
from qg_root.outputs.ownership import DOCUMENTS, documents, own_documents, write_manifest
from qg_root.processors.cache import outdated
from qg_root.schema.errors import UserError
from qg_root.support.files import writing_to
from qg_root.support.stopping import publishing

WORK = ".qg_root"  # the locks, the cache and the stage
#: The commands that write in the top folder, and what. Others get a subfolder of their name.
IN_TOP_FOLDER = {
    "count": ("histograms.root", "results.json"),
    "run": (
        "histograms.root",
        "results.json",
        "model.json",
        "report.html",
        "hepdata/submission.yaml",
    ),
    "calibrate": ("scale_factors.json", "results.json", "report.html", "hepdata/submission.yaml"),
}
IN_SUBFOLDER = ("results.json", "report.html")
WRITTEN = ("friends", "figures", "tables", "hepdata", *DOCUMENTS)
PUBLISHING_SECONDS = 900  # the longest wait for other jobs to move their files in


@dataclass
class OutputFolder:
    path: Path
    stage: Path
    cache: Path
    in_top_folder: bool
    kept: set[Path] = field(default_factory=set)

    def keep(self, cached: Iterable[Path]) -> None:
        """Other cached files of the same inputs are dropped when the job succeeds."""
        self.kept.update(cached)

    def own_files(self) -> list[Path]:
        friends = own_friends(self.path) if self.in_top_folder else []
        return own_documents(self.path) + [Path(friend.path) for friend in friends]

    def require_free(self, names: Iterable[str]) -> None:
        """Refuse now, and not after all the work, to write over someone else's file."""
        taken = [self.path / name for name in names if is_taken(self.path / name)]
        if taken:
            _require_own(taken, self.own_files())


def is_taken(path: Path) -> bool:
    return os.path.lexists(path)


def own_friends(folder: Path) -> list["native.io.Friend"]:
    friends = folder / "friends"
    return list(native.io.list_friends(str(friends))) if friends.is_dir() else []


def _require_own(targets: Iterable[Path], own: Iterable[Path]) -> None:
    for target in sorted(set(targets) - set(own)):
        if is_taken(target):
            raise UserError(
                "is not as qg_root wrote it, and this job would replace it; move it "
                "away, or choose another output folder",
                path=target,
            )


def check_places(inputs: Sequence[str], places: Sequence[Path]) -> None:
    """Refuse to write where an input is."""
    check_for_root(str(places[0].parent))
    resolved = {place.resolve() for place in places}
    for name in inputs:
        if is_url(name):
            continue
        for path in (Path(name).resolve(), Path(name).parent.resolve() / Path(name).name):
            if clash := resolved.intersection([path, *path.parents]):
                raise UserError(
                    f"is an input, but this job writes to {clash.pop()}; choose another "
                    "output folder, or leave the file out",
                    path=name,
                )


@contextmanager
def staging(parent: Path, prefix: str = ".stage-") -> Iterator[Path]:
    with writing_to(parent):
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as stage:
            # Dask workers may run under another account of the group.
            Path(stage).chmod(parent.stat().st_mode)
            yield Path(stage)


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Rename files, all of them even if Ctrl-C comes part-way."""
    for _, target in moves:
        target.parent.mkdir(parents=True, exist_ok=True)
    failures: list[OSError] = []

    def rename() -> None:
        try:
            with publishing:
                for source, target in moves:
                    source.replace(target)
        except OSError as error:
            failures.append(error)

    # Python raises KeyboardInterrupt in the main thread alone.
    mover = threading.Thread(target=rename)
    mover.start()
    try:
        mover.join()
    finally:
        mover.join()
    if failures:
        raise failures[0]


def _superseded(folder: Path, path: Path) -> Path:
    """A place for an earlier job's file that nothing else has."""
    place = folder / "superseded" / path.relative_to(folder)
    numbered = (place.with_stem(f"{place.stem}.{number}") for number in count(2))
    return next(other for other in numbered if not is_taken(other)) if is_taken(place) else place


def publishing_in(folder: Path) -> AbstractContextManager[None]:
    """Held from looking at what a folder has until the new files are in it."""
    return locked(folder / WORK / "publishing", folder, PUBLISHING_SECONDS)


def replace_files(folder: Path, old: Sequence[Path], new: Mapping[Path, Path]) -> None:
    """Put `new` files, by target, in place of the `old` ones, which qg_root wrote."""
    _require_own(new, old)
    # What an earlier job wrote and this one does not would pass for part of this one.
    stale = [(path, _superseded(folder, path)) for path in old if path not in new]
    _move_all(stale + [(staged, target) for target, staged in new.items()])


def _publish(folder: OutputFolder) -> None:
    written = documents(folder.stage)
    staged = [*folder.stage.glob("friends/*"), *written]
    staged.sort(key=lambda path: path.name == "results.json")  # last: it says that all is there
    new = {folder.path / path.relative_to(folder.stage): path for path in staged}
    with publishing_in(folder.path):
        # It lists both, so that it is true however far a killed job got.
        write_manifest(folder.path, own_documents(folder.path) + written)
        replace_files(folder.path, folder.own_files(), new)
    for cached in outdated(folder.cache.glob("*.npz*"), folder.kept):
        cached.unlink()


@contextmanager
def open_folder(output: Path, command: str, inputs: Sequence[str]) -> Iterator[OutputFolder]:
    path = output if command in IN_TOP_FOLDER else output / command
    work = path / WORK
    check_places(inputs, [work, *(path / name for name in WRITTEN)])
    with locked(work / "lock", path, seconds=0):
        for left_by_a_killed_job in work.glob(".stage-*"):
            shutil.rmtree(left_by_a_killed_job, ignore_errors=True)
        with staging(work) as stage:
            folder = OutputFolder(path, stage, work / f"cache-{command}", command in IN_TOP_FOLDER)
            folder.require_free(IN_TOP_FOLDER.get(command, IN_SUBFOLDER))
            yield folder
            _publish(folder)
