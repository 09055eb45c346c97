"""The screen as a whole: room for the view, nothing cut off, and no fault that axe-core finds."""

import pytest
from playwright.sync_api import expect

import irlens
import support
from browser import pages

AXE = support.ROOT / "widgets" / "node_modules" / "axe-core" / "axe.min.js"
TABS = ["Code", "AD", "Diff", "Graph", "Values", "Cost", "Cause"]
LINE = "        x = jnp.tanh(x) * jnp.cos(x) + jnp.exp(-x) * 0.5 + jnp.log(data) * 0.125"
MODEL = f"""\
import irlens, jax.numpy as jnp
def loss(x, data, last=jnp.sin):
    for _ in range(4):
{LINE}
    return last(x).sum()
x = jnp.ones(4)
"""
SOUND = MODEL + "irlens.trace(loss, x, x, ad='reverse')"
FAULTY = MODEL + "irlens.trace(lambda x, d: loss(x, d, jnp.tan), x, x, ad='reverse')"

# The controls that reach beyond the frame, or that something else covers.
CUT_OFF = """(root) => {
  const frame = root.getBoundingClientRect();
  const rows = ".irl-header, .irl-tabs, .irl-banner, .irl-caption, .irl-foot, .irl-floating";
  return [...root.querySelectorAll(`:is(${rows}) :is(button, select, input)`)].flatMap((control) => {
    const { left, right, top, bottom, width } = control.getBoundingClientRect();
    const isSeen = control.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
    return !width || (isSeen && left >= frame.left && right <= frame.right) ? [] : control.outerHTML;
  });
}"""


def show(explorer, name):
    if name in TABS:
        pages.tab(explorer, name)
    else:
        explorer.press(name)
    expect(explorer.locator(":scope[aria-busy=true], [aria-busy=true]")).to_have_count(0)


def serious_faults(explorer):
    explorer.page.evaluate(
        f"() => {{ if (!window.axe) {{ const define = null; {AXE.read_text()} }} }}"
    )
    explorer.evaluate(
        "root => Promise.allSettled(root.querySelector('.irl-panel').getAnimations().map(one => one.finished))"
    )
    found = explorer.evaluate("root => axe.run(root, { resultTypes: ['violations'] })")
    return [
        (fault["id"], node["html"][:200], node["failureSummary"])
        for fault in found["violations"]
        if fault["impact"] in ("serious", "critical")
        for node in fault["nodes"][:3]
    ]


def test_the_view_has_the_room(open_notebook):
    notebook = open_notebook(FAULTY, SOUND, width=1000, height=700)
    notebook.run(0)
    explorer = notebook.explorer(0)
    expect(explorer.locator(".irl-foot")).to_contain_text("No derivative for stablehlo.tan")
    expect(explorer.locator(".irl-foot-selection")).to_contain_text("tan")
    rows = explorer.locator("[data-view=code] .irl-rows").bounding_box()
    tops = explorer.locator(".irl-line").evaluate_all(
        "all => all.map(l => l.getBoundingClientRect().top)"
    )
    assert sum(rows["y"] <= top <= rows["y"] + rows["height"] - 18 for top in tops) >= 24
    for name in TABS:
        show(explorer, name)
        assert explorer.get_by_role("tabpanel").bounding_box()["height"] >= 0.7 * 700, name

    notebook.page.set_viewport_size({"width": 1280, "height": 900})
    notebook.run(1)
    line = notebook.explorer(1).locator(".irl-source-pane .irl-line", has_text="0.125")
    assert len(LINE) == 80 <= pages.characters(line.locator(".irl-clip"))
    assert line.bounding_box()["height"] == 18
    assert pages.is_in_sight(line.get_by_text("0.125"))


@pytest.mark.slow
@pytest.mark.parametrize("cell", [SOUND, FAULTY], ids=["sound", "faulty"])
def test_no_view_is_cut_off_or_has_a_serious_fault(open_notebook, cell):
    notebook = open_notebook(cell)
    notebook.run(0)
    explorer = notebook.explorer(0)
    if cell is SOUND:
        explorer.locator(".irl-line", has_text="0.125").first.click()
        explorer.press("Enter")
    for width in (800, 1000, 1600):
        notebook.page.set_viewport_size({"width": width, "height": 1000})
        for name in TABS:
            show(explorer, name)
            explorer.scroll_into_view_if_needed()
            assert explorer.evaluate(CUT_OFF) == [], (width, name)

    notebook.page.set_viewport_size({"width": 1800, "height": 1000})
    pages.findings(explorer)
    for theme in ("Dark", "Light"):
        notebook.theme(theme)
        for name in (*TABS, "i", "e", "Shift+E", "?"):
            show(explorer, name)
            assert serious_faults(explorer) == [], (theme, name)
        explorer.press("?")
        pages.button(explorer, "Done").click()
        explorer.locator(".irl-title").click()
        assert serious_faults(explorer) == [], theme
        notebook.page.keyboard.press("Escape")


def test_an_added_line_that_is_inactive_keeps_its_contrast(open_page):
    inactive = ["%c = stablehlo.constant dense<2.0>", "%s = stablehlo.sine %c"]
    own = support.function(*inactive, "%r = stablehlo.multiply %x, %s", name="f", arguments=("x",))
    text = "\n".join([own, support.function(support.autodiff("%g", "f"))])
    explorer = open_page(irlens.load(text))
    for key in "bd":
        explorer.press(key)
    explorer.get_by_label("Compare with").select_option("0")
    expect(explorer.locator(".irl-added.irl-dim").first).to_be_visible()
    assert serious_faults(explorer) == []


def test_a_view_whose_tab_is_gone_opens_as_a_mode(open_notebook):
    modes = {"tape": "Cost", "edit": "Code", "applies": "Diff", "releases": "Diff"}
    modes |= {"repair": "Cause", "compare": "Diff"}
    notebook = open_notebook(
        f"import irlens\nw = irlens.load({str(support.TAN)!r}).widget()\nviews = iter({modes})\nw",
        "w.view = next(views)",
    )
    notebook.run(0)
    for view, tab in modes.items():
        notebook.run(1)
        expect(notebook.output(0).get_by_role("tabpanel")).to_have_attribute("data-view", view)
        expect(notebook.output(0).get_by_role("tab", selected=True)).to_have_text(tab)
