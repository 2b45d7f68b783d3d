"""The error that users see, and the wording that several of them share."""

import difflib
import importlib
from collections.abc import Iterable
from typing import Any


class UserError(Exception):
    """A fault in the input, the settings or the machine. The message gives cause and remedy."""


class BadFileError(UserError):
    """A fault of one input file, which `input.skip_bad_files` may pass over."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A question that offers the known names closest to a misspelt one, or nothing.

    >>> suggest("zcut", ["z_cut", "beta"])
    ' Did you mean z_cut?'
    """
    by_lower = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower(), by_lower, n=3)
    return f" Did you mean {' or '.join(by_lower[match] for match in close)}?" if close else ""


def import_optional(module: str, purpose: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        raise UserError(
            f"{purpose} needs {package}, which is not installed. Get it with `conda install -c "
            f"conda-forge {package}`, or in a checkout use `./pixiw run -e full …`"
        ) from None
