"""Selecting arguments, long lists, and what the diff compares with. The offline page has them all."""

import re

import jax.numpy as jnp
from playwright.sync_api import expect

import irlens
import support

LOOP = """\
func.func @main(%x: tensor<f32>, %w: tensor<f32>, %spare: tensor<f32>) -> tensor<f32> {
  %dead = stablehlo.abs %x : tensor<f32>
  %r:2 = stablehlo.while(%sum = %x, %step = %w) : tensor<f32>, tensor<f32>
  cond {
    %go = stablehlo.compare LT, %sum, %w : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %next = stablehlo.add %sum, %step : tensor<f32>
    %half = stablehlo.sqrt %step : tensor<f32>
    stablehlo.return %next, %half : tensor<f32>, tensor<f32>
  }
  return %r#0 : tensor<f32>
}"""
SCATTER = """\
func.func @main(%x: tensor<4xf32>, %s: tensor<2xf32>, %z: tensor<f32>) -> tensor<4xf32> {
  %r = "stablehlo.select_and_scatter"(%x, %s, %z) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 2>, window_strides = array<i64: 2>}
    : (tensor<4xf32>, tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}"""


def show_input(explorer):
    explorer.press("Home")
    explorer.press("c")
    expect(explorer).to_have_attribute("data-stage", "0")


def token(explorer, line, name):
    lines = explorer.locator("[data-view=code] .irl-line", has_text=line)
    return lines.get_by_text(name, exact=True)


def listed(explorer, title):
    return explorer.get_by_role("region", name=title, exact=True).locator(".irl-muted")


def test_arguments_and_carried_values_show_their_users(open_page):
    explorer = open_page(irlens.load(LOOP, "cse"))
    heading = explorer.locator(".irl-inspector h3")
    show_input(explorer)
    token(explorer, "func.func", "%arg1").click()
    expect(heading).to_have_text("%arg1")
    expect(listed(explorer, "Users")).to_have_text(["while", "compare"])
    expect(explorer.locator("[data-view=code] .irl-echo")).to_have_text(["%arg1"] * 3)
    explorer.press("End")
    expect(explorer).to_have_attribute("data-stage", "1")
    expect(listed(explorer, "Users")).to_have_text(["while", "compare"])

    token(explorer, "func.func", "%arg2").click()
    expect(listed(explorer, "Users")).to_have_text(["Nothing uses it."])

    for line in ("stablehlo.while", "stablehlo.compare", "stablehlo.add"):
        explorer.get_by_role("button", name="Clear").click()
        expect(heading).to_have_text("cse")
        token(explorer, line, "%iterArg").click()
        expect(listed(explorer, "Users")).to_have_text(["compare", "add"])
    expect(listed(explorer, "Next iteration")).to_have_text(["add"])
    explorer.get_by_role("region", name="Starts as").get_by_role("button").click()
    expect(heading).to_have_text("%arg0")

    explorer.page.keyboard.press("Escape")
    expect(heading).to_have_text("cse")
    expect(explorer.locator(".irl-selected, .irl-echo")).to_have_count(0)
    explorer.page.keyboard.press("Backspace")
    expect(heading).to_have_text("%arg0")


def test_regions_that_use_the_same_names_are_told_apart(open_page):
    explorer = open_page(irlens.load(SCATTER, "cse"))
    show_input(explorer)
    for region, user in enumerate(["compare", "add"]):
        token(explorer, "^bb0", "%arg3").nth(region).click()
        expect(listed(explorer, "Users")).to_have_text([user])


def test_an_argument_is_not_mistaken_for_the_one_that_takes_its_place(open_page):
    text = LOOP.replace("%sum = %x, %step = %w", "%step = %w, %sum = %x")
    text = text.replace("%next, %half", "%step, %next").replace("%r#0", "%r#1")
    explorer = open_page(irlens.load(text, support.patterns("while_simplify(1)")))
    show_input(explorer)
    token(explorer, "stablehlo.while", "%iterArg").click()
    expect(explorer.locator(".irl-inspector h3")).to_have_text("%iterArg")
    explorer.press("End")
    expect(explorer.locator(".irl-notice")).to_contain_text(re.compile("not known|not in this"))


def test_lists_can_be_seen_to_their_end(open_page):
    kinds = "abs ceil floor sine cosine tanh exponential log sqrt rsqrt negate sign cbrt logistic"
    lines = [f"%{kind} = stablehlo.{kind} %x" for kind in kinds.split()]
    explorer = open_page(irlens.load(support.function(*lines, "%r = stablehlo.add %y, %y"), "cse"))
    explorer.press("End")
    changes = explorer.get_by_role("region", name="Change in ops")
    changes.get_by_role("button", name="Show 2 more").click()
    assert sorted(changes.locator("code").all_inner_texts()) == sorted(kinds.split())

    show_input(explorer)
    token(explorer, "func.func", "%arg0").click()
    explorer.get_by_role("button", name="Show 2 more").click()
    expect(listed(explorer, "Users")).to_have_text(kinds.split())
    expect(explorer).to_be_focused()


def test_closing_a_step_ends_the_comparison_with_a_stage_inside_it(open_page):
    explorer = open_page(irlens.trace(lambda x: jnp.sin(x).sum(), jnp.ones(4), ad="reverse"))
    counts, choice = explorer.locator("[data-view=diff] .irl-counts"), "Compare with"
    explorer.press("a")
    explorer.press("d")
    expect(counts).to_contain_text("added")
    with_previous = counts.text_content()
    explorer.press("o")
    inner = explorer.locator(".irl-inner [data-stage]").last.get_attribute("data-stage")
    explorer.get_by_label(choice).select_option(inner)
    expect(counts.filter(has_text=with_previous)).to_have_count(0)
    explorer.press("o")
    expect(explorer.get_by_label(choice)).to_have_value("")
    expect(counts).to_have_text(with_previous)


def test_the_graph_selects_arguments_and_carried_values(open_page):
    explorer = open_page(irlens.load(LOOP, "cse"))
    heading, lit = explorer.locator(".irl-inspector h3"), explorer.locator(".node.irl-selected")
    show_input(explorer)
    token(explorer, "stablehlo.add", "%iterArg").click()
    explorer.press("g")
    expect(lit).to_have_text(["%iterArg", "%iterArg"])  # in the condition, and in the body
    explorer.locator(".node.argument", has_text="%arg1").click()
    expect(heading).to_have_text("%arg1")
    expect(lit).to_have_text(["%arg1"])
    expect(listed(explorer, "Users")).to_have_text(["while", "compare"])


def test_an_argument_shows_its_tiles(open_page):
    sharding = '{sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}'
    text = f"""sdy.mesh @mesh = <["x"=4]>
    func.func @main(%x: tensor<8xf32> {sharding}) -> tensor<8xf32> {{ return %x : tensor<8xf32> }}"""
    explorer = open_page(irlens.load(text, "cse"))
    show_input(explorer)
    token(explorer, "return", "%arg0").click()
    expect(explorer.locator(".irl-inspector h3")).to_have_text("%arg0")
    expect(explorer.locator(".irl-tiles span")).to_have_text(list("0123"))
