"""Seeded random clicks and key presses in a real JupyterLab lose nothing and mislabel nothing."""

import random

from playwright.sync_api import expect

import irlens
import support
from browser import pages

STEPS = 300
KEYS = [
    *"abcdddfgjkmnooprvxyz01?/",
    *["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Home", "End"],
    *["Enter", "Backspace", "Escape", "Shift+M", "Shift+ArrowRight", "Control+Backspace"],
]
TARGETS = ["button", "[role=tab]", ".irl-pass", ".irl-line", ".irl-value", "input"]
LONG_OR_ELSEWHERE = "^(Verify|Bisect|Reduce|Repair|Report|More|Measure|Compare releases|Add or change|Edit|Full screen|Play|Download|Copy|XLA)"

# A place to click: the middle of one of the targets that are in sight.
PICK = """(root, [selector, leftOut, fraction]) => {
  const places = [...root.querySelectorAll(selector)].flatMap((target) => {
    const box = target.getBoundingClientRect();
    const place = [box.x + Math.min(box.width / 2, 120), box.y + box.height / 2];
    const isWanted = !new RegExp(leftOut).test(target.ariaLabel ?? target.textContent);
    return isWanted && target.contains(document.elementFromPoint(...place)) ? [place] : [];
  });
  return places[Math.floor(fraction * places.length)];
}"""

# In one step, since a late answer may take the list away at any moment.
CHOOSE = """(root, index) => {
  const list = root.querySelector("[aria-label='Compare with']");
  if (!list?.options[index]) return null;
  list.focus();
  list.selectedIndex = index;
  for (const name of ["input", "change"]) list.dispatchEvent(new Event(name, { bubbles: true }));
  return list.value;
}"""

# What is on the screen, once it has arrived.
READ = """async (root) => {
  const pause = () => new Promise((resolve) => setTimeout(resolve, 10));
  const isBusy = () => root.ariaBusy === "true" ||
    root.querySelector(".irl-panel [aria-busy=true]");
  const deadline = Date.now() + 60000;
  do await pause(); while (isBusy() && Date.now() < deadline);
  const panel = root.querySelector(".irl-panel");
  const numbered = (selector) => [...panel.querySelectorAll(selector)].flatMap((line) => {
    if (line.closest(".irl-source-pane")) return [];
    const text = line.querySelector(".irl-text");

    return text ? [[Number(line.querySelector(".irl-lineno").textContent), text.textContent]] : [];
  });
  return {
    isBusy: Boolean(isBusy()),
    hasFocus: root.contains(document.activeElement),
    stage: root.dataset.stage,
    row: root.querySelector(".irl-pass[aria-current=true]")?.dataset.stage,
    tab: root.querySelector("[role=tab][aria-selected=true]").textContent.toLowerCase(),
    hasList: Boolean(root.querySelector(".irl-pass-list")),
    view: panel.dataset.view,
    against: panel.querySelector("[aria-label='Compare with']")?.value,
    banner: panel.querySelector(".irl-banner")?.textContent,
    lines: numbered(panel.dataset.view === "diff" ? ".irl-line.irl-added" : ".irl-line"),
    modules: [...panel.querySelectorAll(".irl-pane[aria-label$=' AD']")].map((pane) => [
      pane.querySelector(".irl-caption .irl-muted")?.textContent.split(" ")[0],
      numbered(`[aria-label='${pane.ariaLabel}'] .irl-line`),
    ]),
    oldLines: numbered(".irl-line.irl-removed"),
  };
}"""

# Of the messages in each direction, one in seven is lost and one in seven is overtaken.
UNRELIABLE = """\
import random, threading
chance, mishaps = random.Random(0), []
def unreliable(deliver, what):
    def maybe(*message, **more):
        luck = chance.randrange(7)
        if luck > 1:
            return deliver(*message, **more)
        mishaps.append(f"{'late' if luck else 'lost'}-{what}")
        if luck:
            threading.Timer(chance.uniform(0.05, 0.8), deliver, message, more).start()
    return maybe
explorer.comm.publish_msg = unreliable(explorer.comm.publish_msg, "answer")
explorer._handle_custom_msg = unreliable(explorer._handle_custom_msg, "request")"""

MODULE = "\n".join(
    [
        support.function(
            "%s = stablehlo.sine %x", "%r = stablehlo.multiply %s, %x", name="f", arguments=("x",)
        ),
        support.function(support.autodiff("%g", "f")),
    ]
)


def act(random_, page, explorer):
    """Does one thing, and says what."""
    options = explorer.get_by_label("Compare with").locator("option")
    if random_.random() < 0.1 and (count := options.count()):
        return explorer.evaluate(CHOOSE, random_.randrange(count))
    if random_.random() < 0.5:
        page.keyboard.press(key := random_.choice(KEYS))
        return key
    selector = random_.choice(TARGETS)
    if place := explorer.evaluate(PICK, [selector, LONG_OR_ELSEWHERE, random_.random()]):
        page.mouse.click(*place)
    return selector, place


def assert_lines_are_of(stage, lines):
    expected = stage.text.splitlines()
    assert lines == [[number, expected[number - 1]] for number, _ in lines]


def assert_labels_match(screen, trace):
    """The texts of the stages inside a step are not compared."""
    assert not screen["isBusy"]
    assert screen["row"] == screen["stage"] or not screen["hasList"]
    assert screen["tab"] == {"releases": "diff"}.get(screen["view"], screen["view"])
    if screen["view"] == "diff":
        assert f"→ {screen['stage']} " in screen["banner"]
    if screen["view"] == "ad":
        assert screen["stage"] in dict(screen["modules"])
        for stage, lines in screen["modules"]:
            if "." not in stage:
                assert_lines_are_of(trace[int(stage)], lines)
    if screen["view"] not in ("code", "diff") or "." in screen["stage"]:
        return
    index = int(screen["stage"])
    assert_lines_are_of(trace[index], screen["lines"])
    if screen["view"] == "diff" and "." not in screen["against"]:
        assert_lines_are_of(trace[int(screen["against"] or max(index - 1, 0))], screen["oldLines"])


def test_random_use_while_messages_are_lost_and_late(open_notebook):
    trace = irlens.load(MODULE)
    load = f"import irlens\nexplorer = irlens.load({MODULE!r}).widget()\nexplorer"
    notebook = open_notebook(UNRELIABLE, load, "print(*sorted(set(mishaps)))", height=1200)
    cells, random_, done, views = notebook.cells(), random.Random(0), [], set()
    notebook.run(1)
    notebook.run(0)
    explorer = notebook.explorer(1)
    explorer.focus()
    for _ in range(STEPS):
        done.append(act(random_, notebook.page, explorer))
        print(len(done), done[-1])  # shown if the test fails
        screen = explorer.evaluate(READ)
        assert notebook.cells() == cells
        assert notebook.errors == []
        assert screen["hasFocus"] or done[-1] == "Escape"
        assert_labels_match(screen, trace)
        views.add(screen["view"])
        if not screen["hasFocus"]:
            explorer.focus()
    assert views >= {"code", "ad", "diff", "graph"}
    pages.button(explorer, "Verify").click()
    expect(explorer.locator(".irl-verdict")).to_have_text("Verified")
    notebook.run(2)
    expect(notebook.output(2)).to_have_text("late-answer late-request lost-answer lost-request")
