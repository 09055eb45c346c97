"""irlens installed outside the checkout, as a user would."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import irlens
import support
from browser import lab

UV = os.environ.get("UV") or shutil.which("uv") or support.ROOT / ".tools" / "uv" / "bin" / "uv"
pytestmark = pytest.mark.slow

PINNED = ("--constraint", support.ROOT / "constraints.txt")

MAIN_JOB = """
import irlens, jax, jax.numpy as jnp, numpy as np, warnings
warnings.simplefilter("error", UserWarning)
closed_over = np.linspace(0, 1, 4000, dtype="f").reshape(4, 1000)
loss = lambda w, x: (jnp.tanh(x @ w) @ closed_over).mean()
w, x = jnp.linspace(-1, 1, 12).reshape(3, 4), jnp.ones((2, 3))
trace = irlens.trace(loss, w, x, ad="reverse")
np.testing.assert_allclose(trace.final.run()[0], jax.grad(loss)(w, x), atol=1e-5)
assert trace.findings == trace.verify() == [] and "<svg" in trace.final.graph().svg
stopped = irlens.trace(lambda x: (x * jax.lax.stop_gradient(x)).sum(), x, ad="reverse")
assert "stop_gradient" in stopped.verify()[0].message
wrong = irlens.trace(lambda x, y: jnp.abs(x * y), -x, x)
print(wrong.bisect().pattern, wrong.report("report").reproduced)
"""


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def as_for_a_user(monkeypatch):
    """Without the checkout, and with bytecode written at the first import."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that what is tested need not have been committed."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("explorer", "widgets", "notebooks", "share"):
        shutil.copytree(support.ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(support.ROOT / name, folder)
    settings = (
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
    )
    for arguments in (("init",), ("add", "."), (*settings, "commit", "-m", "All")):
        run("git", *arguments, cwd=folder)
    return folder


def installed(folder, python, *requirements):
    run(UV, "venv", "--no-project", "--python", python, folder / "venv")
    run(UV, "pip", "install", "--python", folder / "venv", *requirements)
    return folder / "venv" / "bin" / "python"


def runs_the_main_job(python, folder):
    assert run(python, "-c", MAIN_JOB, cwd=folder).split() == ["abs_positive_simplify", "True"]


def opens_the_tour(folder, python, browser):
    with lab.server(folder, python) as server:
        notebook = lab.Notebook(browser, server, "01-tour.ipynb")
        notebook.run(1)
        expect(notebook.explorer(1).locator(".irl-added").first).to_be_visible()
        assert notebook.errors == []
        notebook.page.close()
    assert (folder / "guides" / "examples" / support.TAN.name).exists()


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_guides_open_and_the_main_job_runs(origin, repository, tmp_path, browser):
    requirement = f"git+{repository.as_uri()}"
    if origin == "wheel":
        run(UV, "build", "--wheel", "--out-dir", tmp_path, repository)
        (requirement,) = tmp_path.glob("*.whl")
    python = installed(tmp_path, sys.executable, requirement, *PINNED)
    assert str(tmp_path) in run(python, "-c", "import irlens; print(irlens.__file__)", cwd=tmp_path)
    runs_the_main_job(python, tmp_path)
    opens_the_tour(tmp_path, python, browser)
    shutil.rmtree(tmp_path / "venv")


def test_python_313_with_its_newest_jax(repository, tmp_path, monkeypatch):
    by_pyenv = sorted(
        Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")).glob("versions/3.13*/bin/python")
    )
    python = installed(tmp_path, by_pyenv[-1] if by_pyenv else "3.13", repository)
    monkeypatch.setenv("IRLENS_ENGINE_DIR", str(tmp_path / "engine"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    command = (python, "-m", "irlens")

    irlens.load(support.TAN).save(tmp_path / "saved")
    assert "irlens engine install" in run(*command, "engine")
    assert "stablehlo.tan" in run(*command, "show", support.TAN)
    assert "stablehlo.tan" in run(*command, "show", tmp_path / "saved", "--stage", "before-ad")
    assert "<svg" in run(*command, "graph", support.EXAMPLES / "wrong-value-pad.mlir")
    said = run(python, "-c", "import irlens, jax; print(irlens.trace(jax.numpy.sin, 1.0))")
    assert "not-checked" in said
    assert "irlens engine install" in said
    for needs_enzyme in (
        ("check", support.TAN),
        ("ops",),
        ("show", support.TAN, "--pipeline", "cse"),
    ):
        done = subprocess.run([*command, *needs_enzyme], capture_output=True, text=True)
        assert (done.returncode, "irlens engine install" in done.stderr) == (2, True)

    assert "enzyme-ad" in run(*command, "engine", "install")
    checked = subprocess.run(
        [*command, "check", "--json", support.TAN], capture_output=True, text=True
    )
    assert json.loads(checked.stdout)["findings"][0]["kind"] == "missing-derivative"
    runs_the_main_job(python, tmp_path)
    shutil.rmtree(tmp_path / "venv")
    shutil.rmtree(tmp_path / "engine")
