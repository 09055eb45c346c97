"""Verify, the Values view and XLA's passes."""

from playwright.sync_api import expect

from browser import pages

SET_UP = "import irlens, jax, jax.numpy as jnp\n"


def test_verify_and_read_a_value(open_notebook):
    notebook = open_notebook(
        SET_UP
        + "irlens.trace(lambda x, y: jnp.abs(x * y), jnp.array([-2., 3]), jnp.array([3., 4]))"
    )
    notebook.run(0)
    explorer = notebook.explorer(0)
    explorer.get_by_role("button", name="Verify", exact=True).click()
    pages.findings(explorer).get_by_role("button", name="Details").click()
    expect(explorer.locator(".irl-finding")).to_contain_text("is -6 but should be 6")
    expect(explorer.locator("[data-stage='0'] .irl-verified")).to_have_attribute(
        "title", "same values"
    )
    expect(explorer.locator(".irl-pass[data-stage='6'] .irl-verified")).to_have_attribute(
        "title", "differs"
    )

    explorer.locator(".irl-finding-main").click()
    explorer.get_by_role("tab", name="Values").click()
    expect(explorer.locator(".irl-grid td")).to_have_text(["-6", "12"])
    explorer.get_by_role("button", name="First difference").click()
    expect(explorer.locator(".irl-remark")).to_contain_text("stands for stablehlo.abs")

    explorer.get_by_role("tab", name="Graph").click()
    pages.option(explorer, "Ranges", True)
    expect(explorer.locator(".node.irl-selected")).to_contain_text("-6 … 12")

    explorer.get_by_role("tab", name="Code").click()
    explorer.locator(".irl-pass", has_text="XLA").click()
    expect(explorer.locator(".irl-pass-list")).to_contain_text("XLA estimates 2 FLOPs")
    explorer.locator(".irl-inner [data-stage]").first.click()
    expect(explorer.locator("[data-view=code] .irl-selected")).to_contain_text("multiply(")


def test_iterations_the_first_nan_and_cancel(open_notebook):
    notebook = open_notebook(
        SET_UP
        + "irlens.trace(lambda x: jax.lax.scan(lambda c, v: (jnp.log(c - v), c), 5., x)[0], jnp.ones(6))",
        "irlens.trace(lambda x: jax.lax.while_loop(lambda v: v > -1, jnp.cos, x), 1.0)",
    )
    notebook.command("notebook:run-all-cells")
    explorer = notebook.explorer(0)
    explorer.get_by_role("tab", name="Values").click()
    explorer.get_by_role("button", name="First NaN").click()
    expect(explorer.locator(".irl-inspector h3")).to_have_text("stablehlo.log")
    expect(explorer.locator(".irl-grid td")).to_have_text("NaN")
    explorer.get_by_label("Iteration").fill("0")
    expect(explorer.locator(".irl-grid td")).to_have_text("1.38629")

    explorer = notebook.explorer(1)
    explorer.get_by_role("button", name="Verify", exact=True).click()
    expect(explorer.locator(".irl-task")).to_contain_text("Running stage 0")
    explorer.locator(".irl-task").get_by_role("button", name="Cancel").click()
    expect(explorer.locator(".irl-task")).to_contain_text("Verify was cancelled.")
    expect(explorer.locator(".irl-foot-finding")).to_contain_text("Values were not checked")
