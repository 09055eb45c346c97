"""Each kind of finding that compiling gives, from the real compiler."""

import subprocess
import sys

import jax
import jax.numpy as jnp
import pytest
from numpy.testing import assert_allclose

import irlens
import models
import support
from support import T, autodiff, function

X = jnp.array([-1.0, 2.0, 3.0])


def facts(finding):
    return finding.kind, finding.op, finding.pass_name, finding.source


def test_missing_derivative_in_a_file():
    trace = irlens.load(support.TAN)
    (found,) = trace.findings
    assert facts(found) == ("missing-derivative", "stablehlo.tan", "enzyme", f"{support.TAN}:4")
    assert "could not compute the adjoint" in found.detail
    assert "stablehlo.tan" in trace[found.stage].text.splitlines()[found.line - 1]
    assert trace.before_ad is trace[found.stage] is trace[-1]
    assert trace.final is trace.after_ad is None


def test_squared_relu_is_fine():
    def loss(x):
        return jnp.sum(jax.nn.relu(x) ** 2)

    trace = irlens.trace(loss, X, ad="reverse")
    assert trace.findings == []
    assert_allclose(trace.final.run(X), [jax.grad(loss)(X)])


@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_all_missing_derivatives_come_at_once(mode):
    def loss(x):
        slope = jnp.tan(x)
        factor = jnp.linalg.cholesky(x)
        return (slope + factor).sum()

    tan, lapack = irlens.trace(loss, jnp.eye(3), ad=mode).findings
    assert facts(tan) == (
        "missing-derivative",
        "stablehlo.tan",
        "enzyme",
        support.line_of(loss, "jnp.tan"),
    )
    assert facts(lapack)[1:] == (
        "stablehlo.custom_call",
        "enzyme",
        support.line_of(loss, "cholesky"),
    )
    assert "lapack_spotrf" in lapack.in_full


def test_also_those_of_a_second_ad_op_and_of_a_callee():
    text = (
        function("%t = stablehlo.tan %x", name="f", arguments="x")
        + function("%r = stablehlo.reduce_precision %x, format = e5m10", name="h", arguments="x")
        + function(f"%c = call @h(%x) : ({T}) -> {T}", name="g", arguments="x")
        + function(autodiff("%a", "f"), autodiff("%b", "g", "%a"))
    )
    found = irlens.load(text, "enzyme").findings
    assert [(f.op, f.source) for f in found] == [
        ("stablehlo.tan", "<text>:2"),
        ("stablehlo.reduce_precision", "<text>:6"),
    ]


def test_an_inactive_op_needs_no_derivative():
    assert irlens.trace(lambda x, y: jnp.sum(x * jnp.tan(y)), X, X, ad="reverse").findings == []


def test_a_rule_that_does_not_cover_the_case():
    (found,) = irlens.trace(lambda x: jnp.cumprod(x).sum(), X, ad="reverse").findings
    assert facts(found)[:3] == ("missing-derivative", "stablehlo.reduce_window", "enzyme")


def test_the_scan_abort_is_a_crash_at_the_scan_and_x64_avoids_it():
    loss, args = models.rnn()
    trace = irlens.trace(loss, *args, ad="reverse")
    (found,) = trace.findings
    assert facts(found) == ("crash", "stablehlo.while", "enzyme", support.line_of(loss, "lax.scan"))
    assert "start indices must have same element type" in found.in_full
    assert "stablehlo.while" in trace.before_ad.text
    with jax.enable_x64():
        trace = irlens.trace(loss, *args, ad="reverse")
    assert trace.findings == []
    assert_allclose(trace.final.run(*args), [jax.grad(loss)(*args)], atol=1e-5)


def test_an_unraised_op_from_the_input_is_an_error_only_if_the_pipeline_should_raise():
    file = support.EXAMPLES / "unraised-constant.mlir"
    (found,) = irlens.load(file).findings
    assert (*facts(found), found.severity) == (
        "unraised-op",
        "arith.constant",
        None,
        f"{file}:4",
        "error",
    )
    assert [f.severity for f in irlens.load(file, "cse").findings] == ["note"]
    assert irlens.load(file, "arith-raise{stablehlo=true}").findings == []


def test_an_unraised_op_names_the_pass_that_made_it():
    def loss(x):
        return jnp.sum(x * x)

    pipeline = "enzyme,canonicalize,remove-unnecessary-enzyme-ops"
    found = irlens.trace(loss, X, ad="reverse", pipeline=pipeline).findings
    assert ("unraised-op", "arith.addf", "enzyme", support.line_of(loss, "x * x")) in map(
        facts, found
    )


@pytest.mark.parametrize(
    "line", ["%s = stablehlo.sine %x", "%s = math.sin %x", "%s = arith.addf %x, %y"]
)
def test_unraised_agrees_with_the_serialiser_of_stablehlo(line):
    script = (
        "import sys; from jaxlib.mlir.dialects import stablehlo as s;"
        "s.serialize_portable_artifact_str(sys.stdin.read(), s.get_current_version())"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input=function(line).encode(), capture_output=True
    )
    kinds = [finding.kind for finding in irlens.load(function(line), "none").findings]
    assert kinds == (["unraised-op"] if done.returncode else [])


def test_an_op_with_an_unknown_location_is_found_at_its_line_in_the_file():
    text = function("%s = stablehlo.sine %x", f"%m = math.sinh %s : {T} loc(unknown)")
    assert irlens.load(text, "cse").findings[0].source == "<text>:3"


def test_invalid_input_is_shown_with_its_line():
    trace = irlens.load("\n\n" + function("%a = stablehlo.add %x, %b", "%b = stablehlo.sine %x"))
    (found,) = trace.findings
    assert facts(found) == ("invalid-ir", "stablehlo.add", None, "<text>:4")
    assert "stablehlo.add" in trace[0].text.splitlines()[found.line - 1]
    assert trace.final is None
    assert "op2 -> op2" not in trace[0].graph().dot
    assert "op3 -> op2" in trace[0].graph().dot


def test_invalid_ir_after_a_pass():
    (found,) = irlens.trace(lambda x: jnp.sum(jnp.sort(x) * x), X, ad="reverse").findings
    assert (found.kind, found.pass_name) == ("invalid-ir", "enzyme")


def test_a_pass_that_fails_without_a_diagnostic():
    trace = irlens.load(function("%s = stablehlo.sine %x"), "cse,enzyme-wrap{infn=absent}")
    (found,) = trace.findings
    assert (found.kind, found.pass_name, found.stage) == ("pass-failure", "enzyme-wrap", 1)
    assert "Could not find function 'absent'" in found.in_full


def test_timeout_keeps_the_stages_before_it():
    trace = irlens.load(support.CYCLE, support.CYCLE_PIPELINE, timeout=2)
    (found,) = trace.findings
    assert (found.kind, found.pass_name, found.stage) == ("timeout", "patterns", 1)
    assert [stage.name for stage in trace] == ["input", "cse"]


def test_the_memory_limit_stops_a_runaway_pass(monkeypatch):
    monkeypatch.setenv("IRLENS_MEMORY_MB", "20")
    (found,) = irlens.load(support.CYCLE, support.CYCLE_PIPELINE, timeout=30).findings
    assert found.kind == "timeout"
    assert "memory limit of 20 MB" in found.in_full


def test_a_quick_failure_is_never_taken_for_a_hang():
    # The compiler can be gone before its last snapshot has been read.
    text = function("%s = stablehlo.sine %x")
    traces = [irlens.load(text, "cse,enzyme-wrap{infn=absent}", timeout=20) for _ in range(20)]
    assert {(len(trace), trace.findings[0].kind) for trace in traces} == {(2, "pass-failure")}


def test_an_elided_constant_causes_no_crash_of_its_own():
    big = "tensor<90000x90000xf32>"
    trace = irlens.load(
        f"func.func @main() -> {big} {{\n  %c = stablehlo.constant dense_resource<__elided__> : {big}\n"
        f"  %y = stablehlo.sine %c : {big}\n  return %y : {big}\n}}"
    )
    assert [(f.kind, f.severity) for f in trace.findings] == [("left-out", "note")]
    assert "GB" in trace.verify()[0].in_full
