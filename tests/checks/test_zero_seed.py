"""A derivative that starts from a constant zero."""

import numpy as np
import pytest

import irlens
import support
from support import T

SINE = support.function("%a = stablehlo.sine %x", name="f", arguments=("x",))
PRODUCT = support.function("%a = stablehlo.multiply %x, %y", name="f")
X = np.array([0.5, 1, 2, 3], np.float32)


def warnings(trace):
    return [f for f in trace.findings if (f.kind, f.severity) == ("zero-gradient", "warning")]


def is_zero(trace):
    return not trace.final.run(X, X)[0].any()


@pytest.mark.parametrize(
    ("literal", "zero"),
    [
        ("0.0", True),
        ("[0.0, -0.0, 0.0, 0.0]", True),
        ("[0.0, 0.0, 1.0, 0.0]", False),
        ("1.0e-20", False),
    ],
)
def test_a_seed(literal, zero):
    seed = f"%s = stablehlo.constant dense<{literal}>"
    trace = irlens.load(SINE + support.function(seed, support.autodiff("%d", "f", seed="%s")))
    assert is_zero(trace) == zero == bool(warnings(trace))
    for found in warnings(trace):
        assert (found.op, found.source) == ("enzyme.autodiff", "<text>:7")
        assert "<text>:6" in found.in_full and found in trace.verify()


@pytest.mark.parametrize("other", ["%s", "%y"])
def test_a_zero_that_is_broadcast_and_handed_on(other):
    main = support.function(
        "%z = stablehlo.constant dense<0.0> : tensor<f32>",
        f"%s = stablehlo.broadcast_in_dim %z, dims = [] : (tensor<f32>) -> {T}",
        f"%a = func.call @g(%x, %s) : ({T}, {T}) -> {T}",
        f"%b = func.call @g(%x, {other}) : ({T}, {T}) -> {T}",
        "%c = stablehlo.add %a, %b",
    )
    trace = irlens.load(SINE + support.function(support.autodiff("%d", "f"), name="g") + main)
    assert is_zero(trace) == bool(warnings(trace)) == (other == "%s")


@pytest.mark.parametrize("second", ["%z", "%y"])
def test_only_if_every_tangent_is_zero(second):
    dup = "#enzyme.activity<enzyme_dup>"
    forward = (
        f'%d = "enzyme.fwddiff"(%x, %z, %y, {second}) <{{fn = @f, activity = [{dup}, {dup}], '
        f"ret_activity = [#enzyme.activity<enzyme_dupnoneed>]}}> : ({T}, {T}, {T}, {T}) -> {T}"
    )
    trace = irlens.load(PRODUCT + support.function("%z = stablehlo.constant dense<0.0>", forward))
    assert is_zero(trace) == (second == "%z")
    assert ["every tangent" in f.message for f in warnings(trace)] == [True] * is_zero(trace)
