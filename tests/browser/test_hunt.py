"""The table of a hunt."""

from playwright.sync_api import expect

import hunting
import support


def test_a_row_opens_its_program_and_stop_keeps_the_rows(open_notebook):
    pipeline = support.patterns("pad_pad<1>")
    notebook = open_notebook(
        f"import irlens\nirlens.hunt(600, near={hunting.CROP_THEN_PAD!r}, pipeline={pipeline!r})"
    )
    notebook.run(0)
    output = notebook.output(0)
    rows = output.locator(".irl-hunt-table tbody tr")
    expect(rows).to_contain_text(["pad_pad"], timeout=60_000)
    output.get_by_role("button", name="Stop").click()
    expect(output.locator(".irl-header").first).to_contain_text("It was stopped.")

    rows.first.click()
    explorer = output.get_by_role("group", name="irlens explorer")
    expect(explorer.locator(".irl-foot-finding")).to_contain_text("changes the result")
    expect(output.locator(".irl-sheet footer")).to_contain_text("Pattern pad_pad is at fault")
    rows.first.click()
    expect(explorer).to_have_count(0)
