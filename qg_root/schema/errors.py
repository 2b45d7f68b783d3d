"""The error that users see, and the wording that several of them share."""

import difflib
import importlib
import re
from collections.abc import Iterable
from os import PathLike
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
    """A fault in the input, the settings or the machine.

    Args:
        text: The cause and the remedy.
        path: The file at fault, if any. The message starts with it.
        setting: The key of a config's `input` that would settle it, if any.

    Examples:
        >>> try:
        ...     qg_root.Model.load("missing.json")
        ... except qg_root.UserError as error:
        ...     print(error.path, "|", error.text)
        missing.json | cannot be read (No such file or directory); give a run's model.json
    """

    def __init__(self, text: str, path: str | PathLike[str] = "", setting: str = "") -> None:
        self.text, self.path = without_credentials(text), without_credentials(str(path))
        self.setting = setting
        super().__init__(self.text, self.path, setting)

    def __str__(self) -> str:
        return f"{self.path}: {self.text}" if self.path else self.text

    def about(
        self, path: str | PathLike[str], kind: "type[UserError] | None" = None
    ) -> "UserError":
        """The same fault, found in this file."""
        return (kind or UserError)(self.text, path, self.setting)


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
