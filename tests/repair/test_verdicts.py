"""What was not checked does not count as right, and no error is forgotten."""

import json
import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from enzyme_ad.jax import enzyme_jax_ir
from jax import lax

import irlens
import support
from irlens.cli.main import main
from irlens.testing import assert_gradient
from irlens.workers import pool
from repair.gradients import assert_same
from support import line_of, slow_except

pytestmark = pytest.mark.filterwarnings("error:JAX computes")

X = jnp.array([0.1, 0.5, -0.9])


def traced(f, *args):
    return irlens.trace(f, *args, ad="reverse")


def tan(x):
    return jnp.tan(x).sum()


def test_a_gradient_that_does_not_compile_fails():
    trace = traced(tan, X)
    verified = trace.verify()
    assert (verified.verdict, verified[0].kind) == ("fails", "missing-derivative")
    assert trace.verified.verdict == "fails"


def test_assert_gradient():
    assert_gradient(lambda w, x: (jnp.sin(w * x).sum(), x), X, X, argnums=1, has_aux=True)
    assert_gradient(lambda x, n: jnp.sin(x[:n]).sum(), X, 2, static_argnums=1)
    with pytest.raises(AssertionError, match=r"No derivative for stablehlo\.tan"):
        assert_gradient(tan, X)
    with pytest.raises(AssertionError, match="could not be checked whole"):
        assert_gradient(lambda x: jnp.sin(x).sum(), jax.ShapeDtypeStruct((70_000_000,), "float32"))


def by_select(w, step):
    return (w * jnp.where(step > 1000, lax.stop_gradient(w), w)).sum()


def by_cond(w, step):
    return (w * lax.cond(step > 1000, lambda: lax.stop_gradient(w), lambda: w)).sum()


def by_a_factor(w, step):
    late = (step > 1000).astype(w.dtype)
    return (w * (late * lax.stop_gradient(w) + (1 - late) * w)).sum()


GATES = {f.__name__: f for f in (by_select, by_cond, by_a_factor)}


@pytest.mark.parametrize("name", slow_except(["by_select"], GATES))
def test_a_rule_that_no_input_reaches_is_an_error_and_is_kept(name):
    loss = GATES[name]
    trace = traced(loss, X, jnp.int32(0))
    [found] = trace.verify()
    assert (found.kind, found.source) == ("dropped-rule", line_of(loss, "stop_gradient"))
    repair = trace.repair()
    assert (repair.verdict, repair.by, len(repair.changes)) == ("holds", "enzyme", 1)
    assert_same(repair.function(X, jnp.int32(2000)), X)


def own_logsumexp(x):
    top = lax.stop_gradient(x.max())
    return top + jnp.log(jnp.exp(x - top).sum())


def scaled_norm(x):
    scale = lax.stop_gradient(jnp.abs(x).max() + 1)
    return scale * jnp.sqrt(((x / scale) ** 2).sum() + 1 / scale**2)


SOUND = {
    "own_logsumexp": own_logsumexp,
    "scaled_norm": scaled_norm,
    "softmax in a branch": lambda x: lax.cond(x[0] > 1e3, jax.nn.softmax, jnp.sin, x)[0],
    "a rule that only decides": lambda x: jnp.where(lax.stop_gradient(x) > 1e6, 0, x * x).sum(),
}


@pytest.mark.parametrize("name", slow_except(["own_logsumexp"], SOUND))
def test_a_harmless_rule_is_no_error_and_no_change(name):
    trace = traced(SOUND[name], X)
    assert trace.verify() == []
    repair = trace.repair()
    assert (repair.changes, repair.verdict, repair.by) == ([], "holds", "enzyme")


def test_a_tie_is_repaired_though_the_traced_input_has_none():
    repair = traced(lambda x: x.max(), jnp.arange(4.0)).repair()
    assert "precaution" in repr(repair)
    for got in (repair.function(jnp.ones(4)), repair.trace.final.run(jnp.ones(4))[0]):
        np.testing.assert_allclose(got, [0.25] * 4)


def late_atanh(x):
    return jnp.where(x > 50, jnp.arctanh(x / 200), x).sum()


def test_inputs_take_the_place_of_the_generated_ones():
    trace = traced(late_atanh, X)
    assert trace.verify().verdict == "holds"
    verified = trace.verify(inputs=[(X / 2,), (X + 99,)])
    assert (verified.verdict, verified[0].op) == ("fails", "chlo.atanh")
    assert "inputs[1]" in verified[0].in_full and "random" not in " ".join(verified.covered)
    with pytest.raises(irlens.InputError, match=r"In inputs\[0\]: Argument 0 \(x\) must be"):
        trace.verify(inputs=[(X[:2],)])


@pytest.mark.slow
def test_repair_remembers_an_error_that_a_later_verify_did_not_show():
    trace = traced(late_atanh, X)
    assert [trace.verify(x).verdict for x in (X + 99, X)] == ["fails", "holds"]
    assert [change.finding.op for change in trace.repair().changes] == ["chlo.atanh"]


@pytest.mark.slow
def test_a_saved_error_is_not_forgotten(tmp_path, capsys):
    trace = traced(lambda x: (x * lax.stop_gradient(x)).sum(), X)
    trace.verify()
    trace.save(path := tmp_path / "t.irlens")
    assert main(["check", "--verify", "--json", str(path)]) == 1
    assert json.loads(capsys.readouterr().out)["verdict"] == "fails"
    assert main(["repair", "--json", str(path)]) == 1
    said = json.loads(capsys.readouterr().out)
    assert (said["verified"], said["remaining"][0]["kind"]) == (False, "dropped-rule")


def test_check_exits_with_2_if_nothing_could_be_run(tmp_path, capsys):
    large = "tensor<70000000xf32>"
    (path := tmp_path / "large.mlir").write_text(
        f"func.func @main(%x: {large}) -> {large} {{ return %x : {large} }}"
    )
    assert main(["check", "--verify", "--json", str(path)]) == 2
    assert json.loads(capsys.readouterr().out)["verdict"] == "unknown"


@pytest.mark.slow
def test_workers_keep_to_the_cpu_on_a_machine_that_is_set_to_a_gpu():
    def check(name):
        command = [sys.executable, "-m", "irlens", "check", "--verify", *name]
        return subprocess.run(
            command, env=os.environ | {"JAX_PLATFORMS": "cuda"}, capture_output=True, text=True
        )

    wrong = support.EXAMPLES / "wrong-value-pad.mlir"
    assert "error[wrong-value]" in check([wrong]).stdout
    assert (
        "on the CPU (backend cpu), and not on cuda" in check([wrong, "--pipeline", "none"]).stdout
    )


def on_host(f, x):
    return jax.pure_callback(f, jax.ShapeDtypeStruct(x.shape, x.dtype), x)


CALLBACKS = {
    "in-rule": (jnp.square, lambda x: on_host(lambda v: 3 * v, x)),
    "in-primal": (lambda x: on_host(np.square, x), lambda x: 2 * x),
    "in-branch": (
        jnp.square,
        lambda x: lax.cond(x[0] > 5, lambda: on_host(lambda v: 3 * v, x), lambda: 3 * x),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLBACKS)
def test_a_callback_hides_no_rule_and_kills_no_process(name):
    primal, slope = CALLBACKS[name]
    f = jax.custom_vjp(lambda x: primal(x))
    f.defvjp(lambda x: (primal(x), x), lambda x, g: (slope(x) * g,))

    def loss(x):
        return (f(x) + x).sum()

    trace = traced(loss, X)
    assert trace.verify().verdict == "fails"
    repair = trace.repair()
    assert repair.by == "jax" and repair.verdict != "holds"
    for function in (repair.function, irlens.grad(loss)):
        line = "" if function is repair.function else r".*\(test_verdicts.py:\d+\)"
        with pytest.warns(UserWarning, match=f"calls back into Python{line}"):
            assert_same(function(X + 6), jax.grad(loss)(X + 6))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["custom_jvp", "custom_vjp"])
def test_old_and_new_values_of_a_closure_are_never_mixed(kind):
    scale = 2.0
    f = getattr(jax, kind)(lambda x: x * scale)
    if kind == "custom_jvp":
        f.defjvp(lambda p, t: (f(*p), 3 * scale * t[0]))
    else:
        f.defvjp(lambda x: (f(x), None), lambda _, g: (3 * scale * g,))
    trace = traced(lambda x: (f(x) * scale).sum(), X)
    scale = 5.0
    repair = trace.repair()
    np.testing.assert_allclose(repair.trace.final.run()[0], [3 * 2 * 2] * 3)
    np.testing.assert_allclose(repair.function(X), [3 * 5 * 5] * 3)


@pytest.mark.slow
@pytest.mark.parametrize("derivative", [jax.grad, lambda f: lambda x: jax.jvp(f, [x], [x])])
def test_a_trace_of_enzyme_jaxs_own_route_gives_a_function(derivative):
    repair = irlens.trace(derivative(enzyme_jax_ir()(tan)), X).repair()
    assert (repair.verdict, repair.by) == ("holds", "enzyme")
    assert "irlens_repaired" in str(jax.make_jaxpr(repair.function)(X))
    assert_same(jax.jit(repair.function)(X / 2), derivative(tan)(X / 2))


@pytest.mark.slow
def test_a_killed_worker_does_not_stick(monkeypatch):
    trace, real = traced(lambda x: tan(x * 1.5), X), pool._Worker.run

    def killed(worker, job, *rest):
        if job.endswith((".xla.run", ".interpreter.run")):
            worker._kill()
        return real(worker, job, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(pool._Worker, "run", killed)
        assert trace.repair().by == "jax"
    assert trace.repair().by == "enzyme"


def test_a_repair_that_runs_out_of_time_is_not_kept():
    trace = traced(tan, X)
    cut = trace.repair(seconds=0)
    assert (cut.verdict, cut.by) == ("fails", "jax") and "ran out" in cut.remaining[0].in_full
    with pytest.warns(UserWarning, match=r"No derivative for stablehlo\.tan"):
        assert_same(cut.function(X), jax.grad(tan)(X))
    assert traced(lambda x: jnp.cos(x).sum(), X).repair(seconds=0).verdict == "unknown"
    assert trace.repair().verdict == "holds"


@pytest.mark.slow
def test_a_generated_input_on_which_the_program_never_ends_is_left_out():
    def doubled(x):
        steps = lax.while_loop(lambda v: v < 10, lambda v: v * 2, lax.stop_gradient(x[0]))
        return jnp.sin(x).sum() * (steps > 0)

    verified = traced(doubled, X).verify()
    assert verified.verdict == "holds"
    assert (
        "nothing on negative inputs, on which the program itself does not end" in verified.covered
    )


@pytest.mark.slow
def test_an_error_that_a_repair_found_on_inputs_is_known_to_the_next():
    trace = traced(late_atanh, X)
    for repair in (trace.repair(inputs=[(X + 99,)]), trace.repair()):
        assert [change.finding.op for change in repair.changes] == ["chlo.atanh"]
        assert repair.trace.verify().verdict == "holds"
