from playwright.sync_api import expect

SET_UP = "import irlens, models, support\n"


def test_the_input_shows_while_the_pipeline_runs(open_notebook):
    notebook = open_notebook(SET_UP + "irlens.load(support.CYCLE, support.CYCLE_PIPELINE)")
    notebook.run(0)
    explorer = notebook.cell(0).locator(".irlens")
    expect(explorer.locator("[data-view=code]")).to_contain_text("stablehlo.sine")
    explorer.get_by_role("button", name="Stop").click()
    expect(explorer.locator(".irl-foot-finding")).to_contain_text("stopped")


def test_a_collapsed_graph_opens_and_the_saved_notebook_is_small(open_notebook, server):
    notebook = open_notebook(
        SET_UP + "loss, args = models.transformer(12)\nirlens.trace(loss, *args, ad='reverse')"
    )
    notebook.run(0)
    explorer = notebook.explorer(0)
    explorer.get_by_role("button", name="Final").click()
    explorer.get_by_role("tab", name="Graph").click()
    expect(explorer.locator(".node.group").first).to_contain_text("ops")
    explorer.get_by_role("button", name="Fit").click()
    explorer.locator(".node.group").nth(3).click()
    expect(explorer.locator(".node.irl-selected")).to_be_visible()
    explorer.get_by_role("button", name="Collapse").click()
    expect(explorer.locator(".node.group").first).to_be_attached()

    notebook.command("docmanager:save")
    saved = max(server.folder.glob("*.ipynb"), key=lambda path: path.stat().st_mtime)
    assert 1000 < saved.stat().st_size < 30_000
