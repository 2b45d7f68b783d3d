"""From what a config lists to the files that it means."""

import glob
import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files as package_files
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from qg_root.schema.errors import BadFileError, UserError, suggest, without_credentials

LIST_SUFFIXES = (".txt", ".list", ".lst")
TO_CONVERT = (".npz", ".parquet", ".h5", ".hdf5")


def is_url(path: str) -> bool:
    return "://" in path


Files = Iterable[str | os.PathLike[str]] | str | os.PathLike[str]


def absolute(entry: str, folder: Path, *, pattern: bool = True) -> str:
    """A path or pattern that starts at `folder`, with `~` and `$VARIABLE` filled in."""
    if is_url(entry):
        return os.path.expandvars(entry).replace(" ", "%20")
    path = os.path.expanduser(os.path.expandvars(entry))  # noqa: PTH111 (pathlib's raises for an unknown user)
    if pattern and glob.has_magic(path) and not (folder / path).exists():
        folder = Path(glob.escape(str(folder)))  # brackets in its name are no part of the pattern
    return os.path.normpath(folder / path)


def embedded(name: str) -> Path:
    """The path of the sample "pythia" or "herwig" that ships with the package."""
    path = Path(str(package_files("qg_root") / "data" / f"{name}.root"))
    if name not in ("pythia", "herwig"):
        raise UserError(f"embedded://{name}: there is no such sample; use pythia or herwig")
    return path


def expand(files: Files) -> list[str]:
    """Follow globs, lists and named samples. No file may come up twice."""
    entries = [files] if isinstance(files, str | os.PathLike) else files
    anchored = (absolute(os.fspath(entry), Path.cwd()) for entry in entries)
    paths = [path for entry in anchored for path in _expand(entry, lists=True)]
    if not paths:
        raise UserError("give at least one input file")
    seen: dict[object, str] = {}
    for path in paths:
        status = Path(path).stat() if not is_url(path) and Path(path).exists() else None
        key = (status.st_dev, status.st_ino) if status else path
        if key in seen:
            alias = "" if seen[key] == path else f" (also as {seen[key]})"
            raise UserError(
                f"is listed twice{alias}, so its jets would count double; list it once", path=path
            )
        seen[key] = path
    return paths


def _expand(entry: str, *, lists: bool) -> Iterator[str]:
    scheme, _, name = entry.partition("://")
    if scheme == "embedded":
        yield str(embedded(name))
    elif scheme == "energyflow":
        from qg_root.samples.energyflow import fetch

        yield from map(str, fetch(name))
    elif scheme == "file":
        yield from _expand(name, lists=lists)
    elif is_url(entry):
        yield entry
    elif glob.has_magic(entry) and not Path(entry).exists():
        matches = sorted(glob.glob(entry, recursive=True))  # noqa: PTH207
        if not matches:
            raise UserError("matches no file; check the pattern", path=entry)
        for match in matches:
            yield from _expand(match, lists=lists)
    elif lists and entry.lower().endswith(LIST_SUFFIXES):
        for line in _read_list(Path(entry)):
            yield from _expand(line, lists=False)
    elif entry.lower().endswith(TO_CONVERT):
        raise UserError("is not a ROOT file; turn it into one with `qg-root convert`", path=entry)
    else:
        yield entry


def _read_list(path: Path) -> list[str]:
    try:
        lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
    except (OSError, UnicodeError) as error:
        raise UserError(f"cannot be read ({error}); give a list in UTF-8", path=path) from None
    names = [line for line in lines if line and not line.startswith("#")]
    if not names:
        raise UserError("lists no file; give one path or URL a line", path=path)
    return [absolute(name, path.parent) for name in names]


def check_for_root(path: str) -> None:
    """ROOT would take such a path for another one."""
    if special := next((character for character in "$#?" if character in path), None):
        unset = "set the variable, " * (special == "$")
        raise UserError(
            f"ROOT cannot take a path with '{special}' in it; {unset}rename it, or go "
            "through a symbolic link",
            path=path,
        )


def stamp(path: str) -> int:
    """When a local file was last changed. Raises for one that is missing."""
    if is_url(path):
        if unset := re.search(r"\$\{(\w+)\}", path):
            raise UserError(f"needs the variable {unset[1]}; set it", path=path)
        return 0
    file = Path(path)
    check_for_root(path)
    if file.is_dir():
        raise UserError(f"is a folder; give its files, as in '{file / '*.root'}'", path=path)
    if not file.is_file():
        hint = suggest(file.name, (other.name for other in file.parent.glob("*")))
        raise BadFileError(f"there is no such file.{hint or ' Check the path.'}", path=path)
    return file.stat().st_mtime_ns


def _file_name(path: str) -> PurePosixPath:
    return PurePosixPath(PurePosixPath(urlsplit(path).path if is_url(path) else path).name)


def distinct_name(path: str, identity: str = "") -> str:
    """A file's name with a digest of where it is."""
    name, place = _file_name(path), without_credentials(path) + identity
    return f"{name.stem}-{hashlib.sha256(os.fsencode(place)).hexdigest()[:8]}{name.suffix}"


def friend_names(identities: Mapping[str, str]) -> dict[str, str]:
    """By path: each file's own name or, where several share one, its distinct name."""
    names = Counter(map(_file_name, identities))
    places = Counter(map(without_credentials, identities))  # URLs may differ in their query alone
    return {
        path: str(_file_name(path))
        if names[_file_name(path)] == 1
        else distinct_name(path, identity * (places[without_credentials(path)] > 1))
        for path, identity in identities.items()
    }
