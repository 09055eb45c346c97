"""The Julia package, in real Julia, against the stand-in for Reactant."""

import re
import subprocess
import tomllib
import urllib.request
from pathlib import Path

import psutil
import pytest

import irlens
import support
from docs import examples
from irlens.enzyme import reactant_options

HERE = Path(__file__).parent
PACKAGE = support.ROOT / "share" / "julia"
PRELUDE = f'include("{HERE / "prelude.jl"}")\n'


def test_the_command_names_a_package_with_no_dependency():
    assert support.command("julia").stdout == f"{PACKAGE}\n"
    project = tomllib.loads((PACKAGE / "Project.toml").read_text())
    assert project["version"] == irlens.__version__ and "deps" not in project


def test_it_follows_the_options_that_irlens_has():
    listed = re.search(r"FOLLOWED = \((.*?)\)", (PACKAGE / "src/options.jl").read_text(), re.DOTALL)
    assert tuple(re.findall(r"\w+", listed[1])) == reactant_options.KEYS


@pytest.mark.slow
def test_the_file_for_users_who_have_reactant(julia):
    assert re.search(r"Irlens +\| +(\d+) +\1 ", julia(PACKAGE / "test" / "runtests.jl"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["reading_calls", "repairing"])
def test_in_julia(julia, name):
    assert re.search(r"\| +(\d+) +\1 ", julia(HERE / f"{name}.jl"))


@pytest.mark.slow
def test_checking_and_the_page_of_a_notebook(julia, tmp_path, browser):
    julia(HERE / "checking.jl", frame := tmp_path / "output.html")
    page = browser.new_page(viewport={"width": 1000, "height": 700})
    page.set_content(frame.read_text())
    page.frame_locator("iframe").get_by_text("No derivative for").first.wait_for()
    page.close()


@pytest.mark.slow
def test_the_explorer_has_the_values_and_ends_with_julia(julia_command, tmp_path, browser):
    command, environment = julia_command
    script = (
        f"{PRELUDE} heights = Reactant.to_rarray(X); e = @irlens sum(heights)\n"
        "println(e.call.folder); flush(stdout); wait(e)"
    )
    with subprocess.Popen(
        [*command, "-e", script], env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            address, _, folder = (process.stdout.readline().split()[-1] for _ in range(3))
            assert urllib.request.urlopen(address).status == 200
            page = browser.new_page(viewport={"width": 1000, "height": 700})
            page.goto(address)
            page.get_by_role("tab", name="Graph").click()
            page.get_by_text("heights").first.wait_for()
            page.close()
            (server,) = children = psutil.Process(process.pid).children()
            assert "--args=args" in server.cmdline() and server.cwd() == folder
            ran = support.command("run", f"{folder}/sum.mlir", "--args", f"{folder}/args")
            assert "[[ 0.1 -0.4]\n [ 0.2  0.5]\n [ 0.3  0.7]]" in ran.stdout
        finally:
            process.kill()  # as when Reactant aborts
    psutil.wait_procs(children, timeout=30)
    assert not support.alive(children)


@pytest.mark.slow
def test_the_guide(julia, tmp_path):
    """Its Julia blocks are one session. The first is the user's own, and the second the five lines."""
    page = (support.ROOT / "docs/guides/julia.md").read_text()
    blocks = list(examples.BLOCK.finditer(page))
    run = [b for b in blocks if b["language"] == "julia" and not b["body"].startswith("# Not run")]
    assert len(run[1]["body"].splitlines()) <= 5
    (tmp_path / "model.jl").write_text(run[0]["body"])
    (tmp_path / "guide.jl").write_text(
        'include("model.jl")\n' + "".join(b["body"] for b in run[1:])
    )
    said = julia("guide.jl", JULIA_LOAD_PATH=f"{HERE / 'stand_in'}:@stdlib")

    shown = [blocks[blocks.index(b) + 1] for b in run]
    assert examples.agree("...\n".join(b["body"] for b in shown if b["language"] == "text"), said)
    report = (tmp_path / "bug" / "issue.md").read_text()
    assert "stablehlo.tan" in report and str(tmp_path) not in report
