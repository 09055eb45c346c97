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


def measure(file: Path, folder: Path, model_explorer: str | None) -> None:
    trace = irlens.load(file)
    changed = sum(stage.changed for stage in trace)
    largest = folder / "after-ad.mlir"
    largest.write_text(trace[trace.after_ad.index + 1].text)
    with lab.server(folder) as server, lab.chromium() as browser:
        for view, key in (("code", "c"), ("diff", "d")):
            notebook = opened(browser, server, file, "all")
            page, start = notebook.page, time.perf_counter()
            notebook.run(1, wait=False)
            page.locator(".irl-line").first.wait_for()
            first, running = (
                time.perf_counter() - start,
                "Running" in page.locator(".irl-verdict").inner_text(),
            )
            notebook.explorer(1)
            settled = time.perf_counter() - start
            for step in ("Home", key):
                page.evaluate(PRESS, [step, ".irl-rows"])
            cold = [page.evaluate(PRESS, ["ArrowRight", ".irl-rows"]) for _ in range(changed)]
            page.wait_for_timeout(3000)
            keys = (["ArrowLeft"] * changed + ["ArrowRight"] * changed) * 3
            warm = [page.evaluate(PRESS, [step, ".irl-rows"]) for step in keys]
            print(
                f"Stepping in {view}: {np.percentile(warm, 95) * 1000:.0f} ms at p95; "
                f"cold {np.median(cold):.2f} s at the median, {max(cold):.2f} s at most"
            )
            if view == "code":
                print(
                    f"The input shows after {first / settled:.2f} of the wait; running: {running}"
                )
                graphs = [page.evaluate(PRESS, [step, ".node"]) for step in ("g", "a", "b", "Home")]
                print(f"A graph appears in {max(graphs):.2f} s at most")
            page.close()
            server.stop_kernels()

        notebook = opened(browser, server, largest, "none")
        start = time.perf_counter()
        notebook.run(1, wait=False)
        notebook.page.locator(".irlens").wait_for()
        notebook.page.evaluate(PRESS, ["g", ".node"])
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
