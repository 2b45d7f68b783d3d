"""An xrootd server on this machine, behind a relay that delays all that passes."""

import asyncio
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

HOST = "127.0.0.1"


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


async def _pass_on(
    source: asyncio.StreamReader, target: asyncio.StreamWriter, delay: float
) -> None:
    queue: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    async def send() -> None:
        while (item := await queue.get())[1]:
            await asyncio.sleep(item[0] - time.monotonic())
            target.write(item[1])
        target.close()

    sending = asyncio.create_task(send())
    with suppress(ConnectionError):
        while data := await source.read(1 << 22):
            queue.put_nowait((time.monotonic() + delay, data))
    queue.put_nowait((0, b""))
    await sending


async def _relay(
    port: int, delay: float, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    answers, requests = await asyncio.open_connection(HOST, port, limit=1 << 22)
    await asyncio.gather(_pass_on(reader, requests, delay), _pass_on(answers, writer, delay))


@contextmanager
def served(path: Path, round_trip: float) -> Iterator[str]:
    """The file's URL, at a distance of `round_trip` seconds."""
    port, loop, folder = _free_port(), asyncio.new_event_loop(), path.parent
    folder.chmod(0o755)
    options = ["-p", str(port), "-I", "v4", *["-R", "nobody"] * (folder.owner() == "root")]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["xrootd", *options, folder], **quiet) as server:
        try:
            time.sleep(1)
            relay = partial(_relay, port, round_trip / 2)
            listening = loop.run_until_complete(asyncio.start_server(relay, HOST, 0))
            threading.Thread(target=loop.run_forever, daemon=True).start()
            # ROOT would otherwise see that the file is on this machine, and open it directly.
            yield f"root://{HOST}:{listening.sockets[0].getsockname()[1]}/{path}?remote=1"
        finally:
            loop.call_soon_threadsafe(loop.stop)
            server.kill()
