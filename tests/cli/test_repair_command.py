import json

import numpy as np
import pytest

import irlens
from support import EXAMPLES, TAN, T, autodiff, command, function

PAD = EXAMPLES / "wrong-value-pad.mlir"


@pytest.mark.slow
def test_the_written_module_is_clean_and_its_final_stage_is_the_gradient(tmp_path):
    body = function("%t = stablehlo.tan %x", name="f", arguments="x")
    text = f"module @reactant_f {{\n{body}{function(autodiff('%g', 'f'))}}}"
    output = tmp_path / "repaired.mlir"
    done = command("repair", "-", "-o", output, stdin=text)
    assert done.returncode == 0 and done.stdout.startswith("Repaired by 1 change, and verified.")
    assert f'hlo_call(read("{tmp_path}/repaired.for-julia.mlir", String)' in done.stdout
    assert command("check", "--verify", output).returncode == 0

    final = command("show", output).stdout
    assert "enzyme.autodiff" not in final
    x = np.array([0.3, -0.5, 0.8, 0.1], np.float32)
    [gradient] = irlens.load(final, pipeline="none").final.run(x, np.ones_like(x))
    np.testing.assert_allclose(gradient, 1 / np.cos(x) ** 2, rtol=1e-5)


@pytest.mark.slow
def test_the_header_holds_the_changed_pipeline(tmp_path):
    done = command("repair", PAD, "--json", "-o", tmp_path / "repaired.mlir")
    said = json.loads(done.stdout)
    assert said["verified"] and said["changes"][0]["finding"]["kind"] == "wrong-value"
    again = irlens.load(tmp_path / "repaired.mlir")
    assert "pad_pad" in irlens.load(PAD).pipeline and again.verify() == []


def test_a_fault_that_remains_gives_status_1(tmp_path):
    output = tmp_path / "repaired.mlir"
    done = command("repair", "-", "--json", "-o", output, stdin=function("%a = stablehlo.sine %z"))
    said = json.loads(done.stdout)
    assert (done.returncode, said["verified"]) == (1, False)
    assert [finding["kind"] for finding in said["remaining"]] == ["invalid-ir"]
    assert output.read_text().startswith("// Not repaired")


def test_a_result_that_could_not_be_checked_gives_status_3():
    text = function(f"%a = stablehlo.custom_call @no_such_handler(%x) : ({T}) -> {T}")
    done = command("repair", "-", "--pipeline", "cse", "--json", stdin=text)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (3, "unknown")


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (["-o", TAN], "replace the input"),
        (["-o", "a.png"], ".png"),
        (["--max-steps", 0], "positive"),
    ],
)
def test_a_wrong_call(words, why):
    done = command("repair", TAN, "--json", *words)
    said = json.loads(done.stdout)
    assert done.returncode == 2 and why in said["error"] and not said["verified"]
