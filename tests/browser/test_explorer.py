"""The explorer in a real JupyterLab."""

import re

import psutil
from playwright.sync_api import expect

import support
from browser import pages

SELECTED_LINE = ".irl-panel .irl-line.irl-selected"
SELECTED_NODE = ".irl-panel .node.irl-selected"
CURRENT_PASS = ".irl-pass[aria-current=true]"


def op_name(explorer, name):
    return explorer.locator(".irl-panel .irl-op", has_text=name).first


def test_the_tour(open_notebook):
    notebook = open_notebook("01-tour.ipynb")
    keys = notebook.page.keyboard
    notebook.command("notebook:run-all-cells")

    explorer = notebook.explorer(1)
    expect(notebook.output(1).locator(".irlens-static")).to_be_hidden()
    expect(explorer.locator(CURRENT_PASS)).to_contain_text("enzyme")
    ad = explorer.locator("[data-view=ad]")
    ad.locator(".irl-line", has_text="jnp.where(v > 0, v, 0.0)").click()
    expect(ad.locator(".irl-adjoint")).to_contain_text(["compare", "select"])
    keys.press("Escape")

    explorer.focus()
    for key, stage in [
        ("Home", 0),
        ("ArrowRight", 1),
        ("ArrowRight", 2),
        ("ArrowRight", 6),
        ("Shift+ArrowLeft", 5),
        ("End", 33),
        ("Home", 0),
    ]:
        keys.press(key)
        expect(explorer).to_have_attribute("data-stage", str(stage))

    keys.press("c")
    op_name(explorer, "stablehlo.select").click()
    expect(explorer.locator(".irl-source")).to_contain_text("jnp.where(v > 0, v, 0.0)")
    keys.press("b")
    expect(explorer.locator(SELECTED_LINE)).to_contain_text("stablehlo.maximum")
    keys.press("a")
    expect(explorer.locator(SELECTED_LINE)).to_contain_text("fwd")
    expect(explorer.locator("[data-view=code] .irl-adjoint")).to_contain_text(
        ["stablehlo.compare", "stablehlo.select"]
    )
    expect(explorer.locator(".irl-history")).to_contain_text("made from select")
    keys.press("g")
    expect(explorer.locator(SELECTED_NODE)).to_contain_text("maximum")
    expect(explorer.locator(".node.irl-adjoint")).to_have_count(2)

    keys.press("o")
    explorer.locator(".irl-pass", has_text="differentiate").click()
    expect(explorer).to_have_attribute("data-stage", "13.0")
    keys.press("c")
    expect(explorer.locator(SELECTED_LINE)).to_contain_text("stablehlo.maximum")

    cells = notebook.page.evaluate("jupyterapp.shell.currentWidget.content.widgets.length")
    keys.type("dd")
    assert notebook.page.evaluate("jupyterapp.shell.currentWidget.content.widgets.length") == cells
    keys.press("Escape")
    expect(explorer.locator(SELECTED_LINE)).to_have_count(0)
    keys.press("Escape")
    expect(notebook.cell(1)).to_be_focused()

    explorer = notebook.explorer(11)
    expect(explorer.locator(SELECTED_LINE)).to_contain_text("stablehlo.tan")
    for tab, selected in [
        ("Code", SELECTED_LINE),
        ("Diff", SELECTED_LINE),
        ("Graph", SELECTED_NODE),
    ]:
        explorer.get_by_role("tab", name="Code").click()
        explorer.get_by_role("button", name="Input", exact=True).click()
        op_name(explorer, "stablehlo.dot_general").click()
        expect(explorer.locator(".irl-inspector h3")).to_have_text("stablehlo.dot_general")
        explorer.get_by_role("tab", name=tab).click()
        pages.findings(explorer).locator(".irl-finding-main").click()
        expect(explorer).to_have_attribute("data-stage", "12")
        expect(explorer.locator(selected).last).to_contain_text("tan")
        expect(explorer.locator(selected).last).to_be_in_viewport()


def test_search_definitions_any_two_stages_play_and_traits(open_notebook):
    chain = [f"%v{i} = stablehlo.sine {f'%v{i - 1}' if i else '%x'}" for i in range(2000)]
    text = support.function("%dead = stablehlo.abs %x", *chain, "%r = stablehlo.add %v1999, %v3")
    notebook = open_notebook(
        f"import irlens\ntrace = irlens.load({text!r}, 'symbol-dce,canonicalize,cse')\nw = trace.widget()\nw",
        "print(w.stage, trace[w.stage].ops[w.op].text)",
        "w.stage = 0",
        width=1000,
    )
    keys = notebook.page.keyboard
    notebook.run(0)
    explorer = notebook.explorer(0)
    expect(explorer).to_have_attribute("data-stage", "3")
    assert explorer.locator(".irl-line").count() < 80

    explorer.focus()
    keys.press("/")
    keys.type("stablehlo.add")
    expect(explorer.locator(".irl-search")).to_contain_text("1 of 1")
    explorer.locator(SELECTED_LINE).get_by_text("%3", exact=True).click()
    expect(explorer.locator(SELECTED_LINE)).to_contain_text("%3 = stablehlo.sine")
    notebook.run(1)
    expect(notebook.output(1)).to_contain_text("3 %3 = stablehlo.sine %2")

    notebook.run(2)
    expect(notebook.explorer(0).locator(SELECTED_LINE)).to_contain_text("%4 = stablehlo.sine")
    explorer.press("[")
    explorer.get_by_role("button", name="Play (Space)").click()
    expect(explorer).to_have_attribute("data-stage", "3")
    explorer.get_by_role("tab", name="Diff").click()
    expect(explorer.locator("[data-view=diff] .irl-counts")).to_have_text("No op differs.")
    explorer.get_by_label("Compare with").select_option("0")
    expect(explorer.locator("[data-view=diff] .irl-counts")).to_have_text("1 removed")
    explorer.get_by_label("Stage", exact=True).fill("1")
    expect(explorer).to_have_attribute("data-stage", "1")

    explorer.get_by_role("tab", name="Graph").click()
    expect(explorer.locator(SELECTED_NODE)).to_contain_text("%4 sine")
    expect(explorer.locator("[data-view=graph] .irl-counts")).to_contain_text("more nodes")


def test_the_kernel_survives_an_abort_and_an_interrupt_leaves_no_worker(open_notebook):
    runaway = f"irlens.load({support.CYCLE!r}, {support.CYCLE_PIPELINE!r})"
    notebook = open_notebook(
        "import os, irlens, models\n"
        "loss, args = models.rnn()\nirlens.trace(loss, *args, ad='reverse')",
        "print(os.getpid())",
        f"trace = {runaway}\nprint('waiting', flush=True)\ntrace.findings",
        runaway,
    )
    notebook.run(0)
    explorer = notebook.explorer(0)
    expect(explorer.locator(".irl-foot-finding")).to_contain_text(
        "start indices must have same element type"
    )
    notebook.run(1)
    expect(notebook.output(1)).to_contain_text(re.compile(r"\d"))
    kernel = psutil.Process(int(notebook.output(1).inner_text()))

    notebook.run(2, wait=False)
    expect(notebook.output(2)).to_contain_text("waiting")
    notebook.explorer(0).get_by_role("tab", name="Graph").click()
    notebook.explorer(0).get_by_role("button", name="Input", exact=True).click()
    expect(explorer).to_contain_text("Kernel busy")
    workers = kernel.children(recursive=True)
    assert len(workers) >= 2
    notebook.command("notebook:interrupt-kernel")
    expect(notebook.output(2)).to_contain_text("KeyboardInterrupt")
    assert support.alive(psutil.wait_procs(workers, 5)[1]) == []
    expect(explorer).to_have_attribute("data-stage", "0")

    notebook.run(3)
    running = notebook.cell(3).locator(".irlens")
    expect(running.locator("[data-view=code]")).to_contain_text("stablehlo.transpose")
    running.get_by_role("button", name="Stop").click()
    expect(pages.findings(running)).to_contain_text("was not checked")


def test_without_a_kernel_the_cell_shows_a_summary(open_notebook, server):
    notebook = open_notebook(
        "import irlens\ntrace = irlens.load('examples/missing-derivative-tan.mlir')\ntrace.findings\ntrace"
    )
    notebook.run(0)
    notebook.explorer(0)
    notebook.command("docmanager:save")
    name = notebook.page.evaluate("jupyterapp.shell.currentWidget.context.path")
    notebook.page.close()
    server.stop_kernels()
    assert (server.folder / name).stat().st_size < 20_000

    reopened = open_notebook(name)
    expect(reopened.output(0).locator(".irlens-static")).to_contain_text(
        "No derivative for stablehlo.tan"
    )
    expect(reopened.output(0).locator(".irlens-static")).to_be_visible()
    reopened.errors.clear()  # ipywidgets logs that the widget's model is gone
