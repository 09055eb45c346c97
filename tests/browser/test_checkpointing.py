from playwright.sync_api import expect

CELL = """\
import irlens, jax, jax.numpy as jnp, numpy as np
jax.config.update("jax_enable_x64", True)
def loss(x):
    return jax.lax.fori_loop(0, 37, lambda _, v: jnp.sin(v), x).sum()
trace = irlens.trace(loss, np.linspace(0.1, 0.5, 64), ad="reverse")
trace"""


def test_cancel_then_measure_and_pick_a_line(open_notebook):
    notebook = open_notebook(CELL, height=1400)
    notebook.run(0)
    explorer = notebook.explorer(0)
    explorer.get_by_role("tab", name="Cost").click()
    measure = explorer.get_by_role("button", name="Measure checkpointing", exact=True)
    measure.click()
    explorer.locator(".irl-settings").get_by_role("button", name="Cancel").click()
    expect(explorer.locator(".irl-task")).to_contain_text("Measure was cancelled")
    measure.click()
    expect(explorer.locator(".irl-task")).to_contain_text("Measure finished", timeout=180_000)
    settings = explorer.locator(".irl-settings")
    expect(settings.get_by_role("img", name="Memory against run time")).to_be_visible()
    settings.get_by_role("button", name="square root").click()
    expect(settings.locator("code")).to_have_text(
        "return irlens.checkpointed(jax.lax.fori_loop)(0, 37, lambda _, v: jnp.sin(v), x).sum()"
    )
    notebook.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    settings.get_by_role("button", name="Copy").click()
    expect(settings.get_by_role("button", name="Copied")).to_be_visible()
