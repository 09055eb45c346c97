"""How long an edit takes to reach the screen of a real JupyterLab, beside the bare passes.

make benchmark NAME=workbench_in_browser

The goal is at most 1.5 times the bare time of the remaining passes, plus 0.3 s.
"""

import statistics
import tempfile
from pathlib import Path

import in_browser
import speed

import irlens
from browser import lab

ROUNDS = 7

# From Ctrl+Enter until the frame that shows the new run, with its findings and its text.
RUN = """async () => {
  const root = document.querySelector(".irlens"), run = root.querySelector(".irl-go");
  const keys = { key: "Enter", ctrlKey: true, bubbles: true }, start = performance.now();
  root.querySelector(".cm-content").dispatchEvent(new KeyboardEvent("keydown", keys));
  do await new Promise(requestAnimationFrame);
  while (
    !run.disabled ||
    root.ariaBusy === "true" ||
    root.querySelector("[data-view=edit] [aria-busy=true], .irl-verdict .irl-spinner")
  );
  return (performance.now() - start) / 1000;
}"""


def main(folder: Path) -> None:
    file = speed.transformer(folder, 4)
    trace = irlens.load(file)
    stage, edited = trace.before_ad, folder / "before-ad.mlir"
    edited.write_text(stage.text)
    rest = ",".join(trace.steps[stage.index :])
    with lab.server(folder) as server, lab.chromium() as browser:
        notebook = in_browser.opened(browser, server, file, "all")
        notebook.run(1)
        explorer, page = notebook.explorer(1), notebook.page
        explorer.get_by_role("tab", name="Code").click()
        explorer.get_by_role("button", name="Before AD", exact=True).click()
        explorer.get_by_role("button", name="Edit", exact=True).click()
        explorer.locator(".cm-line").first.click()
        rounds = []
        for number in range(ROUNDS):
            page.keyboard.press("Control+Home")
            page.keyboard.insert_text(f"// {number}\n")  # any new text is run in full
            bare = speed.bare(edited, rest)
            rounds.append((page.evaluate(RUN), bare))
    ours, bare = map(statistics.median, zip(*rounds, strict=True))
    ratio = statistics.median(ours / (1.5 * bare + 0.3) for ours, bare in rounds)
    print(
        f"{len(stage.ops)} ops before AD: an edit takes {ours:.2f} s, the bare passes {bare:.2f} s"
    )
    print(f"edit / (1.5 bare + 0.3 s): {ratio:.2f}, the median of {ROUNDS}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as made:
        main(Path(made))
