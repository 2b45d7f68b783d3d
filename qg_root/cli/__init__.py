"""The command line: its exit codes and signals. `commands` does the work."""

import io
import logging
import os
import sys
from collections.abc import Sequence

from qg_root.cli.arguments import parser
from qg_root.processors import helpers
from qg_root.schema.errors import UserError
from qg_root.support import stopping
from qg_root.support.progress import LOG


def _start_logging(level: int, command: str) -> None:
    """By default a terminal has a progress bar, and a batch job's log has the stages."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s qg-root: %(message)s", "%H:%M:%S"))
    LOG.addHandler(handler)
    LOG.propagate = False
    LOG.setLevel(
        level or (logging.WARNING if sys.stderr.isatty() or command == "init" else logging.INFO)
    )


def main(argv: Sequence[str] | None = None) -> int:
    """Exit codes: 0 done, 1 a fault in the input or the machine, 2 wrong usage, 130 stopped."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # for λ and π in any locale
    arguments = parser().parse_args(argv)
    _start_logging(arguments.level, arguments.command)
    stopping.stop_on_signals()
    # No matrix here is large enough to gain from BLAS threads, which are slow to start.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    try:
        from qg_root.cli import commands

        getattr(commands, arguments.command)(arguments)
    except BaseException as error:
        if stopping.requested.is_set():  # whatever a library has turned the interrupt into
            return stopping.EXIT_CODE
        if not isinstance(error, UserError):
            raise
        print(f"qg-root: error: {error}", file=sys.stderr)
        if error.setting and hasattr(arguments, error.setting):
            key = error.setting
            print(f"This command takes input.{key} as the option --{key}.", file=sys.stderr)
        return 1
    finally:
        helpers.dismiss()
    return 0
