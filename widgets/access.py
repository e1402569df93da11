"""Keeps a shared machine's other users out of the app, which shows patient data and reads the owner's files.

The app is served under a secret path. Linux can tell who opened a connection, so there the plain address leads its
owner to that path, and works as a bookmark or through an SSH tunnel.
"""

import os
import webbrowser
from pathlib import Path

from tornado.web import RequestHandler

HOST = "127.0.0.1"
_SOCKET_TABLES = [Path("/proc/net/tcp"), Path("/proc/net/tcp6")]


class Doorway(RequestHandler):
    """Answers every address outside the secret path."""

    def initialize(self, secret: str) -> None:
        self._secret = secret

    def prepare(self) -> None:
        socket = self.request.connection.stream.socket  # type: ignore[union-attr]
        is_plain = self.request.path == "/" and self.request.host_name in (HOST, "localhost")
        if is_plain and _is_own(socket.getpeername(), socket.getsockname()):
            self.redirect(f"/{self._secret}/")
        else:
            self.set_status(403)
            self.finish(
                "Open the whole address that omicsbnp printed in the terminal. It is new at every start."
            )


def open_in_browser(plain: str, secret: str, private: Path) -> None:
    """Open the app with no secret on the browser's command line, which other users can read."""
    if _SOCKET_TABLES[0].exists():
        webbrowser.open(plain, new=2)
    else:
        page = private / "workbench.html"
        page.write_text(f'<meta http-equiv="refresh" content="0; url={plain}{secret}/">', encoding="utf-8")
        webbrowser.open(page.as_uri(), new=2)


def _is_own(client: tuple[str, int], server: tuple[str, int]) -> bool:
    """Tell whether the system lists the connection as this user's or root's."""
    rows = [
        line.split() for table in _SOCKET_TABLES if table.exists() for line in table.read_text().splitlines()
    ]
    ends = f":{client[1]:04X}", f":{server[1]:04X}"
    # A socket that was closed has no inode, and is listed as root's.
    listed = [row for row in rows if row[1].endswith(ends[0]) and row[2].endswith(ends[1])]
    return bool(listed) and all(int(row[7]) in (0, os.geteuid()) and row[9] != "0" for row in listed)
