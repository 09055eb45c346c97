"""A formula, evaluated as Python, has to give JAX's derivative."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import irlens
from support import TAN

WORDS = {"exp": np.exp, "log": np.log, "sqrt": np.sqrt, "sin": np.sin, "cos": np.cos}
WORDS |= {"where": np.where, "tanh": np.tanh, "max": np.maximum, "atan2": np.arctan2}
OPS = {
    "dot_general": jnp.matmul,
    "tanh": jnp.tanh,
    "divide": jnp.divide,
    "power": jnp.power,
    "subtract": jnp.subtract,
    "atan2": jnp.arctan2,
    "sqrt": jnp.sqrt,
    "maximum": lambda x: jnp.maximum(x, 0.5),
}
A, B, DA, DB, DY = np.random.default_rng(0).uniform(0.2, 1, (5, 3, 3)).astype(np.float32)


def chain(p, q):
    y = jnp.tanh(p @ q) / q
    return jnp.maximum(jnp.sqrt(jnp.arctan2(y**p - q, p)), 0.5).sum()


def evaluate(rule, **given):
    names = {**WORDS, **given}
    exec(rule, names)
    return names


@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_each_formula_computes_the_derivative(mode):
    trace = irlens.trace(chain, A, B, ad=mode, argnums=(0, 1))
    rules = {op.name.removeprefix("stablehlo."): op.rule for op in trace.before_ad.ops}
    assert {name for name, rule in rules.items() if rule} == {*OPS, "reduce"}
    for name, f in OPS.items():
        values = {"a": A, "b": B} if "db" in rules[name] else {"x": A}
        tangents = dict(zip(values, (DA, DB), strict=False))
        given = {**values, **{f"d{x}": t.copy() for x, t in tangents.items()}, "dy": DY}
        got = evaluate(rules[name], **given)
        y, pull_back = jax.vjp(f, *values.values())
        np.testing.assert_allclose(got["y"], y, rtol=1e-5)
        if mode == "reverse":
            for x, added in zip(values, pull_back(DY), strict=True):
                np.testing.assert_allclose(got[f"d{x}"], tangents[x] + added, atol=1e-5)
        else:
            _, dy = jax.jvp(f, tuple(values.values()), tuple(tangents.values()))
            np.testing.assert_allclose(got["dy"], dy, atol=1e-5)

    if mode == "reverse":
        assert rules["tanh"] == "y = tanh(x)\ndx += dy * (1 - y*y)"
        adjoint = next(
            op for op in trace.final.ops if op.primal and op.primal.name.endswith("tanh")
        )
        assert adjoint.rule == rules["tanh"]
    assert all(op.rule is None for op in trace.stages[0].ops)


def test_no_rule_was_applied_if_ad_failed():
    assert {op.rule for op in irlens.load(TAN).before_ad.ops} == {None}


def test_an_inactive_operand_gets_no_line_and_an_inactive_op_no_rule():
    trace = irlens.trace(lambda p, q: (p / jnp.tan(q)).sum(), A, B, ad="reverse")
    rules = {op.name: op.rule for op in trace.before_ad.ops}
    assert rules["stablehlo.divide"] == "y = a / b\nda += dy / b"
    assert rules["stablehlo.tan"] is None
