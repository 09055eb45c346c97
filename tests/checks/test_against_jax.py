"""Where Enzyme's derivative is not JAX's, the cause is named: a dropped rule, a kink, or a fault."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from enzyme_ad.jax import enzyme_jax_ir
from jax import lax

import irlens
import models
import support
from irlens.checks.run.jax import dropped_rules
from irlens.execute.samples import Sample

W = jnp.array([0.8, 1.3, 2.2])
slow = pytest.mark.slow


def verify(f, *args, ad="reverse"):
    return irlens.trace(f, *args, ad=ad).verify()


def summary(findings):
    return [(f.kind, f.severity, f.source) for f in findings]


def dropped(f, needle):
    return ("dropped-rule", "error", support.line_of(f, needle))


@jax.custom_vjp
def clip_gradient(limit, x):
    return x


clip_gradient.defvjp(
    lambda limit, x: (x, limit), lambda limit, g: (None, jnp.clip(g, -limit, limit))
)


@jax.custom_jvp
def rounded(x):
    return jnp.round(x)


rounded.defjvp(lambda xs, ts: (rounded(*xs), ts[0]))


def temporal_difference(w):
    policy = jax.nn.softmax(w)
    target = 1 + 0.9 * lax.stop_gradient(jnp.tanh(w[::-1]))
    return (policy * (w - target) ** 2).sum() + jax.nn.logsumexp(w)


def clipped(w):
    return (clip_gradient(1.0, w) ** 2).sum()


def quantised(w):
    return (rounded(w) * w).sum()


def held(w):
    return w * lax.stop_gradient(w)


@pytest.mark.parametrize(
    ("f", "needle"),
    [
        (temporal_difference, "stop_gradient"),
        (clipped, "clip_gradient("),
        pytest.param(quantised, "rounded(", marks=slow),
    ],
)
@pytest.mark.parametrize("route", ["ours", pytest.param("enzyme_jax_ir", marks=slow)])
def test_the_rule_that_matters_is_named(f, needle, route):
    found = verify(f, W) if route == "ours" else verify(jax.grad(enzyme_jax_ir()(f)), W, ad=None)
    assert summary(found) == [dropped(f, needle)]


@slow
@pytest.mark.parametrize(
    "around",
    [
        jax.jit(held),
        jax.checkpoint(held),
        lambda w: lax.cond(w[0] > 0, held, jnp.sin, w),
        lambda w: lax.scan(lambda c, _: (jnp.sin(held(c)), None), w, length=2)[0],
    ],
    ids=["jit", "remat", "cond", "scan"],
)
def test_a_rule_is_found_wherever_it_is(around):
    with jax.enable_x64():
        found = verify(lambda w: around(w).sum(), np.array(W, "f8"))
    assert summary(found) == [dropped(held, "stop_gradient")]


def test_a_rule_in_forward_mode():
    assert summary(verify(held, W, ad="forward")) == [dropped(held, "stop_gradient")]


def test_a_rule_that_the_arguments_hide():
    (found,) = verify(clipped, W / 100)
    assert summary([found]) == [dropped(clipped, "clip_gradient(")]
    assert "random inputs" in found.in_full


@slow
def test_two_rules_are_two_findings_and_a_redundant_pair_is_one():
    def loss(w):
        once = lax.stop_gradient(jnp.sin(w))
        twice = lax.stop_gradient(once)
        return (twice * w + held(w)).sum()

    assert summary(verify(loss, W)) == [dropped(loss, "twice ="), dropped(held, "stop_gradient")]


def test_rules_that_change_nothing_are_silent():
    def loss(w):
        shifted = jnp.exp(w - lax.stop_gradient(w.max()))
        return (shifted / shifted.sum() * jax.nn.softplus(w) + jax.nn.relu(w)).sum()

    assert verify(loss, W) == []


@slow
def test_what_is_left_of_a_saturated_softmax_is_no_dropped_rule():
    loss, args = models.transformer(1)
    assert verify(loss, *args) == []


def rectified(w):
    scale = jax.nn.softmax(w)
    hidden = jax.nn.relu(w)
    return (hidden * scale).sum()


@pytest.mark.parametrize("route", ["ours", pytest.param("enzyme_jax_ir", marks=slow)])
def test_a_kink_is_a_convention_with_its_op_and_line(route):
    w = jnp.array([0.0, 2.0, 2.0])
    deployed = jax.grad(enzyme_jax_ir()(rectified))
    (found,) = verify(rectified, w) if route == "ours" else verify(deployed, w, ad=None)
    assert (found.kind, found.severity) == ("gradient-convention", "warning")
    assert (found.op, found.source) == ("stablehlo.maximum", support.line_of(rectified, "relu"))


@slow
def test_a_smooth_function_made_of_kinks():
    def loss(w):
        return (jnp.maximum(w, 0) + jnp.minimum(w, 0)).sum()

    assert set(summary(verify(loss, jnp.array([0.0, 1.0])))) == {
        ("gradient-convention", "warning", support.line_of(loss, "maximum"))
    }


def test_a_difference_with_no_kink_and_no_rule_is_an_error():
    def loss(w):  # JAX takes `solve` for the inverse of `matvec`, and Enzyme sees what it does
        return lax.custom_linear_solve(lambda v: w * v, w * w, lambda _, b: b, symmetric=True).sum()

    assert [(f.kind, f.severity) for f in verify(loss, W)] == [("wrong-gradient", "error")]


def test_a_variable_that_changes_after_tracing_is_no_fault():
    scale = [2.0]
    trace = irlens.trace(lambda w: (scale[0] * w * w).sum(), W, ad="reverse")
    scale[0] = 3.0
    assert trace.verify() == []


def test_a_gradient_that_only_our_pipeline_compiles():
    def power(x):
        return jnp.sum(jnp.abs(jnp.fft.rfft(x)) ** 2)

    x = jnp.linspace(0.2, 1.4, 6)
    assert [(f.severity, f.pass_name) for f in verify(power, x)] == [("warning", "enzyme-wrap")]
    assert irlens.trace(jax.grad(enzyme_jax_ir()(power)), x).final is None


def test_larger_inputs_are_larger_in_bfloat16_too():
    sample = Sample("random inputs", [np.ones(2, jnp.bfloat16), np.ones(2, np.int32)])
    reals, integers = dropped_rules._enlarged(sample).arrays
    assert (reals.dtype, reals.tolist(), integers.tolist()) == (jnp.bfloat16, [8, 8], [1, 1])
