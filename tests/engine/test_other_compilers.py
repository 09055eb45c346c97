"""Debian's mlir-opt as the engine, and as the writer of dumps."""

import subprocess

import numpy as np
import pytest

import irlens
import support

ARITH = """\
func.func @main(%x: f32) -> f32 {
  %a = arith.addf %x, %x : f32
  %b = arith.addf %x, %x : f32
  %c = call @g(%a, %b) : (f32, f32) -> f32
  return %c : f32
}
func.func private @g(%a: f32, %b: f32) -> f32 {
  %dead = math.sin %a : f32
  %c = arith.mulf %a, %b : f32
  return %c : f32
}
"""
PIPELINE = "func.func(cse),inline{default-pipeline=canonicalize max-iterations=4},symbol-dce"


def opt(*arguments, text=ARITH):
    return subprocess.run(
        [support.mlir_opt(), "--mlir-disable-threading", *arguments],
        input=text,
        capture_output=True,
        text=True,
    )


def errors(trace):
    return [(f.kind, f.pass_name, f.source) for f in trace.findings if f.severity == "error"]


def test_stages_diffs_lineage_and_graphs():
    trace = irlens.load(ARITH, PIPELINE, engine=support.mlir_opt())
    assert (
        trace.final.text.strip()
        == opt(f"--pass-pipeline=builtin.module({PIPELINE})").stdout.strip()
    )
    assert trace.diff(0, "cse").removed == 2
    assert [op.source for op in trace.final.ops if op.name == "arith.mulf"] == ["<text>:9"]
    assert "arith.mulf" in trace.final.graph().svg


def test_failures_are_findings():
    engine = support.mlir_opt()
    assert errors(irlens.load(ARITH.replace("%x, %x", "%x, %q"), "cse", engine=engine)) == [
        ("invalid-ir", None, "<text>:2")
    ]
    for _ in range(5):  # the tool opens the snapshot that an error names
        failed = irlens.load(ARITH, "cse,transform-interpreter", engine=engine, timeout=20)
        assert [kind for kind, *_ in errors(failed)] == ["pass-failure"]
    with pytest.raises(irlens.InputError, match="nearest name is 'symbol-dce'"):
        irlens.load(ARITH, "symbol-dec", engine=engine)


def test_the_default_pipeline_leaves_out_what_the_tool_lacks():
    trace = irlens.load(ARITH, engine=support.mlir_opt())
    assert {stage.name for stage in trace} == {"input", "inline", "canonicalize", "cse"}
    (left_out,) = [f for f in trace.findings if f.kind == "left-out"]
    assert "no pass enzyme." in left_out.detail
    assert errors(trace) == []


def test_a_dialect_that_the_tool_lacks_goes_in_generic_form_and_still_runs():
    x = np.arange(4, dtype=np.float32)
    trace = irlens.load(
        support.function("%a = stablehlo.add %x, %y"), "cse", engine=support.mlir_opt()
    )
    assert '"stablehlo.add"' in trace.final.text
    np.testing.assert_array_equal(trace.final.run(x, x), [2 * x])


def test_the_command_line():
    done = support.command(
        "show",
        "-",
        "--engine",
        support.mlir_opt(),
        "--pipeline",
        "convert-arith-to-llvm",
        stdin=ARITH,
    )
    assert "llvm.fadd" in done.stdout


@pytest.mark.parametrize("engine", ["no-such-opt", "true"])
def test_something_that_is_no_opt_tool(engine):
    with pytest.raises(irlens.InputError, match=f"The engine {engine} "):
        irlens.load(ARITH, engine=engine)


@pytest.mark.parametrize("scope", [[], ["--mlir-print-ir-module-scope"]])
def test_a_log_of_dumps_opens_without_a_compiler(scope, monkeypatch):
    done = opt(
        "--pass-pipeline=builtin.module(symbol-dce,func.func(cse),convert-arith-to-llvm)",
        "--mlir-print-ir-after-all",
        *scope,
    )
    monkeypatch.setattr("irlens.workers.pool.call", None)
    trace = irlens.load(done.stderr)
    assert [stage.name for stage in trace] == ["symbol-dce", "cse", "cse", "convert-arith-to-llvm"]
    assert [trace.diff(i, i + 1).removed for i in (0, 1)] == [1, 1]
    assert trace.final.text.strip() == done.stdout.strip()
    assert "not-checked" in {f.kind for f in trace.findings}


def test_a_log_of_a_failure():
    log = opt(
        "--cse",
        "--transform-interpreter",
        "--mlir-print-ir-after-all",
        "--mlir-print-ir-before-all",
    ).stderr
    trace = irlens.load(log)
    assert [stage.name for stage in trace] == ["input", "cse"]
    assert (trace.final, errors(trace)[0][:2]) == (None, ("pass-failure", "transform-interpreter"))


def test_a_folder_of_numbered_dumps(tmp_path):
    for number, text in [(9, ARITH), (10, opt("--cse").stdout), (11, opt("--cse").stdout)]:
        (tmp_path / f"module_{number}_step{number}.mlir").write_text(text)
    trace = irlens.load(tmp_path)
    assert [(s.name, s.changed) for s in trace] == [
        ("step9", False),
        ("step10", True),
        ("step11", False),
    ]
    assert trace[1].ops[1].source == f"{tmp_path}/module_10_step10.mlir:3"


def test_a_real_reproducer(tmp_path):
    opt(
        "--cse",
        "--canonicalize",
        "--transform-interpreter",
        f"--mlir-pass-pipeline-crash-reproducer={tmp_path}/r",
    )
    for engine in (None, support.mlir_opt()):
        assert errors(irlens.load(tmp_path / "r", engine=engine))[0][:2] == (
            "pass-failure",
            "transform-interpreter",
        )
