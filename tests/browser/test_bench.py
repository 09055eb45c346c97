import pytest
from playwright.sync_api import expect


def test_from_the_table_to_the_diff(open_notebook):
    notebook = open_notebook("05-cost.ipynb", height=1400)
    notebook.run(1)
    output = notebook.output(1)
    expect(output.get_by_text("baseline", exact=True)).to_be_visible()
    expect(output.get_by_role("button", name="Cancel")).to_be_hidden()
    output.get_by_role("button", name="ops", exact=True).click()
    expect(output.locator(".irl-bench-table label").last).to_have_text("XLA")

    output.get_by_role("checkbox", name="DisableTransposeReshape").check()
    output.get_by_role("checkbox", name="Default").check()
    expect(output.locator(".irl-title").last).to_contain_text("DisableTransposeReshape → Default")
    expect(output.locator(".irl-pair").first).to_be_visible()
    expect(
        output.locator("[data-view=diff] .irl-removed", has_text="stablehlo.pad")
    ).to_be_visible()
    output.get_by_role("button", name="pad \N{MINUS SIGN}1").click()
    expect(output.locator("footer")).to_contain_text("lacks pattern pad_dot_general")
    with notebook.page.expect_download() as event:
        output.get_by_role("button", name="CSV").click()
    assert "layer/forward/CPU/XLA" in event.value.path().read_text()


PAIRS = """\
import irlens, jax, jax.numpy as jnp
def detour(x):
    y = jax.lax.fori_loop(0, 200, lambda _, y: jnp.tanh(y @ y), x)
    return jnp.where(y > 2, y, jnp.sin(x))
variants = ["XLA", ("same", "cse"), ("detour", detour), ("broken", "symbol-privatize,func.func(symbol-dce)")]
bench = irlens.bench(jnp.sin, jnp.ones((64, 64)), variants=variants, seconds=0.1)
view = bench.widget()
view"""

WIDEN = """\
bench["same"].interval = (0.9, 1e30)
view._publish()"""


def test_pairs_of_rows_and_the_chart(open_notebook):
    notebook = open_notebook(PAIRS, WIDEN, height=1400)
    notebook.run(0)
    output = notebook.output(0)
    footer = output.locator(".irl-sheet footer")
    expect(output.get_by_text("baseline", exact=True)).to_be_visible()

    def box(name):
        return output.get_by_role("checkbox", name=name)

    box("XLA").check()
    box("broken").check()
    expect(footer).to_contain_text("broken has no final module")
    expect(footer.get_by_role("button")).to_have_count(0)
    expect(output.locator(".irl-title").last).to_contain_text("broken")
    box("broken").uncheck()
    box("same").check()
    expect(footer).to_contain_text("Their times are within noise.")
    expect(footer).not_to_contain_text("Why")
    box("detour").check()
    expect(footer.get_by_role("button", name="Why is detour slower?")).to_be_enabled()

    ticks = output.locator(".irl-tick")
    expect(ticks.nth(1)).to_have_text("1\N{MULTIPLICATION SIGN}")
    one, edge = (ticks.nth(n).bounding_box() for n in (1, 2))
    one, edge = (tick["x"] + tick["width"] / 2 for tick in (one, edge))
    row = output.locator("tr", has_text="detour")
    bar, ratio = row.locator(".irl-bar").bounding_box(), row.locator(".irl-figure").first
    read_off = float(ticks.last.inner_text()[:-1]) ** (
        (bar["x"] + bar["width"] - one) / (edge - one)
    )
    assert read_off == pytest.approx(float(ratio.inner_text()), rel=0.1)
    notebook.run(1)
    expect(output.locator("tr", has_text="same").locator(".irl-clipped")).to_have_text(["▶"])

    box("same").uncheck()
    box("detour").uncheck()
    expect(output.locator(".irlens")).to_have_count(1)


def test_cancel(open_notebook):
    notebook = open_notebook(
        "import irlens, jax.numpy as jnp\nirlens.bench(lambda x: x @ x, jnp.ones((2000, 2000)), seconds=600)"
    )
    notebook.run(0)
    output = notebook.output(0)
    expect(output.locator(".irl-title")).to_contain_text("timing")
    output.get_by_role("button", name="Cancel").click()
    expect(output.locator(".irl-why").first).to_contain_text("cancelled")
