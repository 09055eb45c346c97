"""The part of speed.py that runs in a real JupyterLab."""

import re
import socket
import subprocess
import time
from pathlib import Path

import numpy as np

import irlens
from browser import lab

# From a key going down until the frame in which the view has been drawn.
PRESS = """async ([key, selector]) => {
  const root = document.querySelector(".irlens"), start = performance.now();
  const frame = () => new Promise(requestAnimationFrame);
  const from = key.startsWith("Arrow") && root.dataset.stage;
  const waits = () => root.ariaBusy === "true" || root.dataset.stage === from;
  root.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const shows = (what) => root.querySelector(`.irl-panel ${what}`);
  do await frame();
  while (waits() || shows("[aria-busy=true]") || !shows(selector));
  return (performance.now() - start) / 1000;
}"""

# It is tried at each frame. Playwright's own waits look ever more rarely, up to once a second.
OPENED = """() => document.querySelector(
  ".irlens[aria-busy=false]:not(:has(.irl-verdict .irl-spinner)) .irl-ad[aria-busy=false]"
) !== null"""

MODEL_EXPLORER = """
import sys
from model_explorer import config, server
server._check_new_version = lambda *_: {}  # it would ask the network
models = config().add_model_from_path(sys.argv[1])
server.start("127.0.0.1", int(sys.argv[2]), models, no_open_in_browser=True)
"""


def opened(browser, server, file: Path, pipeline: str):
    warm = "import irlens\nirlens.load('func.func @main() { return }')[0].graph().svg;"
    notebook = lab.Notebook(
        browser, server, server.write(warm, f"irlens.load({str(file)!r}, {pipeline!r})"), width=1600
    )
    notebook.run(0)
    return notebook


def shown(browser, server, file: Path):
    """A page at the moment when its explorer has opened on the finished run."""
    notebook = opened(browser, server, file, "all")
    page, start = notebook.page, time.perf_counter()
    notebook.run(1, wait=False)
    page.locator(".irl-line").first.wait_for()
    first = time.perf_counter() - start
    page.wait_for_function(OPENED, timeout=120_000)
    print(f"The input shows after {first:.1f} s, and AD after {time.perf_counter() - start:.1f} s")
    return page


def press(page, *keys: str, until: str = ".irl-rows") -> list[float]:
    return [page.evaluate(PRESS, [key, until]) for key in keys]


def stepping(browser, server, file: Path, changed: int, view: str) -> None:
    """No key waits for more than the frame of the one before it."""
    page = shown(browser, server, file)
    press(page, view[0])
    cold = press(page, "Home", *["ArrowRight"] * changed)
    page.wait_for_timeout(3000)
    warm = np.percentile(press(page, *(["ArrowLeft"] * changed + ["ArrowRight"] * changed) * 3), 95)
    print(f"A step in {view} to a fetched stage: {warm * 1000:.0f} ms at p95")
    print(
        f"A first step in {view}: {np.median(cold):.2f} s at the median, "
        f"{max(cold):.2f} s at most; worst / fetched: {max(cold) / warm:.1f}"
    )
    if view == "code":
        graphs = press(page, "g", "a", "b", "Home", until=".node")
        print(f"A graph appears in {max(graphs):.2f} s at most")
    page.close()
    server.stop_kernels()

    page = shown(browser, server, file)
    jump = press(page, view[0], "End")[1]
    print(f"Straight to the last stage in {view}: {jump:.2f} s; jump / fetched: {jump / warm:.1f}")
    page.close()
    server.stop_kernels()


def measure(file: Path, folder: Path, model_explorer: str | None) -> None:
    trace = irlens.load(file)
    changed = sum(stage.changed for stage in trace)
    largest = folder / "after-ad.mlir"
    largest.write_text(trace[trace.after_ad.index + 1].text)
    with lab.server(folder) as server, lab.chromium() as browser:
        for view in ("code", "diff"):
            stepping(browser, server, file, changed, view)

        notebook = opened(browser, server, largest, "none")
        start = time.perf_counter()
        notebook.run(1, wait=False)
        notebook.page.locator(".irlens").wait_for()
        press(notebook.page, "g", until=".node")
        ours = time.perf_counter() - start
        notebook.page.close()
        if model_explorer:
            theirs = first_graph_in_model_explorer(browser, model_explorer, largest)
            print(f"To a first graph: {ours / theirs:.2f} of Model Explorer's {theirs:.1f} s")


def first_graph_in_model_explorer(browser, python: str, file: Path) -> float:
    """With its server already running, as irlens's kernel is."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [python, "-u", "-c", MODEL_EXPLORER, str(file), str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = next(
                found[0] for line in process.stdout if (found := re.search(r"http://\S+", line))
            )
            time.sleep(2)
            page = browser.new_page(viewport={"width": 1600, "height": 1000})
            page.route(
                lambda asked: not asked.startswith(f"http://127.0.0.1:{port}"),
                lambda route: route.abort(),
            )
            start = time.perf_counter()
            page.goto(url)
            page.locator("webgl-renderer canvas").first.wait_for(timeout=600_000)
            return time.perf_counter() - start
        finally:
            process.terminate()
