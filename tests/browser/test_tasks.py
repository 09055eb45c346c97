"""Every task shows that it waits, that it runs, and how it ended."""

import nbclient
import nbformat
import pytest
from playwright.sync_api import expect

from browser import pages

pytestmark = pytest.mark.slow

SET_UP = "import time, irlens, jax, jax.numpy as jnp\n"
ENDLESS = SET_UP + "irlens.trace(lambda x: jax.lax.while_loop(lambda v: v > -1, jnp.cos, x), 1.0)"


def press(explorer, name):
    explorer.get_by_role("button", name=name, exact=True).click()


def test_interrupt_a_busy_kernel_and_a_restart(open_notebook):
    notebook = open_notebook(ENDLESS, "print('asleep', flush=True); time.sleep(600)")
    notebook.run(0)
    explorer = notebook.explorer(0)
    task = explorer.locator(".irl-task")

    press(explorer, "Verify")
    expect(task).to_contain_text("Verify: Running stage 0")
    notebook.command("notebook:interrupt-kernel")
    expect(task).to_contain_text("Verify was cancelled.")
    press(explorer, "Dismiss")
    expect(task).to_be_hidden()

    explorer.get_by_role("tab", name="Values").click()
    expect(explorer).to_contain_text("Running this stage")
    notebook.page.wait_for_timeout(500)
    notebook.command("notebook:interrupt-kernel")
    expect(explorer).to_contain_text("It was interrupted.")
    explorer.get_by_role("tab", name="Code").click()

    notebook.run(1, wait=False)
    expect(notebook.output(1)).to_contain_text("asleep")
    press(explorer, "Verify")
    expect(task).to_contain_text("Verify: Waiting for the kernel")
    press(explorer, "Cancel")
    expect(task).to_contain_text("Verify was cancelled.")
    press(explorer, "Verify")
    notebook.command("notebook:interrupt-kernel")
    expect(task).to_contain_text("Verify: Running stage 0")

    notebook.run(1, wait=False)
    expect(notebook.output(1)).not_to_contain_text("KeyboardInterrupt")
    expect(notebook.output(1)).to_contain_text("asleep")
    notebook.command("notebook:interrupt-kernel")
    expect(task).to_contain_text("Verify was cancelled.")

    press(explorer, "Verify")
    expect(task).to_contain_text("Verify: Running stage 0")
    notebook.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(task).to_contain_text("Verify did not finish. The kernel is gone")
    expect(explorer.get_by_role("button", name="Verify", exact=True)).to_be_disabled()
    explorer.get_by_role("tab", name="Graph").click()
    expect(explorer.locator(".irl-centre")).to_contain_text("Run the cell again")


def test_what_verify_covered_is_shown_and_saved(open_notebook):
    notebook = open_notebook(
        SET_UP + "trace = irlens.trace(jnp.sin, jnp.ones(3))\ntrace",
        "trace.save('clean.irlens')\nirlens.load('clean.irlens')",
        "print(*trace.verified.covered, sep='\\n')",
    )
    notebook.run(0)
    explorer = notebook.explorer(0)
    expect(explorer.locator(".irl-covered")).to_be_hidden()
    press(explorer, "Verify")
    expect(explorer.locator(".irl-task")).to_contain_text("Verify finished.")
    expect(notebook.output(0).locator(".irlens-static")).to_contain_text("nor Verify showed")
    notebook.run(1)
    notebook.run(2)
    covered = notebook.output(2).locator("pre").inner_text().splitlines()
    for index in (0, 1):
        lines = pages.findings(notebook.explorer(index)).locator(".irl-covered li")
        expect(lines).to_have_text(covered)
        expect(lines.first).to_be_visible()

    notebook.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    expect(notebook.explorer(1).locator(".irl-task")).to_contain_text("The kernel is gone")


def test_a_notebook_that_a_program_ran_says_how_the_run_ended():
    cell = SET_UP + (
        "from irlens.session.session import Session\n"
        "settle, Session.settle = Session.settle, lambda self: (time.sleep(3), settle(self))\n"
        "irlens.trace(jnp.sin, jnp.ones(3))"
    )
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    nbclient.NotebookClient(notebook).execute()
    copy = notebook.cells[0].outputs[-1].data
    assert "Compiling showed no fault" in copy["text/html"]
    assert copy["text/plain"].startswith("sin: ")


def test_the_bench_table_follows_interrupt_and_restart(open_notebook):
    notebook = open_notebook(SET_UP + "irlens.bench(lambda x: x @ x, jnp.eye(1500), seconds=600)")
    notebook.run(0)
    table = notebook.output(0)
    expect(table.get_by_role("button", name="Cancel")).to_be_visible()
    notebook.page.wait_for_timeout(500)
    notebook.command("notebook:interrupt-kernel")
    expect(table).to_contain_text("It was cancelled.")
    notebook.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(table).to_contain_text("The kernel is gone")
