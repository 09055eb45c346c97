"""Whole hunts, from Python and from the command line."""

import json
import re
import signal
import subprocess
import sys
import time

import pytest

import irlens
import support
from hunting import CROP_THEN_PAD, SHORT_LOOP, passes, written
from irlens.api.hunt import HuntFault
from irlens.engine.compiler import Compiler
from irlens.report import lit
from irlens.surveys.hunt import causes
from irlens.surveys.hunt.screening import Sieve
from support import command

PAD_PAD = support.patterns("pad_pad<1>", "slice_slice<16>")

EMPTY_DOT = """\
func.func @main(%x: tensor<0x2xcomplex<f64>>) -> tensor<2x2xcomplex<f64>> {
  %d = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0] : (tensor<0x2xcomplex<f64>>, tensor<0x2xcomplex<f64>>) -> tensor<2x2xcomplex<f64>>
  %s = stablehlo.sine %d : tensor<2x2xcomplex<f64>>
  return %s : tensor<2x2xcomplex<f64>>
}
"""
HALF_OUTSIDE = """\
func.func @main(%x: tensor<4xf64>, %u: tensor<2xf64>) -> tensor<4xf64> {
  %at = stablehlo.constant dense<3> : tensor<1xi32>
  %y = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%a: tensor<f64>, %b: tensor<f64>):
    stablehlo.return %b : tensor<f64>
  }) : (tensor<4xf64>, tensor<1xi32>, tensor<2xf64>) -> tensor<4xf64>
  return %y : tensor<4xf64>
}
"""


@pytest.fixture
def near(tmp_path):
    (tmp_path / "near.mlir").write_text(CROP_THEN_PAD)
    return ["--from", tmp_path / "near.mlir", "--pipeline", PAD_PAD, "-o", tmp_path / "found"]


def script(folder):
    return support.python("reproduce.py", cwd=folder).returncode


def test_a_report_for_each_cause_and_then_only_what_is_new(near, tmp_path):
    done = command("hunt", *near, "--seconds", 1e-6, "--json")
    result, folder = json.loads(done.stdout), tmp_path / "found" / "pad_pad"
    (fault,) = result["faults"]
    assert (done.returncode, result["patterns"], result["patterns_fired"]) == (1, 2, 1)
    assert result["programs"] >= fault["count"] >= 1 and result["problems"] == []
    named = [fault[key] for key in ("kind", "pass_name", "pattern", "op", "folder")]
    assert named == ["wrong-value", "patterns", "pad_pad", "stablehlo.pad", str(folder)]
    assert script(folder) == 1 and len(irlens.load(folder / "test.mlir")[0].ops) <= 7
    assert irlens.load(folder / "program.mlir").bisect().pattern == "pad_pad"

    written_at = (folder / "issue.md").stat().st_mtime_ns
    again = command("hunt", *near, "--seconds", 1e-6, "--seed", 1)
    assert again.returncode == 0 and "no new cause, and 1 known" in again.stdout
    assert (folder / "issue.md").stat().st_mtime_ns == written_at


@pytest.mark.slow
def test_an_interrupt_keeps_the_causes_and_the_next_hunt_reports_them(near, tmp_path):
    line = [sys.executable, "-m", "irlens", "hunt", *near, "--seconds", "600", "--json"]
    folder = tmp_path / "found" / "pad_pad"
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        while not (folder / "cause.json").exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        faults = json.loads(process.stdout.read())["faults"]
    assert (process.returncode, [fault["pattern"] for fault in faults]) == (130, ["pad_pad"])
    assert not (folder / "issue.md").exists()
    assert command("hunt", *near, "--seconds", 1e-6).returncode == 1 and script(folder) == 1


@pytest.mark.slow
def test_random_programs_lead_to_faults_that_verify_bisect_and_repair_bear_out():
    hunt = irlens.hunt(600, seed=0, ad="none")
    fault = next(fault for fault in hunt if fault.pattern)
    hunt.cancel()
    assert fault.finding.kind == fault.kind and fault.blame.pattern == fault.pattern
    assert not fault.trace.repair().remaining
    assert fault in hunt.faults and fault.pattern in repr(hunt)


def test_a_compiler_that_is_only_slow_is_not_taken_for_one_that_hangs(monkeypatch):
    monkeypatch.setattr(causes, "SECONDS", 1e-9)
    pipeline = passes(PAD_PAD)
    outcome = causes.examine(
        written(CROP_THEN_PAD), pipeline, Sieve(Compiler(), pipeline), (), lit.header
    )
    assert (outcome.caught.cause.kind, outcome.caught.cause.pattern) == ("wrong-value", "pad_pad")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (EMPTY_DOT, "interpreter-dot_general-crash"),
        pytest.param(HALF_OUTSIDE, "interpreter-scatter-wrong-value", marks=pytest.mark.slow),
        pytest.param(SHORT_LOOP, "xla-while-wrong-value", marks=pytest.mark.slow),
    ],
)
def test_a_fault_of_xla_or_the_interpreter_is_filed_under_its_name(text, name, tmp_path):
    pipeline = passes("cse")
    outcome = causes.examine(
        written(text, draw=16), pipeline, Sieve(Compiler(), pipeline), (), lit.header
    )
    cause, program = outcome.caught
    fault = HuntFault(cause, program, None)
    if fault.kind == "crash":
        (line,) = re.findall(r"program\.mlir:(\d+)", fault.summary)
        assert fault.op in program.split("\n")[int(line) - 1]
    assert (fault.name, fault.blame.pass_name, fault.blame.fixes) == (name, name.split("-")[0], [])
    assert fault.trace.report(tmp_path, fault.finding).reproduced


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--seconds", 0], "seconds must be a positive number"),
        (["--seconds", "nan"], "seconds must be a positive number"),
        (["--ad", "hvp"], "ad is one of none, reverse, forward and batch"),
        (["--ad", "reverse", "--pipeline", "cse"], "needs the pass enzyme"),
        (["--pipeline", "enzyme-wrap"], "names one function"),
        (["--from", "nowhere.mlir"], "nowhere.mlir"),
    ],
)
def test_a_wrong_call(options, said, tmp_path):
    done = command("hunt", "-o", tmp_path / "found", "--json", *options)
    assert done.returncode == 2 and said in json.loads(done.stdout)["error"]
    assert not (tmp_path / "found").exists()


def test_a_folder_that_cannot_be_used(tmp_path):
    (tmp_path / "cause").mkdir()
    (tmp_path / "cause" / "cause.json").write_text("{")
    assert "cause.json is not as a hunt wrote it" in command("hunt", "-o", tmp_path).stderr
    assert "Cannot make the folder" in command("hunt", "-o", tmp_path / "cause/cause.json").stderr
