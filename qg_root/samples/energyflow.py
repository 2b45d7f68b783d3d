"""The paper's data: EnergyFlow's quark and gluon jets (Komiske, Metodiev and Thaler).

Each file is downloaded from Zenodo, held against its SHA-256, converted and kept.
"""

import logging
import os
import re
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import pooch

from qg_root.samples.convert import convert_files
from qg_root.schema.errors import UserError, without_credentials

RECORDS = {"pythia": 3164691, "herwig": 3066475}
FILES = 20  # of 100,000 jets each


def checksums() -> dict[str, str]:
    lines = (files("qg_root") / "data" / "energyflow.sha256").read_text().splitlines()
    return {name: digest for digest, name in map(str.split, lines)}


def _downloader() -> Any:
    # Zenodo turns away the default User-Agent of requests, and pooch would log a mirror's password.
    pooch.get_logger().addFilter(_hide_credentials)
    return pooch.HTTPDownloader(headers={"User-Agent": f"qg_root/{version('qg_root')}"})


def _hide_credentials(record: logging.LogRecord) -> bool:
    record.msg, record.args = without_credentials(record.getMessage()), None
    return True


def _file_name(generator: str, heavy: bool, index: int) -> str:
    if generator == "pythia" and not heavy and index == 0:
        return "QG_jets.npz"
    return f"QG_jets{'_herwig' * (generator == 'herwig')}{'_withbc' * heavy}_{index}.npz"


def fetch(which: str) -> list[Path]:
    """The ROOT files for "pythia/0", "herwig_bc/0-4" and the like."""
    match = re.fullmatch(r"(pythia|herwig)(_bc)?/(\d+)(?:-(\d+))?", which)
    if not match or not int(match[3]) <= int(match[4] or match[3]) < FILES:
        raise UserError(
            f"energyflow://{which}: name pythia, herwig, pythia_bc or herwig_bc and files from 0 "
            f"to {FILES - 1}, as in energyflow://pythia/0 or energyflow://herwig_bc/0-4"
        )
    zenodo = f"https://zenodo.org/record/{RECORDS[match[1]]}/files"
    store = pooch.create(
        path=pooch.os_cache("qg_root"),
        env="QG_ROOT_DOWNLOADS",
        base_url=os.environ.get("QG_ROOT_ENERGYFLOW_URL", zenodo),
        registry=checksums(),
    )
    paths = []
    for index in range(int(match[3]), int(match[4] or match[3]) + 1):
        name = _file_name(match[1], bool(match[2]), index)
        converted = (store.abspath / name).with_suffix(".root")
        if not converted.exists():
            try:
                download = store.fetch(name, downloader=_downloader())
            except (OSError, ValueError) as error:
                raise UserError(
                    f"{store.get_url(name)}: could not be downloaded and verified ({error}); try "
                    f"again, or put the file in {store.abspath} yourself"
                ) from None
            convert_files([Path(download)], converted)
        paths.append(converted)
    return paths
