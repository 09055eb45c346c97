"""A symbol belongs to the module around it."""

import numpy as np

import irlens
from support import T, function

X = np.array([0.1, 0.2, 0.3, 0.4], np.float32)


def module(op, name=""):
    helper = function(f"%a = stablehlo.{op} %x", name="helper", arguments="x")
    main = function(f"%a = call @helper(%x) : ({T}) -> {T}", arguments="x")
    return f"module {name} {{\n{helper}{main}}}\n"


def test_a_nested_main_is_not_the_entry():
    text = module("sine").replace("{\n", "{\n" + module("cosine", "@inner"), 1)
    for pipeline in ("none", "all"):
        trace = irlens.load(text, pipeline)
        np.testing.assert_allclose(trace.final.run(X)[0], np.sin(X), rtol=1e-6)
        assert trace.verify() == []
    sine = next(op for op in trace[0].ops if op.name == "stablehlo.sine")
    np.testing.assert_allclose(trace[0].values(X).of(sine)[0], np.sin(X), rtol=1e-6)
    assert "cosine" in trace[0].graph("inner::helper").dot


def test_a_module_that_only_wraps_another_runs_that_one():
    trace = irlens.load(f"module {{\n{module('cosine', '@inner')}}}\n", "none")
    np.testing.assert_allclose(trace[0].run(X)[0], np.cos(X), rtol=1e-6)


def test_a_helper_named_like_main_does_not_get_the_module_deleted():
    text = (
        module("sine").replace("@helper", "@main_0").replace("func @main(", "func private @main(")
    )
    np.testing.assert_allclose(irlens.load(text).final.run(X)[0], np.sin(X), rtol=1e-6)
