"""The workbench as a page of its own, at an address that only its owner knows."""

import secrets
import signal
import tempfile
from pathlib import Path

import panel as pn
from tornado.netutil import bind_sockets

from omicsbnp.errors import InputError
from omicsbnp.widgets.access import HOST, Doorway, open_in_browser
from omicsbnp.widgets.panes import WIDE
from omicsbnp.widgets.workbench import Workbench

_MAX_UPLOAD_BYTES = 400_000_000


def serve(folder: str | Path | None = None, *, port: int = 5006, show: bool = True) -> None:
    """Serve one workbench on 127.0.0.1 until Ctrl-C. Reloading the page keeps the work.

    The address that is printed holds a new secret each time, which keeps the machine's other users out. On Linux,
    the address without it works for you alone.

    Args:
        folder: A study to read at once.
        port: 0 takes any free port.
        show: Whether to open a browser.
    """
    port, secret = _free_port(port), secrets.token_hex(16)
    workbench = Workbench(folder)
    server = pn.serve(
        lambda: pn.Column(workbench, max_width=1400, margin=(0, 8), **WIDE),
        address=HOST,
        port=port,
        prefix=secret,  # of every route; a cookie would also be sent to other users' ports
        default_handler_class=Doorway,
        default_handler_args={"secret": secret},
        websocket_origin=[f"{HOST}:{port}", f"localhost:{port}"],
        websocket_max_message_size=_MAX_UPLOAD_BYTES,
        title="omicsbnp",
        show=False,
        start=False,
        verbose=False,
    )
    plain = f"http://{HOST}:{port}/"
    print(f"The workbench is at {plain}{secret}/ until you press Ctrl-C.", flush=True)
    # Bokeh's own handler of `kill` never wakes an idle server.
    server.io_loop.add_callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
    with tempfile.TemporaryDirectory(prefix="omicsbnp-") as private:
        if show:
            server.io_loop.add_callback(open_in_browser, plain, secret, Path(private))
        server.run_until_shutdown()


def _free_port(port: int) -> int:
    try:
        [probe] = bind_sockets(port, HOST)
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used ({error.strerror}). Choose another, or 0 for any."
        ) from None
    with probe:
        return probe.getsockname()[1]
