"""What XLA makes of the final module."""

import numpy as np
import pytest

import irlens
import support
from irlens.model.errors import Stopped, XlaRefused

X = np.array([0.5, 95, -120, 1], np.float32)

EINSUM = """\
func.func @main(%x: tensor<3x4xf32>) -> tensor<3xf32> {
  %s = stablehlo.sine %x : tensor<3x4xf32>
  %y = stablehlo.unary_einsum %s, config = "ij->i" : (tensor<3x4xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
"""


def one_argument(*lines):
    return irlens.load(support.function(*lines, arguments=("x",)), "cse")


def from_xla(findings):
    return [f for f in findings if f.kind == "not-compilable" or f.pass_name == "xla"]


def test_a_refusal_that_compiling_has_no_sign_of():
    trace = irlens.load(EINSUM, "cse")
    assert trace.findings == []
    error, *notes = trace.verify()
    assert (error.kind, error.severity) == ("not-compilable", "error")
    assert (error.op, error.source) == ("stablehlo.unary_einsum", "<text>:3")
    assert len(notes) <= 1


def test_a_refusal_counts_though_the_interpreter_runs_the_module():
    padded = one_argument(
        "%zero = stablehlo.constant dense<0.0> : tensor<f32>",
        "%one = stablehlo.slice %x [0:1] : (tensor<4xf32>) -> tensor<1xf32>",
        "%k = stablehlo.convert %one : (tensor<1xf32>) -> tensor<1xi64>",
        "%all = stablehlo.constant dense<64> : tensor<1xi64>",
        "%n = stablehlo.shift_right_logical %k, %all : tensor<1xi64>",
        "%y = stablehlo.dynamic_pad %x, %zero, %n, %n, %n : (tensor<4xf32>, tensor<f32>, "
        "tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xf32>",
    )
    (error,) = padded.verify()
    assert (error.kind, error.source) == ("not-compilable", "<text>:7")


@pytest.mark.slow
def test_a_refusal_is_reported_once():
    import jax
    import jax.numpy as jnp

    def iterate(x, n):
        return jax.lax.fori_loop(0, n, lambda _, v: jnp.sin(v), x).sum()

    with jax.enable_x64(True):
        trace = irlens.trace(iterate, jnp.ones(3), 4, ad="reverse")
    (error,) = trace.verify()
    assert [error] == trace.findings and error.kind == "not-compilable"


@pytest.mark.parametrize(
    "line",
    [
        "%y = stablehlo.custom_call @mine(%x) : (tensor<4xf32>) -> tensor<4xf32>",
        '%y = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1], [1, 0]]> '
        ": tensor<2x2xi64>} : (tensor<4xf32>) -> tensor<4xf32>",
    ],
)
def test_what_this_process_lacks_is_no_refusal(line):
    assert from_xla(one_argument(line).verify()) == []


def test_a_value_that_xla_changes():
    trace = one_argument("%e = stablehlo.exponential %x", "%y = stablehlo.log %e")
    with np.errstate(all="ignore"):
        assert np.isinf(np.log(np.exp(X))[1])
    (found,) = from_xla(trace.verify(X))
    assert (found.kind, found.severity) == ("wrong-value", "warning")
    assert (found.op, found.source) == ("stablehlo.log", "<text>:3")
    assert "algsimp" in found.in_full and "is 95 but without that pass it is inf" in found.in_full


def test_constants_that_xla_cancels():
    trace = one_argument(
        "%up = stablehlo.constant dense<1.0e8>",
        "%down = stablehlo.constant dense<-1.0e8>",
        "%s = stablehlo.add %x, %up",
        "%y = stablehlo.add %s, %down",
    )
    (found,) = from_xla(trace.verify(np.array([0.5, 1, 2, 3], np.float32)))
    assert found.source == "<text>:5"


@pytest.mark.parametrize(
    "lines",
    [
        ["%e = stablehlo.exponential %x", "%y = stablehlo.log %e"],
        [
            "%e = stablehlo.exponential %x",
            "%l = stablehlo.log %e",
            "%y = stablehlo.subtract %l, %x",
        ],
        [
            "%c = stablehlo.constant dense<41.0>",
            "%q = stablehlo.divide %x, %c",
            "%y = stablehlo.floor %q",
        ],
    ],
)
def test_another_rounding_is_no_alarm(lines):
    verified = one_argument(*lines).verify(np.array([1e-9, 0.3, 41, 82], np.float32))
    assert from_xla(verified) == []
    assert any("algsimp" in what for what in verified.covered)


def test_a_comparison_that_is_stopped_is_not_listed_as_covered(monkeypatch):
    def stop(*_):
        raise Stopped("timeout", "64 s", "")

    monkeypatch.setattr("irlens.execute.closeness.half_the_digits", stop)
    verified = one_argument("%e = stablehlo.exponential %x", "%y = stablehlo.log %e").verify(X)
    assert any(f.kind == "not-checked" and "64 s" in f.in_full for f in verified)
    assert verified.covered and not any("algsimp" in what for what in verified.covered)


@pytest.mark.slow
def test_an_abort_counts_though_the_interpreter_runs_the_module(tmp_path):
    trace = irlens.load(
        "HloModule sum\n\nENTRY sum {\n  a = f32[2] parameter(0)\n  b = f32[2] parameter(1), "
        'frontend_attributes={xla.sdy.sharding="#sdy.sharding<@nowhere, [{}]>"}\n'
        "  ROOT c = f32[2] add(a, b)\n}\n",
        "cse",
    )
    verified = trace.verify(inputs=[(X[:2], X[2:])])
    (error,) = from_xla(verified)
    assert (verified.verdict, error.severity, error.source) == ("fails", "error", "<text>:5")
    assert "XLA aborts" in error.message and "@nowhere" in error.message
    assert "already in the input" in repr(trace.bisect())
    assert trace.report(tmp_path).reproduced


def test_what_only_the_interpreter_runs_does_not_hold(monkeypatch):
    def refuse(*_):
        raise XlaRefused("No registered implementation")

    monkeypatch.setattr("irlens.engine.runtimes.run", refuse)
    verified = one_argument("%y = stablehlo.sine %x").verify()
    assert verified.verdict == "unknown" and "only on the interpreter" in repr(verified)
