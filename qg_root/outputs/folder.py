"""The output folder: new files are made out of sight, and replace the old ones together."""

import json
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from qg_root.errors import UserError
from qg_root.files import whole_file, writing_to
from qg_root.inputs.paths import check_for_root, is_url
from qg_root.stopping import publishing

WORK = ".qg_root"  # the lock, the cache and the stage
IN_TOP_FOLDER = ("run", "count")  # other commands get a subfolder of their name
WRITTEN = ("friends", "figures", "histograms.root", "model.json", "results.json", "report.html")


@dataclass
class OutputFolder:
    path: Path
    stage: Path
    cache: Path
    kept: set[Path] = field(default_factory=set)

    def keep(self, cached: Iterable[Path]) -> None:
        """Cached files that are not kept are dropped when the job succeeds."""
        self.kept.update(cached)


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
                    f"{name}: is an input, but this job writes to {clash.pop()}; choose another "
                    "output folder, or leave the file out"
                )


@contextmanager
def staging(parent: Path) -> Iterator[Path]:
    with writing_to(parent):
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".stage-", dir=parent) as stage:
            # Dask workers may run under another account of the group.
            Path(stage).chmod(parent.stat().st_mode)
            yield Path(stage)


def staged_files(stage: Path) -> list[Path]:
    """Relative to the stage, with the results last."""
    files = (
        p for name in WRITTEN for p in (stage / name, *(stage / name).glob("*")) if p.is_file()
    )
    return sorted((p.relative_to(stage) for p in files), key=lambda p: p.name == "results.json")


def move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Rename files, all of them even if Ctrl-C comes part-way."""
    for _, target in moves:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_dir():
            raise UserError(f"{target}: is a folder, where a file must go; move it away")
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


def _publish(folder: OutputFolder, manifest: Path) -> None:
    new = staged_files(folder.stage)
    old = [Path(name) for name in json.loads(manifest.read_bytes())] if manifest.exists() else []
    # What an earlier job wrote and this one does not would pass for part of this one.
    stale = [name for name in set(old) - set(new) if (folder.path / name).is_file()]
    listing = folder.stage / manifest.name
    with whole_file(listing) as partial:
        partial.write_text(json.dumps([str(name) for name in new]))
    move_all(
        [(folder.path / name, folder.path / "superseded" / name) for name in stale]
        + [(folder.stage / name, folder.path / name) for name in new]
        + [(listing, manifest)]
    )
    for cached in set(folder.cache.glob("*")) - folder.kept:
        cached.unlink()


@contextmanager
def open_folder(output: Path, command: str, inputs: Sequence[str]) -> Iterator[OutputFolder]:
    path = output if command in IN_TOP_FOLDER else output / command
    work = path / WORK
    check_places(inputs, [work, *(path / name for name in WRITTEN)])
    lock = FileLock(work / "lock", blocking=False)
    with writing_to(path):
        work.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise UserError(
                f"{path}: another job is writing here; wait for it, or choose another output"
            ) from None
    try:
        for left_by_a_killed_job in work.glob(".stage-*"):
            shutil.rmtree(left_by_a_killed_job, ignore_errors=True)
        with staging(work) as stage:
            folder = OutputFolder(path, stage, work / f"cache-{command}")
            yield folder
            _publish(folder, work / "written.json")
    finally:
        lock.release()
