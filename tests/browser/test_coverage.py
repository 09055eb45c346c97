"""The op table, the sharding picture and a kernel's launch."""

import re

from playwright.sync_api import expect

import irlens


def test_the_table_opens_a_probe(open_notebook):
    notebook = open_notebook(
        'import irlens\nirlens.ops(["stablehlo.add", "stablehlo.tan", "chlo.atanh", "stablehlo.after_all"])'
    )
    notebook.run(0)
    output = notebook.output(0)
    rows = output.locator(".irl-ops-table tbody tr")
    expect(rows).to_have_count(4)
    output.get_by_role("button", name="wrong 1").click()
    expect(rows).to_contain_text(["chlo.atanh"])
    output.get_by_role("button", name="all", exact=True).click()
    output.get_by_label("Search ops").fill("stablehlo.t")
    expect(rows).to_have_count(1)
    with notebook.page.expect_download() as event:
        output.get_by_role("button", name="Markdown").click()
    assert event.value.path().read_text().count("`stablehlo.") == 3
    output.locator('[data-key="stablehlo.tan forward"]').click()
    expect(output.locator(".irl-foot-finding")).to_contain_text("No derivative for stablehlo.tan")

    probe = output.get_by_role("group", name="irlens explorer")
    output.get_by_label("Search ops").fill("")
    output.locator('[data-key="stablehlo.after_all reverse"]').click()  # which has no probe
    expect(probe).to_have_count(0)
    output.locator('[data-key="stablehlo.tan forward"]').click()
    expect(probe).to_be_visible()
    notebook.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    output.locator('[data-key="stablehlo.add forward"]').click()
    expect(output.locator(".irl-sheet footer")).to_contain_text("The kernel is gone")
    expect(probe).to_be_hidden()


def test_what_does_not_batch(open_notebook):
    ops = [
        "stablehlo.add",
        "stablehlo.tan",
        "stablehlo.case",
        "stablehlo.custom_call",
        "chlo.atanh",
    ]
    table = irlens.ops(ops)
    unbatched = sorted(row.op for row in table if row.batch.verdict not in ("ok", "n/a"))
    assert 2 <= len(unbatched) < len(ops)
    notebook = open_notebook(f"import irlens\nirlens.ops({ops})")
    notebook.run(0)
    output = notebook.output(0)
    names = output.locator(".irl-ops-table tbody th")
    output.get_by_role("button", name="Reverse").click()
    expect(names.first).to_have_text("chlo.atanh")

    output.get_by_label("Filter Batching").select_option("not ok")
    for _ in range(2):
        output.locator("thead").get_by_role("button", name="Op").click()
    expect(names).to_have_text(unbatched[::-1])
    with notebook.page.expect_download() as event:
        output.get_by_role("button", name="Markdown").click()
    checklist = event.value.path().read_text()
    assert re.findall("## (.*)", checklist) == ["Batching"]
    assert re.findall("`(.*)`", checklist) == unbatched[::-1]

    output.get_by_label("Search ops").fill("ADD")
    expect(output.locator("tbody")).to_have_text("No op matches.")
    output.get_by_label("Filter Batching").select_option("ok")
    expect(names).to_have_text(["stablehlo.add"])


def test_the_sharding_picture(open_notebook):
    notebook = open_notebook("08-sharding-and-kernels.ipynb")
    notebook.run(1)
    explorer = notebook.explorer(1)
    explorer.locator(".irl-pass", has_text="Collectives").click()
    expect(explorer.locator(".irl-collective")).to_contain_text(
        ["all-gather256 bytes", "all-reduce"]
    )
    explorer.locator(".irl-collective").first.click()
    expect(explorer.locator(".irl-inspector h3")).to_have_text("stablehlo.dot_general")
    expect(explorer.locator(".irl-tiles span")).to_have_text(list("01234567"))
    explorer.get_by_role("tab", name="Graph").click()
    expect(explorer.locator(".edge", has_text="[data, -]").first).to_be_attached()


DEBUG_INFO = """%%mlir --pipeline none
#file = #llvm.di_file<"k.jl" in ".">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = true, emissionKind = Full>
#scope = #llvm.di_subprogram<scope = #unit, name = "k", file = #file>
#variable = #llvm.di_local_variable<scope = #scope, name = "x">
llvm.func @k(%x: i32) {
  llvm.intr.dbg.value #variable = %x : i32
  llvm.return
}"""


def test_a_kernel_and_its_debug_info(open_notebook):
    notebook = open_notebook(
        'import irlens\nirlens.load("examples/kernel-scale.mlir", "none")', DEBUG_INFO
    )
    notebook.command("notebook:run-all-cells")
    explorer = notebook.explorer(0)
    explorer.locator(".irl-line .irl-op", has_text="kernel_call").click()
    expect(explorer.locator(".irl-inspector")).to_contain_text("block32")
    explorer.get_by_role("button", name="go to its body").click()
    expect(explorer.locator(".irl-inspector h3")).to_have_text("llvm.func")

    code = notebook.explorer(1).locator("[data-view=code]")
    expect(code).not_to_contain_text("di_compile_unit<")
    code.get_by_role("button", name="lines of debug info").click()
    expect(code).to_contain_text("di_compile_unit<")
