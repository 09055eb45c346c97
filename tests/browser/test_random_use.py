"""Seeded random clicks and key presses in a real JupyterLab lose nothing and mislabel nothing."""

import random

import irlens
import support

STEPS = 300
KEYS = [
    *"abcdddfgjkmnooprvxyz01?/",
    *["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Home", "End"],
    *["Enter", "Backspace", "Escape", "Shift+M", "Shift+ArrowRight", "Control+Backspace"],
]
TARGETS = ["button", "[role=tab]", ".irl-pass", ".irl-opener", ".irl-line", ".irl-value", "input"]
LONG_OR_ELSEWHERE = (
    "^(Verify|Bisect|Reduce|Repair|Report|Export|Full screen|Play|Download|Copy|XLA)"
)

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

# What is on the screen, once it has arrived.
READ = """async (root) => {
  const pause = () => new Promise((resolve) => setTimeout(resolve, 10));
  const isBusy = () => root.ariaBusy === "true" ||
    root.querySelector(".irl-panel:not([hidden]) [aria-busy=true]");
  const deadline = Date.now() + 60000;
  do await pause(); while (isBusy() && Date.now() < deadline);
  const panel = root.querySelector(".irl-panel:not([hidden])");
  const numbered = (selector) => [...panel.querySelectorAll(selector)].flatMap((line) => {
    if (line.closest(".irl-source-pane")) return [];
    const text = line.querySelector(".irl-text")?.cloneNode(true);
    text?.querySelector(".irl-annotation")?.remove();
    return text ? [[Number(line.querySelector(".irl-lineno").textContent), text.textContent]] : [];
  });
  return {
    isBusy: Boolean(isBusy()),
    hasFocus: root.contains(document.activeElement),
    stage: root.dataset.stage,
    row: root.querySelector(".irl-pass[aria-selected=true]")?.dataset.stage,
    tab: root.querySelector("[role=tab][aria-selected=true]").textContent.toLowerCase(),
    view: panel.dataset.view,
    against: panel.querySelector("[aria-label='Compare with']")?.value,
    banner: panel.querySelector(".irl-banner")?.textContent,
    lines: numbered(panel.dataset.view === "diff" ? ".irl-line.irl-added" : ".irl-line"),
    modules: [...panel.querySelectorAll(".irl-pane[aria-label$=' AD']")].map((pane) => [
      pane.querySelector(".irl-pane-caption .irl-muted")?.textContent.split(" ")[0],
      numbered(`[aria-label='${pane.ariaLabel}'] .irl-line`),
    ]),
    oldLines: numbered(".irl-line.irl-removed"),
  };
}"""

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
    choice = explorer.get_by_label("Compare with")
    if random_.random() < 0.1 and choice.is_visible():
        choice.focus()
        return choice.select_option(index=random_.randrange(choice.locator("option").count()))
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
    assert screen["row"] == screen["stage"]
    assert screen["tab"] == screen["view"]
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


def test_random_use(open_notebook):
    trace = irlens.load(MODULE)
    notebook = open_notebook("1", f"import irlens\nirlens.load({MODULE!r})", "2", height=1200)
    cells, random_, done, views = notebook.cells(), random.Random(0), [], set()
    notebook.run(1)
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
