"""Ctrl-C, and a batch system's SIGTERM, stop a command quietly and within a second."""

import os
import signal
import sys
import threading
from types import FrameType

EXIT_CODE = 130
GRACE = 0.8  # seconds, for cleaning up

#: Held while outputs are being moved into place, which must not be left half done.
publishing = threading.Lock()
requested = threading.Event()


def _leave() -> None:
    import multiprocessing

    with publishing:
        for worker in multiprocessing.active_children():
            worker.kill()
        os._exit(EXIT_CODE)


def _stop(number: int, frame: FrameType | None) -> None:
    if requested.is_set():
        return
    requested.set()
    print("\nqg-root: stopped. A new run reuses the files that are done.", file=sys.stderr)
    # Some libraries print a traceback when interrupted, some swallow the interrupt, and a compiler
    # or a remote read does not notice it. What a forced exit leaves is hidden and harmless.
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115, PTH123
    deadline = threading.Timer(GRACE, _leave)
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt


def _pass_on_interrupt() -> None:
    signal.sigwait([signal.SIGINT])
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def stop_on_signals() -> None:
    """Call this before any other thread or process is started."""
    signal.signal(signal.SIGTERM, _stop)
    # ROOT has SIGINT ignored while it writes, but a signal that is blocked and waited for still
    # arrives. Worker processes inherit the block, and so leave Ctrl-C to this one.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    threading.Thread(target=_pass_on_interrupt, daemon=True).start()
