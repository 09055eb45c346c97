"""From a finding to a downloaded report, and the page inside it."""

import zipfile

import jax.numpy as jnp
from playwright.sync_api import expect

import faults
import irlens
from browser import pages

CELL = """\
import irlens, jax.numpy as jnp
irlens.trace(lambda x, y: jnp.sin(jnp.abs(x * y)), jnp.array([-2., 3]), jnp.array([3., 4]))"""


def downloaded(page, button):
    with page.expect_download(timeout=120_000) as event:
        button.click()
    return event.value


def offline(browser, path):
    context = browser.new_context(offline=True)
    page, trouble = context.new_page(), []
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on(
        "request", lambda r: r.url.startswith(("file:", "blob:", "data:")) or trouble.append(r.url)
    )
    page.goto(path.as_uri())
    return page, trouble


def test_from_finding_to_report(open_notebook, browser, tmp_path):
    notebook = open_notebook(CELL)
    notebook.run(0)
    page, explorer = notebook.page, notebook.explorer(0)

    def button(name):
        return explorer.get_by_role("button", name=name, exact=True)

    explorer.locator(".irl-pass[data-stage='6'] button").click()
    explorer.locator(".irl-inner .irl-pass", has_text="remove abs").click()
    explorer.get_by_role("tab", name="Diff").click()
    expect(explorer.locator("[data-view=diff] .irl-removed", has_text="abs")).to_contain_text(
        "stablehlo.abs"
    )

    button("Verify").click()
    pages.tab(explorer, "Cause")
    button("Bisect").click()
    expect(explorer.locator(".irl-cause")).to_contain_text(
        "Pattern abs_positive_simplify is at fault"
    )
    expect(explorer.locator(".irl-cause")).to_contain_text("with_workaround(")
    button("Reduce").click()
    expect(explorer.locator(".irl-cause")).to_contain_text("From 5 ops to 4")
    zipfile.ZipFile(downloaded(page, button("Report")).path()).extractall(tmp_path)
    expect(explorer.locator(".irl-cause")).to_contain_text("Its script reproduced the fault")
    assert "abs_positive_simplify" in (tmp_path / "issue.md").read_text()

    button("Input").click()
    button("More").click()
    assert (
        "stablehlo.abs"
        in downloaded(page, button("Download this stage (.mlir)")).path().read_text()
    )
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    button("More").click()
    button("Copy this stage").click()
    expect(button("Copied")).to_be_visible()
    assert "stablehlo.abs" in page.evaluate("navigator.clipboard.readText()")
    explorer.get_by_role("tab", name="Graph").click()
    assert "<svg" in downloaded(page, button("Download as SVG")).path().read_text()

    saved, trouble = offline(browser, tmp_path / "explorer.html")
    expect(pages.findings(saved)).to_contain_text("wrong-value")
    saved.get_by_role("tab", name="Cause").click()
    expect(saved.locator(".irl-cause")).to_contain_text("abs_positive_simplify")
    expect(saved.get_by_role("region", name="Small module")).to_contain_text("stablehlo.abs")
    assert trouble == []


def test_stepping_through_the_offline_page(browser, tmp_path):
    def loss(x):
        return faults.guarded_root(x).sum()

    loss.__name__ = "</title><script>alert(1)</script>"
    trace = irlens.trace(loss, jnp.ones(3), ad="reverse")
    trace.save_html(tmp_path / "page.html")
    page, trouble = offline(browser, tmp_path / "page.html")
    explorer = page.locator(".irlens")
    expect(explorer).to_have_attribute("data-stage", str(trace.after_ad.index))
    expect(explorer.get_by_role("button", name="Verify")).to_be_hidden()
    views = {"x": "[data-line]", "c": ".irl-line", "d": ".irl-banner", "g": ".node"}
    for view, shows in views.items():
        page.keyboard.press("Home")
        page.keyboard.press(view)
        for stage in (stage for stage in trace if stage.changed):
            page.keyboard.press("ArrowRight")
            expect(explorer).to_have_attribute("data-stage", str(stage.index))
            expect(explorer.locator(f".irl-panel {shows}").first).to_be_visible()
            expect(explorer).not_to_contain_text("does not hold")
    page.keyboard.press("a")
    page.keyboard.press("o")
    expect(explorer.locator(".irl-inner .irl-pass").first).to_contain_text("differentiate")
    assert trouble == []
    page.context.close()
