"""A worker that dies says nothing about a module, and a bug of ours is called one."""

import numpy as np
import pytest

import irlens
import support
from irlens.checks.compile import unraised_op
from irlens.engine import calls
from irlens.model.errors import Stopped
from irlens.record import recent, recording
from irlens.workers import pool

SINE = support.function("%a = stablehlo.sine %x", "%b = stablehlo.add %a, %y")


@pytest.fixture
def kill_at(monkeypatch):
    """Kill the real worker of the nth job of a name, just as that job is handed to it."""

    def arrange(job, nth=1):
        real, left = pool._Worker.run, [nth]

        def run(worker, name, *rest):
            if name.endswith(job):
                left[0] -= 1
                if left[0] == 0:
                    worker._kill()
            return real(worker, name, *rest)

        monkeypatch.setattr(pool._Worker, "run", run)

    return arrange


def test_a_killed_parser_leaves_no_sketch_behind(kill_at):
    trace = irlens.load(SINE, "none")
    kill_at("parser.read_table")
    with pytest.raises(irlens.EngineError, match="SIGKILL"):
        _ = trace[0].ops
    x = np.ones(4, np.float32)
    np.testing.assert_allclose(trace[0].run(x, x)[0], np.sin(x) + x, rtol=1e-6)


@pytest.mark.parametrize("job", ["parser.read_table", "xla.run", "compiler.run"])
def test_verify_says_what_a_killed_worker_left_unchecked_and_then_recovers(job, kill_at):
    recent.forget()  # a stage that is remembered needs no parser
    trace = irlens.load(SINE.replace("%a, %y", "%a, %a"), "cse,enzyme-hlo-opt")
    assert trace.findings == []
    kill_at(job)
    if job == "compiler.run":
        kill_at(job, 2)  # the first lowers a stage ahead of its check, which tries again
    assert "SIGKILL" in " ".join(f.in_full for f in trace.verify() if f.kind == "not-checked")
    assert trace.verify() == []


def test_a_killed_compiler_is_no_answer_for_bisect(kill_at):
    trace = irlens.load(support.TAN)
    assert trace.findings
    kill_at("compiler.run")
    with pytest.raises(Stopped):
        trace.bisect()
    assert trace.bisect().op == "stablehlo.tan"


def test_a_killed_compiler_does_not_make_an_error_of_what_reactant_lowers(kill_at):
    relu = support.function(f"%a = enzymexla.math.relu %x : ({support.T}) -> {support.T}")
    trace = irlens.load(f"module @reactant_relu {{\n{relu}\n}}", "enzyme")
    assert "enzymexla.math.relu" in trace.final.text and trace.findings == []
    kill_at("compiler.run")
    (found,) = unraised_op.findings(trace.state.run)
    assert found.kind == "not-checked" and "SIGKILL" in found.in_full


def test_a_bug_of_ours_is_not_called_stopped(monkeypatch):
    monkeypatch.setattr(recording.Recording, "_instrumented", lambda self: {}["oops"])
    with pytest.raises(KeyError, match="oops"):
        _ = irlens.load(SINE).findings
    with pytest.raises(irlens.EngineError, match="bug in irlens: TypeError"):
        calls.call("parser.read_table", None, seconds=60)


def test_a_stage_that_drops_a_scalar_result_is_wrong(tmp_path):
    two = "func.func @main(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {\n  return %x, %x : tensor<f32>, tensor<f32>\n}"
    one = "func.func @main(%x: tensor<f32>) -> tensor<f32> {\n  return %x : tensor<f32>\n}"
    (tmp_path / "0_input.mlir").write_text(two)
    (tmp_path / "1_prune.mlir").write_text(one)
    (found,) = irlens.load(tmp_path).verify()
    assert (found.kind, found.severity, found.pass_name) == ("wrong-value", "error", "prune")
    assert "result 1 is missing" in found.in_full
