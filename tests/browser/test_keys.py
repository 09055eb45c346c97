"""Which keys are a widget's and which the notebook's, in a real JupyterLab."""

import nbformat
from playwright.sync_api import expect

TRACE = "import irlens\nirlens.load('examples/missing-derivative-tan.mlir')"
CELL_SHORTCUTS = [
    *["x", "m", "Shift+M", "d", "d", "r", "a", "b", "Control+Backspace", "Control+z", "Alt+Enter"],
    *["Control+Shift+M", "Control+Shift+Minus", "Control+Shift+ArrowUp", "Control+Shift+z"],
]


def press_shortcuts(notebook, widget):
    before = notebook.cells()
    for key in CELL_SHORTCUTS:
        notebook.page.keyboard.press(key)
    expect(widget.locator(":scope:focus-within")).to_have_count(1)
    assert notebook.cells() == before


def test_keys_stay_in_the_explorer_and_chords_leave_it(open_notebook, server):
    notebook = open_notebook("1", TRACE, "2")
    keys, cells = notebook.page.keyboard, notebook.cells()
    notebook.run(1)
    explorer = notebook.explorer(1)
    for control in (
        explorer.get_by_label("Stage", exact=True),
        explorer.locator(".irl-pass[data-stage]").first,
        explorer.get_by_role("tab", name="Code"),
        explorer.get_by_label("Next change (→)"),
        explorer.locator(".irl-foot-finding"),
        explorer.get_by_role("button", name="Clear"),  # which then goes away
    ):
        explorer.get_by_role("tab", name="Code").click()
        control.click()
        press_shortcuts(notebook, explorer)
        expect(explorer.get_by_role("tab", name="Diff")).to_have_attribute("aria-selected", "true")

    explorer.get_by_label("Compare with").focus()
    keys.press("ArrowDown")
    expect(explorer.get_by_label("Compare with")).to_have_value("0")
    press_shortcuts(notebook, explorer)
    expect(explorer.get_by_label("Compare with")).to_have_value("0")

    for modifiers in ([], ["Shift"]):
        keys.press("g")
        notebook.cell(1).locator(".cm-content").click()
        explorer.locator("[data-view=graph] .node").first.click(modifiers=modifiers)
        keys.press("x")
        expect(explorer.locator(":scope:focus-within")).to_have_count(1)

    path = server.folder / notebook.page.evaluate("jupyterapp.shell.currentWidget.context.path")
    with notebook.page.expect_response(
        lambda reply: reply.request.method == "PUT" and path.name in reply.url
    ):
        keys.press("Control+s")
    assert nbformat.read(path, 4).cells[1].execution_count == 1

    explorer.get_by_label("Stage", exact=True).click()
    keys.press("Shift+Enter")
    expect(notebook.cell(1).locator(".jp-InputPrompt")).to_have_text("[2]:")
    assert notebook.cells() == cells

    notebook.explorer(1).get_by_role("button", name="Clear").click()
    expect(explorer).to_be_focused()
    keys.press("Escape")
    expect(notebook.cell(1)).to_be_focused()
    keys.type("dd")
    expect(notebook.page.locator(".jp-Cell")).to_have_count(2)


def test_undo_in_the_explorer_leaves_a_cells_typing_alone(open_notebook):
    notebook = open_notebook("1", TRACE)
    keys = notebook.page.keyboard
    notebook.run(1)
    notebook.cell(0).locator(".cm-content").click()
    keys.type("  # typed")
    cells, explorer = notebook.cells(), notebook.explorer(1)
    for control in (explorer.get_by_role("tab", name="Code"), explorer.get_by_role("searchbox")):
        control.click()
        for key in ("Control+z", "Control+z", "Control+Enter", "x"):
            keys.press(key)
        expect(explorer.locator(":scope:focus-within")).to_have_count(1)
        assert notebook.cells() == cells
    expect(notebook.cell(1).locator(".jp-InputPrompt")).to_have_text("[1]:")


def test_keys_stay_in_the_tables(open_notebook):
    notebook = open_notebook(
        "import irlens, jax.numpy as jnp\nirlens.ops(['stablehlo.add'])",
        "irlens.bench(jnp.sin, jnp.ones(4), seconds=600)",
    )
    for index, button in enumerate(["all", "Cancel"]):
        notebook.run(index)
        table = notebook.output(index).locator(".irlens")
        table.get_by_role("button", name=button).first.click()
        expect(table.get_by_role("button", name="Cancel")).to_be_hidden()
        press_shortcuts(notebook, table)
        notebook.page.keyboard.press("Escape")
        expect(notebook.cell(index)).to_be_focused()
