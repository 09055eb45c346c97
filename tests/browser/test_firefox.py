"""Stepping, the diff, the graph and the offline page, in Firefox."""

import pytest

import irlens
import support
from browser import firefox

PANEL = ".irl-panel"
MODULE = support.function(
    "%dead = stablehlo.abs %x",
    "%a = stablehlo.sine %x",
    "%b = stablehlo.sine %x",
    "%r = stablehlo.add %a, %b",
)
PIPELINE = "symbol-dce,canonicalize,cse"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with firefox.started(tmp_path_factory.mktemp("firefox")) as tab:
        yield tab


@pytest.fixture
def tab(running):
    running.errors.clear()
    yield running
    running.open("about:blank")


def look_through(tab):
    """Stage 2 removes the dead `abs`, and stage 3 the second `sine`."""
    tab.expect(".irlens[data-stage='3'][aria-busy=false]")
    tab.click(".irlens [role=tab]", "Code")
    for keys, stage, abses, sines in [
        (["Home"], 0, 1, 2),
        (["Shift", "Right"], 1, 1, 2),
        (["Right"], 2, 0, 2),
        (["End"], 3, 0, 1),
        (["Left"], 2, 0, 2),
    ]:
        tab.press(*keys)
        tab.expect(f".irlens[data-stage='{stage}']")
        tab.expect(f"{PANEL} .irl-line", "stablehlo.abs", abses)
        tab.expect(f"{PANEL} .irl-line", "stablehlo.sine", sines)

    tab.press("d")
    tab.see(f"{PANEL} .irl-removed .irl-op", "stablehlo.abs")
    tab.see(f"{PANEL} .irl-counts", "1 removed")

    tab.press("g")
    tab.expect(f"{PANEL} .node", "sine", 2)
    tab.click(f"{PANEL} .node", "add")
    tab.see(".irl-inspector h3", "stablehlo.add")
    width = tab.see(f"{PANEL} .node", "add")["width"]
    tab.press("-")
    firefox.eventually(lambda: tab.see(f"{PANEL} .node", "add")["width"] < 0.9 * width)
    tab.press("Right")
    tab.expect(f"{PANEL} .node", "sine", 1)
    tab.see(f"{PANEL} .node.irl-selected", "add")
    assert tab.errors == []


def test_the_offline_page(tab, tmp_path):
    irlens.load(MODULE, PIPELINE).save_html(tmp_path / "page.html")
    tab.open((tmp_path / "page.html").as_uri())
    look_through(tab)
    tab.evaluate("console.error('heard')")
    firefox.eventually(lambda: tab.evaluate("true") and tab.errors == ["heard"])


def test_in_jupyterlab(tab, server):
    name = server.write(f"import irlens\nirlens.load({MODULE!r}, {PIPELINE!r})")
    status = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
    try:
        tab.open(f"{server.url}/lab/workspaces/firefox/tree/{name}?token={server.token}")
        firefox.eventually(lambda: tab.evaluate(status) == "idle")
        tab.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        look_through(tab)
    finally:
        server.stop_kernels()
