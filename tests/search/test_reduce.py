import threading

import jax
import jax.numpy as jnp
import pytest

import faults
import irlens
import support
from irlens.enzyme.diagnostics import gist
from irlens.workers import limits
from support import autodiff, function

MOST_OPS = {"tan": 1, "atanh": 1, "pad": 2, "abs": 2, "guard": 3, "cycle": 2, "tangents": 1, "scan": 9, "unraised": 1}  # fmt: skip


def inner_ops(trace):
    around = ("func.func", "func.return", "enzyme.autodiff", "enzyme.fwddiff")
    return [op.name for op in trace[0].ops if op.name not in around]


@pytest.mark.parametrize("name", faults.SMALL)
def test_keeps_the_symptom(name):
    trace, finding = faults.small(name)
    small = trace.reduce(finding)
    again = support.first_error(small)
    assert (again.kind, again.op, again.pass_name) == (finding.kind, finding.op, finding.pass_name)
    assert again.source == finding.source
    assert len(inner_ops(small)) <= MOST_OPS[name]
    assert sum(array.size for array in again.inputs or ()) <= 8


def test_one_failure_is_not_taken_for_another():
    def loss(k):
        return jnp.linalg.cholesky(k @ k.T + jnp.eye(3)).sum() + jnp.tan(k).sum()

    trace = irlens.trace(loss, jnp.ones((3, 3)), ad="reverse")
    assert len(trace.findings) == 2
    for finding in trace.findings:
        assert inner_ops(trace.reduce(finding)) == [finding.op]
    assert gist("cannot fold tensor<4xf32> of @f") == gist("cannot fold tensor<1xf32> of @main")
    assert gist("'a.b' op has no rank") != gist("'a.c' op has no rank")


def test_comes_out_of_loops_calls_and_branches():
    @jax.jit
    def helper(x):
        return jnp.tan(x) * 2

    def loss(x):
        def body(carry, _):
            return jax.lax.cond(carry.sum() > 0, helper, jnp.sin, carry), None

        return jax.lax.scan(body, x, length=8)[0].sum()

    with jax.enable_x64():
        trace = irlens.trace(loss, jnp.ones(5), ad="reverse")
    assert inner_ops(trace.reduce()) == ["stablehlo.tan"]


def test_a_pipeline_with_enzyme_wrap():
    text = function("%a = stablehlo.sine %x", "%b = stablehlo.tan %a", "%c = stablehlo.add %b, %y")
    wrap = "enzyme-wrap{infn=main outfn= retTys=enzyme_active argTys=enzyme_active,enzyme_active mode=ReverseModeCombined}"
    small = irlens.load(text, f"cse,{wrap},canonicalize").reduce()
    assert inner_ops(small) == ["stablehlo.tan"]
    assert small.findings[0].kind == "missing-derivative"


def test_own_test_without_a_hint():
    trace = faults.buried(lambda x, a, b: jnp.cosh(x), None, layers=2)
    small = trace.reduce(lambda t: t.final and any("cosh" in op.name for op in t.final.ops))
    assert inner_ops(small) == ["chlo.cosh"]


def test_text_that_does_not_parse_loses_lines():
    lines = [f"%v{n} = stablehlo.sine %x" for n in range(20)]
    small = irlens.load(function(*lines[:9], "%bad = stablehlo.sine %nowhere", *lines[9:])).reduce()
    assert "sine %x" not in small[0].text
    assert "undeclared" in small.findings[0].in_full


def test_a_budget_or_cancel_gives_the_best_so_far():
    chain = [f"%v{n + 1} = stablehlo.{'tan' if n == 9 else 'sine'} %v{n}" for n in range(20)]
    text = function(*chain, name="f", arguments=("v0",)) + function(autodiff("%g", "f"))
    hurried = irlens.load(text).reduce(budget=0)
    assert [finding.kind for finding in hurried.findings] == ["missing-derivative", "not-checked"]

    stop, trace = threading.Event(), irlens.load(text)
    with limits.cancellable(stop, lambda what: what.startswith("Down to 6 ops") and stop.set()):
        stopped = trace.reduce()
    assert inner_ops(stopped) == ["stablehlo.tan"]
    assert "stopped early" in stopped.findings[-1].message
    assert len(trace.reduce().findings) == 1
