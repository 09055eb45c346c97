"""Moving about in a diff, searching it and copying from it."""

import pytest
from playwright.sync_api import expect

import irlens
import support
from browser import pages

DIFF = "[data-view=diff]"
T = support.T


def branch(name):
    chain = [
        f"%{name}{i} = stablehlo.sine {f'%{name}{i - 1}' if i else '%x'} : {T}" for i in range(60)
    ]
    return "\n".join([*chain, f"stablehlo.return %{name}59 : {T}"])


# What lax.cond lowers to. Dropping the unused result changes its first line and its last.
MODULE = f"""\
func.func @main(%i: tensor<i32>, %x: {T}) -> {T} {{
  %dead = stablehlo.cosine %x : {T}
  %a = stablehlo.abs %x : {T}
  %c:2 = "stablehlo.case"(%i) ({{
    {branch("p").replace(f"59 : {T}", f"59, %x : {T}, {T}")}
  }}, {{
    {branch("q").replace(f"59 : {T}", f"59, %a : {T}, {T}")}
  }}) {{note = "{"far " * 40}"}} : (tensor<i32>) -> ({T}, {T})
  %s = stablehlo.add %c#0, %a : {T}
  return %s : {T}
}}
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    trace = irlens.load(MODULE, "enzyme-hlo-opt")
    path = tmp_path_factory.mktemp("diff") / "page.html"
    trace.save_html(path)
    return path, [stage.text.rstrip().splitlines() for stage in trace]


@pytest.fixture(params=["Unified", "Split"])
def page(request, browser, saved):
    with pages.opened(browser, saved[0], width=1440) as page:
        page.keyboard.press("End")
        page.keyboard.press("d")
        pages.option(page, "Side by side", request.param == "Split")
        yield page


def here(page):
    """The side and the text of the line that a key has led to."""
    pages.settle(page)
    line = page.locator(f"{DIFF} .irl-here")
    expect(line).to_be_in_viewport()
    return int(line.get_attribute("data-side")), int(line.locator(".irl-lineno").inner_text())


def test_n_and_p_visit_every_change_and_bring_it_into_sight(page, saved):
    visited = []
    for _ in range(12):
        page.keyboard.press("n")
        if (place := here(page)) in visited:
            break
        visited.append(place)
        if "far far" in saved[1][place[0]][place[1] - 1]:
            mark = page.locator(f"{DIFF} .irl-line", has_text="far far").locator("mark").first
            assert pages.is_in_sight(mark)
    assert place == visited[0]
    texts = "\n".join(saved[1][side][number - 1] for side, number in visited)
    assert "cosine" in texts
    assert texts.count("stablehlo.return") == 2
    assert page.locator(f"{DIFF} .irl-rows").evaluate("rows => rows.scrollLeft") == 0
    for earlier in reversed(visited):
        page.keyboard.press("p")
        assert here(page) == earlier


def test_search_finds_removed_and_folded_lines(page, saved):
    box, count = page.get_by_role("searchbox"), page.locator(".irl-search")
    box.fill("cosine")
    expect(count).to_have_text("1 of 1")
    assert here(page) == (0, 3)
    assert pages.is_in_sight(page.locator(f"{DIFF} mark.irl-found"))
    box.fill("stablehlo.return")
    for position in (1, 2, 3, 4, 1):
        expect(count).to_have_text(f"{position} of 4")
        side, number = here(page)
        assert "stablehlo.return" in saved[1][side][number - 1]
        box.press("Enter")
    box.fill("stablehlo.sine")
    expect(count).to_contain_text("of 120")
    box.fill("cosine")
    page.get_by_role("tab", name="Code").click()
    expect(count).to_have_text("0 found")


def test_one_side_is_copied_with_its_folded_lines(browser, saved):
    with pages.opened(browser, saved[0], width=1800) as page:
        page.keyboard.press("End")
        page.keyboard.press("d")
        expect(page.locator(f"{DIFF} .irl-fold").first).to_be_visible()
        for side, lines in enumerate(saved[1]):
            page.locator(f"{DIFF} [data-side='{side}'] .irl-op").first.click()
            page.keyboard.press("Control+a")
            assert pages.copied(page).split("\n") == lines


def test_a_change_stays_in_sight_when_its_kind_is_hidden(page):
    page.keyboard.press("t")
    page.keyboard.press("r")
    marks = page.locator(f"{DIFF} mark.irl-token")
    expect(marks.filter(has_text="tensor").first).to_be_visible()
    assert marks.evaluate_all("marks => marks.every(mark => mark.offsetWidth > 0)")


def test_the_page_compares_backwards(page):
    page.keyboard.press("Home")
    page.get_by_label("Compare with").select_option("1")
    expect(page.locator(f"{DIFF} .irl-added", has_text="cosine")).to_be_visible()
