"""The Repair button, and a Repair in a cell."""

from playwright.sync_api import expect

from browser import pages
from support import TAN


def test_repair_from_a_finding_and_then_from_python(open_notebook):
    notebook = open_notebook(
        f"import irlens\ntrace = irlens.load({str(TAN)!r})\ntrace",
        "made = trace.last_repair\nassert trace.repair() is made\nmade",
    )
    notebook.run(0)
    explorer = notebook.explorer(0)
    pages.button(explorer, "Repair").click()
    view = explorer.locator("[data-view=repair]")
    expect(view).to_contain_text("Repaired by 1 change, and verified.", timeout=60_000)
    expect(explorer.locator(".irl-task")).to_contain_text("Repair finished.")
    change = view.get_by_role("region", name="Repair").locator("section").first
    expect(change).to_contain_text("JAX's rule for stablehlo.tan (missing-derivative-tan.mlir:4)")
    expect(change.locator(".irl-added").first).to_be_hidden()
    change.locator("summary", has_text="Diff").click()
    expect(change.locator(".irl-added", has_text="ignore_derivatives").first).to_be_visible()
    offered = view.locator("pre").last.text_content()

    notebook.run(1)
    shown = notebook.page.locator(".irlens-static", has_text="Repaired by")
    expect(shown).to_contain_text("Repaired by 1 change, and verified.")
    expect(shown.locator("pre")).to_be_hidden()
    shown.locator("summary", has_text="Diff").click()
    expect(shown.locator("pre")).to_contain_text("ignore_derivatives")

    pasted = f"trace = None\n{offered}\nprint(repair is made)"
    notebook.page.evaluate(
        "text => jupyterapp.shell.currentWidget.content.model.cells.get(1).sharedModel.setSource(text)",
        pasted,
    )
    notebook.run(1)
    expect(notebook.output(1)).to_have_text("True")
