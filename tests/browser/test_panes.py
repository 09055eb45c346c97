"""Reading code: copying it, wrapping it, hiding parts of it, and making room for it."""

import random

import jax.numpy as jnp
import pytest
from playwright.sync_api import expect

import irlens
import support
from browser import pages

CODE = "[data-view=code]"
ROWS = f"{CODE} .irl-rows:visible"
DOT = (
    "%d = stablehlo.dot_general %v399, %y, contracting_dims = [0] x [0], "
    'precision = [DEFAULT, DEFAULT] {note = "a } : b"} : '
    f"({support.T}, {support.T}) -> tensor<f32>"
)
SPREAD = f"%r = stablehlo.broadcast_in_dim %d, dims = [] : (tensor<f32>) -> {support.T}"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A page of one long function, and that function's lines."""
    long = ' {words = "' + "many words " * 12 + '"}'
    chain = [
        f"%v{i} = stablehlo.sine {f'%v{i - 1}' if i else '%x'}{long if i % 3 == 2 else ''}"
        for i in range(400)
    ]
    trace = irlens.load(support.function(*chain, DOT, SPREAD), "none")
    path = tmp_path_factory.mktemp("panes") / "page.html"
    trace.save_html(path)
    return path, trace[0].text.rstrip().splitlines()


@pytest.fixture
def page(browser, saved):
    with pages.opened(browser, saved[0]) as page:
        page.keyboard.press("c")
        yield page


def line(page, index):
    return page.locator(f"{CODE} [data-row='{index}']")


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    page.locator(".irlens").focus()
    pages.settle(page)


def width(page, selector):
    return page.locator(selector).bounding_box()["width"]


@pytest.mark.parametrize("keys", ["", "wtr"])
def test_text_that_is_marked_while_scrolling_is_copied_whole(page, saved, keys):
    for key in keys:
        page.keyboard.press(key)
    start = line(page, 3).locator(".irl-op").bounding_box()
    page.mouse.move(start["x"] + 1, start["y"] + 6)
    page.mouse.down()
    page.mouse.move(start["x"] + 60, start["y"] + 60)
    page.locator(ROWS).evaluate("rows => rows.scrollTop = 300 * 18")
    end = line(page, 303).locator(".irl-op").bounding_box()
    page.mouse.move(end["x"] + 1, end["y"] + 6)
    page.mouse.up()
    first, *middle, last = saved[1][3:304]
    wanted = "\n".join(
        [first[first.index("stablehlo") :], *middle, last[: last.index("stablehlo")]]
    )
    assert pages.copied(page) == wanted
    assert page.locator(f"{CODE} .irl-line").count() < 80

    page.locator(ROWS).evaluate("rows => rows.scrollTop = 150 * 18")
    page.keyboard.press("t")  # Draws every row again.
    assert pages.copied(page) == wanted


def test_shift_click_and_select_all_reach_rows_that_are_not_drawn(page, saved):
    line(page, 4).locator(".irl-op").click(position={"x": 1, "y": 6})
    expect(line(page, 4).locator(".irl-line")).to_have_attribute("aria-current", "true")
    page.locator(ROWS).evaluate("rows => rows.scrollTop = 200 * 18")
    line(page, 205).locator(".irl-op").click(position={"x": 1, "y": 6}, modifiers=["Shift"])
    assert pages.copied(page).split("\n")[1:-1] == saved[1][5:205]
    page.keyboard.press("Control+a")
    assert pages.copied(page).split("\n") == saved[1]


def test_a_drag_that_ends_below_the_code_takes_the_lines_in_sight(page, saved):
    start = line(page, 2).locator(".irl-op").bounding_box()
    page.mouse.move(start["x"] + 1, start["y"] + 6)
    page.mouse.down()
    page.mouse.move(start["x"], 645, steps=3)
    page.mouse.up()
    _, *middle, _ = pages.copied(page).split("\n")
    assert 15 < len(middle) < 300
    assert middle == saved[1][3 : 3 + len(middle)]


def test_types_and_attributes_hide_unless_they_are_searched_for(page):
    def shown():
        return page.locator(f"{CODE} .irl-selected .irl-text").inner_text().strip()

    search(page, "dot_general")
    bare = "%400 = stablehlo.dot_general %399, %arg1"
    pages.option(page, "Types", False)
    page.locator(".irlens").focus()
    assert shown().endswith('precision = [DEFAULT, DEFAULT] {note = "a } : b"}')
    page.keyboard.press("r")
    assert shown() == bare
    page.keyboard.press("t")
    assert shown() == f"{bare} : ({support.T}, {support.T}) -> tensor<f32>"
    search(page, "note =")
    assert pages.is_in_sight(page.locator(f"{CODE} mark.irl-found").first)


def test_the_selection_stays_in_sight_when_lines_wrap_and_a_drawer_opens(page):
    line(page, 24).locator(".irl-op").click()
    for key in "w]":
        page.keyboard.press(key)
        pages.settle(page)
        pages.settle(page)
        assert pages.is_in_sight(page.locator(f"{CODE} .irl-selected .irl-op"))


def test_wrapped_rows_fill_the_pane_wherever_it_is_scrolled(page):
    page.keyboard.press("w")
    rows, chance = page.locator(ROWS), random.Random(0)
    assert rows.evaluate("rows => rows.scrollWidth <= rows.clientWidth")
    assert line(page, 4).bounding_box()["height"] >= 2 * line(page, 3).bounding_box()["height"]
    for share in [*(chance.random() for _ in range(8)), 1]:
        rows.evaluate("(rows, share) => rows.scrollTop = share * rows.scrollHeight", share)
        pages.settle(page)
        boxes = rows.locator(".irl-line").evaluate_all(
            "lines => lines.map(line => line.getBoundingClientRect().toJSON())"
        )
        view = rows.bounding_box()
        assert [box["top"] for box in boxes[1:]] == [box["bottom"] for box in boxes[:-1]]
        assert boxes[0]["top"] <= view["y"]
        assert boxes[-1]["bottom"] >= view["y"] + view["height"] - 21
    assert pages.is_in_sight(page.locator(f"{CODE} .irl-op", has_text="return"))
    search(page, "%123 =")
    assert pages.is_in_sight(page.locator(f"{CODE} mark.irl-found").first)


@pytest.mark.parametrize(
    ("name", "key", "outwards", "arrow"),
    [("passes", "[", 1, "ArrowRight"), ("inspector", "]", -1, "ArrowLeft")],
)
def test_a_pane_resizes_and_folds_by_mouse_and_by_key(page, name, key, outwards, arrow):
    page.set_viewport_size({"width": 1500, "height": 660})
    expect(page.locator(".irl-inspector")).to_be_visible()
    pane, divider = f".irl-{name}", page.get_by_role("separator", name=f"Resize the {name}")
    usual, centre, box = width(page, pane), width(page, ".irl-centre"), divider.bounding_box()
    page.mouse.move(box["x"] + 3, 300)
    page.mouse.down()
    page.mouse.move(box["x"] + 3 + 80 * outwards, 300)
    page.mouse.up()
    assert (width(page, pane), width(page, ".irl-centre")) == (usual + 80, centre - 80)
    page.keyboard.press(arrow)
    assert width(page, pane) > usual + 80
    divider.dblclick()
    assert width(page, pane) == usual

    page.get_by_title(f"({key})").click()
    expect(page.locator(pane)).to_be_hidden()
    assert width(page, ".irl-centre") > centre + 200
    page.keyboard.press(key)
    assert width(page, pane) == usual


def test_a_group_of_the_graph_does_what_the_page_says(page):
    page.keyboard.press("g")
    expect(page.locator("[data-view=graph]")).to_contain_text("click a group to see its code")
    page.locator(".node.group").last.click()
    expect(page.locator(f"{CODE} .irl-selected")).to_be_in_viewport()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("g")
    expect(page.locator("[data-view=graph]")).to_contain_text("no drawing of the selected op")


@pytest.mark.slow
@pytest.mark.parametrize(("window", "layout"), [(1000, "Unified"), (1600, "Split")])
def test_a_notebook_leaves_room_to_read(open_notebook, window, layout):
    cell = f"import irlens\nirlens.load({support.CYCLE!r}, {support.patterns('transpose_elementwise(0)')!r})"
    notebook = open_notebook(cell, width=window)
    notebook.run(0)
    explorer = notebook.explorer(0)
    explorer.get_by_role("tab", name="Diff").click()
    pages.option(explorer, "Side by side", layout == "Split")
    assert pages.characters(explorer.locator("[data-view=diff] .irl-clip").first) >= 45
    pages.option(explorer, "Wrap lines", True)
    ends = explorer.locator("[data-view=diff] .irl-added .irl-text > :last-child")
    assert pages.is_in_sight(ends.first)

    explorer.locator("[data-view=diff] .irl-added").first.click()
    notebook.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    notebook.page.keyboard.press("Control+a")
    assert pages.copied(notebook.page).startswith("module")
    notebook.page.keyboard.press("]")
    pane, size, key = (
        ("drawer", "height", "ArrowUp") if window == 1000 else ("inspector", "width", "ArrowLeft")
    )
    usual = explorer.locator(f".irl-{pane}").bounding_box()[size]
    explorer.get_by_role("separator", name=f"Resize the {pane}").press(key)
    assert explorer.locator(f".irl-{pane}").bounding_box()[size] > usual
    notebook.page.keyboard.press("]")
    expect(explorer.locator(".irl-inspector")).to_be_hidden()


def test_what_a_page_lacks_is_said_with_no_offer_to_try_again(browser, tmp_path, monkeypatch):
    monkeypatch.setattr("irlens.session.offline._EXTRAS_SECONDS", -1)
    trace = irlens.trace(lambda x: jnp.sum(jnp.sin(x) * x), jnp.ones(3), ad="reverse")
    trace.save_html(tmp_path / "page.html")
    with pages.opened(browser, tmp_path / "page.html") as page:
        page.keyboard.press("d")
        page.get_by_label("Compare with").select_option("1")
        status = page.locator(".irl-status")
        expect(status).to_contain_text("does not hold this comparison")
        expect(status.get_by_role("button")).to_have_count(0)
