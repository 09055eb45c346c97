"""`--args`."""

from types import SimpleNamespace

import numpy as np
import pytest

import irlens
import support
from irlens.cli import view

# Its check fails on one number, which no generated input has.
RARE = """\
func.func @main(%x: tensor<i32>) -> tensor<i32> {
  %c = stablehlo.constant dense<1234> : tensor<i32>
  %is = stablehlo.compare NE, %x, %c : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %y = stablehlo.convert %is : (tensor<i1>) -> tensor<i32>
  check.expect_eq_const %y, dense<1> : tensor<i32>
  return %y : tensor<i32>
}
"""


def run(tmp_path, text, **arrays):
    (tmp_path / "m.mlir").write_text(text)
    np.savez(tmp_path / "a.npz", **arrays)
    files = "--args", tmp_path / "a.npz", "-o", tmp_path / "out.npz"
    return support.command("run", tmp_path / "m.mlir", "--pipeline", "cse", *files)


def test_numbers_count_and_not_their_spelling(tmp_path):
    names = ", ".join(f"%a{n}" for n in range(12))
    types = ", ".join(["tensor<i32>"] * 12)
    head = ", ".join(f"%a{n}: tensor<i32>" for n in range(12))
    text = f"func.func @main({head}) -> ({types}) {{\n  return {names} : {types}\n}}"
    arrays = {f"arr_{n}": np.int32(n) for n in sorted(range(12), key=str, reverse=True)}
    assert run(tmp_path, text, **arrays).returncode == 0
    assert list(np.load(tmp_path / "out.npz").values()) == list(range(12))


def test_other_names_count_in_order_and_columns_stay_columns(tmp_path):
    a, b = np.arange(6, dtype=np.float32).reshape(2, 3), np.ones((2, 3), np.float32)
    text = support.function("%a = stablehlo.subtract %x, %y").replace("<4x", "<2x3x")
    assert run(tmp_path, text, z=np.asfortranarray(a), a=b).returncode == 0
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["arr_0"], a - b)


@pytest.mark.parametrize(
    ("names", "words"),
    [(("arr_0", "arr_2"), "no arr_1"), (("arr_1", "arr_2"), "no arr_0"), (("arr_0", "y"), "and y")],
)
def test_an_order_that_cannot_be_told(tmp_path, names, words):
    text = support.function("%a = stablehlo.add %x, %y")
    done = run(tmp_path, text, **dict.fromkeys(names, np.ones(4, np.float32)))
    assert done.returncode == 2 and words in done.stderr


@pytest.mark.parametrize("command", support.slow_except(["repair"], ["repair", "versions"]))
def test_a_fault_that_only_these_arguments_show(tmp_path, command):
    (module := tmp_path / "m.mlir").write_text(RARE)
    np.save(args := tmp_path / "a.npy", np.int32(1234))
    assert support.command(command, module, "--pipeline", "cse").returncode == 0
    assert support.command(command, module, "--pipeline", "cse", "--args", args).returncode == 1


def test_the_explorer_runs_on_them(tmp_path, monkeypatch):
    served: list[irlens.Trace] = []

    def serve(trace, sockets, *_, **__):
        served.append(trace)
        sockets[0].close()

    monkeypatch.setattr(view, "_serve", serve)
    # A browser test in this process may have left an event loop running.
    monkeypatch.setattr(view, "asyncio", SimpleNamespace(run=lambda _: None))
    (module := tmp_path / "m.mlir").write_text(support.function("%a = stablehlo.subtract %x, %y"))
    x, y = np.arange(8, dtype=np.float32).reshape(2, 4)
    np.savez(args := tmp_path / "a.npz", x, y)
    assert support.command("view", module, "--args", args).returncode == 0
    np.testing.assert_array_equal(served[0].final.run()[0], x - y)
    np.savez(args, x)
    assert "takes 2 argument" in support.command("view", module, "--args", args).stderr


def test_an_overlay_runs_on_them(tmp_path):
    np.save(args := tmp_path / "a.npy", np.float32([3, 5, 7, 9]))
    text = support.function("%a = stablehlo.multiply %x, %x", arguments=("x",))
    done = support.command("show", "-", "--overlay", "ranges", "--args", args, stdin=text)
    assert done.returncode == 0 and "81" in done.stdout


def test_a_folder_of_arrays_and_the_strict_status(tmp_path):
    text = support.function("%a = stablehlo.subtract %x, %y")
    for folder, values in (("args", [5, 2]), ("right", [3]), ("wrong", [-3])):
        (tmp_path / folder).mkdir()
        for number, value in enumerate(values):
            np.save(tmp_path / folder / f"arr_{number}", np.full(4, value, np.float32))

    def status(expect):
        given = ["--args", tmp_path / "args", "--expect", tmp_path / expect]
        return support.command("check", "-", "--strict", *given, stdin=text).returncode

    assert (status("right"), status("wrong")) == (0, 1)
    np.save(tmp_path / "args" / "x", 1.0)
    assert status("right") == 2
    unknown = text.replace(
        "stablehlo.subtract %x, %y", "stablehlo.custom_call @far(%x) : (T) -> T\n//"
    ).replace("T", support.T)
    assert support.command("check", "-", "--strict", stdin=unknown).returncode == 3


def test_notes_of_one_kind_can_be_hidden(tmp_path):
    paste = tmp_path / "bare-op.mlir"
    paste.write_text(f"%0 = stablehlo.sine %x : {support.T}\n")
    assert "syntax-upgrade" in support.command("check", paste).stdout
    assert "syntax-upgrade" not in support.command("check", paste, "--hide=syntax-upgrade").stdout
    assert support.command("check", paste, "--hide=not-checked").returncode == 2
