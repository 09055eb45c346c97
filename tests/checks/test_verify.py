"""Known faults of Enzyme 0.0.16 are found, at the right stage."""

import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from enzyme_ad.jax import enzyme_jax_ir

import irlens
import models
import support
from irlens.execute.runnable import Runnable
from irlens.model.errors import Refused
from support import T, function

A = jnp.array
pytestmark = pytest.mark.filterwarnings("ignore:Stage")


def kinds(findings):
    return [(f.kind, f.severity) for f in findings]


def assert_first_wrong(trace, finding):
    results = [trace[i].run(*finding.inputs)[0] for i in (0, finding.stage - 1, finding.stage)]
    np.testing.assert_allclose(results[1], results[0], rtol=1e-5)
    assert not np.allclose(results[2], results[0])


def test_a_wrong_value():
    def f(x, y):
        return jnp.abs(x * y)

    trace = irlens.trace(f, A([-2.0, 3]), A([3.0, 4]))
    (found,) = trace.verify()
    assert (found.kind, found.pass_name, found.op) == ("wrong-value", "patterns", "stablehlo.abs")
    assert found.source == support.line_of(f, "jnp.abs")
    assert "is -6 but should be 6" in found.in_full
    assert_first_wrong(trace, found)


def test_generated_inputs_find_what_the_traced_ones_hide():
    (found,) = irlens.trace(lambda x, y: jnp.abs(x * y), A([2.0, 3]), A([3.0, 4])).verify()
    assert (found.inputs[0] * found.inputs[1] < 0).any()


def test_a_harmless_difference_does_not_hide_a_later_fault():
    def f(x, z):
        y = jnp.log(x)
        return jnp.where(y - y == 0, 1.0, 2.0), jnp.abs(x * z)

    start = irlens.trace(f, A([-1.0, 2]), A([1.0, 4]), pipeline="none")[0]
    found = start.apply("no_nan_self_sub_simplify(1),cse,abs_positive_simplify").verify()
    assert [(f.severity, f.stage) for f in found] == [("error", 3), ("warning", 1)]
    assert "On the given arguments, result 1 at [0] is -1 but should be 1" in found[0].in_full


def test_a_wrong_value_in_a_dump():
    trace = irlens.load(support.EXAMPLES / "wrong-value-pad.mlir")
    (found,) = trace.verify()
    assert (found.kind, found.stage, found.source) == ("wrong-value", 3, "demo.jl:4")
    assert_first_wrong(trace, found)


def test_an_optimisation_that_spoils_the_gradient_only():
    def guarded(x):
        return jnp.where(x > 0, jnp.sqrt(jnp.where(x > 0, x, 1)), 0).sum()

    assert irlens.trace(guarded, A([-1.0, 4])).verify() == []
    trace = irlens.trace(guarded, A([-1.0, 4]), ad="reverse")
    (found,) = trace.verify()
    assert (found.kind, found.pass_name) == ("wrong-gradient", "patterns")
    assert "NaN but should be 0" in found.in_full
    assert_first_wrong(trace, found)


def test_a_wrong_rule_in_a_module():
    file = support.EXAMPLES / "wrong-gradient-atanh.mlir"
    trace = irlens.load(file)
    (found,) = trace.verify()
    assert (found.kind, found.op, found.source) == ("wrong-gradient", "chlo.atanh", f"{file}:4")
    assert (found.pass_name, found.stage) == ("enzyme", trace.after_ad.index)


def squashed(x):
    return jnp.arctanh(x / 9).sum()


@pytest.mark.parametrize(
    "trace",
    [
        lambda x: irlens.trace(squashed, x, ad="forward"),
        lambda x: irlens.trace(jax.grad(enzyme_jax_ir()(squashed)), x),
        lambda x: irlens.trace(
            lambda x: jax.lax.cond(x[0] > 0, squashed, jnp.sum, x), x, ad="reverse"
        ),
        lambda x: irlens.trace(squashed, jnp.linspace(-3, 3, 500), ad="reverse"),
    ],
    ids=["forward", "enzyme-wrap", "branch", "large"],
)
def test_a_wrong_rule_wherever_it_is(trace):
    errors = [f for f in trace(A([1.0, 2])).verify() if f.severity == "error"]
    assert [(f.op, f.source) for f in errors] == [
        ("chlo.atanh", support.line_of(squashed, "arctanh"))
    ]


@pytest.mark.parametrize("model", support.slow_except([models.mlp], [models.mlp, models.cnn]))
def test_a_sound_model_has_no_finding(model):
    loss, args = model()
    assert irlens.trace(loss, *args, ad="reverse").verify() == []


def test_a_sound_loop_and_complex_numbers_are_right():
    with jax.enable_x64():
        loss, args = models.rnn()
        trace = irlens.trace(loss, *args, ad="reverse")
    assert trace.verify() == []
    findings = irlens.trace(
        lambda z: jnp.abs(z * z + 1j).sum(), A([1 + 2j, 3j]), ad="reverse"
    ).verify()
    assert [(f.severity, f.pass_name) for f in findings] == [("warning", "enzyme-wrap")]


def test_what_could_not_be_run_is_said():
    elided = function(
        "%w = stablehlo.constant dense_resource<__elided__>", "%m = stablehlo.multiply %x, %w"
    )
    never_finite = function("%s = stablehlo.subtract %x, %x", "%l = stablehlo.log %s")
    foreign = function(f"%c = stablehlo.custom_call @nowhere(%x) : ({T}) -> {T}")
    for source, why in [
        (elided, "stand-in"),
        (never_finite, "never finite"),
        (foreign, "nowhere"),
        (support.TAN, "could not compute the adjoint"),
        (function("%a = nope.op %x"), "not MLIR that the compiler reads"),
    ]:
        trace = irlens.load(source)
        verified = trace.verify()
        findings = [finding for finding in verified if finding not in trace.findings]
        if trace.findings:  # after a failure to compile, it is no news that nothing ran
            assert verified == trace.findings
        else:
            assert set(kinds(findings)) == {("not-checked", "note")}
            assert any(why in finding.in_full for finding in findings)
        assert verified.verdict == ("fails" if trace.findings else "unknown")


def test_a_check_op_that_fails():
    text = f"func.func @f() {{\n %c = stablehlo.constant dense<2.0> : {T}\n check.expect_eq_const %c, dense<3.0> : {T}\n return\n}}"
    (found,) = irlens.load(text).verify()
    assert (found.kind, found.stage, found.source) == ("wrong-value", 0, "<text>:3")
    assert irlens.load(text.replace("3.0", "2.0")).verify() == []


def test_dumps_can_be_verified():
    log = "".join(
        f"// -----// IR Dump After X ({name}) //----- //\n{function(f'%a = stablehlo.{op} %x, %y')}"
        for name, op in [("first", "add"), ("harmless", "add"), ("guilty", "subtract")]
    )
    assert [(f.kind, f.pass_name) for f in irlens.load(log).verify()] == [("wrong-value", "guilty")]


def test_the_command(tmp_path):
    file = support.EXAMPLES / "wrong-value-pad.mlir"
    np.savez(tmp_path / "in.npz", np.zeros(4, np.float32))
    done = support.command("check", file, "--args", tmp_path / "in.npz", "--json")
    assert done.returncode == 1
    assert "is 1 but should be 0" in json.loads(done.stdout)["findings"][0]["evidence"][0]


def test_a_convention_can_be_reported(tmp_path):
    trace = irlens.trace(lambda x: jax.nn.relu(x).sum(), jnp.zeros(4), ad="reverse")
    assert "gradient-convention" in {finding.kind for finding in trace.verify()}
    assert "JAX gives …" in (trace.report(tmp_path).path / "issue.md").read_text()


@pytest.mark.slow
def test_an_input_that_does_not_run_and_goes_straight_to_ad(monkeypatch):
    execute = Runnable.execute

    def refusing_the_input(self, *args, **options):
        if self.stage.index == 0 and self.stage.run.program.entry is None:
            raise Refused("Not this stage.")
        return execute(self, *args, **options)

    monkeypatch.setattr(Runnable, "execute", refusing_the_input)
    pipeline = "enzyme,canonicalize,remove-unnecessary-enzyme-ops,arith-raise"
    trace = irlens.trace(lambda x: jnp.sin(x).sum(), A([1.0]), ad="reverse", pipeline=pipeline)
    findings = trace.verify()
    assert set(kinds(findings)) == {("not-checked", "note")}
    assert "Not this stage." in findings[0].in_full
