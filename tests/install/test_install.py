"""irlens installed outside the checkout, as a user would."""

import contextlib
import json
import os
import pty
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

import irlens
import support
from browser import lab

UV = os.environ.get("UV") or shutil.which("uv") or support.ROOT / ".tools" / "uv" / "bin" / "uv"
pytestmark = pytest.mark.slow

PINNED = ("--constraint", support.ROOT / "constraints.txt")

OLDEST = sys.executable if sys.version_info[:2] == (3, 11) else "3.11"
FETCHED = support.ROOT / ".tools" / "python-3.14" / "bin" / "python"
NEWEST = FETCHED if FETCHED.exists() else "3.14"

FINDINGS = f"""
import irlens, jax, jax.numpy as jnp, numpy as np, sys, warnings
warnings.simplefilter("error", UserWarning)
assert irlens.__file__.startswith(sys.prefix)
pasted = irlens.load({(support.EXAMPLES / "reactant-error.txt").read_text()!r})
traced = irlens.trace(lambda x: jnp.tan(x).sum(), np.ones(3, "f"), ad="reverse")
assert "The installed Enzyme still fails" in pasted.findings[0].in_full
for trace in pasted, traced:
    assert "No derivative for stablehlo.tan" in trace.findings[0].in_full
"""

MAIN_JOB = """
closed_over = np.linspace(0, 1, 4000, dtype="f").reshape(4, 1000)
loss = lambda w, x: (jnp.tanh(x @ w) @ closed_over).mean()
w, x = jnp.linspace(-1, 1, 12).reshape(3, 4), jnp.ones((2, 3))
trace = irlens.trace(loss, w, x, ad="reverse")
np.testing.assert_allclose(trace.final.run()[0], jax.grad(loss)(w, x), atol=1e-5)
assert trace.findings == trace.verify() == [] and "<svg" in trace.final.graph().svg
stopped = irlens.trace(lambda x: (x * jax.lax.stop_gradient(x)).sum(), x, ad="reverse")
assert "stop_gradient" in stopped.verify()[0].in_full
doubled = jax.custom_vjp(lambda x: x)
doubled.defvjp(lambda x: (x, None), lambda _, g: (2 * g,))
looped = lambda w: jax.lax.scan(lambda c, v: (jnp.tan(doubled(c) * v), None), w, x[0] / 3)[0].max()
np.testing.assert_allclose(jax.jit(irlens.grad(looped))(w), jax.grad(looped)(w), atol=1e-5)
wrong = irlens.trace(lambda x, y: jnp.abs(x * y), -x, x)
print(wrong.bisect().pattern, wrong.report("report").reproduced)
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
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
        built = shutil.ignore_patterns("node_modules", "static")
        shutil.copytree(support.ROOT / name, folder / name, ignore=built)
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


@pytest.fixture(scope="module")
def origins(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(UV, "build", "--wheel", "--out-dir", folder, repository)
    (wheel,) = folder.glob("*.whl")
    return {"wheel": wheel, "git": f"git+{repository.as_uri()}"}


class Environment:
    """One for each Python, since most of the time goes into compiling the dependencies."""

    def __init__(self, folder, python):
        self.folder, self.python = folder, folder / "venv" / "bin" / "python"
        self.command = (self.python, "-m", "irlens")
        run(UV, "venv", "--no-project", "--python", python, folder / "venv")

    def install(self, *requirements):
        """In place of any irlens that is there. Gives the package's files."""
        run(
            UV,
            "pip",
            "install",
            "--python",
            self.python,
            "--reinstall-package=irlens",
            *requirements,
        )
        (site,) = self.folder.glob("venv/lib/*/site-packages")
        files = (path for name in ("irlens", "irlens_widgets") for path in (site / name).rglob("*"))
        return {p: p.read_bytes() for p in files if p.is_file() and p.suffix != ".pyc"}

    def reaches_the_findings(self):
        run(self.python, "-c", FINDINGS, cwd=self.folder)

    def runs_the_main_job(self):
        said = run(self.python, "-c", FINDINGS + MAIN_JOB, cwd=self.folder)
        assert said.split() == ["abs_positive_simplify", "True"]

    def loads_the_julia_package(self):
        """With the guide's lines, and an environment that has no Reactant."""
        variables = {
            "PATH": f"{self.python.parent}{os.pathsep}{os.environ['PATH']}",
            "JULIA_DEPOT_PATH": f"{self.folder / 'depot'}{os.pathsep}",
        }
        script = "push!(LOAD_PATH, readchomp(`irlens julia`)); using Irlens; print(pathof(Irlens))"
        loaded = run(support.julia(), "--startup-file=no", "-e", script, env=os.environ | variables)
        assert loaded.startswith(str(self.folder / "venv"))

    def on_a_terminal(self, typed, *arguments):
        """Its exit status, and what the terminal showed."""
        ours, theirs = pty.openpty()
        with subprocess.Popen(
            [self.python, "-c", ON_A_TERMINAL, str(theirs), *arguments],
            pass_fds=[theirs],
            cwd=self.folder,
        ) as process:
            os.close(theirs)
            os.write(ours, typed.encode())
            shown = b""
            with contextlib.suppress(OSError):  # as Linux reports the end
                while chunk := os.read(ours, 4096):
                    shown += chunk
        os.close(ours)
        return process.returncode, shown.decode()


ON_A_TERMINAL = """
import os, sys
os.login_tty(int(sys.argv[1]))
os.execv(sys.executable, [sys.executable, *sys.argv[2:]])
"""


def test_the_oldest_python(origins, tmp_path, browser):
    home = Environment(tmp_path, OLDEST)
    from_git = home.install(origins["git"], *PINNED)
    home.reaches_the_findings()
    assert home.install(origins["wheel"], *PINNED) == from_git  # so what follows holds for both
    home.runs_the_main_job()
    with lab.server(tmp_path, home.python) as server:
        notebook = lab.Notebook(browser, server, "01-tour.ipynb")
        notebook.run(1)
        explorer = notebook.explorer(1)
        expect(explorer.locator("[data-view=ad]")).to_contain_text("jnp.where(v > 0, v, 0.0)")
        explorer.get_by_role("tab", name="Diff").click()
        expect(explorer.locator(".irl-added:visible").first).to_be_visible()
        assert notebook.errors == []
        notebook.page.close()
    assert (tmp_path / "guides" / "examples" / support.TAN.name).exists()
    home.loads_the_julia_package()
    shutil.rmtree(tmp_path / "venv")


def test_the_newest_python_with_its_newest_jax(origins, tmp_path, monkeypatch):
    home = Environment(tmp_path, NEWEST)
    home.install(origins["wheel"])
    irlens.load(support.TAN).save(tmp_path / "saved")
    monkeypatch.setenv("IRLENS_ENGINE_DIR", str(tmp_path / "engine"))
    monkeypatch.delenv("CI", raising=False)
    works_without_enzyme(home, tmp_path / "saved")

    check = ("-m", "irlens", "check", support.TAN)
    status, shown = home.on_a_terminal("\n", *check)
    assert (status, "[y/N]" in shown, "irlens engine install" in shown) == (2, True, True)
    with monkeypatch.context() as offline:
        offline.setenv("PIP_NO_INDEX", "1")
        offline.setenv("PIP_FIND_LINKS", str(tmp_path))
        failed = subprocess.run(
            [*home.command, "engine", "install"], capture_output=True, text=True
        )
    assert (failed.returncode, "Installing enzyme-ad>=0.0.16 failed" in failed.stderr) == (2, True)
    status, shown = home.on_a_terminal("y\n", *check)
    assert (status, "No derivative for stablehlo.tan" in shown) == (1, True)
    assert f"in {tmp_path / 'engine'}" in run(
        *home.command, "engine", "install", *os.listdir(tmp_path / "engine" / "cpython-314")
    )
    checked = subprocess.run([*home.command, "check", "--json", support.TAN], capture_output=True)
    assert json.loads(checked.stdout)["findings"][0]["kind"] == "missing-derivative"
    home.reaches_the_findings()

    home.install(origins["git"])
    home.runs_the_main_job()
    shutil.rmtree(tmp_path / "venv")
    shutil.rmtree(tmp_path / "engine")


def works_without_enzyme(home, saved):
    assert "irlens engine install" in run(*home.command, "engine")
    assert "stablehlo.tan" in run(*home.command, "show", support.TAN)
    assert "stablehlo.tan" in run(*home.command, "show", saved, "--stage", "before-ad")
    assert "<svg" in run(*home.command, "graph", support.EXAMPLES / "wrong-value-pad.mlir")
    script = "import irlens, jax; print(irlens.trace(jax.numpy.sin, 1.0))"
    status, shown = home.on_a_terminal("", "-c", script)
    assert (status, "not-checked" in shown, "irlens engine install" in shown) == (0, True, True)
    assert "[y/N]" not in shown
    for needs_enzyme in (
        ("check", support.TAN),
        ("ops",),
        ("show", support.TAN, "--pipeline", "cse"),
    ):
        done = subprocess.run([*home.command, *needs_enzyme], capture_output=True, text=True)
        assert (done.returncode, "irlens engine install" in done.stderr) == (2, True)
        assert "[y/N]" not in done.stderr
