"""The Values view reaches every iteration and element."""

import re

import pytest
from playwright.sync_api import expect

# Element [1, 70, 99] counts down from 1200.5, so its logarithm is NaN from iteration 1200 on.
LATE_NAN = """\
import irlens, jax, jax.numpy as jnp
def step(carry, _):
    x, total = carry
    return (x - 1, total + jnp.log(x - 1)), None
x = jnp.full((2, 80, 100), 5000.).at[1, 70, 99].set(1200.5)
irlens.trace(lambda x: jax.lax.scan(step, (x, x), length=1300)[0][1], x)"""

GIVEN_NAN = "irlens.trace(lambda x: jnp.sin(x) * 2, jnp.array([1., jnp.nan]))"


def test_the_first_nan_wherever_it_is(open_notebook):
    notebook = open_notebook(LATE_NAN, GIVEN_NAN)
    notebook.command("notebook:run-all-cells")
    explorer = notebook.explorer(0)
    marked = explorer.locator(".irl-grid [aria-current]")
    explorer.get_by_role("tab", name="Values").click()
    explorer.get_by_role("button", name="First NaN or infinity").click()
    expect(explorer.locator(".irl-inspector h3")).to_have_text("stablehlo.log")
    expect(marked).to_have_attribute("title", "[1, 70, 99] = NaN")
    expect(marked).to_be_in_viewport()
    expect(explorer.get_by_label("Iteration")).to_have_value("1200")

    explorer.get_by_label("Go to run").fill("1199")
    expect(marked).to_have_attribute("title", "[1, 70, 99] = -0.693147")
    explorer.get_by_label("Previous rows").click()
    expect(explorer.locator(".irl-grid td").first).to_have_attribute(
        "title", "[0, 64, 64] = 8.24276"
    )
    for index, answer in [
        ("2, 0, 0", "the last is [1, 79, 99]"),
        ("1,79,0", "[1, 79, 0] = 8.24276"),
    ]:
        explorer.get_by_label("Go to element").fill(index)
        explorer.get_by_label("Go to element").press("Enter")
        expect(explorer.locator(".irl-value-head")).to_contain_text(answer)
    explorer.get_by_role("button", name="Its first NaN").click()
    expect(marked).to_have_attribute("title", "[1, 70, 99] = NaN")

    explorer = notebook.explorer(1)
    explorer.get_by_role("tab", name="Values").click()
    explorer.get_by_role("button", name="First NaN or infinity").click()
    expect(explorer.locator(".irl-inspector h3")).to_have_text("stablehlo.sine")
    expect(explorer.locator(".irl-grid [aria-current]")).to_have_attribute("title", "[1] = NaN")
    expect(explorer.locator(".irl-remark")).to_contain_text("The input holds a NaN")


FALLING = """\
import irlens, jax, jax.numpy as jnp
jax.config.update("jax_enable_x64", True)
def step(carried, _):
    state, total = carried
    return (state - 1 + 0 * jnp.sin(state), total + jnp.cbrt(state) * total), None
def falling(x):  # Element 1 reaches 0, where the slope is infinite, in iteration 3.
    return jax.lax.scan(step, (x, jnp.ones_like(x)), length=10)[0][1].sum()
irlens.trace(falling, jnp.array([20.5, 3.0]), ad="reverse")"""


@pytest.mark.slow
def test_a_nan_that_is_only_in_a_loops_gradient(open_notebook):
    notebook = open_notebook(FALLING)
    notebook.run(0)
    explorer = notebook.explorer(0)
    for key in ("Home", "v"):
        explorer.press(key)
    explorer.get_by_role("button", name="First NaN or infinity").click()
    expect(explorer.locator(".irl-iteration")).to_have_text("iteration 3 of 10")
    expect(explorer.locator(".irl-grid [aria-current]")).to_have_attribute(
        "title", re.compile(r"^\[1\]")
    )
    expect(explorer.locator(".irl-inspector .irl-source")).to_contain_text("jnp.cbrt")
