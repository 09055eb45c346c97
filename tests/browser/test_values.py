"""The Values view reaches every iteration and element."""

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
