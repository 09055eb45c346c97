"""The profile in the Cost tab, live and in the offline page."""

import re

from playwright.sync_api import expect

import irlens
from analyses.test_profile import SORTS
from browser import pages
from browser.test_screen import CUT_OFF, serious_faults

CELL = """\
import irlens, jax.numpy as jnp, numpy as np
def running(u):
    totals = jnp.cumsum(u)
    return jnp.sum(jnp.sin(totals))
irlens.trace(running, np.ones(20_000, "f"), ad="reverse")"""


def test_from_the_button_to_the_line_and_its_rule(open_notebook):
    notebook = open_notebook(CELL, height=1400)
    notebook.run(0)
    explorer = notebook.explorer(0)
    pages.tab(explorer, "Cost")
    pages.button(explorer, "Memory").click()
    pages.button(explorer, "Measure memory").click()
    expect(explorer.get_by_role("img", name="Memory over the course")).to_be_visible(timeout=60_000)
    pages.button(explorer, "Lines").click()
    pages.button(explorer, "Profile").click()
    slower = explorer.locator(".irl-slower-line", has_text="In[1]:3")
    expect(slower).to_contain_text("slower, mostly in reduce_window", timeout=60_000)
    expect(explorer.locator(".irl-line", has_text="cumsum")).to_contain_text(re.compile(r"s\d+%"))
    pages.button(slower, "Why?").click()
    expect(slower).to_contain_text("derivative rule of stablehlo.reduce_window", timeout=180_000)
    for theme in ("Dark", "Light"):
        notebook.theme(theme)
        for mode in ("Ops", "Memory", "Lines"):
            pages.button(explorer, mode).click()
            assert serious_faults(explorer) == explorer.evaluate(CUT_OFF) == [], (theme, mode)
    pages.tab(explorer, "Graph")
    pages.option(explorer, "Time", True)
    expect(explorer.locator("[data-view=graph]")).to_contain_text("▇")


def test_the_page_keeps_it_and_rows_sort_and_select(open_page):
    trace = irlens.load(SORTS.replace("tide.jl", "<b>tide.jl"))
    trace.profile()
    explorer = open_page(trace)
    explorer.press("m")
    expect(pages.button(explorer, "Profile")).to_be_hidden()
    expect(explorer.locator(".irl-line[data-line='3'] .irl-heat").first).to_contain_text("%")
    pages.button(explorer, "Ops").click()
    rows = explorer.locator(".irl-rows .irl-cost-row")
    expect(rows.first).to_contain_text("sort<b>tide.jl:3")
    pages.button(explorer, "source").click()
    expect(rows.first).to_contain_text("multiply<b>tide.jl:2")
    rows.last.click()
    expect(explorer.locator(".irl-cost-detail")).to_contain_text("sine, subtract (<b>tide.jl:5)")
    expect(explorer.locator(".irl-inspector")).to_contain_text("tide.jl:4")

    explorer.press("c")
    pages.option(explorer, "Time", True)
    line = explorer.locator("[data-view=code] .irl-line", has_text="stablehlo.sort")
    expect(line.locator(".irl-annotation")).to_contain_text("%")


def test_a_printed_profile_fits_a_narrow_page(browser):
    page = browser.new_page(viewport={"width": 420, "height": 800})
    page.set_content(f"<!doctype html>{irlens.load(SORTS).profile()._repr_html_()}")
    expect(page.locator("table")).to_have_count(3)
    overflow = page.locator(".irlens-static").evaluate("box => box.scrollWidth - box.clientWidth")
    page.close()
    assert overflow == 0
