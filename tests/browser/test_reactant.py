"""A folder of Reactant's dumps in JupyterLab."""

from playwright.sync_api import expect

import reactant_files as files


def test_a_dump_folder_opens_on_the_guilty_op(open_notebook, tmp_path):
    fine = files.compilation(files.gradient("sine"), "fine")
    files.write(tmp_path, fine, files.compilation(files.gradient("tan", 11, depth=2), "failed"))
    notebook = open_notebook(f"import irlens\nirlens.load({str(tmp_path)!r})")
    notebook.run(0)
    explorer = notebook.explorer(0)
    expect(notebook.output(0)).to_contain_text('1: dumps 006 to 009, failed in pipeline "all"')
    expect(explorer.locator("[data-view=code] .irl-selected")).to_contain_text("stablehlo.tan")
    expect(explorer.locator(".irl-source")).to_have_text("sim.jl:11")
    explorer.locator(".irl-title").click()
    expect(explorer.locator(".irl-pipeline")).to_have_text("the pipeline that the file names")
    explorer.locator(".irl-stack summary").click()
    expect(explorer.locator(".irl-stack li")).to_have_text(
        ["Ops.jl:80", "broadcast.jl:892", "layers.jl:1", "layers.jl:2", "sim.jl:11", "REPL[2]:1"]
    )
