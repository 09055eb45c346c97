"""Experiments in the explorer, as a user makes them."""

import pytest
from playwright.sync_api import expect

import support
from browser.pages import button, run_menu

ABS = support.function("%a = stablehlo.multiply %x, %y", "%b = stablehlo.abs %a")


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
    button(explorer, "Edit").click()
    retype(page, explorer, "tan", "added")  # each letter is a key of the notebook or the explorer
    page.keyboard.press("Control+Enter")
    fault = explorer.locator(".irl-fault")
    expect(fault).to_contain_text("stablehlo.added")
    retype(page, explorer, "added", "sine")
    page.keyboard.press("Control+Enter")
    expect(verdict).to_have_text("Compiles")
    expect(explorer.locator(".irl-fault")).to_have_count(0)
    expect(explorer.locator(".irl-title")).to_contain_text("experiment 1")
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
    button(explorer, "Add or change passes").click()
    page.keyboard.type("abs positive")
    explorer.get_by_role("checkbox", name="abs_positive_simplify").uncheck()
    expect(explorer.locator(".irl-title")).to_contain_text("experiment 1")
    button(explorer, "Verify").click()
    expect(verdict).to_have_text("Verified")
    run_menu(explorer, "Compare with First run")
    expect(explorer.locator(".irl-verdicts")).to_contain_text("(patterns)")
    expect(explorer.locator("[data-view=compare] .irl-added")).to_contain_text(["stablehlo.abs"])
    run_menu(explorer, "First run")
    expect(verdict).to_contain_text("1 error")
    page.keyboard.press("Shift+E")
    page.keyboard.type("abs positive")
    expect(explorer.get_by_role("checkbox", name="abs_positive_simplify")).to_be_checked()

    notebook.command("docmanager:save")
    page.reload()
    notebook.wait_for_kernel("idle")
    explorer = notebook.explorer(0)
    expect(explorer.locator(".irl-verdict")).to_have_text("Compiles")
    expect(explorer.locator(".cm-line", has_text="// not run")).to_contain_text("stablehlo.sine %0")
    run_menu(explorer, "First run")
    expect(explorer.locator(".irl-verdict")).to_have_text("1 error")
    notebook.run(2)
    expect(notebook.output(2)).to_contain_text("experiment 1: without abs_positive_simplify")


def test_no_edit_is_lost_to_undo_to_a_cancelled_delete_or_to_a_restart(open_notebook):
    notebook = open_notebook(
        f"import irlens, time\ntrace = irlens.load({ABS!r}, 'cse')\ntrace",
        "print('asleep', flush=True); time.sleep(600)",
        "print(*trace.experiments, sep=';')",
    )
    page = notebook.page
    page.evaluate("localStorage.clear()")
    notebook.run(0)
    explorer = notebook.explorer(0)
    title, text = explorer.locator(".irl-title"), explorer.locator(".cm-content")

    def edit(old, new, name):
        retype(page, explorer, old, new)
        page.keyboard.press("Control+Enter")
        expect(title).to_contain_text(name)
        expect(button(explorer, "Revert")).to_be_disabled()

    def switch(name, shows):
        run_menu(explorer, name)
        expect(text).to_contain_text(f"stablehlo.{shows}")

    explorer.press("e")
    edit("abs", "sine", "experiment 1")
    edit("sine", "cosine", "experiment 1")
    switch("First run", "abs")
    edit("abs", "tanh", "experiment 2")
    edit("tanh", "sqrt", "experiment 2")
    switch("experiment 1", "cosine")
    switch("Undo", "sine")
    switch("experiment 2", "sqrt")
    switch("experiment 1", "sine")
    switch("Redo", "cosine")

    notebook.run(1, wait=False)
    expect(notebook.output(1)).to_contain_text("asleep")
    run_menu(notebook.explorer(0), "Delete")
    expect(explorer.locator(".irl-status")).to_contain_text("Kernel busy")
    button(explorer, "Cancel").click()
    notebook.command("notebook:interrupt-kernel")
    expect(notebook.output(1)).to_contain_text("KeyboardInterrupt")
    notebook.run(2)
    expect(notebook.output(2)).to_have_text("experiment 1;experiment 2")

    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    notebook.wait_for_kernel("idle")
    notebook.run(0)
    notebook.explorer(0).press("e")
    button(explorer, "Earlier edits").click()
    expect(explorer.locator(".irl-menu code")).to_contain_text(["sqrt", "tanh", "cosine", ".sine"])
    explorer.locator(".irl-menu button", has_text="cosine").click()
    expect(text).to_contain_text("stablehlo.cosine")


def test_typing_on_the_line_of_a_parse_error_changes_only_that_line(open_notebook):
    broken = ABS.replace("stablehlo.abs", "stablehlo.nosuch")
    notebook = open_notebook(f"import irlens\nirlens.load({broken!r}, 'cse')")
    notebook.page.evaluate("localStorage.clear()")
    notebook.run(0)
    explorer, keys = notebook.explorer(0), notebook.page.keyboard
    explorer.press("e")
    expect(explorer.locator(".cm-line.irl-fault-error")).to_contain_text("nosuch")
    lines = explorer.locator(".cm-line")
    wanted = lines.all_text_contents()
    (at,) = (number for number, line in enumerate(wanted) if "nosuch" in line)
    lines.nth(at).click()  # beyond the end of its text
    keys.type(" // x")
    keys.press("End")
    keys.press("Backspace")
    wanted[at] += " // "
    assert lines.all_text_contents() == wanted
    keys.press("Shift+Home")
    keys.type("y")
    wanted[at] = wanted[at][: -len(wanted[at].lstrip())] + "y"
    assert lines.all_text_contents() == wanted


@pytest.mark.slow
def test_steps_are_added_moved_and_set_and_what_applies_is_applied(open_notebook):
    module = support.function("%d = stablehlo.abs %x", "%r = stablehlo.add %x, %y")
    notebook = open_notebook(
        f"import irlens\ntrace = irlens.load({module!r}, 'symbol-dce,inline')\ntrace",
        "print(trace.experiments['mine'].pipeline)",
    )
    notebook.run(0)
    explorer, keys = notebook.explorer(0), notebook.page.keyboard
    steps = explorer.locator(".irl-step .irl-name")
    explorer.press("Shift+E")
    keys.type("canonicalize")
    explorer.get_by_title("Add canonicalize", exact=True).click()
    for key in ("Alt+ArrowUp", "Alt+ArrowUp", "ArrowDown", "ArrowDown", " "):
        keys.press(key)
    expect(steps).to_have_text(["canonicalize", "symbol-dce", "inline"])
    expect(explorer).to_have_attribute("aria-busy", "false")
    steps.first.click()
    keys.press("Enter")
    explorer.get_by_label("Options of canonicalize").fill("canonicalize{max-iterations=2}")
    keys.press("Enter")
    expect(explorer.locator(".irl-options")).to_be_hidden()
    run_menu(explorer, "Rename")
    keys.type("mine\n")
    expect(explorer.locator(".irl-title")).to_contain_text("mine")

    button(explorer, "Input").click()
    button(explorer, "What would change this stage?").click()
    explorer.get_by_title("pass cse", exact=True).click()
    expect(explorer.locator("[data-view=applies] .irl-removed")).to_contain_text("stablehlo.abs")
    button(explorer, "Apply").click()
    expect(explorer.locator("[data-view=diff] .irl-removed")).to_contain_text("stablehlo.abs")
    explorer.get_by_label("Compare with").select_option("releases")
    expect(explorer.locator("[data-view=releases]")).to_contain_text("0.0.16")
    notebook.run(1)
    expect(notebook.output(1)).to_have_text("cse,canonicalize{max-iterations=2},symbol-dce")


@pytest.mark.slow
def test_typing_and_changes_hold_while_other_work_goes_on(open_notebook):
    notebook = open_notebook(
        f"import irlens, time\ntrace = irlens.load({ABS!r}, 'symbol-dce,canonicalize,cse')\n"
        "trace.experiments['other'] = trace.without('cse')\ntrace",
        "print('asleep', flush=True); time.sleep(600)",
        "print(trace.experiments['experiment 1'].pipeline, trace.experiments['other'].pipeline)",
    )
    notebook.page.evaluate("localStorage.clear()")
    notebook.run(0)
    explorer, keys = notebook.explorer(0), notebook.page.keyboard
    title, text = explorer.locator(".irl-title"), explorer.locator(".cm-content")

    def while_busy(work):
        notebook.run(1, wait=False)
        expect(notebook.output(1)).not_to_contain_text("KeyboardInterrupt")
        expect(notebook.output(1)).to_contain_text("asleep")
        work()
        notebook.command("notebook:interrupt-kernel")
        expect(notebook.output(1)).to_contain_text("KeyboardInterrupt")

    def untick_two_and_switch():
        for name in ("symbol-dce", "canonicalize"):
            explorer.get_by_role("checkbox", name=name).uncheck()
        run_menu(explorer, "other")

    explorer.press("Shift+E")
    expect(explorer.locator(".irl-step")).to_have_count(3)
    while_busy(untick_two_and_switch)
    expect(title).to_contain_text("other")
    notebook.run(2)
    expect(notebook.output(2)).to_have_text("cse symbol-dce,canonicalize")

    button(explorer, "Done").click()
    button(explorer, "Input").click()
    button(explorer, "Edit").click()
    expect(text).to_be_visible()

    def go_elsewhere():
        button(explorer, "Final").click()
        expect(text).to_be_hidden()

    while_busy(go_elsewhere)
    text.click()
    keys.press("Control+End")
    keys.type("// typed")
    keys.press("Escape")
    keys.press("Control+Enter")  # outside the text, it still runs the edit and not the cell
    expect(button(explorer, "Revert")).to_be_disabled()
    expect(text).to_contain_text("// typed")
    expect(notebook.cell(0).locator(".jp-InputPrompt")).to_have_text("[1]:")


@pytest.mark.slow
def test_a_finding_that_arrives_does_not_move_the_cursor(open_notebook):
    notebook = open_notebook(f"import irlens\nirlens.load({ABS!r})")
    notebook.page.evaluate("localStorage.clear()")
    notebook.run(0)
    explorer, keys = notebook.explorer(0), notebook.page.keyboard
    explorer.locator(".irl-line .irl-op", has_text="multiply").click()
    keys.press("e")
    expect(explorer.locator(".cm-content")).to_be_focused()
    keys.press("Control+End")
    keys.type("// before")
    button(explorer, "Verify").evaluate("button => button.click()")
    expect(explorer.locator(".irl-verdict")).to_contain_text("1 error")
    expect(explorer.locator("[aria-busy=true]")).to_have_count(0)
    keys.type(" and after")
    expect(explorer.locator(".cm-line").last).to_have_text("// before and after")


@pytest.mark.slow
def test_the_input_and_the_overlays_stay_over_a_switch_of_runs(open_notebook):
    notebook = open_notebook(
        f"import irlens\ntrace = irlens.load({ABS!r})\n"
        "trace.experiments['other'] = trace.without('abs_positive_simplify')\ntrace"
    )
    notebook.run(0)
    explorer = notebook.explorer(0)
    button(explorer, "Show").click()
    overlay = explorer.locator(".irl-menu").get_by_role("checkbox").first
    overlay.set_checked(chosen := not overlay.is_checked())
    button(explorer, "Show").click()
    explorer.get_by_role("tab", name="Values").click()
    explorer.get_by_label("Input", exact=True).select_option(index=2)
    run_menu(explorer, "other")
    expect(explorer.locator(".irl-title")).to_contain_text("other")
    expect(explorer.get_by_label("Input", exact=True)).to_have_value("2")
    explorer.get_by_role("tab", name="Code").click()
    button(explorer, "Show").click()
    expect(overlay).to_be_checked(checked=chosen)


def test_the_menu_says_why_julia_has_no_line(open_notebook):
    notebook = open_notebook(f"import irlens\nirlens.load({ABS!r}, 'reactant:all').without('cse')")
    notebook.run(0)
    explorer = notebook.explorer(0)
    explorer.locator(".irl-title").click()
    button(explorer, "Copy as Julia line").click()
    expect(explorer.get_by_role("alert")).to_contain_text("Julia has no line for this experiment.")
    expect(button(explorer, "Try again")).to_have_count(0)
