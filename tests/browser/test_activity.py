"""Activity and the graph of sweeps, in the offline page."""

import jax.numpy as jnp
import numpy as np
from playwright.sync_api import expect

import irlens


def loss(w, unused, x):
    return jnp.sum(jnp.exp(jnp.tanh(x @ w)) * jnp.sin(x))


def test_dimming_paths_and_sweeps(open_page):
    ones = np.ones((4, 4), np.float32)
    explorer = open_page(irlens.trace(loss, ones, ones, ones, ad="reverse", argnums=(0, 1)))
    explorer.get_by_role("button", name="Before AD").first.click()
    explorer.get_by_role("tab", name="Code").click()
    lines = explorer.locator("[data-view=code] .irl-line")
    expect(explorer.locator("[data-view=code] .irl-dim")).to_contain_text("stablehlo.sine")
    expect(explorer.get_by_role("region", name="Zero derivative")).to_contain_text("unused")

    section = explorer.get_by_role("region", name="Activity")
    lines.filter(has_text="stablehlo.sine").locator(".irl-lineno").click()
    expect(section).to_contain_text("inactive: it depends on no differentiated argument")
    lines.filter(has_text="stablehlo.tanh").locator(".irl-lineno").click()
    expect(section).to_contain_text("active, through w")
    section.get_by_role("button", name="exponential").click()
    expect(explorer.locator("[data-view=code] .irl-selected")).to_contain_text("exponential")

    explorer.get_by_role("button", name="After AD").first.click()
    explorer.get_by_role("tab", name="Graph").click()
    expect(explorer.locator(".cluster.side")).to_have_count(2)
    expect(explorer.locator(".edge.kept").first).to_be_attached()
    explorer.get_by_label("Layout").select_option("flow")
    expect(explorer.locator(".cluster.side")).to_have_count(0)
    expect(explorer.locator(".node", has_text="exponential").first).to_be_attached()
