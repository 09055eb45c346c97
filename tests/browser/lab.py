"""Drive a real JupyterLab in headless Chromium."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
import uuid
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    """The headless shell is preferred: the whole browser spends a second on each window."""
    first = os.environ.get("IRLENS_CHROMIUM", "chromium-headless-shell")
    names = (first, "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=next(filter(None, map(shutil.which, names)), None)
        )
        yield browser
        browser.close()


@contextmanager
def server(folder, python=sys.executable):
    """`irlens lab`, as a user starts it, with settings of its own."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    token = uuid.uuid4().hex
    command = [python, "-m", "irlens", "lab", "--dir", str(folder / "guides")]
    command += ["--no-browser", "--ip=127.0.0.1", f"--port={port}"]
    command += [f"--IdentityProvider.token={token}", "--LabApp.expose_app_in_browser=True"]
    command += ["--JupyterNotebookApp.expose_app_in_browser=True"]
    path = os.pathsep.join(
        filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[1])])
    )
    with (folder / "server.log").open("w") as log:
        process = subprocess.Popen(
            command,
            env={**os.environ, **{name: str(folder / name) for name in homes}, "PYTHONPATH": path},
            cwd=folder,
            stdout=log,
            stderr=log,
        )
    try:
        lab = Server(f"http://127.0.0.1:{port}", token, folder / "guides")
        deadline = time.monotonic() + 90
        while True:
            try:
                lab.api("status")
                break
            except OSError:
                assert process.poll() is None, (folder / "server.log").read_text()
                assert time.monotonic() < deadline
                time.sleep(0.2)
        yield lab
    finally:
        process.send_signal(signal.SIGTERM)
        process.wait(60)


class Server:
    def __init__(self, url, token, folder):
        self.url, self.token, self.folder = url, token, folder

    def api(self, path, method="GET"):
        request = urllib.request.Request(f"{self.url}/api/{path}?token={self.token}", method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")

    def write(self, *cells):
        name = f"{uuid.uuid4().hex[:8]}.ipynb"
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_code_cell(cell) for cell in cells],
            metadata={"kernelspec": kernel},
        )
        nbformat.write(notebook, self.folder / name)
        return name

    def stop_kernels(self):
        for session in self.api("sessions"):
            self.api(f"sessions/{session['id']}", "DELETE")


class Notebook:
    def __init__(self, browser, server, name, width=1800, height=1000, page=None, address=None):
        """`page` is one that `leave` gave. It spares the seconds that JupyterLab takes to load.

        `address` is where the server has another front end, which is loaded in its place.
        """
        self.page = page or browser.new_page()
        self.page.set_viewport_size({"width": width, "height": height})
        self.errors = []
        self._listeners = {
            "pageerror": lambda error: self.errors.append(str(error)),
            "console": lambda said: said.type == "error" and self.errors.append(said.text),
        }
        for event, listener in self._listeners.items():
            self.page.on(event, listener)
        if address:
            self.page.goto(f"{server.url}/{address}/{name}?token={server.token}")
        elif page:
            self.command("docmanager:open", path=name)
        else:
            workspace = f"{server.url}/lab/workspaces/{uuid.uuid4().hex[:8]}"
            self.page.goto(f"{workspace}/tree/{name}?token={server.token}")
        self.wait_for_kernel("idle")

    def leave(self):
        """Close it unsaved and stop its kernel. Gives the page, if that is fit for another."""
        if self.page.is_closed() or self.page.locator(".jp-Dialog").count():
            return self.page.close()
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)
        self.page.context.clear_permissions()
        self.page.mouse.move(0, 0)
        self.page.evaluate(
            """async () => {
                for (const widget of [...jupyterapp.shell.widgets("main")]) widget.dispose();
                await jupyterapp.serviceManager.sessions.shutdownAll();
            }"""
        )
        return self.page

    def wait_for_kernel(self, status):
        self.page.wait_for_function(
            "s => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === s",
            arg=status,
            polling=100,
            timeout=120_000,
        )

    def command(self, name, wait=True, **arguments):
        self.page.evaluate(
            "async ([n, a, wait]) => { const done = jupyterapp.commands.execute(n, a); if (wait) await done; }",
            [name, arguments, wait],
        )

    def run(self, index, wait=True):
        self.page.evaluate("i => jupyterapp.shell.currentWidget.content.activeCellIndex = i", index)
        self.command("notebook:run-cell", wait)

    def cell(self, index):
        self.page.evaluate("i => jupyterapp.shell.currentWidget.content.scrollToItem(i)", index)
        return self.page.locator(f'.jp-Cell[data-windowed-list-index="{index}"]')

    def cells(self):
        """Each cell's kind and text."""
        return self.page.evaluate(
            "[...jupyterapp.shell.currentWidget.content.model.cells]"
            ".map((cell) => [cell.type, cell.sharedModel.getSource()])"
        )

    def output(self, index):
        return self.cell(index).locator(".jp-OutputArea")

    def explorer(self, index):
        explorer = self.cell(index).locator(".irlens")
        expect(explorer.locator(".irl-verdict")).not_to_contain_text("Running")
        expect(explorer.locator(".irl-verdict")).not_to_contain_text("Checking")
        expect(explorer).to_have_attribute("aria-busy", "false")
        explorer.scroll_into_view_if_needed()
        return explorer

    def theme(self, name):
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        light = str(name == "Light").lower()
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-light", light)
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
