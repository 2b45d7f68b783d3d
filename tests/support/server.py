"""A web server on loopback, with the range requests that ROOT makes."""

import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs


@contextmanager
def serve(folder, requests=None, query="", agents=None):
    """It answers only requests whose query has `query` among its parts, if that is given.

    A part `file=NAME` takes the place of the path.
    """

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            if requests is not None:
                requests.append(self.path)
            if agents is not None:
                agents.append(self.headers["User-Agent"])
            name, _, given = self.path.partition("?")
            path = folder / (parse_qs(given).get("file") or [name.lstrip("/")])[0]
            if not path.is_file() or (query and query not in given.split("&")):
                self.send_error(404)
                return
            content = whole = path.read_bytes()
            span = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
            self.send_response(206 if span else 200)
            if span:
                content = whole[int(span[1]) : int(span[2]) + 1]
                last = int(span[1]) + len(content) - 1
                self.send_header("Content-Range", f"bytes {span[1]}-{last}/{len(whole)}")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(content)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *arguments: None  # a client that hangs up early
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
