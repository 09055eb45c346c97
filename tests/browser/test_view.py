"""`irlens view`: the live explorer without a notebook."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest
import websocket
from playwright.sync_api import expect

import support
from browser import pages

NAME = "a'\"); <img src=x onerror=alert(1)>{{7*7}}.mlir"
LAX_SETTINGS = (
    '{"ServerApp": {"ip": "0.0.0.0", "allow_origin": "*"}, "IdentityProvider": {"token": ""}}'
)


@contextmanager
def viewing(folder):
    """With an empty home and temporary folder, and a browser that only notes what it is to open."""
    for name in ("home", "tmp", "settings"):
        (folder / name).mkdir()
    (folder / "settings" / "jupyter_server_config.json").write_text(LAX_SETTINGS)
    (folder / "browser").write_text(
        f'#!/bin/sh\necho "$1" > {folder}/url; mv {folder}/url {folder}/opened\n'
    )
    (folder / "browser").chmod(0o755)
    (folder / NAME).write_text(support.TAN.read_text())
    places = {
        "HOME": "home",
        "TMPDIR": "tmp",
        "JUPYTER_CONFIG_PATH": "settings",
        "BROWSER": "browser",
    }
    with subprocess.Popen(
        [sys.executable, "-m", "irlens", "view", folder / NAME],
        env=os.environ | {variable: str(folder / name) for variable, name in places.items()},
        cwd=folder / "home",
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_from_the_shell_to_a_finding_and_back(browser, tmp_path):
    with viewing(tmp_path) as process, browser.new_page() as page:
        host, token = re.search(
            r"http://(.*)/explorer\?token=(\w+)", process.stdout.readline()
        ).groups()
        server = psutil.Process(process.pid)
        assert [c.laddr.ip for c in server.net_connections() if c.status == "LISTEN"] == [
            "127.0.0.1"
        ]

        for query in ("", "?token=wrong"):
            refused = page.request.get(f"http://{host}/explorer{query}")
            assert (refused.status, "irlens" in refused.text(), len(refused.text()) < 100) == (
                403,
                True,
                True,
            )
            with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
                websocket.create_connection(f"ws://{host}/explorer/socket{query}")

        deadline = time.monotonic() + 30
        while not (tmp_path / "opened").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        opened = (tmp_path / "opened").read_text().strip()
        assert token not in opened
        errors = []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(opened)
        explorer = page.get_by_role("group", name="irlens explorer")
        expect(explorer.locator("[data-view=code] .irl-selected")).to_contain_text("stablehlo.tan")
        expect(explorer.locator(".irl-foot-finding")).to_contain_text(NAME)
        assert (page.title(), page.locator("img").count()) == (f"{NAME} · irlens", 0)
        assert page.url == f"http://{host}/explorer"

        for service in ("api/kernels", "api/contents", "api/terminals"):
            assert page.request.get(f"http://{host}/{service}?token={token}").status == 404
        cookie = "; ".join(f"{one['name']}={one['value']}" for one in page.context.cookies())
        websocket.create_connection(f"ws://{host}/explorer/socket", cookie=cookie).close()
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            websocket.create_connection(
                f"ws://{host}/explorer/socket", cookie=cookie, origin="http://localhost:1"
            )

        pages.tab(explorer, "Cause")
        explorer.get_by_role("button", name="Bisect").click()
        expect(explorer.locator("[data-view=cause]")).to_contain_text("is at fault")
        page.reload()
        explorer.get_by_role("tab", name="Diff").click()
        expect(explorer).to_have_attribute("aria-busy", "false")

        workers = server.children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[1] == ""
        assert process.returncode == 0
        expect(explorer).to_contain_text("irlens view has ended")
        psutil.wait_procs(workers, 1)
        assert support.alive(workers) == []
        assert [*(tmp_path / "home").iterdir(), *(tmp_path / "tmp").iterdir(), *errors] == []


@pytest.mark.slow
def test_an_edit_of_eleven_megabytes_is_run(browser, tmp_path):
    with viewing(tmp_path) as process, browser.new_page() as page:
        page.goto(re.search(r"http://\S+", process.stdout.readline())[0])
        expect(page.locator(".irl-verdict")).to_have_text("1 error")
        pages.button(page, "Edit").click()
        expect(page.locator(".cm-content")).to_be_focused()
        page.keyboard.press("Control+a")
        padding = f'// \N{GRINNING FACE}"{"x" * 993}\n' * 11_000
        page.locator(".cm-content").evaluate(
            """(editor, text) => {
                const clipboardData = new DataTransfer();
                clipboardData.setData("text/plain", text);
                editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
            }""",
            padding + support.function("%r = stablehlo.cbrt %x"),
        )
        page.keyboard.press("Control+Enter")
        expect(page.locator(".irl-title")).to_contain_text("experiment 1")
        pages.tab(page, "Code")
        expect(page.locator("[data-view=code]")).to_contain_text("stablehlo.cbrt")


def test_what_is_wrong_is_said_at_the_shell():
    done = support.command("view", "-", stdin="Dear team")
    assert (done.returncode, done.stdout, "holds no MLIR" in done.stderr) == (2, "", True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = support.command("view", support.TAN, "--port", taken.getsockname()[1])
    assert (done.returncode, "Cannot listen on port" in done.stderr) == (2, True)
