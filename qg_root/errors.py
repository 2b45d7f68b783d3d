"""The error that users see, and the wording that several of them share."""

import difflib
import importlib
import re
from collections.abc import Iterable
from typing import Any

# The scheme, any user and password, the place, and any query, which punctuation may follow.
_URL = re.compile(
    r"""(\w://)(?:[^\s/?]*@)?([^\s?'"]*)(?:\?[^\s#'"]*?(?=[:;,.)]?(?:\s|$)|[#'"]))?"""
)


def without_credentials(text: str) -> str:
    """With the user, the password and the query taken out of every URL.

    >>> without_credentials("https://me:secret@host/a.root?authz=token: is empty")
    'https://host/a.root: is empty'
    """
    return _URL.sub(r"\1\2", text)


class UserError(Exception):
    """A fault in the input, the settings or the machine. The message gives cause and remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(without_credentials(message))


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
