"""verify names the right stage, op and element, and says what it covered."""

import random

import jax
import jax.numpy as jnp
import numpy as np
import planted_faults
import planting
import pytest

import irlens
import support
from irlens.execute.samples import samples
from irlens.ir import tensors
from support import T, function

X = np.array([0.3, -0.5, 0.9, 0.2], np.float32)


def errors(trace, *args):
    return [f for f in trace.verify(*args) if f.severity == "error"]


def every_sort(x, y):
    a = jnp.sin(x[1:]) - y[:3] * 3.0
    b = jnp.where(a > 0, a, jnp.tanh(y[1:]))
    return (b + jnp.maximum(b, x[:3])).sum() / y[0]


@pytest.fixture(scope="module")
def sound():
    return irlens.trace(every_sort, X, X[::-1] + 1, pipeline="cse,enzyme-hlo-opt")


@pytest.mark.parametrize("sort", planting.SORTS)
def test_a_planted_fault_is_named(sort, sound):
    chance = random.Random(0)
    tries = (planting.plant(sound[0].record, sort, chance) for _ in range(20))
    planted = next(
        p for p in tries if planted_faults.changes_the_result(sound, irlens.Trace.of(p.run))
    )
    assert planted_faults.judge(planted) == "named"


@pytest.mark.parametrize("ad", [None, "reverse"])
def test_an_op_that_was_fused_away_is_blamed_and_not_its_user(ad):
    def total(x, y):
        d = jnp.abs(x * y)
        return d.sum()

    trace = irlens.trace(total, X, np.abs(X), ad=ad)
    (found,), blame = errors(trace), trace.bisect()
    expected = ("stablehlo.abs", support.line_of(total, "abs("))
    assert (found.op, found.source) == (blame.op, blame.source) == expected


def test_in_a_loop_of_dumps_the_op_that_goes_wrong_first_is_blamed(tmp_path):
    def loop(x):
        return jax.lax.fori_loop(0, 9, lambda _, v: jnp.tanh(jnp.cos(v) * 2) - x, x)

    text = irlens.trace(loop, X, pipeline="inline").final.text
    wrong = text.replace("stablehlo.subtract", "stablehlo.add")
    for name, module in (("0_input", text), ("1_cse", text), ("2_fuse", wrong)):
        (tmp_path / f"{name}.mlir").write_text(module)
    trace = irlens.load(tmp_path)
    (found,) = errors(trace)
    line = next(n for n, row in enumerate(text.split("\n"), 1) if "subtract" in row)
    assert (found.pass_name, found.op, found.line) == ("fuse", "stablehlo.subtract", line)
    assert found.source.endswith(f"0_input.mlir:{line}")


def test_a_miscompile_is_no_convention_when_the_input_has_no_derivative():
    def loss(x):
        cropped = jax.lax.pad(x, 0.0, [(-1, 0, 0)])
        return jnp.sum(jax.lax.pad(cropped, 0.0, [(1, 0, 0)]) ** 2)

    trace = irlens.trace(loss, X, ad="reverse")
    assert not np.allclose(trace.final.run()[0], jax.grad(loss)(X))
    found, *others = trace.verify()
    assert (found.kind, found.severity, found.op) == ("wrong-gradient", "error", "stablehlo.pad")
    assert {f.kind for f in others} <= {"not-checked"}
    assert trace.bisect().pattern == "pad_pad"


def test_an_adjoint_is_not_compared_with_its_primal():
    trace = irlens.trace(lambda x: jnp.log(x).sum(), np.abs(X), ad="reverse")
    assert trace.after_ad.values().parting(trace.before_ad.values()) is None


def test_a_wrong_gradient_is_given_by_one_element_of_a_named_leaf():
    def loss(params):
        return (params["a"] ** 2).sum() + jnp.arctanh(params["b"][3]) + params["b"].sum()

    params = {"a": np.ones(90, np.float32), "b": np.full(40, 0.5, np.float32)}
    (found,) = errors(irlens.trace(loss, params, ad="reverse"))
    # 1 + 1 / (1 - 0.5**2)
    assert "params['b'][3] is" in found.in_full and "give 2.33333" in found.in_full
    assert "argument 0" not in found.in_full + found.detail


def test_a_second_public_function_is_verified_and_bisected():
    second = function("%m = stablehlo.multiply %x, %y", "%a = stablehlo.abs %m").replace(
        "@main", "@other"
    )
    trace = irlens.load(function("%a = stablehlo.sine %x") + second)
    (found,) = errors(trace)
    assert "That is in @other." in found.evidence and found.source == "<text>:7"
    assert trace.bisect().pattern == "abs_positive_simplify"
    assert errors(trace.reduce(budget=5))


def nested(op):
    inner = function(f"%t = {op}", "%a = stablehlo.multiply %t, %x", name="f", arguments="x")
    slope = function(
        f"%one = stablehlo.constant dense<1.0> : {T}",
        support.autodiff("%d", "f", seed="%one"),
        name="slope",
        arguments="x",
    )
    return inner + slope + function(support.autodiff("%h", "slope"))


def test_nested_ad_is_verified():
    assert irlens.load(nested("stablehlo.tanh %x")).verify() == []
    (found,) = errors(irlens.load(nested(f"chlo.atanh %x : {T} -> {T}")), X, X)
    assert (found.op, found.source) == ("chlo.atanh", "<text>:2")


def test_an_empty_answer_says_what_it_covered():
    verified = irlens.trace(lambda x: jnp.sin(x).sum(), X, ad="reverse").verify()
    assert verified == []
    for words in ("finite differences", "JAX's", "the given arguments", "enzyme"):
        assert words in repr(verified)


@pytest.mark.parametrize("size", range(1, 5))
def test_two_small_arguments_get_opposite_signs(size):
    vector = tensors.parse(f"tensor<{size}xf32>")
    assert any((x * y < 0).any() for x, y in (s.arrays for s in samples([vector, vector])))
