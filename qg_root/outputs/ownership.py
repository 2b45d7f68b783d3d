"""Tells the files that qg_root wrote in an output folder from anyone else's.

Friends say so themselves. For the other files a manifest holds digests, and where it has been
lost they are recognised by their content.
"""

import hashlib
import json
import re
import zlib
from collections.abc import Iterable
from pathlib import Path

from qg_root.support.files import whole_file

DOCUMENTS = (
    *("histograms.root", "model.json", "results.json", "report.html"),
    *("scale_factors.json", "scale_factors_label_free.json"),
)
#: Those that the report names.
ATTACHMENTS = ("figures/*.pdf", "tables/*.csv", "tables/*.tex", "hepdata/*.yaml")
MANIFEST = ".qg_root/written.json"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _manifest(digests: list[str]) -> dict[str, object]:
    return {"digests": digests, "checksum": zlib.crc32("".join(digests).encode())}


def _read_manifest(folder: Path) -> set[str] | None:
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
        return set(stored["digests"]) if stored == _manifest(stored["digests"]) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def write_manifest(folder: Path, files: Iterable[Path]) -> None:
    with whole_file(folder / MANIFEST) as partial:
        partial.write_text(json.dumps(_manifest(sorted(map(_digest, files)))))


def _is_histogram_file(path: Path) -> bool:
    import uproot

    try:
        with uproot.open({path: None}) as file:
            names = file.keys(cycle=False)
    except (OSError, ValueError, uproot.DeserializationError):
        return False
    ours = r"nSD_bin\d+(_sample\d+)?(_train|_test|_\w+_(up|down))?|ProcessID\d+"
    ours += r"|(workspace|quark_\w*|gluon_\w*)_bin\d+"
    return b"qg_root" in _head(path) and all(re.fullmatch(ours, name) for name in names)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _is_recognised(path: Path, folder: Path) -> bool:
    if path.suffix == ".root":
        return _is_histogram_file(path)
    if path.name.startswith("scale_factors") and path.suffix == ".json":
        return b'"description": "qg_root scale factors' in _head(path)
    if path.suffix == ".json":
        return f'"kind": "qg_root {path.stem}"'.encode() in _head(path)
    if path.suffix == ".html":
        return b"<title>qg_root " in _head(path)
    report = folder / "report.html"
    return (
        report.is_file()
        and _is_recognised(report, folder)
        and f"{path.parent.name}/{path.name}".encode() in report.read_bytes()
    )


def documents(folder: Path) -> list[Path]:
    """The files that have the names of a job's outputs, friends apart."""
    named = [folder / name for name in DOCUMENTS]
    named += sorted(path for pattern in ATTACHMENTS for path in folder.glob(pattern))
    return [path for path in named if path.is_file()]


def own_documents(folder: Path) -> list[Path]:
    known = _read_manifest(folder)
    return [
        path
        for path in documents(folder)
        if (_is_recognised(path, folder) if known is None else _digest(path) in known)
    ]
