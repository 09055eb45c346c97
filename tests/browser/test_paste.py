"""The paste form and the cell magic."""

import gzip

import pytest
from playwright.sync_api import expect

import support

PASTE = (support.EXAMPLES / "reactant-paste.txt").read_text()


def test_paste_choose_and_upload(open_notebook):
    notebook = open_notebook("import irlens\nform = irlens.paste()\nform")
    notebook.run(0)
    form = notebook.output(0)
    form.locator("textarea").fill("Dear <b>team</b>")
    form.locator("textarea").press("Control+Enter")
    expect(form).to_contain_text("holds no MLIR")

    markup = "<img src=x onerror=console.error(1)>"
    second = support.function(f'%a = math.sin %x : {support.T} loc("{markup}":1:1)', name="main")
    form.locator("textarea").fill(f"{PASTE}\nAnd also:\n{second}")
    form.get_by_role("button", name="Open").click()
    explorer = form.get_by_role("group", name="irlens explorer")
    expect(explorer.locator(".irl-foot-finding")).to_contain_text(
        "No derivative for stablehlo.reduce_precision (<pasted>:8)"
    )
    expect(explorer.locator("[data-view=code] .irl-selected")).to_contain_text("reduce_precision")

    form.get_by_label("Module").select_option(index=1)
    expect(explorer.locator(".irl-foot-finding")).to_contain_text(markup)
    assert explorer.locator("img").count() == 0

    with notebook.page.expect_file_chooser() as chooser:
        form.get_by_role("button", name="Upload").click()
    packed = gzip.compress(support.TAN.read_text().encode("utf-16"))
    chooser.value.set_files({"name": "bug.gz", "mimeType": "application/gzip", "buffer": packed})
    expect(explorer.locator(".irl-foot-finding")).to_contain_text("stablehlo.tan (bug.gz:4)")


def test_what_is_being_typed_outlives_a_reload(open_notebook):
    notebook = open_notebook("import irlens\nirlens.paste()")
    notebook.run(0)
    notebook.output(0).locator("textarea").click()
    notebook.command("docmanager:save")
    notebook.page.keyboard.insert_text(module("sine"))  # and the box keeps the focus
    notebook.page.reload()
    notebook.wait_for_kernel("idle")
    box = notebook.output(0).locator("textarea")
    expect(box).to_have_value(module("sine"))
    box.press("Control+Enter")
    expect(notebook.output(0).locator("[data-view=code]")).to_contain_text("stablehlo.sine")
    expect(notebook.cell(0).locator(".jp-InputPrompt")).to_have_text("[1]:")


def upload(notebook, name, data):
    with notebook.page.expect_file_chooser() as chooser:
        notebook.output(0).get_by_role("button", name="Upload").click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": data})


def module(op):
    return support.function(f"%a = stablehlo.{op} %x", name="main")


@pytest.mark.slow
def test_open_takes_what_was_given_last_however_large(open_notebook):
    notebook = open_notebook(
        "import warnings, irlens\nwarnings.simplefilter('error', DeprecationWarning)\n"
        "form = irlens.paste()\nwarnings.resetwarnings()\nform",
        "print(form.trace.pipeline, form.trace[0].ops[1].name)",
    )
    notebook.run(0)
    form = notebook.output(0)
    box, code = form.locator("textarea"), form.locator("[data-view=code]")
    open_ = form.get_by_role("button", name="Open", exact=True)

    box.fill(f"{module('sine')}\nAnd also:\n{module('cosine')}")
    open_.click()
    expect(code).to_contain_text("stablehlo.sine")
    form.get_by_label("Module").select_option(index=1)
    expect(code).to_contain_text("stablehlo.cosine")
    form.get_by_role("combobox", name="Pipeline").fill("cse")
    open_.click()
    expect(form.locator(".irl-paste")).to_have_attribute("aria-busy", "false")
    notebook.run(1)
    expect(notebook.output(1)).to_contain_text("cse stablehlo.cosine")

    padding = f"// {'x' * 99_996}\n" * 128
    upload(notebook, "large.mlir", (padding + module("tanh")).encode())
    expect(code).to_contain_text("stablehlo.tanh")
    open_.click()
    expect(form.locator(".irl-paste")).to_have_attribute("aria-busy", "false")
    expect(code).to_contain_text("stablehlo.tanh")
    form.get_by_role("button", name="Use the box").click()
    open_.click()
    expect(code).to_contain_text("stablehlo.sine")

    upload(notebook, "prose.txt", b"Dear team")
    expect(form).to_contain_text("holds no MLIR")
    expect(code).to_have_count(0)

    box.evaluate(
        "(box, text) => { box.value = text; box.dispatchEvent(new Event('input')); }",
        padding + module("sqrt"),
    )
    open_.click()
    expect(code).to_contain_text("stablehlo.sqrt")


def test_the_magic(open_notebook):
    notebook = open_notebook(
        "import irlens",
        "%%mlir t --pipeline canonicalize{max-iterations=1}\n"
        + support.function("%a = math.sin %x"),
        "print(t.pipeline, t.findings[0].source)",
    )
    notebook.command("notebook:run-all-cells")
    expect(notebook.output(2)).to_contain_text("canonicalize{max-iterations=1} <cell>:3")
    expect(notebook.explorer(1)).to_contain_text("math.sin")
