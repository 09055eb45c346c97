import json
import os
import stat
import subprocess
import sys

import numpy as np
import pytest

import irlens
from support import EXAMPLES, command, function

SINE = function("%a = stablehlo.sine %x", arguments="x")
TAN = EXAMPLES / "missing-derivative-tan.mlir"


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.mlir").write_text(SINE)
    return tmp_path / "x.mlir"


def in_shell(words, **options):
    line = f'"$0" -m irlens {words}'
    return subprocess.run(["sh", "-c", line, sys.executable], text=True, **options)


def test_a_closed_pipe_keeps_the_exit_status():
    reader, writer = os.pipe()
    os.close(reader)
    assert in_shell(f"check {TAN}", stdout=writer, stderr=writer).returncode == 1
    os.close(writer)


def test_closed_standard_streams():
    done = in_shell("stages - <&- >&-", stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (
        2,
        "irlens: Cannot read -: standard input is closed.\n",
    )


@pytest.mark.parametrize(
    ("words", "key"),
    [
        ("check gone.mlir", "findings"),
        ("check x.mlir gone.mlir", "groups"),
        ("check x.mlir --args gone.npz", "findings"),
        ("stages gone.mlir", "stages"),
        ("bisect gone.mlir", "pattern"),
        ("ops gone.mlir", "ops"),
        ("bench gone.mlir", "error"),
        ("stages x.mlir --gone", "stages"),
    ],
)
def test_a_failure_shows_in_json(module, words, key):
    done = command(*words.split(), "--pipeline", "cse", "--json")
    printed = json.loads(done.stdout)
    assert (done.returncode, key in printed, "gone" in printed["error"]) == (2, True, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("graph x.mlir -o x.mlir", "replace the input"),
        ("graph x.mlir -o link", "replace the input"),
        ("run x.mlir -o ./x.mlir", "replace the input"),
        ("run x.mlir --args empty.npz -o empty.npz", "replace the input"),
        ("bench x.mlir -o x.mlir", "replace the input"),
        ("graph x.mlir -o g.png", "cannot write .png"),
        ("run x.mlir -o r.npy", "cannot write .npy"),
        ("graph x.mlir -o .", "is a folder"),
        ("reduce x.mlir -o . --overwrite", "is a folder"),
        ("run x.mlir --args empty.npz", "holds no arrays"),
    ],
)
def test_refused_with_nothing_changed(module, words, cause):
    os.symlink("x.mlir", "link")
    np.savez("empty.npz")
    before = {file: file.read_bytes() for file in module.parent.iterdir()}
    done = command(*words.split(), "--pipeline", "cse")
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert {file: file.read_bytes() for file in module.parent.iterdir()} == before


def test_endings_in_capitals_and_a_lone_array(module):
    x = np.arange(4, dtype=np.float32)
    np.save("x.npy", x)
    command("run", module, "--pipeline", "cse", "--args", "x.npy", "-o", "R.NPZ")
    np.testing.assert_allclose(np.load("R.NPZ")["arr_0"], np.sin(x), rtol=1e-6)
    command("graph", module, "--pipeline", "cse", "-o", "G.DOT")
    assert (module.parent / "G.DOT").read_text().startswith("digraph")
    command("bench", module, "--variant", "cse", "--seconds", "0.01", "-o", "R.CSV")
    assert (module.parent / "R.CSV").read_text().startswith('"name",')


@pytest.mark.parametrize("method", ["save", "save_html"])
def test_saving_keeps_the_mode_the_link_and_the_input(module, method):
    save = getattr(irlens.load(module, "cse"), method)
    private = module.with_name("private")
    private.touch(0o600)
    os.symlink("private", "link")
    save("link")
    assert os.path.islink("link")
    assert private.stat().st_size > 0
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    for name, cause in (("", "folder"), (".", "folder"), ("x.mlir", "replace the input")):
        with pytest.raises(irlens.InputError, match=cause):
            save(name)
    assert module.read_text() == SINE
