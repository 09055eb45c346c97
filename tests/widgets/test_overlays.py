"""An overlay is one registration, and every front end draws it."""

import pytest
from playwright.sync_api import expect

import irlens
from browser import pages
from irlens.cli.main import main
from irlens.render import overlays
from irlens.render.overlays.overlay import Mark, Overlay
from irlens.session.session import Session

MODULE = """\
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.sine %x : tensor<3xf32>
  %1 = stablehlo.negate %0 : tensor<3xf32>
  return %1 : tensor<3xf32>
}
"""
WAVE = Mark("periodic", "≈", "orange", "<b>period 2π</b>")


def waves(subject):
    ops = enumerate(subject.stage.table.ops)
    return {index: WAVE for index, op in ops if op.name == "stablehlo.sine"}


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    toy = Overlay("waves", "Periodic ops", waves)
    monkeypatch.setattr(overlays, "REGISTRY", [*overlays.REGISTRY, toy])


@pytest.fixture
def trace():
    return irlens.load(MODULE, "none")


def test_it_is_in_the_code_answer(trace):
    code = Session(trace).ask("code", "0")
    marks = code["overlays"]["waves"]
    marked = [(op, marks["pool"][at]) for op, at in enumerate(marks["at"]) if marks["pool"][at]]
    [(op, mark)] = marked
    assert mark == WAVE
    assert "stablehlo.sine" in code["lines"][code["starts"][op]]


def test_it_is_in_the_dot(trace):
    [node] = [line for line in trace[0].graph().dot.splitlines() if "fill-orange" in line]
    assert "≈ %0 sine\\n<b>period 2π</b>" in node


def test_it_is_on_the_terminal(tmp_path, capsys):
    (tmp_path / "m.mlir").write_text(MODULE)
    command = ["show", str(tmp_path / "m.mlir"), "--pipeline", "none", "--overlay"]
    assert main([*command, "waves"]) == 0
    legend, *lines = capsys.readouterr().out.splitlines()
    assert legend == "// waves: ≈ periodic"
    assert [line for line in lines if "≈" in line] == [
        "≈     %0 = stablehlo.sine %arg0 : tensor<3xf32>  // <b>period 2π</b>"
    ]
    assert main([*command, "wave"]) == 2
    assert "There is no overlay 'wave'" in capsys.readouterr().err


def test_it_is_in_the_browser(trace, browser, tmp_path):
    trace.save_html(tmp_path / "page.html")
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    line = page.locator("[data-view=code] .irl-line", has_text="stablehlo.sine")
    expect(line.locator(".irl-margin")).to_have_text("≈")
    expect(line.locator(".irl-annotation")).to_have_text(WAVE.text)
    line.locator(".irl-lineno").click()
    expect(page.locator(".irl-inspector .irl-chip")).to_have_text(f"periodic: {WAVE.text}")
    expect(page.locator(".irl-legend")).to_contain_text("≈ periodic")
    pages.option(page, "Waves", False)
    expect(line).not_to_contain_text("≈")
    page.keyboard.press("g")
    expect(page.locator(".node.fill-orange")).to_contain_text("≈ %0 sine")
    page.close()


def test_an_overlay_that_raises_is_shown_as_a_bug(trace):
    overlays.REGISTRY.append(Overlay("broken", "", lambda subject: {}["oops"]))
    job = trace.widget()._settling
    assert job.wait(60)
    assert job.state == "bug"
    assert "a bug in irlens" in job.problem
    assert "KeyError: 'oops'" in job.problem
