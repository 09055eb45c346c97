"""The AD view. The ops that a line should light are worked out from the rules of calculus."""

import inspect
from collections import Counter

import jax
import jax.numpy as jnp
import pytest
from playwright.sync_api import expect

import irlens
import support
from browser import pages
from irlens.session import offline

LAYOUT = {"transpose", "reshape", "broadcast_in_dim"}
"""Where a rule moves axes is Enzyme's choice, and not calculus."""

# All the lit lines of a pane, of which only those in sight are in the DOM.
LIT = """async (rows) => {
  const lit = new Map();
  const top = rows.scrollTop;
  for (let y = 0; y < rows.scrollHeight; y += rows.clientHeight) {
    rows.scrollTop = y;
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    for (const line of rows.querySelectorAll(".irl-primal, .irl-adjoint, .irl-selected"))
      if (!lit.has(line.dataset.op)) lit.set(line.dataset.op, [
        [...line.querySelectorAll(".irl-sign, .irl-stripe")].map((s) => s.textContent).join(""),
        line.querySelector(".irl-op").textContent.replace("stablehlo.", ""),
      ]);
  }
  rows.scrollTop = top;
  return [...lit.values()];
}"""


def first_layer(w, x):
    return jnp.tanh(x @ w)


def model(w1, w2, x):
    h = first_layer(w1, x)
    # The second layer.
    return jnp.sin(h @ w2)


def loss(w1, w2, x):
    y = model(w1, w2, x)
    return jnp.log(y).sum()


def recurrent_loss(w1, w2, x):
    last = jax.lax.scan(lambda h, _: (model(w1, w2, h), None), x, length=5)[0]
    return jnp.log(last).sum()


ARGUMENTS = (jnp.eye(4), jnp.eye(4), jnp.ones((2, 4)))
FIRST, CALL, SECOND = "jnp.tanh(x @ w)", "h = first_layer(", "jnp.sin(h @ w2)"


def ops(signs, names):
    return Counter((signs, name) for name in names.split())


TANH = "multiply subtract multiply"  # d * (1 - y*y)
SINE = "cosine multiply"  # d * cos(z)
# `x` is inactive, so outside the loop the first product has one term and the second has two. In the
# loop, a weight's gradient is a sum over iterations, and what the rules read is computed again.
CASES = {
    (loss, "reverse"): {
        FIRST: ops("•fwd", "dot_general tanh") + ops("∂rev", f"{TANH} dot_general"),
        SECOND: ops("•fwd", "dot_general sine") + ops("∂rev", f"{SINE} dot_general dot_general"),
    },
    (recurrent_loss, "reverse"): {
        FIRST: ops("•fwd", "dot_general tanh")
        + ops("•re", "dot_general tanh")
        + ops("∂rev", f"{TANH} dot_general dot_general add"),
        SECOND: ops("•fwd", "dot_general sine")
        + ops("•re", "dot_general")
        + ops("∂rev", f"{SINE} dot_general dot_general add"),
    },
    (loss, "forward"): {
        FIRST: ops("•pri", "dot_general tanh") + ops("∂tan", f"{TANH} dot_general"),
        SECOND: ops("•pri", "dot_general sine")
        + ops("∂tan", f"{SINE} dot_general dot_general add"),
    },
    (recurrent_loss, "forward"): {
        FIRST: ops("•pri", "dot_general tanh") + ops("∂tan", f"{TANH} dot_general dot_general add"),
        SECOND: ops("•pri", "dot_general sine")
        + ops("∂tan", f"{SINE} dot_general dot_general add"),
    },
}


def pane(page, name):
    return page.locator(".irl-panel").get_by_role("region", name=name)


def click(page, name, text):
    line = pane(page, name).locator(".irl-line", has_text=text).first
    line.locator(".irl-lineno").click()
    expect(line).to_have_attribute("aria-current", "true")


def lit(page, name):
    found = pane(page, name).locator(".irl-rows").evaluate(LIT)
    return Counter((signs, name) for signs, name in found if name not in LAYOUT)


def saved(folder, function, mode):
    with jax.enable_x64():  # Enzyme aborts on a loop with a 32-bit counter.
        trace = irlens.trace(function, *ARGUMENTS, ad=mode, argnums=(0, 1))
    trace.save_html(folder / "page.html", keep_paths=True)
    return folder / "page.html"


@pytest.fixture(scope="module")
def plain_page(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("ad"), loss, "reverse")


@pytest.mark.parametrize(("function", "mode"), CASES)
def test_a_line_lights_exactly_its_ops(browser, tmp_path, monkeypatch, plain_page, function, mode):
    monkeypatch.setattr(offline, "_EXTRAS_SECONDS", 0)  # No graph or diff is needed.
    is_plain = (function, mode) == (loss, "reverse")
    path = plain_page if is_plain else saved(tmp_path, function, mode)
    with pages.opened(browser, path) as page:
        for line, same, last in (
            (FIRST, FIRST, "tanh"),
            (SECOND, SECOND, "sine"),
            (CALL, FIRST, "tanh"),
        ):
            click(page, "Source files", line)
            assert lit(page, "Before AD") == ops("•", f"dot_general {last}")
            assert lit(page, "After AD") == CASES[function, mode][same]
            assert pages.is_in_sight(pane(page, "After AD").locator(".irl-adjoint").first)


def test_an_op_lights_its_line_and_its_relatives(browser, plain_page):
    with pages.opened(browser, plain_page, width=1600) as page:
        source, rules = pane(page, "Source files"), page.get_by_role("group", name="Rules")
        click(page, "Before AD", "stablehlo.tanh")
        expect(source.locator(".irl-selected")).to_contain_text(FIRST)
        expect(source.locator(".irl-caller")).to_contain_text([CALL, "y = model("])
        assert lit(page, "After AD") == ops("•fwd", "tanh") + ops("∂rev", TANH)
        expect(rules).to_contain_text("dx += dy * (1 - y*y)")

        click(page, "After AD", "stablehlo.cosine")
        expect(source.locator(".irl-selected")).to_contain_text(SECOND)
        assert lit(page, "Before AD") == ops("", "sine")
        assert lit(page, "After AD") == ops("•fwd", "sine") + ops("∂rev", SINE)
        expect(page.locator(".irl-inspector h3")).to_have_text("stablehlo.cosine")

        page.keyboard.press("l")
        expect(page.locator(".irl-inspector [aria-label=Source]")).to_contain_text(SECOND)
        page.keyboard.press("ArrowUp")
        expect(source.locator(".irl-selected")).to_contain_text(CALL)
        page.keyboard.press("Enter")
        expect(page.locator(".irl-inspector h3")).to_have_text("stablehlo.dot_general")
        page.keyboard.press("Escape")
        expect(page.locator(".irl-selected, .irl-primal, .irl-adjoint")).to_have_count(0)


def test_the_source_counts_each_lines_ops_beside_any_stage(browser, plain_page):
    number = inspect.getsourcelines(first_layer)[1] + 1
    with pages.opened(browser, plain_page) as page:
        for key in "bcs":
            page.keyboard.press(key)
        count = pane(page, "Source files").locator(f"[data-line='{number}'] .irl-count")
        expect(count).to_have_text("2")
        click(page, "Source files", FIRST)
        lines = page.locator("[data-view=code]").locator(".irl-primal, .irl-adjoint")
        expect(lines).to_contain_text(["stablehlo.dot_general", "stablehlo.tanh"])
        page.keyboard.press("End")
        expect(count).not_to_have_text("2")
        expect(lines).to_have_count(int(count.inner_text()))


def test_a_pasted_module_is_its_own_source_also_in_a_function_that_is_not_inlined(open_page):
    text = "\n".join(
        [
            support.function("%r = stablehlo.sine %x", name="inner", arguments=("x",)),
            "func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {",
            "  %y = func.call @inner(%x) : (tensor<4xf32>) -> tensor<4xf32>",
            "  %r = stablehlo.log %y : tensor<4xf32>",
            "  return %r : tensor<4xf32>",
            "}",
            support.function(support.autodiff("%g", "f")),
        ]
    )
    passes = "arith-raise{stablehlo=true},canonicalize,remove-unnecessary-enzyme-ops,"
    passes += "enzyme-simplify-math,canonicalize"
    page = open_page(irlens.load(text, f'enzyme{{postpasses="{passes}"}}')).page
    click(page, "Source files", "%r = stablehlo.sine %x")
    assert lit(page, "Before AD") == ops("•", "sine")
    found = lit(page, "After AD")
    assert found >= ops("•", "sine") + ops("∂rev", SINE)
    assert {name for _, name in found} <= {"sine", "cosine", "multiply", "add"}
    click(page, "Source files", "%r = stablehlo.log %y")
    assert ("∂rev", "divide") in lit(page, "After AD")
    expect(pane(page, "After AD").locator(".irl-fold")).to_have_text("⋯ @f, as it was before AD")


def test_a_line_scrolls_to_its_ops_and_its_rules_can_be_read(browser, tmp_path):
    def long(x):
        for _ in range(40):
            x = jnp.sin(x)
        y = jnp.tanh(x * 3.0)
        return y.sum()

    irlens.trace(long, jnp.ones(4), ad="reverse").save_html(tmp_path / "a.html", keep_paths=True)
    with pages.opened(browser, tmp_path / "a.html") as page:
        click(page, "Source files", "jnp.tanh(x * 3.0)")
        for name, op in (("Before AD", "stablehlo.tanh"), ("After AD", "stablehlo.subtract")):
            line = pane(page, name).locator(".irl-primal, .irl-adjoint", has_text=op)
            assert pages.is_in_sight(line.locator(".irl-value").first)
        rules = page.get_by_role("group", name="Rules")
        expect(rules).to_contain_text("dx += dy * (1 - y*y)")
        assert rules.evaluate("rules => rules.scrollHeight <= rules.clientHeight")
