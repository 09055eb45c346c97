"""Experiments in the explorer, as a user makes them."""

import pytest
from playwright.sync_api import expect

import support

ABS = support.function("%a = stablehlo.multiply %x, %y", "%b = stablehlo.abs %a")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def retype(page, explorer, old, new):
    """Double-click a word in the editor, and type over it."""
    token = explorer.locator(".cm-line .irl-op", has_text=f".{old}").first
    token.dblclick(position={"x": token.bounding_box()["width"] - 4, "y": 6})
    page.keyboard.type(new)


@pytest.mark.slow
def test_a_user_edits_switches_a_pattern_off_goes_back_and_reloads(open_notebook):
    notebook = open_notebook(
        f"import irlens\ntan = irlens.load({str(support.TAN)!r})\ntan",
        f"wrong = irlens.load({ABS!r})\nwrong",
        "print(tan.experiments, wrong.experiments, sep='\\n')",
    )
    page, cells = notebook.page, notebook.cells()
    notebook.run(0)
    explorer = notebook.explorer(0)
    verdict, text = explorer.locator(".irl-verdict"), explorer.locator(".cm-content")
    expect(verdict).to_have_text("1 error")
    explorer.get_by_role("tab", name="Edit").click()
    retype(page, explorer, "tan", "added")  # each letter is a key of the notebook or the explorer
    page.keyboard.press("Control+Enter")
    fault = explorer.locator(".cm-line:has-text('stablehlo.added') + .irl-fault")
    expect(fault).to_contain_text("stablehlo.added")
    retype(page, explorer, "added", "sine")
    page.keyboard.press("Control+Enter")
    expect(verdict).to_have_text("Compiles")
    expect(explorer.locator(".irl-fault")).to_have_count(0)
    expect(explorer.locator(".irl-branches button")).to_have_text(["First run", "experiment 1"])
    page.keyboard.press("Control+z")
    expect(text).not_to_contain_text("stablehlo.sine %0")
    page.keyboard.press("Control+y")
    page.keyboard.press("End")
    page.keyboard.type(" // not run")
    assert notebook.cells() == cells

    notebook.run(1)
    explorer = notebook.explorer(1)
    verdict = explorer.locator(".irl-verdict")
    button(explorer, "Verify").click()
    expect(verdict).to_contain_text("1 error")
    button(explorer, "Change").click()
    page.keyboard.type("abs positive")
    explorer.get_by_role("checkbox", name="abs_positive_simplify").uncheck()
    expect(explorer.locator(".irl-pipeline")).to_contain_text("without abs_positive_simplify")
    button(explorer, "Verify").click()
    expect(verdict).to_have_text("Verified")
    button(explorer, "Compare").click()
    button(explorer, "With First run").click()
    expect(explorer.locator(".irl-verdicts")).to_contain_text("(patterns)")
    expect(explorer.locator("[data-view=compare] .irl-added")).to_contain_text(["stablehlo.abs"])
    button(explorer, "First run").click()
    expect(verdict).to_contain_text("1 error")
    expect(explorer.get_by_role("checkbox", name="abs_positive_simplify")).to_be_checked()

    notebook.command("docmanager:save")
    page.reload()
    notebook.wait_for_kernel("idle")
    explorer = notebook.explorer(0)
    expect(explorer.locator(".irl-verdict")).to_have_text("Compiles")
    expect(explorer.locator(".cm-line", has_text="// not run")).to_contain_text("stablehlo.sine %0")
    button(explorer, "First run").click()
    expect(explorer.locator(".irl-verdict")).to_have_text("1 error")
    notebook.run(2)
    expect(notebook.output(2)).to_contain_text("experiment 1: without abs_positive_simplify")
