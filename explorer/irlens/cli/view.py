"""`irlens view`: the live explorer in the user's browser.

Jupyter's server checks the token, the host and the origin. It runs in this process, beside the
trace, and with none of its services: there is no kernel, terminal or file browser to reach.
"""

import asyncio
import logging
import os
import secrets
import signal
import socket
import threading
import webbrowser
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import ws_authenticated
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.base.websocket import WebSocketMixin
from jupyter_server.serverapp import ServerApp
from tornado import httpserver, netutil, web, websocket
from traitlets.config import Config

from irlens.api.showing import Link
from irlens.api.trace import Trace
from irlens.cli import outputs
from irlens.cli.inputs import in_python, open_trace
from irlens.model.errors import InputError
from irlens.workers import folders

_HOST = "127.0.0.1"


class _Server(ServerApp):
    default_services = ("security",)  # type: ignore[assignment]

    def load_config_file(self, *arguments: Any, **options: Any) -> None:
        """The user's settings for notebooks may turn the token off, or admit other hosts."""

    def migrate_config(self) -> None:
        """It would write to the user's home."""

    def init_signal(self) -> None:
        """Ctrl+C ends it without a question."""


class _Guarded(JupyterHandler):
    async def prepare(self, **options: Any) -> None:
        await super().prepare(_redirect_to_login=False)
        if self.current_user is None:
            raise web.HTTPError(403)

    def write_error(self, status_code: int, **_: Any) -> None:
        self.set_header("Content-Type", "text/plain")
        self.finish(f"{status_code}: open the whole address that `irlens view` printed.")


class _Page(_Guarded):
    @web.authenticated
    def get(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.finish(self.settings["link"].page())


class _Socket(WebSocketMixin, websocket.WebSocketHandler, _Guarded):
    async def prepare(self, **options: Any) -> None:
        await _Guarded.prepare(self)

    @ws_authenticated
    async def get(self, *arguments: Any, **options: Any) -> None:
        await super().get(*arguments, **options)

    def open(self, *arguments: str, **options: str) -> None:
        self.set_nodelay(True)
        self.settings["pages"].add(self)
        self.write_message(self.settings["link"].greeting())

    def on_message(self, message: str | bytes) -> None:
        self.settings["link"].receive(message)

    def on_close(self) -> None:
        self.settings["pages"].discard(self)


def view(options: Namespace) -> int:
    if options.output is not None:
        page = outputs.target(options.output, options, ".html", ".htm")
        open_trace(options.input, options, with_args=True).save_html(page)
        return 0
    if options.until_eof and options.input == "-":
        raise InputError("--until-eof needs standard input for itself; give the module as a file.")
    try:
        sockets = netutil.bind_sockets(options.port, _HOST)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {options.port}: {error}.") from None
    trace = open_trace(options.input, options, with_args=True)
    trace.state.family.loading = in_python(trace, options)
    with folders.scratch() as folder:
        asyncio.run(_serve(trace, sockets, folder, options))
    return 0


async def _serve(
    trace: Trace, sockets: list[socket.socket], folder: str, options: Namespace
) -> None:
    loop, ended = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, ended.set)

    def end_with_input() -> None:
        while os.read(0, 4096):
            pass
        with suppress(RuntimeError):  # the loop has ended already
            loop.call_soon_threadsafe(ended.set)

    if options.until_eof:
        threading.Thread(target=end_with_input, daemon=True).start()
    pages: set[_Socket] = set()

    def send(message: bytes) -> None:
        for page in pages:
            if page.ws_connection and not page.ws_connection.is_closing():
                page.write_message(message)

    def send_from_any_thread(message: bytes) -> None:
        if not ended.is_set():
            loop.call_soon_threadsafe(send, message)

    link = Link(trace, send_from_any_thread)
    port, token = sockets[0].getsockname()[1], secrets.token_hex(24)
    server = _Server(
        config=Config(IdentityProvider={"token": token}),
        ip=_HOST,
        port=port,
        default_url="/explorer",
        allow_remote_access=False,
        allow_unauthenticated_access=False,
        cookie_secret=secrets.token_bytes(32),
        log_level=logging.ERROR,
        tornado_settings={"link": link, "pages": pages},
        **dict.fromkeys(("root_dir", "runtime_dir", "data_dir", "config_dir"), folder),
    )
    server.initialize([], find_extensions=False, new_httpserver=False)
    server.web_app.add_handlers(".*", [("/explorer", _Page), ("/explorer/socket", _Socket)])
    httpserver.HTTPServer(server.web_app).add_sockets(sockets)
    print(f"The explorer is at http://{_HOST}:{port}/explorer?token={token}\nCtrl+C ends it.")
    if not options.no_browser:
        # By way of a file, since other users of the machine can read a browser's command line.
        server.write_browser_open_file()
        file = Path(server.browser_open_file).as_uri()
        threading.Thread(target=webbrowser.open, args=(file,), daemon=True).start()
    await ended.wait()
    link.close()
