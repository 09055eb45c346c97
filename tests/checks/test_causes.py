"""A failed run is blamed on its cause, once."""

import re

import numpy as np
import pytest

import irlens
import support
from irlens.engine.jobs import compiler

T = support.T
BARE = "enzyme,canonicalize,remove-unnecessary-enzyme-ops,arith-raise"
FORWARD = (
    '%h = "enzyme.fwddiff"(%x, %y) <{fn = @slope, activity = [#enzyme.activity<enzyme_dup>], '
    f"ret_activity = [#enzyme.activity<enzyme_dupnoneed>]}}> : ({T}, {T}) -> {T}"
)
OUTER = {"forward": FORWARD, "reverse": support.autodiff("%h", "slope")}


def nested(op, outer):
    """The inner request is on line 7."""
    return (
        support.function(f"%t = stablehlo.{op} %x", name="f", arguments=("x",))
        + support.function(
            "%one = stablehlo.constant dense<1.0>",
            support.autodiff("%d", "f", seed="%one"),
            name="slope",
            arguments=("x",),
        )
        + support.function(OUTER[outer])
    )


@pytest.mark.parametrize("outer", OUTER)
def test_nested_ad_names_its_cause_and_a_remedy_that_works(outer):
    text = nested("tanh", outer)
    (found,) = irlens.load(text, BARE).findings
    assert (found.op, found.source) == ("enzyme.autodiff", "<text>:7")
    assert "nested AD" in found.in_full and "Tested: then the pipeline compiles" in found.in_full

    remedy = re.search("`(.*)`", found.remedies[-1])[1]
    cured = irlens.load(text, BARE.replace("enzyme", remedy, 1))
    x = np.array([0.1, -0.4, 0.7, 1.2], np.float32)
    (got,) = cured.final.run(x, np.ones_like(x))
    np.testing.assert_allclose(got, -2 * np.tanh(x) / np.cosh(x) ** 2, rtol=1e-4)


@pytest.mark.parametrize("outer", OUTER)
def test_an_inner_op_without_a_rule_is_the_only_cause(outer):
    (found,) = irlens.load(nested("tan", outer), "all").findings
    assert (found.op, found.source) == ("stablehlo.tan", "<text>:2")


def test_a_remedy_that_is_not_enough_is_not_promised():
    rule, nesting = irlens.load(nested("tan", "reverse"), BARE).findings
    assert rule.op == "stablehlo.tan"
    assert "still fails" in nesting.in_full and "compiles" not in nesting.in_full


@pytest.mark.slow
def test_a_boolean_that_a_loop_carries_is_one_cause():
    import jax
    import jax.numpy as jnp

    def settle(x):
        def step(going, count, v):
            v = jnp.where(going, jnp.sin(v), v)
            count = jnp.where(going, count + 1, count)
            return going & (v.sum() > 0.1), count, v

        def maybe(i, state):
            return jax.lax.cond(i % 3 == 0, step, lambda *same: same, *state)

        _, count, v = jax.lax.fori_loop(0, 20, maybe, (x[0] > 0, 0, x))
        return v.sum() * count

    with jax.enable_x64(True):
        (found,) = irlens.trace(settle, jnp.ones(3), ad="reverse").findings
    assert found.kind == "missing-derivative" and "integer or boolean" in found.in_full
    assert found.source == support.line_of(settle, "jnp.sin")


@pytest.mark.parametrize("pipeline", ["raise", "lower-kernel{backend=cpu},cse"])
def test_a_cluster_is_refused_by_lower_kernel(pipeline):
    text = (support.EXAMPLES / "kernel-scale.mlir").read_text()
    one, threads = re.search(r"blocks in ?\((%\w+).*threads in ?\((%\w+)", text).groups()
    text = re.sub(
        r"(clusters in ?\(.*?\) )?blocks in",
        f"clusters in ({threads}, {one}, {one}) blocks in",
        text,
    )
    (found,) = (f for f in irlens.load(text, pipeline).findings if f.severity == "error")
    assert (found.kind, found.pass_name) == ("pass-failure", "lower-kernel")
    assert "do not support cluster" in found.in_full


def test_an_unforeseen_exception_is_a_crash_and_no_fault_of_the_pipeline():
    outcome = compiler.failure(ValueError("vector::reserve"))
    assert (outcome.status, outcome.cause) == ("crashed", "uncaught ValueError")
    assert "vector::reserve" in outcome.log
