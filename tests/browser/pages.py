"""Open an offline page, and read what it shows."""

from contextlib import contextmanager

from playwright.sync_api import expect


@contextmanager
def opened(browser, path, width=1100):
    """No error may occur in the page."""
    context = browser.new_context(
        viewport={"width": width, "height": 660}, permissions=["clipboard-read", "clipboard-write"]
    )
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto(path.as_uri())
    expect(page.locator(".irl-line").first).to_be_attached()
    yield page
    context.close()
    assert errors == []


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def tab(scope, name):
    scope.get_by_role("tab", name=name, exact=True).click()


def option(scope, name, is_on):
    """Set an item of the Show menu."""
    button(scope, "Show").click()
    scope.get_by_role("checkbox", name=name, exact=True).set_checked(is_on)
    button(scope, "Show").click()


def run_menu(explorer, item):
    explorer.locator("button.irl-title").click()
    explorer.locator(".irl-menu").get_by_role("button", name=item).first.click()


def findings(explorer):
    """The drawer of findings, which this opens."""
    row = explorer.locator(".irl-foot-finding")
    if row.get_attribute("aria-expanded") == "false":
        row.click()
    return explorer.locator(".irl-findings")


def settle(page):
    page.evaluate("() => new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")


def copied(page):
    page.evaluate("navigator.clipboard.writeText('')")
    page.keyboard.press("Control+c")
    return page.evaluate("navigator.clipboard.readText()")


def is_in_sight(part):
    """Whether a part of a line starts within its pane, neither scrolled away nor clipped."""
    return part.evaluate(
        """part => {
            const box = part.getClientRects()[0];
            return !!box && part.contains(document.elementFromPoint(box.left + 3, box.top + 6));
        }"""
    )


def characters(clip):
    """How many fit across a line."""
    return clip.evaluate(
        """clip => {
            const pen = document.createElement("canvas").getContext("2d");
            const { fontSize, fontFamily } = getComputedStyle(clip);
            pen.font = `${fontSize} ${fontFamily}`;
            return clip.clientWidth / pen.measureText("0").width;
        }"""
    )
