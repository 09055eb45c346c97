"""The Tape tab and overlay, in the offline page."""

from playwright.sync_api import expect

import irlens
from browser import pages
from support import EXAMPLES


def test_rows_select_their_op_and_the_overlay_marks_it(open_page):
    explorer = open_page(irlens.load(EXAMPLES / "loop-tape-size.mlir"))
    explorer.press("m")
    view, inspector = explorer.locator("[data-view=cost]"), explorer.locator(".irl-inspector")
    expect(view.locator(".irl-tape-chart")).to_contain_text("The tape8.19 MB")
    expect(view.locator(".irl-tape-chart")).to_contain_text("XLA's temporaries")
    row = view.locator(".irl-rows .irl-cost-row")
    row.get_by_text("2000x512xf64").click()
    expect(inspector).to_contain_text("loop-tape-size.mlir:11")
    expect(row).to_contain_class("irl-selected")
    row.get_by_role("button", name="2,000 steps").click()
    expect(inspector).to_contain_text("loop-tape-size.mlir:6")
    expect(row).not_to_contain_class("irl-selected")
    explorer.press("ArrowUp")
    expect(row).to_contain_class("irl-selected")

    explorer.press("c")
    code = explorer.locator("[data-view=code]")
    pages.option(explorer, "Tape", True)
    line = code.locator(".irl-line", has_text="stablehlo.sine")
    expect(line.locator(".irl-annotation")).to_have_text("8.19 MB")
