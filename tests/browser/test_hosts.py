"""Other hosts than JupyterLab. Its server serves them too, once they are installed."""

import pytest
from playwright.sync_api import expect

import support
from browser import lab, pages

LOAD = f"import irlens\nirlens.load({str(support.TAN)!r})"

AS_IN_COLAB = """
import sys, threading, types, ipykernel.comm.comm, irlens
sys.modules["google.colab"] = types.ModuleType("google.colab")
Comm, lost = ipykernel.comm.comm.BaseComm, []
def publish(comm, *message, publish=Comm.publish_msg, **more):
    if threading.current_thread() is not threading.main_thread():
        return lost.append(message)
    publish(comm, *message, **more)
Comm.publish_msg = publish
irlens.paste()
"""


@pytest.fixture
def page(browser, server):
    errors = []
    with browser.new_page(viewport={"width": 1600, "height": 1000}) as page:
        page.on("pageerror", lambda error: errors.append(error.stack))
        yield page
    for kernel in server.api("kernels"):
        server.api(f"kernels/{kernel['id']}", "DELETE")
    assert [stack for stack in errors if "blob:" in stack] == []  # hosts have errors of their own


def bisects(explorer):
    """The first screen comes with the widget, and the rest from threads in the kernel."""
    expect(explorer.locator("[data-view=code] .irl-selected")).to_contain_text("stablehlo.tan")
    pages.tab(explorer, "Cause")
    explorer.get_by_role("button", name="Bisect").click()
    expect(explorer.locator("[data-view=cause]")).to_contain_text("is at fault")


def test_notebook_7_and_a_host_that_drops_what_threads_send(page, server):
    quiet = "import time\nfrom irlens.workers.job import Job\nwhile Job.any_alive(): time.sleep(0.1)\nprint('lost', len(lost))"
    name = server.write(LOAD, AS_IN_COLAB, quiet)
    notebook = lab.Notebook(None, server, name, address="notebooks", page=page)
    assert page.evaluate("jupyterapp.name") == "Jupyter Notebook"
    notebook.run(0)
    bisects(notebook.explorer(0))
    expect(notebook.output(0).locator(".irlens-static")).to_be_hidden()

    notebook.run(1)
    form = notebook.output(1)
    form.locator("textarea").fill(support.TAN.read_text())
    form.get_by_role("button", name="Open", exact=True).click()
    bisects(form.get_by_role("group", name="irlens explorer"))
    notebook.run(2)
    expect(notebook.output(2)).to_have_text("lost 0")


def test_voila(page, server):
    page.goto(f"{server.url}/voila/render/{server.write(LOAD)}?token={server.token}")
    bisects(page.get_by_role("group", name="irlens explorer"))
    expect(page.locator(".irlens-static")).to_be_hidden()
